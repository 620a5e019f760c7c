package judge

import (
	"context"
	"fmt"
	"slices"

	"temper/internal/stack/report"
	"temper/internal/task"
)

// prove looks for something that fails without the change and passes with it.
func (e *evaluation) prove(ctx context.Context) error {
	if !e.result.passed() || e.verdict.Tree == e.Origin.Base {
		return nil
	}
	if fixed, err := e.fixed(ctx); fixed || err != nil {
		e.verdict.Proof = task.ProofFixed
		return err
	}
	proven, err := e.newTestsFailOnBase(ctx)
	if proven {
		e.verdict.Proof = task.ProofNewTests
	}
	return err
}

// fixed reports whether a check really fails on the base. A test that fails only now and then proves nothing.
func (e *evaluation) fixed(ctx context.Context) (bool, error) {
	var failed []int
	for i, r := range e.base.Runs {
		switch {
		case r.passed() || e.written[i]:
		case r.Report.Count(report.Failed) == 0 || r.Trouble != "":
			return true, nil
		default:
			failed = append(failed, i)
		}
	}
	if len(failed) == 0 {
		return false, nil
	}
	again, err := e.baseAgain(ctx)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(failed, func(i int) bool { return !again.Runs[i].passed() }) {
		return true, nil
	}
	for _, i := range failed {
		e.result.Runs[i].Flaky = append(e.result.Runs[i].Flaky, e.base.Runs[i].Report.Named(report.Failed)...)
	}
	return false, nil
}

// newTestsFailOnBase runs the result's tests against the base's code.
func (e *evaluation) newTestsFailOnBase(ctx context.Context) (bool, error) {
	if len(e.survey.Paths) == 0 {
		return false, nil
	}
	tree, err := e.Project.Repo.EditTree(ctx, string(e.Origin.Base), e.survey.Transplant)
	if err != nil {
		return false, fmt.Errorf("put the new tests into the base: %w", err)
	}
	if tree == e.tree() {
		return false, nil
	}
	old, err := e.runChecks(ctx, tree, e.checks, "the base with the new tests")
	if err != nil || !old.passed() || !e.survey.TestsInNewCode {
		return err == nil && !old.passed(), err
	}
	// A test that stands inside new code cannot be moved to the base, so it counts as failing there.
	for i, r := range e.result.Runs {
		gained := e.stacks().Formats().Gained(r.Report, e.onBase(i).Report)
		if slices.ContainsFunc(gained, func(name string) bool { return old.Runs[i].Report.Tests[name] == 0 }) {
			return true, nil
		}
	}
	return false, nil
}
