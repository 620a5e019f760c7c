// Package shell is what Temper knows of shell scripts as a project's code. Since every check is a shell command, the
// judge itself knows how a shell runs files and exits.
package shell

import "temper/internal/stack"

// Stack returns the shell's.
func Stack() stack.Stack {
	return stack.Stack{
		Sources:   []string{".sh", ".bash"},
		Scripts:   []string{".sh", ".bash", ".bats"},
		Obstacles: stack.Obstacles{NothingToRun: []string{"cannot open", "Can't open"}},
		Syntaxes:  syntaxes(),
		Guards:    stack.Guards{Files: []string{"*.bats"}, Settings: []string{".shellcheckrc"}},
	}
}
