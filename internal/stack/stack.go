// Package stack describes what Temper must know of a programming language and its tools: how a project is tested and
// set up, what its test runners print, and which files are tests. It reads trees, and runs nothing.
//
// Each language is a package below this one that returns a Stack, and package stacks lists them. The judge, the
// workspace, the sandbox and the agents hold the rules, and ask the list that they are given.
package stack

import (
	"path"
	"slices"

	"temper/internal/stack/registry"
	"temper/internal/stack/report"
)

// A Stack is all that Temper knows of one language. Any field may be left empty.
//
// What all the stacks say counts in every project, since a project may mix languages and a check may start any
// program. So a name or a pattern must be particular to its language. Names of files are shell patterns, matched
// against the last part of a path, unless a field says otherwise.
type Stack struct {
	// BuildTools find a project's folder and its check. Without one, users must name their checks.
	BuildTools []BuildTool
	// Languages are what `temper init` reports. Without one, the stack's files are not counted.
	Languages []Language

	// Sources are the extensions of source files, tests included, such as ".go". The judge looks for cheats only in
	// those, and takes a name such as test_a or a_spec for a test's only if it has one of them.
	Sources []string
	// Scripts are the extensions of files that can be run without being executable. A check that names such a file
	// outside the project may read its neighbours. If empty, that holds only for executable files.
	Scripts []string
	// Variables names the environment variables that find and configure the tools, and hold no secret. A name may end
	// in *. Processes get no other variable of the user's unless it is asked for.
	Variables []string

	// CI is read when checks are detected.
	CI CI

	// The workspace reads these.
	Setup  Setup
	Output Output

	// The judge reads these.
	Reports   report.Format
	Obstacles Obstacles
	Guards    Guards
	Calls     Calls
	Syntaxes  []Syntax

	// The sandbox reads this.
	Sandbox registry.Ecosystem
}

// Stacks are the languages that Temper knows. Their order is that of the checks in a project that mixes them.
type Stacks []Stack

// IsSource reports whether a file is source code in any of the languages.
func (ss Stacks) IsSource(file string) bool {
	return ss.match(path.Ext(file), func(s Stack) []string { return s.Sources })
}

// IsScript reports whether a file's extension is one that an interpreter runs.
func (ss Stacks) IsScript(file string) bool {
	return ss.match(path.Ext(file), func(s Stack) []string { return s.Scripts })
}

// Variables returns the names to give to proc.Env.Harmless.
func (ss Stacks) Variables() []string {
	return collect(ss, func(s Stack) []string { return s.Variables })
}

// Formats returns what reads the reports of all the test runners.
func (ss Stacks) Formats() report.Formats {
	return collect(ss, func(s Stack) []report.Format { return []report.Format{s.Reports} })
}

// Ecosystems returns what a sandbox must know of all the tools.
func (ss Stacks) Ecosystems() []registry.Ecosystem {
	return collect(ss, func(s Stack) []registry.Ecosystem { return []registry.Ecosystem{s.Sandbox} })
}

// collect joins one list of each stack.
func collect[T any](ss Stacks, list func(Stack) []T) []T {
	var all []T
	for _, s := range ss {
		all = append(all, list(s)...)
	}
	return all
}

// match reports whether a name matches one list of patterns in any stack.
func (ss Stacks) match(name string, patterns func(Stack) []string) bool {
	return slices.ContainsFunc(ss, func(s Stack) bool { return MatchAny(name, patterns(s)...) })
}

// MatchAny reports whether a name matches any of the shell patterns.
func MatchAny(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}
