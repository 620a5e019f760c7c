// Package configs has the tasks whose work is config files. A model proposes them, the linters judge them, and they
// stay in the store until someone approves writing them.
package configs

import (
	"cmp"
	"context"
	"fmt"

	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/task"
)

// maxRounds is how often a model may try to get one task's files right.
const maxRounds = 5

// A kind is the runner.Kind of one task for config files, or of a plan.
type kind struct {
	scope *scope.Project
	// apply, if set, has the files written once they are ready.
	apply *ApplyOptions
	// afresh drops what the failed tasks of a plan have proposed when it is resumed.
	afresh bool
}

// KindOf returns the kind of a stored task or plan.
func KindOf(p *scope.Project, _ *task.Task) runner.Kind { return kind{scope: p} }

// Describe returns the one line that says what is asked of which model.
func (kind) Describe(t *task.Task, steps []*task.Task) []string {
	what := cmp.Or(t.Spec.Config.Module, task.Count(len(steps), "task"))
	return []string{fmt.Sprintf("%s: %s with %s (%s), paid by %s; %s",
		t.ID, what, t.Spec.Agent.Provider, t.Model(), t.Payer.Label, t.BudgetWords())}
}

// Deliver writes the files, if that was asked for and is approved.
func (k kind) Deliver(ctx context.Context, h *runner.Held) (notes []string, _ error) {
	if k.apply == nil || h.Task.Status != task.AwaitingApproval {
		return nil, nil
	}
	return write(ctx, h, *k.apply)
}

// Close has nothing to free, as proposed files are in the store.
func (kind) Close() {}

// Replan keeps a plan's tasks as they are.
func (kind) Replan(ctx context.Context, run record.Found) (runner.Plan, error) {
	steps, err := run.Steps(ctx)
	return runner.Plan{Steps: steps}, err
}

// Reopen gives a task its rounds anew.
func (k kind) Reopen(_ context.Context, t *task.Task, r runner.Resumption) (runner.Resumption, error) {
	if k.afresh && t.Run == nil {
		r.FromIteration = new(0)
	}
	if r.FollowUp {
		t.FollowedUp = t.Work
	}
	t.Spec.Limits.Iterations = *cmp.Or(r.FromIteration, new(len(t.Iterations))) + maxRounds
	return r, nil
}

// Prepare readies the checkout for the project's own checks, which a plan's tasks run side by side.
// Each task opens its provider when it starts.
func (k kind) Prepare(ctx context.Context, _ ...*task.Task) ([]string, error) {
	if !hasChecks(k.scope) {
		return nil, nil
	}
	return nil, k.scope.Checkout.Attach(ctx)
}
