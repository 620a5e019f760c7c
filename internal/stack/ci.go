package stack

import (
	"slices"
	"strings"

	"temper/internal/git"
	"temper/internal/proc"
)

// CI says what the language's commands are for, so that the right steps of a project's CI become checks.
//
// A command is given as words, each a shell pattern: the program, and then any that its arguments must have.
// So "cargo fmt" also stands for "cargo +nightly fmt --check".
type CI struct {
	// SetsUp are the commands that only install or prepare. Publishes are never run.
	SetsUp, Builds, Lints, Tests, Publishes []string
	// WithoutTests maps a command that both lints and tests to the arguments that leave its tests out.
	WithoutTests map[string]string

	// Launchers only start the program that follows their options, such as "npx". Activators are the launchers that
	// do so within the project's environment. A check has that already, and is run without them.
	Launchers, Activators []string
	// Recipe returns what a call of a task runner runs. It is asked about every call.
	Recipe func(Call) (_ Recipe, known bool)
	// Script returns the command that runs a project's script of this name, or "" if it has none.
	Script func(_ Project, name string) string
	// Installed returns the packages that a command installs, if they can be installed beside the project's own.
	Installed func(Call) []string

	// Actions maps a GitHub Action that only runs a linter to the command for its inputs.
	Actions map[string]func(inputs map[string]string) string
	// Hooks are pre-commit's, by their ids.
	Hooks map[string]Hook
}

// A Purpose is what a command is for. That of a script is the greatest of its commands'.
type Purpose int

// The purposes.
const (
	SetsUp Purpose = iota + 1
	Unknown
	Builds
	Lints
	Tests
	Publishes
)

// A Recipe is what a task runner runs for a name, such as a script of package.json or a target of Make.
type Recipe struct {
	Name    string
	Scripts []Script
	// RunInPlace is true for a runner that would make environments of its own. Its scripts are run without it,
	// and Tools are the packages that they need.
	RunInPlace bool
	Tools      []string
}

// A Hook is a hook of pre-commit's.
type Hook struct {
	// Command only looks, and takes the files after it. Language is the name of theirs.
	Command, Language string
	// Package, if set, returns what to install for a version of the hook, which is empty where it is not known.
	Package func(version string) string
}

// Runnable returns a command of the script as it can be run from outside.
func (s Script) Runnable(command string) string {
	if s.Launch == nil {
		return command
	}
	return s.Launch(command)
}

// Is reports whether the call is any of the commands; see CI.
func (c Call) Is(commands ...string) bool {
	return slices.ContainsFunc(commands, func(command string) bool {
		words := strings.Fields(command)
		lacks := func(pattern string) bool {
			return !slices.ContainsFunc(c.Args, func(arg string) bool { return MatchAny(arg, pattern) })
		}
		return MatchAny(c.Program, words[0]) && !slices.ContainsFunc(words[1:], lacks)
	})
}

// Value returns what follows any of the options, after a space or an equals sign, or "".
func (c Call) Value(options ...string) string {
	for i, arg := range c.Args {
		option, value, joined := strings.Cut(arg, "=")
		if joined && slices.Contains(options, option) {
			return value
		}
		if slices.Contains(options, arg) && i+1 < len(c.Args) {
			return c.Args[i+1]
		}
	}
	return ""
}

func callOf(words []string) Call {
	return Call{Program: words[0][strings.LastIndexByte(words[0], '/')+1:], Args: words[1:]}
}

// PurposeOf returns what a call is for, or zero if no stack knows it.
func (ss Stacks) PurposeOf(call Call) (purpose Purpose) {
	for _, s := range ss {
		// An install may name a linter, as in "cargo install cargo-clippy", so it comes before the rest.
		for _, known := range []struct {
			Purpose
			commands []string
		}{
			{Publishes, s.CI.Publishes}, {SetsUp, s.CI.SetsUp}, {Tests, s.CI.Tests}, {Lints, s.CI.Lints},
			{Builds, s.CI.Builds},
		} {
			if call.Is(known.commands...) {
				return known.Purpose
			}
		}
	}
	return 0
}

