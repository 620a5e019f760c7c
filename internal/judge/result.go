package judge

import (
	"context"
	"slices"

	"temper/internal/stack/report"
	"temper/internal/task"
)

// checkResult runs the checks on the result as it is.
func (e *evaluation) checkResult(ctx context.Context) (err error) {
	e.result, err = e.runWithRetry(ctx, e.whole(e.tree(), "the result"), e.onBase)
	if err != nil {
		return err
	}
	if left := e.result.left; left != e.tree() {
		e.verdict.Tree = task.Snapshot(left)
		e.verdict.Notes = append(e.verdict.Notes, "a check changed tracked files, and was run again on what it left")
		e.result, err = e.runWithRetry(ctx, e.whole(left, "what the checks left"), e.onBase)
		if err != nil {
			return err
		}
	}
	if e.result.passed() {
		return nil
	}
	if err := e.failIfEnvironmentBroken(ctx); err != nil {
		return err
	}
	if len(e.result.newlyFailed(e.onBase)) > 0 {
		e.fail(task.Fail)
	}
	return nil
}

// whole returns the trial of all the checks that the change calls for.
func (e *evaluation) whole(tree, where string) trial {
	return trial{tree: tree, checks: e.checks, where: where, review: e.excuse}
}

// onResult returns a check's execution on the result.
func (e *evaluation) onResult(command string) execution { return e.result.of(command) }

// newlyFailed returns the executions with a failure that is not of a named test or file that failed before too.
func (run checkRun) newlyFailed(before func(command string) execution) []execution {
	return slices.DeleteFunc(slices.Clone(run.Runs), func(r execution) bool {
		return r.passed() || r.failsOnlyAs(before(r.Command))
	})
}

// failsOnlyAs reports whether every failure is named, and is one that the base had too.
func (r execution) failsOnlyAs(base execution) bool {
	failing, broken := r.Report.Named(report.Failed), r.Report.Broken()
	return len(failing)+len(broken) > 0 && r.Report.Ran() > 0 && r.Trouble == "" &&
		r.Report.Unnamed[report.Failed] == 0 &&
		!slices.ContainsFunc(failing, func(name string) bool { return base.Report.Tests[name] != report.Failed }) &&
		!slices.ContainsFunc(broken, func(unit string) bool { return base.Report.Units[unit] < report.Broken })
}

// runWithRetry gives the tests and test scripts that did not fail before one more run. Those that then pass are flaky.
func (e *evaluation) runWithRetry(ctx context.Context, t trial, before func(string) execution) (checkRun, error) {
	first, err := e.run(ctx, t)
	failed := first.newlyFailed(before)
	isCertain := func(r execution) bool {
		isScript := len(r.Report.Runners) == 0 && e.mayTest(r.Command) && before(r.Command).passed()
		return r.Trouble != "" || r.Report.Count(report.Failed) == 0 && !isScript
	}
	if err != nil || len(failed) == 0 || slices.ContainsFunc(failed, isCertain) {
		return first, err
	}
	t.where += ", again"
	// Most failures are real, and their own tests show that. A pass must be of the whole check.
	if alone, err := e.narrowed(ctx, t, failed); err != nil {
		return first, err
	} else if alone.only != nil {
		if again, err := e.run(ctx, alone); err != nil || again.failsAnyOf(failed, before) {
			return first, err
		}
	}
	second, err := e.run(ctx, t)
	if err != nil || len(second.newlyFailed(before)) > 0 {
		return first, err
	}
	for i, r := range first.Runs {
		again := &second.Runs[i]
		again.Flaky = slices.DeleteFunc(r.Report.Named(report.Failed), func(name string) bool {
			return again.Report.Tests[name] == report.Failed
		})
		if !r.passed() && again.passed() && len(again.Flaky) == 0 {
			again.Flaky = []string{r.Command}
		}
	}
	return second, nil
}

// narrowed returns the trial for only the tests that failed in some executions.
func (e *evaluation) narrowed(ctx context.Context, t trial, failed []execution) (_ trial, err error) {
	tests := map[string][]string{}
	var commands []string
	for _, r := range failed {
		tests[r.Command], commands = r.Report.Named(report.Failed), append(commands, r.Command)
	}
	t.checks = e.withBuilds(t.checks, commands)
	t.only, err = e.tests.locate(ctx, t.tree, tests)
	return t, err
}

// failsAnyOf reports whether a test fails that did in one of the executions, and did not before that.
func (run checkRun) failsAnyOf(failed []execution, before func(string) execution) bool {
	return slices.ContainsFunc(failed, func(r execution) bool {
		return slices.ContainsFunc(r.Report.Named(report.Failed), func(name string) bool {
			return run.of(r.Command).Report.Tests[name] == report.Failed &&
				before(r.Command).Report.Tests[name] != report.Failed
		})
	})
}
