package detect

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"temper/internal/lazy"
	"temper/internal/proc"
	"temper/internal/stack"
	"temper/internal/task"
)

const hooksFile = ".pre-commit-config.yaml"

type hook struct {
	ID, Entry, Language, Files, Exclude string
	Args, Stages, Types                 []string
	AnyTypes                            []string `yaml:"types_or"`
	PassFiles                           *bool    `yaml:"pass_filenames"`
	Dependencies                        []string `yaml:"additional_dependencies"`
}

// hookSteps returns pre-commit's hooks as commands. pre-commit itself would fetch each hook's repository, so the
// hook's program is run directly, where a stack knows it or the hook is the project's own.
func hookSteps(stacks stack.Stacks, origin stack.Project) (steps []step) {
	var config struct {
		Exclude string
		Repos   []struct {
			Repo  string
			Rev   yaml.Node
			Hooks []hook
		}
	}
	decode(origin.Files.Read(hooksFile), &config)
	isUsual := func(stage string) bool { return stack.MatchAny(stage, "*commit", "*push") }
	var unknown []string
	for _, repo := range config.Repos {
		for _, h := range repo.Hooks {
			if len(h.Stages) > 0 && !slices.ContainsFunc(h.Stages, isUsual) || repo.Repo == "meta" {
				continue
			}
			s := step{from: hooksFile, name: h.ID, dir: ".", script: h.ID}
			known, isKnown := stacks.Hook(h.ID)
			switch {
			case repo.Repo == "local" && stack.MatchAny(h.Language, "*system", "*script"):
				s.script, s.looks = h.command(stacks, h.Entry, config.Exclude), true
			case isKnown:
				if len(h.Types)+len(h.AnyTypes) == 0 {
					h.Types = []string{known.Language}
				}
				s.script, s.looks = h.command(stacks, known.Command, config.Exclude), true
				if known.Package != nil {
					s.tools = append([]string{known.Package(releaseOf(&repo.Rev))}, h.Dependencies...)
				}
			default:
				unknown = append(unknown, h.ID)
				continue
			}
			steps = append(steps, s)
		}
	}
	if len(unknown) > 0 {
		steps = append(steps, step{
			from: hooksFile, dir: ".", script: "hooks " + strings.Join(unknown, " "),
			refusal: whyFetched,
			looks:   true,
		})
	}
	return steps
}

var releaseTag = lazy.Regexp(`^(?:#\s*(?:frozen:\s*)?)?v?(\d+\.\d[\w.]*)(?:\s|$)`)

// releaseOf returns the version that a revision stands for, if it is known. A commit has it in a comment, as
// `pre-commit autoupdate --freeze` writes it. A branch has none.
func releaseOf(revision *yaml.Node) string {
	revision = resolved(revision)
	for _, text := range []string{revision.Value, revision.LineComment} {
		if match := releaseTag().FindStringSubmatch(text); match != nil {
			return match[1]
		}
	}
	return ""
}

// command returns the hook's program with its arguments, on all the files that the hook is for.
func (h hook) command(stacks stack.Stacks, program, excluded string) string {
	for _, arg := range h.Args {
		if !stack.MatchAny(arg, "--fix*", "--exit-non-zero-on-f*", "--write") {
			program += " " + proc.Quote(arg)
		}
	}
	if !*cmp.Or(h.PassFiles, new(true)) {
		return program
	}
	var list strings.Builder
	list.WriteString("git ls-files -z")
	for _, extension := range extensionsOf(stacks, slices.Concat(h.Types, h.AnyTypes)) {
		list.WriteString(" " + proc.Quote("*"+extension))
	}
	list.WriteString(grep("-z", h.Files) + grep("-zv", h.Exclude) + grep("-zv", excluded))
	return list.String() + " | xargs -0r " + program
}

// extensionsOf returns those of pre-commit's types of files. A type is a language, or else mostly its own extension.
func extensionsOf(stacks stack.Stacks, types []string) (extensions []string) {
	others := map[string][]string{
		"yaml": {".yaml", ".yml"}, "markdown": {".md"}, "shell": {".sh"}, "bash": {".sh"}, "jupyter": {".ipynb"},
		"": nil, "file": nil, "text": nil, "executable": nil, "non-executable": nil,
	}
	for _, name := range types {
		own, known := others[name]
		own = append(own, stacks.ExtensionsOf([]string{name})...)
		if len(own) == 0 && !known {
			own = []string{"." + name}
		}
		extensions = task.Union(extensions, own)
	}
	return extensions
}

var (
	spaceOrComment = lazy.Regexp(`\s+(?:#.*)?`)
	// beyondPOSIX matches what grep -E would take for something else, and then find no file to check.
	beyondPOSIX = lazy.Regexp(`\(\?|\\[dDAZ]|\[[^]]*\\`)
)

// grep returns the stage of a pipe that filters by one of Python's regular expressions, if there is one.
func grep(options, pattern string) string {
	// Verbose patterns are the usual way to list several paths.
	pattern, verbose := strings.CutPrefix(strings.TrimSpace(pattern), "(?x)")
	if verbose {
		pattern = spaceOrComment().ReplaceAllString(pattern, "")
	}
	pattern = strings.ReplaceAll(pattern, "(?:", "(")
	switch {
	case pattern == "":
		return ""
	case beyondPOSIX().MatchString(pattern):
		return " | grep " + options + "P " + proc.Quote(pattern)
	}
	return " | grep " + options + "E " + proc.Quote(pattern)
}
