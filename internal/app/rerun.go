package app

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"temper/internal/engine"
	"temper/internal/source"
	"temper/internal/task"
)

// reopenRun readies the steps of a run that have not landed, and stores them. named is the id that the user gave.
func (a *App) reopenRun(ctx context.Context, run *job, d *draft, r Resumption, named string) (err error) {
	f := found{run.task, run.project}
	if err := a.awaitWorkers(ctx, f); err != nil {
		return err
	}
	if d.steps, err = a.stepsOf(ctx, f); err != nil {
		return err
	}
	if f.Run.Kind == task.BestOf {
		f.Run.Landed = nil
	}
	digest := f.Run.Digest
	added, dropped, err := a.reread(f, d)
	digest, f.Run.Digest = f.Run.Digest, digest
	if err != nil {
		return err
	}
	places := make([]task.Place, len(d.steps))
	for i, step := range d.steps {
		places[i] = step.Step.Place
	}
	if d.graph, err = engine.NewGraph(places); err != nil {
		return err
	}
	if err := redo(f.Task, d, r.FromStep); err != nil {
		return err
	}

	// A budget is the run's, unless it is given for a step that has one of its own.
	shared, own := f.Spec.Limits.RunBudgetUSD, r
	ofRun := named == f.ID || slices.ContainsFunc(d.steps, func(t *task.Task) bool { return t.ID == named && t.Spec.Limits.BudgetUSD == shared })
	if !ofRun {
		r.BudgetUSD = 0
	}
	usual := f.Spec.Limits.BudgetUSD
	if err := a.reopen(f.Task, r); err != nil {
		return err
	}
	f.Spec.Limits.RunBudgetUSD = cmp.Or(r.BudgetUSD, shared)
	open := unlanded(f.Task, d.steps)
	for _, step := range open {
		asked := r
		step.Spec.Sandbox = f.Spec.Sandbox
		if step.ID == named {
			asked = own
		} else if step.Spec.Limits.BudgetUSD != usual {
			asked.BudgetUSD = 0
		}
		if step.Spec.Limits.RunBudgetUSD = f.Spec.Limits.RunBudgetUSD; !step.Status.Offered() {
			if err := a.reopenIn(ctx, found{step, f.project}, asked); err != nil {
				return err
			}
		}
	}
	if err := a.staff(ctx, f.project, d, open...); err != nil {
		return err
	}
	if err := d.ready(); err != nil {
		return err
	}
	// A step that is done again must not pass for landed after a crash, so the run is saved first.
	if err := run.become(task.Ending{Status: task.Queued}); err != nil {
		return err
	}
	err = a.storeSteps(ctx, f, added, slices.Concat(d.steps, dropped))
	// It is stored with the run's next save, so the edits count as taken in only once the steps have them.
	f.Run.Digest = digest
	return err
}

func unlanded(run *task.Task, steps []*task.Task) []*task.Task {
	landed := landedIn(run)
	return slices.DeleteFunc(slices.Clone(steps), func(t *task.Task) bool { return landed[t.ID] })
}

func landedIn(run *task.Task) map[string]bool {
	landed := map[string]bool{}
	for _, id := range run.Run.Landed {
		landed[id] = true
	}
	return landed
}

// reread takes in the edits to a workflow's file. Steps are matched by name, and keep the work that they have done.
func (a *App) reread(f found, d *draft) (added, dropped []*task.Task, err error) {
	if _, err := os.Stat(f.Run.File); err != nil {
		return nil, nil, nil // Without a file, the steps are as they were stored.
	}
	plan, err := source.ReadWorkflow(f.Run.File)
	if err != nil || plan.Digest() == f.Run.Digest {
		return nil, nil, err
	}
	var request Request
	if err := json.Unmarshal(f.Run.Request, &request); err != nil {
		return nil, nil, err
	}
	fresh, _, err := a.draftSteps(f.Task, request, plan)
	if err != nil {
		return nil, nil, err
	}
	stored := map[string]*task.Task{}
	for _, step := range d.steps {
		stored[step.Step.Name] = step
	}
	landed := landedIn(f.Task)
	for i, step := range fresh {
		old, known := stored[step.Step.Name]
		if delete(stored, step.Step.Name); !known {
			added = append(added, step)
			continue
		}
		if old.Step.Place, old.Step.Index, fresh[i] = step.Step.Place, i, old; !landed[old.ID] {
			old.Spec, old.Conversation, old.Rung, old.Reopened = step.Spec, "", 0, len(old.Iterations)
			old.Spec.Instructions, old.Spec.Verify.Checks = f.Spec.Instructions, union(f.Spec.Verify.Checks, step.Spec.Verify.Checks)
			old.Ending = task.Ending{Status: task.Pending}
		}
	}
	for _, step := range stored {
		step.Step.Index, dropped = -1, append(dropped, step)
	}
	d.steps, f.Run.Digest = fresh, plan.Digest()
	d.notices = append(slices.Clone(plan.Warnings), f.Run.File+" has changed; the steps that have not landed follow it as it is now")
	return added, dropped, nil
}

// redo has the named step and all that build on it start again, on top of what has landed.
func redo(run *task.Task, d *draft, name string) error {
	if name == "" {
		return nil
	}
	names := make([]string, len(d.steps))
	for i, step := range d.steps {
		names[i] = step.Step.Name
	}
	from := slices.Index(names, name)
	if from < 0 {
		return task.Invalid(fmt.Sprintf("run %s has no step %q", run.ID, name), fmt.Sprintf("the nearest is %q", task.Nearest(name, slices.Values(names))))
	}
	again := map[string]bool{}
	for _, i := range d.graph.Downstream(from) {
		t := d.steps[i]
		t.Iterations, t.Reopened, t.Work, t.Conversation, t.MidTurn, t.Rung = nil, 0, t.Origin.Base, "", false, 0
		t.Ending, t.Delivered, again[t.ID] = task.Ending{Status: task.Pending}, task.Delivered{}, true
	}
	run.Run.Landed = slices.DeleteFunc(run.Run.Landed, func(id string) bool { return again[id] })
	return nil
}

// storeSteps adds the new steps, and saves the places of all.
func (a *App) storeSteps(ctx context.Context, f found, added, all []*task.Task) error {
	if err := a.store.Add(ctx, added); err != nil {
		return err
	}
	for _, step := range all {
		j, err := a.claimStep(ctx, f.project, step)
		if err != nil {
			return err
		}
		err = j.lease.Save(step, task.Event{Kind: task.EventStart, Text: "the run is resumed"})
		if j.release(); err != nil {
			return err
		}
	}
	return nil
}
