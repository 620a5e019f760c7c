package stack

import (
	"slices"
	"strings"
)

// Obstacles are how a language's tools say that a check could not run, as opposed to running and failing.
type Obstacles struct {
	// NothingToRun are phrases with which a tool says that the script, target or tests do not exist. If empty, the
	// first tests of a project count as repairing a failing check, rather than as a check that the change brought.
	NothingToRun []string
	// NothingToBuild are such phrases that come with a report of a unit that did not build.
	NothingToBuild []string
	// MissingProgram are regular expressions for a line that says that a program is not installed, each with one group
	// for its name. The task then stops, as no change could help. The shell's own message is always understood.
	MissingProgram []string
	// Providers says what to install to get a program. For one that is left out, the advice names the program.
	Providers map[string]string

	// Build is for a runner that builds everything first, and names no test or file if that fails. If nil, a change
	// that repairs such a build is not held to the tests that the base's source declares.
	Build *Build
}

// A Build says how to learn which tests to expect from a project that does not compile. All fields must be set.
type Build struct {
	// Unit is the one that the language's parser marks as broken then.
	Unit string
	// Marker is text that every file with a test has. Only those files are read.
	Marker string
	// TestsIn returns the own names of the tests that a file declares. It is asked about files of any language.
	TestsIn func(file, text string) []string
}

// SaysNothingToRun reports whether a check's output says that what it was to run does not exist.
func (ss Stacks) SaysNothingToRun(output string) bool {
	return ss.says(output, func(s Stack) []string { return s.Obstacles.NothingToRun }) || ss.SaysNothingToBuild(output)
}

// SaysNothingToBuild reports whether a check's output says that a unit did not build because it does not exist.
func (ss Stacks) SaysNothingToBuild(output string) bool {
	return ss.says(output, func(s Stack) []string { return s.Obstacles.NothingToBuild })
}

func (ss Stacks) says(output string, phrases func(Stack) []string) bool {
	return slices.ContainsFunc(collect(ss, phrases), func(phrase string) bool {
		return strings.Contains(output, phrase)
	})
}

// MissingProgram returns the regular expressions for a line that says that a program is not installed.
func (ss Stacks) MissingProgram() []string {
	return collect(ss, func(s Stack) []string { return s.Obstacles.MissingProgram })
}

// Provider returns what the user must install to get a program.
func (ss Stacks) Provider(program string) string {
	for _, s := range ss {
		if provider := s.Obstacles.Providers[program]; provider != "" {
			return provider
		}
	}
	return program
}

// Builds returns those of all the stacks.
func (ss Stacks) Builds() []*Build {
	all := collect(ss, func(s Stack) []*Build { return []*Build{s.Obstacles.Build} })
	return slices.DeleteFunc(all, func(b *Build) bool { return b == nil })
}
