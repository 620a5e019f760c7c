// Package makefile is what Temper knows of Make, and of just, whose files have the same shape.
package makefile

import (
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/stack"
)

// Stack returns Make's.
func Stack() stack.Stack {
	return stack.Stack{
		BuildTools: []stack.BuildTool{{
			Manifests:       names(),
			Check:           check,
			Fallback:        true,
			Commands:        stack.Subcommands("make", "test", "check", "lint", "build", "all", "fmt"),
			WithSubcommands: []string{"make"},
		}},
		Scripts: []string{".mk"},
		CI:      stack.CI{Recipe: recipe},
		Setup: stack.Setup{
			Compiles:  func(commands, _ []string) bool { return stack.AnyWord(commands, "make") },
			Toolchain: []string{"make"},
		},
		Obstacles: stack.Obstacles{
			NothingToRun:   []string{"No rule to make target", "no makefile found"},
			MissingProgram: []string{`^make.*: ([\w.+-]+): No such file or directory$`},
		},
		Calls: stack.Calls{
			ProgramFiles: map[string][]string{"make": {"makefile", "gnumakefile", "*.mk"}},
			Follow:       follow,
		},
	}
}

// names returns those that make looks for, in its own order.
func names() []string { return []string{"GNUmakefile", "makefile", "Makefile"} }

var testRule = lazy.Regexp(`(?m)^(?:[\w./-]+ +)*test(?: +[\w./-]+)* *:(?:[^=]|$)`)

func check(p stack.Project) string {
	if testRule().MatchString(p.Read(p.First(names()...))) {
		return "make test"
	}
	return ""
}

// follow returns every recipe of the makefiles. Those of the targets and their steps are the direct ones.
func follow(call stack.Call) (callees stack.Callees, known bool) {
	if call.Program != "make" {
		return callees, false
	}
	if i := slices.Index(call.Args, "-C"); i >= 0 && i+1 < len(call.Args) {
		call.Dir = call.Path(call.Args[i+1])
	}
	// A file named like a target makes it up to date, and one after -f is the makefile.
	for _, target := range call.Operands() {
		callees.Guards = append(callees.Guards, call.Path(target))
	}
	expand := strings.NewReplacer("$(MAKE)", "make", "$(PYTHON)", "python", "$$", "$")
	for _, name := range names() {
		text := call.Files.Read(call.Path(name))
		targets, direct := withPrerequisites(call.Operands(), text), false
		isTarget := func(name string) bool { return slices.Contains(targets, name) }
		for line := range strings.Lines(text) {
			if recipe, ok := strings.CutPrefix(line, "\t"); ok {
				script := expand.Replace(strings.TrimLeft(recipe, "@-+"))
				callees.Scripts = append(callees.Scripts, stack.Script{Dir: call.Dir, Text: script, Direct: direct})
			} else if rule, _, ok := strings.Cut(line, ":"); ok {
				direct = slices.ContainsFunc(strings.Fields(rule), isTarget)
			}
		}
	}
	return callees, true
}

// withPrerequisites adds the steps that the targets depend on. A file that is built is not such a step.
func withPrerequisites(targets []string, makefile string) []string {
	needs := map[string][]string{}
	for line := range strings.Lines(makefile) {
		if rule, rest, ok := strings.Cut(line, ":"); ok && !strings.HasPrefix(line, "\t") {
			for target := range strings.FieldsSeq(rule) {
				needs[target] = append(needs[target], strings.Fields(rest)...)
			}
		}
	}
	targets = slices.Clone(targets)
	for i := 0; i < len(targets); i++ {
		for _, step := range needs[targets[i]] {
			if !strings.ContainsAny(step, "./") && !slices.Contains(targets, step) {
				targets = append(targets, step)
			}
		}
	}
	return targets
}
