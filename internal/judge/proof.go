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
	for i, r := range e.result.Runs {
		base := e.onBase(r.Command)
		if base.passed() || e.written[r.Command] || r.Excused {
			continue
		}
		if base.Report.Count(report.Failed) == 0 || base.Trouble != "" {
			return true, nil
		}
		again, err := e.baseAgain(ctx, e.checks, r.Command)
		if err != nil || !again.passed() {
			return err == nil, err
		}
		e.result.Runs[i].Flaky = slices.Concat(r.Flaky, base.Report.Named(report.Failed))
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
	old, err := e.runAll(ctx, tree, "the base with the new tests")
	if err != nil || !old.passed() || !e.survey.TestsInNewCode {
		return err == nil && !old.passed(), err
	}
	// A test that stands inside new code cannot be moved to the base, so it counts as failing there.
	for i, r := range e.result.Runs {
		gained := e.stacks().Formats().Gained(r.Report, e.onBase(r.Command).Report)
		if slices.ContainsFunc(gained, func(name string) bool { return old.Runs[i].Report.Tests[name] == 0 }) {
			return true, nil
		}
	}
	return false, nil
}
