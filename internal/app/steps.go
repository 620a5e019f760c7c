package app

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/engine"
	"temper/internal/source"
	"temper/internal/store"
	"temper/internal/task"
	"temper/internal/workspace"
)

// draftRun makes a draft into a run of the plan's jobs.
func (a *App) draftRun(ctx context.Context, project *workspace.Project, d *draft, r Request, plan source.Plan) (err error) {
	t, run := d.task, d.task.Run
	if r.InPlace {
		return task.Invalid("tasks that run side by side cannot work in place", "leave out --in-place, and use temper merge afterwards")
	}
	t.Spec.Goal, t.Spec.Workspace.InPlace, t.Spec.Workspace.Commit = a.Mask(plan.Name), false, false
	run.Workers, run.FailFast, run.Tip = cmp.Or(r.Workers, plan.Workers, a.loaded.Parallel.Workers), r.FailFast, t.Origin.Head
	limits := &t.Spec.Limits
	Caps{BudgetUSD: cmp.Or(r.BudgetUSD, plan.BudgetUSD)}.applyTo(limits)
	if run.Kind == task.Workflow {
		if r.Workflow, err = filepath.Abs(r.Workflow); err != nil {
			return err
		}
		run.File, run.Digest = r.Workflow, plan.Digest()
		if run.Request, err = json.Marshal(r); err != nil {
			return err
		}
	}
	// Candidates are one task, so they share its budget also where nobody chose one. So is a server's job.
	if limits.BudgetSet || run.Kind == task.BestOf || a.Server {
		limits.RunBudgetUSD = limits.BudgetUSD
	}
	if d.steps, d.graph, err = a.draftSteps(t, r, plan); err != nil {
		return err
	}
	if err := a.staff(ctx, project, d, d.steps...); err != nil || r.Queue {
		return err
	}
	t.Spec.Agent, t.Payer = d.teams[0].spec, d.teams[0].payer
	var payers []string
	for _, hired := range d.teams {
		payers, t.Payer.Subscription = union(payers, []string{hired.payer.Label}), t.Payer.Subscription && hired.payer.Subscription
	}
	t.Payer.Label = strings.Join(payers, " and ")
	return nil
}

// draftSteps returns a task for each job of a run's plan, and the order among them.
func (a *App) draftSteps(run *task.Task, r Request, plan source.Plan) ([]*task.Task, *engine.Graph, error) {
	// What a step has in common with the others, it is given when it starts.
	common := run.Spec
	common.Instructions, common.Verify.Checks, common.Workspace.BareBranch = nil, nil, r.BranchPrefix != ""
	steps, places := make([]*task.Task, len(plan.Jobs)), make([]task.Place, len(plan.Jobs))
	for i, job := range plan.Jobs {
		own := r
		if run.Run.Kind == task.Parallel && job.Where == "" && job.Model != "" {
			own.Model = "" // The model after a task's colon is a flag too, and the more particular one.
		}
		spec, err := a.specOf(own, common, job)
		if err != nil {
			return nil, nil, err
		}
		job.Name, job.Needs = a.Mask(job.Name), a.maskAll(job.Needs)
		places[i], steps[i] = job.Place, &task.Task{
			ID: newID(), Created: run.Created, Spec: spec, Origin: run.Origin, Work: run.Origin.Base,
			Ending: task.Ending{Status: task.Pending}, Step: &task.Step{Place: job.Place, Run: run.ID, Index: i},
		}
	}
	graph, err := engine.NewGraph(places)
	return steps, graph, err
}

// stepsOf returns a run's steps as they now stand, in the order in which they were written.
func (a *App) stepsOf(ctx context.Context, run found) ([]*task.Task, error) {
	if run.Run == nil {
		return nil, nil
	}
	stored, err := a.store.Tasks(ctx, store.Query{Run: run.ID})
	var steps []*task.Task
	for i := range stored {
		if step := &stored[i]; step.Step.Index >= 0 && err == nil {
			steps, err = append(steps, step), a.settle(ctx, found{step, run.project})
		}
	}
	slices.SortFunc(steps, func(a, b *task.Task) int { return a.Step.Index - b.Step.Index })
	return steps, err
}
