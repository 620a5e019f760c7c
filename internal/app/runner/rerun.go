package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"temper/internal/engine"
	"temper/internal/store"
	"temper/internal/task"
)

// reopenRun readies the steps of the run that have not landed, and stores them. named is the id that the user gave.
func (h *Held) reopenRun(ctx context.Context, kind Kind, r Resumption, named string) (Draft, error) {
	run := h.Task
	if run.Run.Kind == task.BestOf {
		run.Run.Landed = nil
	}
	plan, err := kind.Replan(ctx, h.Found())
	if err != nil {
		return Draft{}, err
	}
	d := Draft{Scope: h.Scope, Kind: kind, Task: run, Steps: plan.Steps}
	d.Graph, err = GraphOf(plan.Steps)
	if err != nil {
		return d, err
	}
	if err := redo(d, r.FromStep); err != nil {
		return d, err
	}
	if err := h.keepCancelled(ctx, d.Steps, named); err != nil {
		return d, err
	}
	if err := h.reopenSteps(ctx, d, r, named); err != nil {
		return d, err
	}
	notices, err := kind.Prepare(ctx, run.Run.Unlanded(d.Steps)...)
	if err != nil {
		return d, err
	}
	d.Notices = slices.Concat(plan.Notices, notices)
	// A step that is done again must not pass for landed after a crash, so the run is saved first.
	if err := h.Become(task.Ending{Status: task.Queued}); err != nil {
		return d, err
	}
	if err := storeSteps(ctx, h.Scope.Store, plan); err != nil {
		return d, err
	}
	// It is stored with the run's next save, so the file's edits count as taken in only once the steps have them.
	run.Run.Digest = cmp.Or(plan.Digest, run.Run.Digest)
	return d, nil
}

// keepCancelled settles which of the steps that a person has stopped stay so. All go on when the run is resumed, but
// not when it goes on because another step was answered.
func (h *Held) keepCancelled(ctx context.Context, steps []*task.Task, named string) error {
	run := h.Task.Run
	var kept []string
	answered := false
	for _, step := range run.Unlanded(steps) {
		told, err := h.Scope.Store.Guidance(ctx, step)
		if err != nil {
			return err
		}
		answered = answered || step.Status == task.Blocked && len(told) > 0
		if slices.Contains(run.Cancelled, step.ID) && step.Status == task.Cancelled && step.ID != named {
			kept = append(kept, step.ID)
		}
	}
	run.Cancelled = nil
	if answered {
		run.Cancelled = kept
	}
	return nil
}

// GraphOf returns the order among a run's steps.
func GraphOf(steps []*task.Task) (*engine.Graph, error) {
	places := make([]task.Place, len(steps))
	for i, step := range steps {
		places[i] = step.Step.Place
	}
	return engine.NewGraph(places)
}

// reopenSteps reopens the run, and each of its steps that is not finished. A new budget is the run's, unless it is
// given for a step that has one of its own.
func (h *Held) reopenSteps(ctx context.Context, d Draft, asked Resumption, named string) error {
	run := h.Task
	limits, forAll := run.Spec.Limits, asked
	sharesBudget := func(t *task.Task) bool { return t.ID == named && t.Spec.Limits.BudgetUSD == limits.RunBudgetUSD }
	if named != run.ID && !slices.ContainsFunc(d.Steps, sharesBudget) {
		forAll.BudgetUSD = 0
	}
	if err := h.reopen(ctx, d.Kind, run, forAll); err != nil {
		return err
	}
	run.Spec.Limits.RunBudgetUSD = cmp.Or(forAll.BudgetUSD, limits.RunBudgetUSD)
	for _, step := range run.Run.Unlanded(d.Steps) {
		r := forAll
		if step.ID == named {
			r = asked
		} else if step.Spec.Limits.BudgetUSD != limits.BudgetUSD {
			r.BudgetUSD = 0
		}
		step.Spec.Sandbox, step.Spec.Limits.RunBudgetUSD = run.Spec.Sandbox, run.Spec.Limits.RunBudgetUSD
		if step.Status.HasResult() || slices.Contains(run.Run.Cancelled, step.ID) {
			continue
		}
		if err := h.reopen(ctx, d.Kind, step, r); err != nil {
			return err
		}
	}
	return nil
}

// redo has the named step and all that build on it start again, on top of what has landed.
func redo(d Draft, name string) error {
	if name == "" {
		return nil
	}
	names := make([]string, len(d.Steps))
	for i, step := range d.Steps {
		names[i] = step.Step.Name
	}
	from := slices.Index(names, name)
	if from < 0 {
		return task.Invalid(fmt.Sprintf("run %s has no step %q", d.Task.ID, name),
			fmt.Sprintf("the nearest is %q", task.Nearest(name, slices.Values(names))))
	}
	again := map[string]bool{}
	for _, i := range d.Graph.Downstream(from) {
		t := d.Steps[i]
		if err := rewind(t, 0); err != nil {
			return err
		}
		t.Ending, t.Delivered, t.ModelIndex, again[t.ID] = task.Ending{Status: task.Pending}, task.Delivered{}, 0, true
	}
	run := d.Task.Run
	run.Landed = slices.DeleteFunc(run.Landed, func(id string) bool { return again[id] })
	return nil
}

// storeSteps adds the new steps, and saves the places of all.
func storeSteps(ctx context.Context, s *store.Store, plan Plan) error {
	if err := s.Add(ctx, plan.Added); err != nil {
		return err
	}
	for _, step := range slices.Concat(plan.Steps, plan.Dropped) {
		lease, err := claimStep(ctx, s, step)
		if err != nil {
			return err
		}
		err = lease.Save(step, task.Event{Kind: task.EventStart, Text: "the run is resumed"})
		lease.Release()
		if err != nil {
			return err
		}
	}
	return nil
}
