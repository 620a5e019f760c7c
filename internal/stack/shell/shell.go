// Package shell is what Temper knows of shell scripts as a project's code. Since every check is a shell command, the
// judge itself knows how a shell runs files and exits.
package shell

import (
	"strings"

	"temper/internal/stack"
)

// Stack returns the shell's.
func Stack() stack.Stack {
	return stack.Stack{
		BuildTools: []stack.BuildTool{{
			Check: check, ManifestOptional: true, Fallback: true, Commands: []string{"bats", "shellcheck"},
		}},
		CI:        stack.CI{Tests: []string{"bats"}},
		Sources:   []string{".sh", ".bash"},
		Scripts:   []string{".sh", ".bash", ".bats"},
		Obstacles: stack.Obstacles{NothingToRun: []string{"cannot open", "Can't open"}},
		Syntaxes:  syntaxes(),
		Guards:    stack.Guards{Files: []string{"*.bats"}, Settings: []string{".shellcheckrc"}},
	}
}

// check returns the command for tests that are written for Bats, which prints TAP.
func check(p stack.Project) string {
	var dirs []string
	for _, dir := range []string{".", "test", "tests"} {
		if len(p.Matching([]string{dir}, "*.bats")) > 0 {
			dirs = append(dirs, dir)
		}
	}
	if len(dirs) == 0 {
		return ""
	}
	return "bats " + strings.Join(dirs, " ")
}
