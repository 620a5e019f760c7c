package detect

import (
	"cmp"
	"slices"
	"strings"

	"temper/internal/proc"
	"temper/internal/stack"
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
			Repo, Rev string
			Hooks     []hook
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
					s.tools = append([]string{known.Package(repo.Rev)}, h.Dependencies...)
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
			refusal: "would have to be fetched",
			looks:   true,
		})
	}
	return steps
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
	for _, extension := range stacks.ExtensionsOf(slices.Concat(h.Types, h.AnyTypes)) {
		list.WriteString(" " + proc.Quote("*"+extension))
	}
	filter := func(option, pattern string) {
		// Python's verbose patterns are the usual way to list several paths.
		if verbose, found := strings.CutPrefix(strings.TrimSpace(pattern), "(?x)"); found {
			pattern = strings.Join(strings.Fields(verbose), "")
		}
		if pattern := strings.ReplaceAll(strings.TrimSpace(pattern), "(?:", "("); pattern != "" {
			list.WriteString(" | grep " + option + " " + proc.Quote(pattern))
		}
	}
	filter("-zE", h.Files)
	filter("-zvE", h.Exclude)
	filter("-zvE", excluded)
	return list.String() + " | xargs -0r " + program
}