// RecipeOf returns what a call of a task runner runs.
func (ss Stacks) RecipeOf(call Call) (_ Recipe, known bool) {
	for _, s := range ss {
		if s.CI.Recipe == nil {
			continue
		}
		if recipe, known := s.CI.Recipe(call); known {
			return recipe, true
		}
	}
	return Recipe{}, false
}

// ScriptsNamed returns the commands that run a project's scripts of this name.
func (ss Stacks) ScriptsNamed(p Project, name string) (commands []string) {
	for _, s := range ss {
		if s.CI.Script != nil {
			commands = append(commands, s.CI.Script(p, name))
		}
	}
	return slices.DeleteFunc(commands, func(command string) bool { return command == "" })
}

// Launched returns a command's words without the launchers before them.
func (ss Stacks) Launched(words []string) []string {
	launchers := collect(ss, func(s Stack) []string { return slices.Concat(s.CI.Launchers, s.CI.Activators) })
	return ss.after(append(launchers, "env", "exec", "time", "timeout", "nice", "nohup", "xargs", "xvfb-run"), words)
}

func (ss Stacks) after(launchers, words []string) []string {
	for _, launcher := range launchers {
		own := strings.Fields(launcher)
		if len(words) <= len(own) || !callOf(words[:len(own)]).Is(launcher) {
			continue
		}
		// An option's value cannot be told from the program, so a program that is known is preferred.
		rest := words[len(own):]
		first := slices.IndexFunc(rest, func(word string) bool { return !MatchAny(word, "-*", "*=*", "[0-9]*") })
		for at := max(first, 0); first > 0 && at < len(rest); at++ {
			isValue := slices.Contains([]string{"--from", "--with", "--group", "--extra", "-p", "--package"},
				rest[at-1])
			_, isRecipe := ss.RecipeOf(Call{Program: rest[at], Files: git.Listed(nil, nil)})
			if !isValue && (ss.PurposeOf(callOf(rest[at:])) != 0 || isRecipe || MatchAny(rest[at], "python*")) {
				first = at
				break
			}
		}
		if first >= 0 {
			return ss.after(launchers, rest[first:])
		}
	}
	return words
}

// Directly returns a command without the activator that it starts with, if it has one.
func (ss Stacks) Directly(command string) string {
	calls, _ := proc.Calls(command)
	if len(calls) != 1 || calls[0].Text != command {
		return command
	}
	words := calls[0].Words
	rest := ss.after(collect(ss, func(s Stack) []string { return s.CI.Activators }), words)
	written := strings.Fields(command)
	if dropped := len(words) - len(rest); dropped > 0 && dropped < len(written) && written[dropped] == rest[0] {
		return strings.Join(written[dropped:], " ")
	}
	return command
}

// WithoutTests returns what is left of a command that both lints and tests, or "" if it is no such command.
func (ss Stacks) WithoutTests(command string) string {
	calls, _ := proc.Calls(command)
	for _, s := range ss {
		for known, arguments := range s.CI.WithoutTests {
			if len(calls) == 1 && callOf(calls[0].Words).Is(known) {
				return command + " " + arguments
			}
		}
	}
	return ""
}

// ToolsInstalledBy returns the packages that a command installs, as far as set-up can do the same.
func (ss Stacks) ToolsInstalledBy(call Call) []string {
	return collect(ss, func(s Stack) []string {
		if s.CI.Installed == nil {
			return nil
		}
		return s.CI.Installed(call)
	})
}

// ActionCommand returns the command that a GitHub Action comes to, or "".
func (ss Stacks) ActionCommand(action string, inputs map[string]string) string {
	for _, s := range ss {
		if command := s.CI.Actions[action]; command != nil {
			return strings.TrimSpace(command(inputs))
		}
	}
	return ""
}

// Hook returns the hook of pre-commit's that has an id.
func (ss Stacks) Hook(id string) (_ Hook, known bool) {
	for _, s := range ss {
		if hook, known := s.CI.Hooks[id]; known {
			return hook, true
		}
	}
	return Hook{}, false
}

// ExtensionsOf returns those of the languages with the names, in any case.
func (ss Stacks) ExtensionsOf(names []string) (extensions []string) {
	for _, language := range collect(ss, func(s Stack) []Language { return s.Languages }) {
		if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, language.Name) }) {
			extensions = append(extensions, language.Extensions...)
		}
	}
	return extensions
}
