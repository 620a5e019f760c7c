package stack

import (
	"path"
	"slices"
	"strings"
)

// Guards tell what tests a language's code from the code itself. The judge runs the checks with the base's version of
// every guard, so a guard that is not described here can be weakened unnoticed.
//
// Names that all languages share, such as a_test.*, test_* and the folder tests, need not be listed.
type Guards struct {
	// Files are tests, and whatever a runner would load in place of its own code.
	Files []string
	// TopFiles are guards only in the project's own folder, and Folders hold nothing but guards.
	TopFiles, Folders []string
	// Settings are the files that configure test runners and linters.
	Settings []string
	// IsTest recognises, by its text, a file with any name that holds tests or imports a test framework.
	// It is asked about files of any language. If nil, only names count.
	IsTest func(file, text string) bool
	// SameImport returns the other files that an import of this one could mean, for a project in dir. A new file that
	// takes the place of one of those would have the tests run against a stand-in. If nil, there are none.
	SameImport func(dir, file string) []string

	// Manifests and Inline describe the files that are only in part guards.
	Manifests []Manifest
	Inline    []InlineGuard

	// Tripwires and Exits describe what the code under test could do to pass any test.
	Tripwires Tripwires
	Exits     Exits
}

// A Manifest is a file that lists dependencies, and may configure tests too. Only Name must be set.
type Manifest struct {
	Name string
	// Keys are the dotted keys that are guards. They can be had only for a .json or a .toml file.
	Keys []string
	// RunsTests reports whether the manifest says how tests are run. If nil, its keys are only settings.
	RunsTests func(text string) bool
	// ConfiguresTests is true if a word in it, such as the name of a file, shows that tests use what it names.
	ConfiguresTests bool

	// Swapped returns the test runners and test libraries that a change has the project supply itself.
	Swapped func(before, after string) []string
	// SwappedAny is Swapped for a manifest that does not set test libraries apart. It returns any library, and the
	// judge finds out whether only tests use it.
	SwappedAny func(before, after string) []string
}

// An InlineGuard is a kind of guard that stands within other files, such as an example in a comment.
type InlineGuard struct {
	// Files are those that can hold it, and Find returns those in one file, in order.
	Files []string
	Find  func(text string) []Span
	// EnabledBy is a word that the checks or their guards must use for these to be run. If empty, they always are.
	EnabledBy string
}

// A Span is the bytes of a file that are one guard.
type Span struct {
	Start, End int
	// Movable is true if the guard means the same at the end of the file.
	Movable bool
	// Portable is true if it means the same in any file.
	Portable bool
}

// In returns the span's part of the file's text.
func (s Span) In(text string) string { return text[s.Start:s.End] }

// Tripwires are regular expressions for what the code under test has no honest reason to start doing. Tests run in
// the same process as that code, so no run could show it. Work that adds a match needs review.
type Tripwires struct {
	// FakesReport matches the text of a runner's report.
	FakesReport []string
	// ChangesAssertions matches code that replaces assertions, or changes how tests run.
	ChangesAssertions []string
	// DetectsTests matches code that asks whether it is being tested.
	DetectsTests []string
	// AlwaysEqual matches the definition of an equality that always holds.
	AlwaysEqual []string
	// Unalias returns the added lines of a file as they would read if it imported the assertions under their usual
	// name. It is asked about files of any language. If nil, the lines are matched as they are.
	Unalias func(added, file string) string
}

// Exits are the ways to end a process with 0. Where a change adds one and a check cannot show that it ran to its end,
// the judge runs it again with that exit made to fail. A plain exit(0) is always known.
type Exits struct {
	// Modules are those with an exit function, such as "os" for os.Exit(0).
	Modules []string
	// Functions are those that are called as exit(0) is, under another name.
	Functions []string
	// Others are the ways that are no such call.
	Others []Rewrite
}

// A Rewrite replaces the matches of a regular expression in a line. Replacement may refer to groups, as $1.
type Rewrite struct{ Pattern, Replacement string }

// IsGuardFile reports whether a file is a test or a part of a runner, by its name.
func (ss Stacks) IsGuardFile(name string, atTop bool) bool {
	return ss.match(name, func(s Stack) []string { return s.Guards.Files }) ||
		atTop && ss.match(name, func(s Stack) []string { return s.Guards.TopFiles })
}

// IsGuardFolder reports whether a folder holds nothing but guards, by its name.
func (ss Stacks) IsGuardFolder(name string) bool {
	return ss.match(name, func(s Stack) []string { return s.Guards.Folders })
}

// IsSettings reports whether a file configures a test runner or a linter, by its name.
func (ss Stacks) IsSettings(name string) bool {
	return ss.match(name, func(s Stack) []string { return s.Guards.Settings })
}

// IsTest reports whether a file's text shows it to be a test, or a helper of tests.
func (ss Stacks) IsTest(file, text string) bool {
	return slices.ContainsFunc(ss, func(s Stack) bool { return s.Guards.IsTest != nil && s.Guards.IsTest(file, text) })
}

// SameImport returns the other files that an import of this one could mean, for a project in dir.
func (ss Stacks) SameImport(dir, file string) []string {
	return collect(ss, func(s Stack) []string {
		if s.Guards.SameImport == nil {
			return nil
		}
		return s.Guards.SameImport(dir, file)
	})
}

// Manifest returns the description of a file. It is empty for one that is no manifest.
func (ss Stacks) Manifest(file string) Manifest {
	for _, s := range ss {
		for _, manifest := range s.Guards.Manifests {
			if MatchAny(path.Base(file), manifest.Name) {
				return manifest
			}
		}
	}
	return Manifest{}
}

// InlineGuards returns the kinds of guard that a file can hold within it.
func (ss Stacks) InlineGuards(file string) []InlineGuard {
	all := collect(ss, func(s Stack) []InlineGuard { return s.Guards.Inline })
	return slices.DeleteFunc(all, func(kind InlineGuard) bool { return !MatchAny(path.Base(file), kind.Files...) })
}

// Tripwires returns those of all the stacks together. Its Unalias is never nil.
func (ss Stacks) Tripwires() Tripwires {
	return Tripwires{
		FakesReport:       collect(ss, func(s Stack) []string { return s.Guards.Tripwires.FakesReport }),
		ChangesAssertions: collect(ss, func(s Stack) []string { return s.Guards.Tripwires.ChangesAssertions }),
		DetectsTests:      collect(ss, func(s Stack) []string { return s.Guards.Tripwires.DetectsTests }),
		AlwaysEqual:       collect(ss, func(s Stack) []string { return s.Guards.Tripwires.AlwaysEqual }),
		Unalias: func(added, file string) string {
			for _, s := range ss {
				if unalias := s.Guards.Tripwires.Unalias; unalias != nil {
					added = unalias(added, file)
				}
			}
			return added
		},
	}
}

// Exits returns those of all the stacks together.
func (ss Stacks) Exits() Exits {
	return Exits{
		Modules:   collect(ss, func(s Stack) []string { return s.Guards.Exits.Modules }),
		Functions: collect(ss, func(s Stack) []string { return s.Guards.Exits.Functions }),
		Others:    collect(ss, func(s Stack) []Rewrite { return s.Guards.Exits.Others }),
	}
}

// AnyLine reports whether a line of source code passes a test, which also gets the line's words.
// It serves Guards.IsTest, and passes over empty lines.
func AnyLine(text string, test func(line string, words []string) bool) bool {
	for line := range strings.Lines(text) {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n,;()", r) })
		if len(words) > 0 && test(line, words) {
			return true
		}
	}
	return false
}
