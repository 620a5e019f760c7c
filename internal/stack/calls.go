package stack

import (
	"path"
	"slices"
	"strings"

	"temper/internal/git"
)

// Calls say which of a project's files the language's programs run. The judge follows a check's command line through
// them, since a script that a check runs is a guard whatever its name. With none, only shell scripts are followed.
type Calls struct {
	// Interpreters are the programs that run the file which their first argument names.
	Interpreters []string
	// Module returns the files that an interpreter may run for "-m name". If nil, there are none.
	Module func(name string) []string
	// ProgramFiles maps a program to the files that steer it, in lower case. They are guards where a check calls it.
	ProgramFiles map[string][]string
	// Follow says what any other call leads to. It is asked about every call, and returns false for those that are
	// not its language's.
	Follow func(Call) (_ Callees, known bool)
}

// A Call is one simple command within a check, or within a script that a check runs.
type Call struct {
	Files *git.Files
	// Dir is the folder of the tree in which it runs.
	Dir string
	// Program is without its folder.
	Program string
	Args    []string
}

// Operands returns the arguments that are not options.
func (c Call) Operands() []string {
	return slices.DeleteFunc(slices.Clone(c.Args), func(word string) bool { return strings.HasPrefix(word, "-") })
}

// Path returns the path in the tree that a word names. What is left of "$(dirname "$0")/x" counts as relative.
func (c Call) Path(word string) string { return path.Join(c.Dir, strings.TrimPrefix(word, "/")) }

// Callees are what a call leads to.
type Callees struct {
	// Guards are paths of files that decide what the call does, though they are not run.
	Guards []string
	// Runs are paths of files that it runs. "dir/*.ext" stands for all such files in a folder.
	Runs []string
	// Scripts are shell scripts that it runs.
	Scripts []Script
}

// A Script is the text of a shell script that runs in a folder of the tree.
type Script struct {
	Dir, Text string
	// Direct is true if the script's exit code decides the check, as opposed to building something for it.
	Direct bool
	// Launch, if set, returns one of its commands as it can be run without its runner.
	Launch func(command string) string
}

// IsInterpreter reports whether a program runs the file that its first argument names.
func (ss Stacks) IsInterpreter(program string) bool {
	return ss.match(program, func(s Stack) []string { return s.Calls.Interpreters })
}

// ModuleFiles returns the files that an interpreter may run for "-m name".
func (ss Stacks) ModuleFiles(name string) []string {
	return collect(ss, func(s Stack) []string {
		if s.Calls.Module == nil {
			return nil
		}
		return s.Calls.Module(name)
	})
}

// ProgramFiles returns the patterns, in lower case, for the files that steer a program.
func (ss Stacks) ProgramFiles(program string) []string {
	return collect(ss, func(s Stack) []string { return s.Calls.ProgramFiles[program] })
}

// Follow returns what a call leads to, if any stack knows it.
func (ss Stacks) Follow(call Call) (_ Callees, known bool) {
	for _, s := range ss {
		if s.Calls.Follow == nil {
			continue
		}
		if callees, known := s.Calls.Follow(call); known {
			return callees, true
		}
	}
	return Callees{}, false
}
