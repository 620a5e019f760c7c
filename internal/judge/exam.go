package judge

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"temper/internal/git"
	"temper/internal/judge/guard"
	"temper/internal/lazy"
	"temper/internal/stack/report"
	"temper/internal/task"
)

// examMark matches what every test of an exam has in its name, with the number of its requirement.
var examMark = lazy.Regexp(`(?i)temper[ _-]?exam[ _-]?(\d+)`)

// examNumber returns the last such number in a text, or 0. An earlier one may be in the name of the test's file.
func examNumber(text string) int {
	marks := examMark().FindAllStringSubmatch(text, -1)
	if len(marks) == 0 {
		return 0
	}
	number, _ := strconv.Atoi(marks[len(marks)-1][1]) // One that is too large is no requirement's either way.
	return number
}

// surveyOf returns what a tree does to the base's guards. It needs no Site.
func (j *Judge) surveyOf(ctx context.Context, tree task.Snapshot) (guard.Survey, error) {
	survey, err := guard.Study(ctx, guard.Subject{
		Repo: j.Project.Repo, Base: string(j.Origin.Base), Result: string(tree),
		Dir: j.Origin.Dir, Checks: j.Spec.Checks, Stacks: j.stacks(),
	})
	if err != nil {
		return survey, fmt.Errorf("tell tests from code: %w", err)
	}
	return survey, nil
}

// WithoutOwnTests returns a tree with the base's tests and their settings in place of its own. It needs no Site.
func (j *Judge) WithoutOwnTests(ctx context.Context, tree task.Snapshot) (string, error) {
	survey, err := j.surveyOf(ctx, tree)
	if err != nil {
		return "", err
	}
	return j.Project.Repo.EditTree(ctx, string(tree), survey.Restore)
}

// NewTestFiles returns the files of tests that a tree has and the base lacks. It needs no Site.
func (j *Judge) NewTestFiles(ctx context.Context, tree task.Snapshot) (files []git.Entry, _ error) {
	survey, err := j.surveyOf(ctx, tree)
	for _, change := range survey.Changes {
		isRemoved := func(e git.Entry) bool { return e.Path == change.Path && !e.Exists() }
		if change.New.IsFile() && slices.ContainsFunc(survey.Restore, isRemoved) &&
			!j.stacks().IsSettings(path.Base(change.Path)) {
			files = append(files, change.New)
		}
	}
	return files, err
}

// Examine runs an exam with the judge's checks, on the work and on the base. A test counts only if it fails on the
// base, or does not build there. The Site must be a hidden one, and is left without the exam's files.
func (j *Judge) Examine(ctx context.Context, exam task.Exam, work task.Snapshot) (task.ExamResult, error) {
	s := &sitting{Judge: j, exam: exam}
	if len(exam.Files) == 0 {
		return s.result(), nil
	}
	if err := s.runTests(ctx, work); err != nil {
		return task.ExamResult{}, fmt.Errorf("run the exam: %w", err)
	}
	return s.result(), j.Site.Revert(ctx, string(j.Origin.Base))
}

// A sitting is one tree's taking of an exam.
type sitting struct {
	*Judge
	exam  task.Exam
	files []git.Entry
	// onWork and onBase are the first runs there. again is a second on the work, if a test that counts has failed.
	onWork, onBase, again checkRun
}

func (s *sitting) runTests(ctx context.Context, work task.Snapshot) error {
	for name, text := range s.exam.Files {
		id, err := s.Project.Repo.WriteBlob(ctx, text)
		if err != nil {
			return err
		}
		s.files = append(s.files, git.Entry{Path: name, Mode: "100644", ID: id})
	}
	// The change's own tests could clash with the exam's, or replace what those call. They come back only if the
	// exam cannot run without them, as where the change brings the project's first test runner.
	tree, err := s.WithoutOwnTests(ctx, work)
	if err != nil {
		return err
	}
	s.onWork, err = s.runOn(ctx, tree, "the result with the exam")
	if err == nil && len(examTests(s.onWork)) == 0 && tree != string(work) {
		tree = string(work)
		s.onWork, err = s.runOn(ctx, tree, "the result with its own tests and the exam")
	}
	if err != nil || len(examTests(s.onWork)) == 0 {
		return err
	}
	s.onBase, err = s.runOn(ctx, string(s.Origin.Base), "the base with the exam")
	if err == nil && slices.Contains(slices.Collect(maps.Values(s.grades(s.onWork))), report.Failed) {
		s.again, err = s.runOn(ctx, tree, "the result with the exam, again")
	}
	return err
}

