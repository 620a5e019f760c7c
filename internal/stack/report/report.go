// Package report reads what test runners print and write, to learn which tests ran and how each ended.
//
// It knows TAP and JUnit XML, which belong to no language. Each language brings a Format for its own runners.
package report

import (
	"maps"
	"slices"

	"temper/internal/task"
)

// Outcome is how a test ended.
type Outcome int

// The outcomes. A todo, an expected failure and an unexpected pass are all skips.
const (
	Passed Outcome = iota + 1
	Failed
	Skipped
)

// UnitState is what became of a test file or package.
type UnitState int

// The states of a unit.
const (
	// Reported means that the unit ran its tests, or has none.
	Reported UnitState = iota + 1
	// Silent means that the unit ran, and ended without reporting a test.
	Silent
	// Broken means that the unit did not build or load.
	Broken
	// BrokenUnlisted is Broken under a runner that does not name the units that work.
	BrokenUnlisted
)

// A Report is all that one check's runners reported.
type Report struct {
	Runners []string             `json:"runners,omitempty"`
	Tests   map[string]Outcome   `json:"tests,omitempty"`
	Units   map[string]UnitState `json:"units,omitempty"`
	// Unnamed counts the tests that a runner counted without naming them.
	Unnamed map[Outcome]int `json:"unnamed,omitempty"`
}

// Count returns the number of tests with an outcome.
func (r Report) Count(outcome Outcome) int {
	return len(r.Named(outcome)) + r.Unnamed[outcome]
}

// Named returns the sorted names of the tests with an outcome.
func (r Report) Named(outcome Outcome) []string {
	var names []string
	for name, ended := range r.Tests {
		if ended == outcome {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Ran returns the number of tests that passed or failed.
func (r Report) Ran() int { return r.Count(Passed) + r.Count(Failed) }

// Broken returns the sorted names of the units that did not build or load.
func (r Report) Broken() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.Units)), func(unit string) bool {
		return r.Units[unit] < Broken
	})
}

// Steady returns the report without the tests that had other names in a second run of the same code.
func (r Report) Steady(again Report) Report {
	if again.Ran() >= r.Ran() {
		r.Tests = maps.Clone(r.Tests)
		maps.DeleteFunc(r.Tests, func(name string, _ Outcome) bool { return again.Tests[name] == 0 })
	}
	return r
}

// Renamed returns the report with each test that is not in a later one under the name that rename gives it.
func (r Report) Renamed(later Report, rename func(string) string) Report {
	tests := map[string]Outcome{}
	for name, outcome := range r.Tests {
		if later.Tests[name] == 0 && r.Tests[rename(name)] == 0 {
			name = rename(name)
		}
		tests[name] = outcome
	}
	r.Tests = tests
	return r
}

// Gained returns the tests that pass in r, and that the base does not have under any file or module.
func (fs Formats) Gained(r, base Report) []string {
	known := map[string]bool{}
	for name := range base.Tests {
		known[fs.OwnName(name)] = true
	}
	return slices.DeleteFunc(r.Named(Passed), func(name string) bool { return known[fs.OwnName(name)] })
}

// Lost describes what ran on the base, or should have, and does not run in r. A test that only moved is not lost.
func (fs Formats) Lost(r, base Report) []string {
	arrived := map[string]int{}
	for name, outcome := range r.Tests {
		if base.Tests[name] == 0 && outcome != Skipped {
			arrived[fs.OwnName(name)]++
		}
	}
	var lost []string
	for _, name := range slices.Sorted(maps.Keys(base.Tests)) {
		switch now := r.Tests[name]; {
		case base.Tests[name] == Skipped:
		case now == Skipped:
			lost = append(lost, name+" is now skipped")
		case now == 0 && arrived[fs.OwnName(name)] > 0:
			arrived[fs.OwnName(name)]--
		case now == 0 && r.Unnamed[Passed] == 0:
			lost = append(lost, name+" no longer runs")
		}
	}
	for _, unit := range base.Broken() {
		now := r.Units[unit]
		if now == Silent || now == 0 && base.Units[unit] == Broken && r.Unnamed[Passed] == 0 {
			lost = append(lost, unit+" reports no tests")
		}
	}
	if len(lost) > 0 || r.Unnamed[Passed]+base.Unnamed[Passed]+base.Unnamed[Failed] == 0 {
		return lost
	}
	// Without names, new tests could make up the number, so more skips than before count too.
	if fewer := base.Ran() - r.Ran(); fewer > 0 {
		return []string{task.Count(fewer, "test") + " fewer ran than on the base"}
	}
	if more := r.Count(Skipped) - base.Count(Skipped); more > 0 {
		return []string{task.Count(more, "test") + " more skipped than on the base"}
	}
	return nil
}
