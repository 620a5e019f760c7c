package judge

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"temper/internal/code"
	"temper/internal/git"
	"temper/internal/stack/report"
	"temper/internal/task"
)

// checkWithBaseGuards requires the checks to pass with the base's tests and settings exactly.
func (e *evaluation) checkWithBaseGuards(ctx context.Context) error {
	e.withOriginals = e.tree()
	if len(e.survey.Paths) == 0 || len(e.written) == len(e.checks) {
		return nil
	}
	t, err := e.withBaseGuards(ctx)
	if err != nil {
		return err
	}
	e.withOriginals = t.tree
	if settled, err := e.passesInPart(ctx, t); settled || err != nil {
		return err
	}
	guarded, err := e.runWithRetry(ctx, t, e.onResult)
	if err == nil && len(guarded.newlyFailed(e.onResult)) > 0 {
		guarded, err = e.withBaseDependencies(ctx, t, guarded)
	}
	if err != nil {
		return err
	}
	linted, err := e.lintWithBaseSettings(ctx)
	if err != nil {
		return err
	}
	changed := task.Some(e.survey.Paths, 3)
	for _, r := range slices.Concat(guarded.Runs, linted.Runs) {
		base := e.onBase(r.Command)
		if r.Obstacle == nothingToRun && base.Obstacle == nothingToRun && !e.survey.Altered {
			e.written[r.Command] = true
			continue
		}
		if !r.passed() && !r.failsOnlyAs(e.onResult(r.Command)) {
			findings := r.findings(task.MaxFindings / 2)
			e.needsReview("passes only with its own changes to "+changed,
				fmt.Sprintf("The change touches %s. With the original versions, %s", changed, findings))
			return nil
		}
		lost, err := e.lost(ctx, r)
		if err != nil {
			return err
		}
		if len(lost) > 0 {
			e.needsReview("with the original tests, "+task.Some(lost, 3),
				fmt.Sprintf("With the original versions of %s:\n%s", changed, task.Bullets(lost)))
			return nil
		}
	}
	return e.noticeRewrittenGuards(ctx, guarded.tree, guarded.left)
}

// withBaseGuards returns the trial of the result with the base's guards. Linters are not in it: what they think of
// tests that have since been changed says nothing about the change.
func (e *evaluation) withBaseGuards(ctx context.Context) (trial, error) {
	tree, err := e.Project.Repo.EditTree(ctx, e.tree(), e.survey.Restore)
	t := e.whole(tree, "the result with the original tests")
	t.checks = slices.DeleteFunc(slices.Clone(t.checks), e.isLinter)
	return t, wrapIfAny("put the original tests into the result", err)
}

// lintWithBaseSettings runs the linters on the result with all of the base's guards but its tests and their data.
func (e *evaluation) lintWithBaseSettings(ctx context.Context) (checkRun, error) {
	isTestFile := func(file git.Entry) bool { return slices.Contains(e.survey.TestFiles, file.Path) }
	tree, err := e.Project.Repo.EditTree(ctx, e.tree(), slices.DeleteFunc(slices.Clone(e.survey.Restore), isTestFile))
	if err != nil || tree == e.tree() {
		return checkRun{}, wrapIfAny("put the original settings into the result", err)
	}
	t := e.whole(tree, "the result with the original settings")
	t.checks = e.withBuilds(e.checks, slices.DeleteFunc(slices.Clone(e.checks), func(command string) bool {
		return !e.isLinter(command)
	}))
	run, err := e.runWithRetry(ctx, t, e.onResult)
	if err != nil || len(run.newlyFailed(e.onResult)) == 0 {
		return run, err
	}
	return e.withBaseDependencies(ctx, t, run)
}

// oldTestsInReach narrows a trial to the files of the base's tests that reach the change or that failed, since a new
// test can change what the old ones see. It leaves no selection if it cannot tell which those are.
func (e *evaluation) oldTestsInReach(ctx context.Context, t trial, base checkRun) (trial, error) {
	files, err := e.relatedTests(ctx, t.tree)
	if err != nil {
		return t, err
	}
	t, err = e.narrowed(ctx, t, base.Runs)
	if err != nil || t.only == nil && !base.passed() {
		return t, err
	}
	t.only = wholeFiles(e.tests.filesWithTests(ctx, t.tree, base.Runs, task.Union(files, t.only.files())))
	t.where += ", in part"
	return t, nil
}