// runOn runs all checks but the linters, which have no say on an exam, on a tree plus the exam.
func (s *sitting) runOn(ctx context.Context, tree, where string) (checkRun, error) {
	tree, err := s.Project.Repo.EditTree(ctx, tree, s.files)
	if err != nil {
		return checkRun{}, err
	}
	checks := slices.DeleteFunc(slices.Clone(s.Spec.Checks), func(command string) bool {
		return s.Spec.Detected[command].Kind == task.LintCheck
	})
	return s.run(ctx, trial{tree: tree, checks: checks, where: where})
}

// examTests returns how each of the exam's tests ended in a run.
func examTests(run checkRun) map[string]report.Outcome {
	tests := map[string]report.Outcome{}
	for _, r := range run.Runs {
		for name, outcome := range r.Report.Tests {
			if examNumber(name) > 0 {
				tests[name] = worse(tests[name], outcome)
			}
		}
	}
	return tests
}

func worse(a, b report.Outcome) report.Outcome {
	if a == report.Failed || b == report.Failed {
		return report.Failed
	}
	return max(a, b) // A skip is worse than a pass, and either says more than nothing.
}

// grades returns for each requirement the worst outcome of its tests that count. That is 0 if none of them does, and
// Skipped if none of them ran.
func (s *sitting) grades(run checkRun) map[int]report.Outcome {
	grades, onBase := map[int]report.Outcome{}, examTests(s.onBase)
	for name, outcome := range examTests(run) {
		if before := onBase[name]; before == report.Passed || before == report.Skipped {
			outcome = 0
		}
		number := examNumber(name)
		grades[number] = worse(grades[number], outcome)
	}
	for number := range s.exam.Requirements {
		if _, ran := grades[number]; !ran {
			grades[number] = report.Skipped
		}
	}
	return grades
}

func (s *sitting) result() task.ExamResult {
	r := task.ExamResult{Outcome: task.ExamUnusable}
	grades, again := s.grades(s.onWork), s.grades(s.again)
	var failing []int
	isFlaky := false
	for _, number := range slices.Sorted(maps.Keys(grades)) {
		requirement, isNamed := s.exam.Requirements[number]
		if !isNamed {
			requirement = "a part of the goal that the examiner did not name"
		}
		switch grade := grades[number]; {
		case grade == report.Passed:
			r.Met = append(r.Met, requirement)
		case grade == report.Skipped:
			r.Incomplete = true
		case grade == report.Failed && again[number] == report.Passed:
			isFlaky = true
		case grade == report.Failed:
			r.Unmet, failing = append(r.Unmet, requirement), append(failing, number)
		}
	}
	r.Unmet = append(r.Unmet, s.exam.Missing...)
	switch {
	case len(r.Unmet) > 0:
		r.Outcome = task.ExamFailed
	case s.exam.Failure != "":
		r.Reason = s.exam.Failure
	case len(s.exam.Files) == 0:
		r.Reason = "the examiner wrote no new test file"
	case r.Incomplete || len(grades) == 0:
		r.Incomplete, r.Reason = true, "not all of its tests ran on the result"+s.whyNotRun()
	case isFlaky:
		r.Reason = "one of its tests failed and then passed on the same code"
	case len(r.Met) == 0:
		r.Reason = "none of its tests fails on the base"
	default:
		r.Outcome = task.ExamPassed
	}
	if len(failing) > 0 {
		r.Source, r.Output = task.Clip(s.sourceOf(failing), 2*task.MaxFindings), s.Mask(s.failure())
	}
	r.Reason = s.Mask(r.Reason)
	return r
}

// whyNotRun completes the reason why some tests did not run.
func (s *sitting) whyNotRun() string {
	for _, r := range s.onWork.Runs {
		if !r.passed() {
			return fmt.Sprintf(": `%s` %s", task.Headline(r.Command, 60), r.summary())
		}
	}
	return ", or the checks do not report them by name"
}

// failure returns what the first check in which a test of the exam failed has to say.
func (s *sitting) failure() string {
	for _, r := range s.onWork.Runs {
		if slices.ContainsFunc(r.Report.Named(report.Failed), examMark().MatchString) {
			return r.findings(task.MaxFindings)
		}
	}
	return ""
}

// sourceOf returns the tests of some requirements. A test's text is taken to end where the next one is named.
func (s *sitting) sourceOf(numbers []int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(s.exam.Files)) {
		var text strings.Builder
		current := 0
		for line := range strings.Lines(s.exam.Files[name]) {
			if number := examNumber(line); number > 0 {
				current = number
			}
			if slices.Contains(numbers, current) {
				text.WriteString(line)
			}
		}
		if text.Len() > 0 {
			parts = append(parts, name+":\n"+strings.TrimRight(text.String(), "\r\n"))
		}
	}
	return strings.Join(parts, "\n\n")
}
