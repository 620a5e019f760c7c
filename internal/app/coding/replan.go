package coding

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/poll"
	"temper/internal/source"
	"temper/internal/task"
)

// Replan waits for the steps that workers still have, and takes in the edits to a workflow's file.
func (k *kind) Replan(ctx context.Context, run record.Found) (runner.Plan, error) {
	steps, err := stepsAtRest(ctx, run)
	if err != nil {
		return runner.Plan{}, err
	}
	unchanged := runner.Plan{Steps: steps}
	if _, err := os.Stat(run.Run.File); err != nil {
		return unchanged, nil
	}
	workflow, err := source.ReadWorkflow(run.Run.File)
	if err != nil || workflow.Digest() == run.Run.Digest {
		return unchanged, err
	}
	var request Request
	if err := json.Unmarshal(run.Run.Request, &request); err != nil {
		return unchanged, fmt.Errorf("read the request of run %s: %w", run.ID, err)
	}
	fresh, err := stepsOf(k.scope, run.Task, request, workflow)
	if err != nil {
		return unchanged, err
	}
	plan := matchSteps(run.Task, steps, fresh)
	plan.Digest = workflow.Digest()
	plan.Notices = append(slices.Clone(workflow.Warnings),
		run.Run.File+" has changed; the steps that have not landed follow it as it is now")
	return plan, nil
}

// stepsAtRest returns a run's steps, with their work, once the workers have none of them.
func stepsAtRest(ctx context.Context, run record.Found) (steps []*task.Task, _ error) {
	if run.Spec.Workspace.Remote == "" {
		return run.Steps(ctx)
	}
	const waiting = "waiting for the tasks that the workers still have"
	err := poll.Until(ctx, poll.Usual, func() (_ bool, err error) {
		steps, err = run.Steps(ctx)
		busy := slices.ContainsFunc(steps, func(step *task.Task) bool { return step.Status.Held() })
		if busy && run.Scope.IsNews(waiting) {
			run.Scope.Notice(waiting)
		}
		return !busy, err
	})
	if err != nil {
		return nil, err
	}
	for _, step := range run.Run.Unlanded(steps) {
		run.With(step).FetchWork(ctx)
	}
	return steps, nil
}

// matchSteps returns the fresh steps of a workflow. Where a stored one has the same name, it takes the fresh one's
// place and spec, and keeps the work that it has done.
func matchSteps(run *task.Task, stored, fresh []*task.Task) runner.Plan {
	byName := map[string]*task.Task{}
	for _, step := range stored {
		byName[step.Step.Name] = step
	}
	plan, landed := runner.Plan{Steps: fresh}, run.Run.LandedSet()
	for i, step := range fresh {
		old, known := byName[step.Step.Name]
		if !known {
			plan.Added = append(plan.Added, step)
			continue
		}
		delete(byName, step.Step.Name)
		old.Step.Place, old.Step.Index, plan.Steps[i] = step.Step.Place, i, old
		if landed[old.ID] {
			continue
		}
		old.Spec, old.Conversation, old.ModelIndex, old.Reopened = step.Spec, "", 0, len(old.Iterations)
		old.Spec.Instructions = run.Spec.Instructions
		old.Spec.Verify = step.Spec.Verify.With(run.Spec.Verify)
		old.Ending = task.Ending{Status: task.Pending}
	}
	for _, step := range byName {
		step.Step.Index, plan.Dropped = -1, append(plan.Dropped, step)
	}
	return plan
}
