package tasks

import (
	"context"
	"fmt"

	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/task"
)

// Update moves a task's work onto today's base, and judges it there. Conflicts and new failures go to its agent.
// A finished run goes on as a new task.
func Update(ctx context.Context, u *scope.User, ref string) (record.Receipt, error) {
	return update(ctx, u, ref, starter{runHere, Resume})
}

// DetachUpdate is Update in a process of its own.
func DetachUpdate(ctx context.Context, u *scope.User, ref string) (record.Receipt, error) {
	return update(ctx, u, ref, starter{Detach, DetachResume})
}

func update(ctx context.Context, u *scope.User, ref string, start starter) (record.Receipt, error) {
	f, _, err := find(ctx, u, ref)
	if err != nil {
		return record.Receipt{}, err
	}
	if err := refuseUpdate(f); err != nil {
		return record.Receipt{}, err
	}
	if current, err := coding.IsUpToDate(ctx, f); err != nil {
		return record.Receipt{}, err
	} else if current {
		u.Notice("task " + f.ID + " is up to date")
		return f.Receipt(ctx), nil
	}
	if f.Run == nil {
		return start.resume(ctx, u, f.ID, Resumption{Resumption: runner.Resumption{Update: true}})
	}
	r := successor(f.Task, "Bring the work on \""+task.Headline(f.Spec.Goal, 60)+"\" up to date. "+
		"Resolve any conflict, mend what fails on the newer base, and change nothing else.")
	r.Update = true
	return start.run(ctx, f.Scope, r)
}

func refuseUpdate(f record.Found) error {
	switch {
	// A merge that was to bring discarded or undone work back has sent the user here.
	case f.Disposition != "" && (!f.Behind || !f.MergeRestores()):
		return task.Invalid(fmt.Sprintf("task %s has been %s", f.ID, f.Disposition), "")
	case f.Step != nil:
		return task.Invalid("task "+f.ID+" is a step of a run", "temper update "+f.Step.Run)
	case f.Run != nil && !f.Status.HasResult() && !f.Status.Held():
		return task.Invalid("run "+f.ID+" has not finished", "temper resume "+f.ID)
	case f.Spec.Config != nil || f.Spec.WantsAnswer() || f.Spec.Workspace.InPlace || f.Spec.Workspace.WriteBack:
		return task.Invalid("task "+f.ID+" has no branch to bring up to date", "")
	}
	return f.NeedCheckout()
}
