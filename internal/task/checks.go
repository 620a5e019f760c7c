package task

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// CheckKind says what a detected check is for.
type CheckKind string

// The kinds, in the order in which they run.
const (
	BuildCheck CheckKind = "build"
	TestCheck  CheckKind = "test"
	// LintCheck is a linter, a formatter or a type checker.
	LintCheck CheckKind = "lint"
)

// A DetectedCheck is what Temper knows of a check that it has found itself. Folders are from the top of the tree.
type DetectedCheck struct {
	// From names the file that it was found in.
	From string    `json:"from"`
	Kind CheckKind `json:"kind"`
	// Dir is the folder of its project, and Except the folders within that which it does not look at.
	Dir    string   `json:"dir"`
	Except []string `json:"except,omitempty"`
	// Needs are the folders of the projects that its own depends on, directly or not.
	Needs []string `json:"needs,omitempty"`
	// Later are the commands that it runs after its first, which a failure keeps from running. Each is a detected check
	// too, but is run by itself only where this one fails on the base.
	Later []string `json:"later,omitempty"`
}

// Touches reports whether a file belongs to the check's own project.
func (c DetectedCheck) Touches(file string) bool {
	holds := func(dir string) bool { return Holds(dir, file) }
	return holds(c.Dir) && !slices.ContainsFunc(c.Except, holds)
}

// Holds reports whether a path is a folder itself, or lies within it. Both are clean, and both are absolute or from
// the top of one tree. It follows no link.
func Holds(dir, name string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}

// A SkippedStep is a step of the project's CI that Temper does not run.
type SkippedStep struct {
	Step string `json:"step"`
	From string `json:"from"`
	Why  string `json:"why"`
}

func (s SkippedStep) String() string { return "`" + s.Step + "` (" + s.From + ") " + s.Why }

// NotRunWords names the first of the steps of CI that were not run.
func NotRunWords(steps []SkippedStep) string {
	const most = 4
	var named []string
	for _, step := range steps[:min(len(steps), most)] {
		named = append(named, step.String())
	}
	if len(steps) > most {
		named = append(named, fmt.Sprintf("and %d more, which --format json lists", len(steps)-most))
	}
	return "not run of CI: " + strings.Join(named, "; ")
}

// Detection is what Temper knows of the checks that it has found itself.
type Detection struct {
	// Detected has those checks by their commands. One that it lacks was named, and always runs as it is.
	Detected map[string]DetectedCheck `json:"detected,omitempty"`
	NotRun   []SkippedStep            `json:"not_run,omitempty"`
	// Tools are the packages that CI installs for the checks, as their package manager takes them.
	Tools []string `json:"tools,omitempty"`
}

// Named returns the spec with only the checks that someone has named.
func (s VerifySpec) Named() VerifySpec {
	s.Checks = slices.DeleteFunc(slices.Clone(s.Checks), func(command string) bool { return !s.isNamed(command) })
	s.Detection = Detection{}
	return s
}

// With returns the spec with another's checks before its own. A check that either has named stays a named one.
func (s VerifySpec) With(other VerifySpec) VerifySpec {
	detected := map[string]DetectedCheck{}
	maps.Copy(detected, other.Detected)
	maps.Copy(detected, s.Detected)
	checks := Union(other.Checks, s.Checks)
	used := checks
	for _, command := range checks {
		used = Union(used, detected[command].Later)
	}
	maps.DeleteFunc(detected, func(command string, _ DetectedCheck) bool {
		return !slices.Contains(used, command) || s.isNamed(command) || other.isNamed(command)
	})
	s.Checks, s.Detected, s.Tools = checks, detected, Union(other.Tools, s.Tools)
	if len(s.NotRun) == 0 {
		s.NotRun = other.NotRun
	}
	return s
}

func (s VerifySpec) isNamed(command string) bool {
	_, detected := s.Detected[command]
	return !detected && slices.Contains(s.Checks, command)
}

// Ran returns the spec with only the checks that a verdict has run. There may be none.
func (s VerifySpec) Ran(v *Verdict) VerifySpec {
	s.Checks = v.OpenChecks()
	return s
}

// ChecksFor returns the checks that a change to these files calls for: the named ones, those of the projects that
// have one of the files, and those of the projects that depend on them. For a file of no project, that is all.
func (s VerifySpec) ChecksFor(files []string) []string {
	detected := slices.Collect(maps.Values(s.Detected))
	isPlaced := func(file string) bool {
		return slices.ContainsFunc(detected, func(check DetectedCheck) bool {
			// A linter or a build of the whole tree does not make a project of it.
			return check.Touches(file) && (check.Kind == TestCheck || check.Dir != ".")
		})
	}
	isHomeless := func(file string) bool { return !isPlaced(file) && !IsDocumentation(file) }
	if slices.ContainsFunc(files, isHomeless) || !slices.ContainsFunc(files, isPlaced) {
		return s.Checks
	}
	return slices.DeleteFunc(slices.Clone(s.Checks), func(command string) bool {
		check, detected := s.Detected[command]
		isNeeded := func(file string) bool {
			return slices.ContainsFunc(check.Needs, func(dir string) bool { return Holds(dir, file) })
		}
		return detected && !slices.ContainsFunc(files, check.Touches) && !slices.ContainsFunc(files, isNeeded)
	})
}

// IsDocumentation reports whether a file is, by its name, only for people to read.
func IsDocumentation(file string) bool {
	name := strings.ToLower(file[strings.LastIndexByte(file, '/')+1:])
	hasEnding := func(ending string) bool { return strings.HasSuffix(name, ending) }
	return slices.ContainsFunc([]string{".md", ".mdx", ".rst", ".adoc", "license", "changelog", "authors"}, hasEnding)
}

// IsSideline reports whether a folder only shows or measures a project. One among the sources does not.
func IsSideline(dir string) bool {
	for folder := range strings.SplitSeq(strings.ToLower(dir), "/") {
		switch strings.TrimPrefix(folder, "_") {
		case "src", "lib", "app", "java", "com", "org":
			return false
		case "doc", "docs", "website", "example", "examples", "sample", "samples", "demo", "demos", "playground",
			"bench", "benches", "benchmark", "benchmarks", "fuzz":
			return true
		}
	}
	return false
}
