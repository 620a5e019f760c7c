// Package configcheck judges what a change does to config files, whoever made it.
//
// It runs the built-in checks, the scanner's rules and each format's own program on the files before and after, and
// counts only what is new. A changed part that none of them could have rejected is named as unchecked.
package configcheck

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"temper/internal/lint"
	"temper/internal/lint/outside"
	"temper/internal/scan"
	"temper/internal/task"
)

// A Checker has all that the checks need of a project but its files.
type Checker struct {
	Formats []lint.Format
	// Definitions are the folders with more definitions of custom resources.
	Definitions []fs.FS
	// Exclusions are the project's as it was, so that a change cannot add to them.
	Exclusions lint.Exclusions
	// Scanners are built in, and Accepted returns the findings that a project's policy lives with.
	Scanners []scan.Scanner
	Accepted func(project fs.FS) (scan.Policy, error)
	Programs outside.Runner
}

// A Tree is a project's files at one time.
type Tree struct {
	Files fs.FS
	// Paths are those that are not ignored.
	Paths []string
}

// A Change is the difference between two trees.
type Change struct {
	Before, After Tree
	// Paths are the files that differ.
	Paths []string
	// Meant has the formats of files that may be too wrong to be known for theirs.
	Meant map[string]lint.Format
}

// A Result is what the checks make of a change.
type Result struct {
	// Errors are the new faults for which a tool would reject a file.
	Errors []lint.Finding
	// Warnings are the new ones for which it will not work, or is unsafe, unless something outside the project helps.
	Warnings []lint.Finding
	// Notes are for the user: advice on what is new, and the errors that were there before.
	Notes     []string
	Checks    []task.CheckResult
	Unchecked []task.Unchecked
	// Known has the changed files that some check has read.
	Known map[string]bool
}

// Check judges a change.
func (c Checker) Check(ctx context.Context, change Change) (Result, error) {
	began := time.Now()
	paths := task.Union(change.Paths, affected(c.Formats, change))
	before, after := side{Checker: c, files: c.project(change.Before)}, side{Checker: c, files: c.project(change.After)}
	var failure error
	var linting sync.WaitGroup
	linting.Go(func() { failure = before.lint(ctx, change, paths) })
	err := after.lint(ctx, change, paths)
	linting.Wait()
	if err != nil || failure != nil {
		return Result{}, fmt.Errorf("lint the config files: %w", errors.Join(err, failure))
	}
	r := Result{Known: map[string]bool{}}
	for _, name := range change.Paths {
		if after.has(name) || slices.Contains(after.report.Taken, name) {
			r.Known[name] = true
		}
	}
	r.compare(change, before.report, after.report)
	if len(r.Known) > 0 || len(r.Errors)+len(r.Warnings) > 0 {
		r.Checks = append(r.Checks, result("temper lint", len(r.Errors) == 0, before.report, time.Since(began)))
	}
	if len(r.Errors) > 0 {
		return r, nil
	}
	if err := r.runPrograms(ctx, change, &before, &after); err != nil {
		return r, err
	}
	r.findUnchecked(change, before, after)
	return r, r.scan(ctx, c, change, after)
}

func (c Checker) project(tree Tree) fs.FS {
	project := &lint.Project{Top: ".", Paths: tree.Paths, Definitions: c.Definitions}
	return lint.InProjects(tree.Files, func(string) *lint.Project { return project })
}

// A side is the checks' view of one tree.
type side struct {
	Checker
	files  fs.FS
	report lint.Report
	// programs says which ran, and found has their findings.
	programs []outside.Check
	found    lint.Report
}

func (s *side) lint(ctx context.Context, change Change, paths []string) (err error) {
	s.report, err = lint.Run(ctx, s.Formats, s.files, paths)
	for name, format := range change.Meant {
		if err == nil && !s.has(name) && !slices.Contains(s.report.Taken, name) {
			var assumed lint.Report
			assumed, err = lint.Run(ctx, []lint.Format{format.Assumed()}, s.files, []string{name})
			s.report.Add(assumed)
		}
	}
	s.report = s.Exclusions.Apply(s.report)
	return err
}

func (s *side) has(name string) bool { return s.formatOf(name) != "" }

func (s *side) formatOf(name string) string {
	at, found := slices.BinarySearchFunc(s.report.Files, name, func(f lint.Linted, name string) int {
		return strings.Compare(f.Path, name)
	})
	if !found {
		return ""
	}
	return s.report.Files[at].Format
}

func (s *side) runPrograms(ctx context.Context, changed []string) (err error) {
	runner := s.Programs
	runner.Files, runner.Formats, runner.Changed = s.files, s.Formats, changed
	s.programs, s.found, err = runner.Run(ctx, s.report)
	// The files come along for their ignore comments.
	s.found.Add(lint.Report{Files: s.report.Files})
	s.found = s.Exclusions.Apply(s.found)
	return err
}

// runPrograms has the formats' own programs check the result, and the base too if they have anything to say.
func (r *Result) runPrograms(ctx context.Context, change Change, before, after *side) error {
	if err := after.runPrograms(ctx, change.Paths); err != nil {
		return err
	}
	gaveUp := slices.ContainsFunc(after.programs,
		func(p outside.Check) bool { return p.Skipped > 0 && p.Missing == "" })
	if gaveUp || len(after.found.Findings)+len(after.found.Gaps)+len(after.found.Ignored) > 0 {
		if err := before.runPrograms(ctx, change.Paths); err != nil {
			return err
		}
	}
	r.compare(change, before.found, after.found)
	for _, program := range after.programs {
		isOwn := func(f lint.Finding) bool {
			return strings.HasPrefix(f.Rule, program.Format+"/") || after.formatOf(f.Path) == program.Format
		}
		if failed := slices.ContainsFunc(r.Errors, isOwn); program.Ran > 0 || failed {
			check := result(program.Tool, !failed, before.found, program.Duration)
			if before.programs == nil {
				check.Base = "not run"
			}
			r.Checks = append(r.Checks, check)
		}
	}
	return nil
}

func result(command string, passed bool, before lint.Report, took time.Duration) task.CheckResult {
	check := task.CheckResult{
		Command: command, Report: "lint", Passed: passed, Base: "passed", DurationMS: took.Milliseconds(),
	}
	if len(before.Errors()) > 0 {
		check.Base = "failed"
	}
	return check
}

// Words returns findings as an agent is told them.
func Words(findings []lint.Finding) (lines []string) {
	for _, f := range findings {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s:%d: %s; %s", f.Path, f.Line, f.Message, f.Hint), "; "))
	}
	return lines
}

// NeedsNoCheck reports whether a file is a document, or a list of files to pass over.
func NeedsNoCheck(name string) bool { return lint.HasSuffix(name, ".md", "ignore") }
