package coding

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"strings"

	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/checklist"
	"temper/internal/source"
	"temper/internal/task"
)

// queuedWorkers is how many steps of a run are with the workers at once, unless someone says otherwise.
const queuedWorkers = 32

// addSteps makes the draft into a run of the plan's jobs.
func (d *draft) addSteps(ctx context.Context, r Request, plan source.Plan) (err error) {
	p, t, run := d.Scope, d.Task, d.Task.Run
	if len(plan.Items) == 0 {
		return &task.Problem{Kind: task.NothingRecorded, Cause: "every box is ticked, so there is nothing to do"}
	}
	if r.InPlace {
		return task.Invalid("a run of several tasks cannot work in place",
			"leave out --in-place, and use temper merge afterwards")
	}
	t.Spec.Goal, t.Spec.Workspace.InPlace, t.Spec.Workspace.Commit = p.Mask(plan.Name), false, false
	usualWorkers := p.Settings.Parallel.Workers
	if r.Queue {
		usualWorkers = queuedWorkers
	}
	run.Workers, run.FailFast, run.Tip = cmp.Or(r.Workers, plan.Workers, usualWorkers), r.FailFast, t.Origin.Head
	limits := &t.Spec.Limits
	task.Caps{BudgetUSD: cmp.Or(r.BudgetUSD, plan.BudgetUSD)}.ApplyTo(limits)
	// Candidates are one task, so they share its budget also where nobody chose one. So is a server's job.
	if limits.BudgetSet || run.Kind == task.BestOf || p.Server {
		limits.RunBudgetUSD = limits.BudgetUSD
	}
	if run.Kind == task.Workflow {
		if err := rememberWorkflow(run, r, plan); err != nil {
			return err
		}
	}
	notices, err := checklist.Locate(ctx, p.Checkout, t.Origin, plan.Items)
	if err != nil {
		return err
	}
	d.Notices = append(d.Notices, notices...)
	d.Steps, err = stepsOf(p, t, r, plan)
	if err != nil {
		return err
	}
	d.Graph, err = runner.GraphOf(d.Steps)
	if err != nil {
		return err
	}
	if err := d.kind.resolveAgents(ctx, d.Steps...); err != nil || r.Queue {
		return err
	}
	t.Spec.Agent, t.Payer = d.kind.agents[0].spec, d.kind.agents[0].payer
	var payers []string
	for _, set := range d.kind.agents {
		payers = append(payers, set.payer.Label)
		t.Payer.Subscription = t.Payer.Subscription && set.payer.Subscription
	}
	t.Payer.Label = strings.Join(task.Union(payers), " and ")
	return nil
}

// rememberWorkflow notes what is needed to read a workflow's file again when the run is resumed.
func rememberWorkflow(run *task.Run, r Request, plan source.Plan) (err error) {
	r.Workflow, err = filepath.Abs(r.Workflow)
	if err != nil {
		return err
	}
	run.File, run.Digest = r.Workflow, plan.Digest()
	run.Request, err = json.Marshal(r)
	return err
}

// stepsOf returns a task for each job of a run's plan.
func stepsOf(p *scope.Project, run *task.Task, r Request, plan source.Plan) ([]*task.Task, error) {
	// What a step has in common with the others, it is given when it starts.
	common := run.Spec
	common.Instructions, common.Verify.Checks, common.Workspace.BareBranch = nil, nil, r.BranchPrefix != ""
	common.Verify.Detection = task.Detection{}
	steps := make([]*task.Task, len(plan.Items))
	for i, job := range plan.Items {
		own := r
		if run.Run.Kind == task.Parallel && job.Where == "" && job.Model != "" {
			own.Model = "" // The model after a task's colon is a flag too, and the more particular one.
		}
		spec, err := specOf(p, own, common, job)
		if err != nil {
			return nil, err
		}
		job.Name, job.Needs = p.Mask(job.Name), p.MaskAll(job.Needs)
		steps[i] = &task.Task{
			ID: task.NewID(), Created: run.Created, Spec: spec, Origin: run.Origin, Work: run.Origin.Base,
			Ending: task.Ending{Status: task.Pending}, Step: &task.Step{Place: job.Place, Run: run.ID, Index: i},
		}
	}
	return steps, nil
}
