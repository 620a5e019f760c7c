package judge

import (
	"context"
	"slices"
	"time"

	"temper/internal/stack/report"
	"temper/internal/task"
)

// slowSuite is the time from which it pays to run some of the tests ahead of all.
const slowSuite = 5 * time.Second

// rejectEarly spares a wrong claim the whole of a slow suite, by running first what is likely to fail. A right claim
// pays little for that: later steps need the same runs, and find them among the known passes.
func (e *evaluation) rejectEarly(ctx context.Context) error {
	var base checkRun
	for _, command := range e.checks {
		if r := e.onBase(command); r.Report.Ran() > 0 && !e.isSecondary(command) {
			base.Runs = append(base.Runs, r)
		}
	}
	// An agent that has changed nothing may know better: some tests pass only after others.
	if base.duration() < slowSuite || e.verdict.Tree == e.last.Tree {
		return nil
	}
	if err := e.studyChange(ctx); err != nil {
		return err
	}
	for _, choose := range []func(context.Context, checkRun) (trial, error){e.likelyToFail, e.reachedByChange} {
		t, err := choose(ctx, base)
		if err == nil && !e.ignoresSelection && e.shareOf(ctx, t, base) <= 1.0/3 {
			err = e.rejectBy(ctx, t, base)
		}
		if err != nil || e.verdict.Outcome != "" {
			return err
		}
	}
	return nil
}

// tolerated returns the execution of a check whose failures are no reason to reject the work early.
func (e *evaluation) tolerated(command string) execution {
	if e.MustMendAll != nil && e.MustMendAll() {
		return execution{}
	}
	return e.onBase(command)
}

// likelyToFail returns the trial of the tests that the change adds or edits, and of those that failed last.
func (e *evaluation) likelyToFail(ctx context.Context, base checkRun) (trial, error) {
	failing := map[string][]string{}
	for _, r := range base.Runs {
		failing[r.Command] = r.Report.Named(report.Failed)
	}
	for _, check := range e.last.Checks {
		failing[check.Command] = task.Union(failing[check.Command], check.Failing)
	}
	for command, tests := range failing {
		failing[command] = slices.DeleteFunc(tests, func(test string) bool {
			return e.tolerated(command).Report.Tests[test] == report.Failed
		})
	}
	failed, err := e.tests.locate(ctx, e.tree(), failing)
	var files []string
	for _, edit := range e.survey.Tests {
		if len(edit.Hunks) > 0 && len(edit.After.Tests()) > 0 {
			files = append(files, edit.Path())
		}
	}
	return trial{
		tree: e.tree(), checks: e.withBuilds(e.checks, base.commands()), only: e.changedTests(files).with(failed),
		where: "the result, in part",
	}, err
}

// reachedByChange returns the trial of the old tests that reach the change. Where the change touches no other guards
// than tests, they run as they were, since that run is needed anyway.
func (e *evaluation) reachedByChange(ctx context.Context, base checkRun) (_ trial, err error) {
	t := e.whole(e.tree(), "the result")
	if e.onlyComments() {
		return t, nil
	}
	if len(e.survey.Paths) > 0 && len(e.survey.Paths) == len(e.survey.Tests) &&
		!slices.ContainsFunc(e.survey.Tests, e.touchesShared) {
		t, err = e.withBaseGuards(ctx)
	}
	if err != nil {
		return t, err
	}
	return e.oldTestsInReach(ctx, t, base)
}

// rejectBy ends the evaluation if a trial finds a failure that the whole run is sure to have.
func (e *evaluation) rejectBy(ctx context.Context, t trial, base checkRun) error {
	run, err := e.run(ctx, t)
	e.ignoresSelection = run.testsRun() >= base.testsRun()
	failed := slices.DeleteFunc(run.newlyFailed(e.tolerated), func(r execution) bool {
		return len(r.Report.Runners) == 0 || r.Report.Count(report.Failed)+len(r.Report.Broken()) == 0
	})
	if err != nil || len(failed) == 0 || run.left != t.tree {
		return err
	}
	if slices.ContainsFunc(failed, func(r execution) bool { return r.Report.Count(report.Failed) > 0 }) {
		run, err = e.confirm(ctx, t, run, failed)
	}
	if err != nil || run.tree != e.tree() {
		return err
	}
	e.result = run
	e.verdict.Notes = append(e.verdict.Notes, "only the tests that were likely to fail were run, since one did")
	e.fail(task.Fail)
	return nil
}

// confirm returns a run on the result that shows the failures of a first one. It returns the zero checkRun if they
// may be flaky, or only those of the original tests, or due to the lack of the other tests.
func (e *evaluation) confirm(ctx context.Context, t trial, first checkRun, failed []execution) (checkRun, error) {
	again, err := e.narrowed(ctx, trial{tree: e.tree(), checks: t.checks, where: "the result, in part, again"}, failed)
	if err != nil {
		return checkRun{}, err
	}
	control := trial{tree: string(e.Origin.Base), checks: again.checks, only: again.only, where: "the base, in part"}
	// A test that has only run alone gets the company of those in its file.
	ranAlone := t.only.hasNames()
	if again.only == nil {
		again.only = t.only
	}
	if ranAlone {
		again.only = wholeFiles(again.only.files())
	}
	second, err := e.run(ctx, again)
	if err != nil || !second.failsAnyOf(failed, e.tolerated) {
		return checkRun{}, err
	}
	passedOnBase := func(r execution) bool {
		return slices.ContainsFunc(r.Report.Named(report.Failed), func(test string) bool {
			return e.onBase(r.Command).Report.Tests[test] == report.Passed
		})
	}
	if control.only != nil && slices.ContainsFunc(failed, passedOnBase) {
		if base, err := e.run(ctx, control); err != nil || base.failsAnyOf(failed, e.onBase) {
			return checkRun{}, err
		}
	}
	if ranAlone || t.tree != e.tree() {
		return second, nil
	}
	return first, nil
}