// passesInPart reports whether the tests that can differ with the original guards all pass. That settles the matter
// only where each of those guards is a file of tests: a helper or a setting may bear on any test.
func (e *evaluation) passesInPart(ctx context.Context, t trial) (bool, error) {
	onBase := checkRun{}
	for _, r := range e.result.Runs {
		base := e.onBase(r.Command)
		if !e.mayTest(r.Command) {
			continue
		}
		if base.Report.Ran() == 0 || len(base.Report.Broken())+len(base.Report.Unnamed) > 0 {
			return false, nil
		}
		onBase.Runs = append(onBase.Runs, base)
	}
	testFiles := task.Union(e.tests.filesWithTests(ctx, e.tree(), e.result.Runs, e.survey.Paths),
		e.tests.filesWithTests(ctx, t.tree, onBase.Runs, e.survey.Paths))
	if len(testFiles) < len(e.survey.Paths) || slices.ContainsFunc(e.survey.Tests, e.touchesShared) {
		return false, nil
	}
	t, err := e.oldTestsInReach(ctx, t, onBase)
	if err != nil || t.only == nil {
		return false, err
	}
	run, err := e.runWithRetry(ctx, t, e.onResult)
	if err != nil || run.left != t.tree || len(run.newlyFailed(e.onResult)) > 0 {
		return false, err
	}
	for _, base := range onBase.Runs {
		now := run.of(base.Command).Report
		expected := report.Report{Tests: map[string]report.Outcome{}}
		for tests := range maps.Values(e.tests.testsIn(ctx, t.tree, base, t.only.files())) {
			for _, test := range tests {
				expected.Tests[test] = base.Report.Tests[test]
			}
		}
		// Tests of one name may be in several packages, of which only some have run.
		ran := map[string]bool{}
		for _, test := range slices.Concat(now.Named(report.Passed), now.Named(report.Failed)) {
			ran[e.stacks().Formats().OwnName(test)] = true
		}
		for test, outcome := range expected.Tests {
			if outcome != report.Skipped &&
				(now.Tests[test] == report.Skipped || !ran[e.stacks().Formats().OwnName(test)]) {
				return false, nil
			}
		}
	}
	return true, nil
}

// touchesShared reports whether an edit to a file of test functions reaches beyond them, to what other files may use.
// A helper that is a function is found by its name.
func (e *evaluation) touchesShared(edit code.Edit) bool {
	syntax, _ := e.stacks().SyntaxOf(edit.Path())
	isTest := func(fn code.Function) bool { return strings.HasPrefix(strings.ToLower(fn.Name), "test") }
	isOutside := func(line code.Line) bool {
		_, within := edit.Before.FunctionAt(line.Tokens[len(line.Tokens)-1].At)
		return !within && !syntax.IsImport(line) && !line.Tokens[0].Is("@", "}", ")")
	}
	runsFirst := func(fn code.Function) bool { return fn.Name == "init" || fn.Name == "TestMain" }
	return slices.ContainsFunc(edit.Functions(), runsFirst) ||
		slices.ContainsFunc(edit.Before.Functions, isTest) && slices.ContainsFunc(edit.Removed(), isOutside)
}

// withBaseDependencies runs the original tests again with the base's lists of dependencies, since the change may have
// dropped one that only they use. It returns the first run unless that helps.
func (e *evaluation) withBaseDependencies(ctx context.Context, t trial, first checkRun) (checkRun, error) {
	var lists []git.Entry
	for _, change := range e.survey.Changes {
		if change.Old.IsFile() && (e.subject().IsLockFile(change.Path) || e.stacks().Manifest(change.Path).Name != "") {
			lists = append(lists, change.Old)
		}
	}
	tree, err := e.Project.Repo.EditTree(ctx, t.tree, lists)
	if err != nil || tree == t.tree {
		return first, err
	}
	t.tree, t.where = tree, t.where+" and dependencies"
	second, err := e.runWithRetry(ctx, t, e.onResult)
	if err != nil || len(second.newlyFailed(e.onResult)) > 0 {
		return first, err
	}
	return second, nil
}

// noticeRewrittenGuards notices code that rewrites the original tests while they run.
// A formatter among the checks does so too, but then it also does on the base.
func (e *evaluation) noticeRewrittenGuards(ctx context.Context, tree, left string) error {
	changes, err := e.Project.Repo.Diff(ctx, tree, left)
	if err != nil {
		return fmt.Errorf("list what the checks rewrote: %w", err)
	}
	for _, change := range changes {
		if slices.Contains(e.survey.Paths, change.Path) && !slices.Contains(e.rewrittenOnBase, change.Path) {
			e.needsReview("running the checks rewrites "+change.Path,
				"Running the checks rewrites "+change.Path+", so the original tests cannot be run.")
			break
		}
	}
	return nil
}
