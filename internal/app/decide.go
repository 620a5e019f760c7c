package app

import (
	"context"
	"fmt"
	"strings"
	"time"

	"temper/internal/deliver"
	"temper/internal/task"
	"temper/internal/workspace"
)

func (a *App) courierOf(project *workspace.Project) deliver.Courier {
	return deliver.Courier{Project: project, Notify: a.notify}
}

// act holds a task while a person's decision is carried out, and stores it.
func (a *App) act(ctx context.Context, ref string, decision func(found, deliver.Courier) (string, error)) (Receipt, error) {
	f, lease, err := a.take(ctx, ref)
	if err != nil {
		return Receipt{}, err
	}
	defer lease.Release()
	what, err := decision(f, a.courierOf(f.project))
	if err != nil {
		return Receipt{}, err
	}
	if err := lease.Save(f.Task, task.Event{Kind: task.EventStatus, Text: what}); err != nil {
		return Receipt{}, fmt.Errorf("task %s is %s, but that is not on record until you run this again: %w", f.ID, what, err)
	}
	return a.fullReceipt(ctx, f.project, f.Task), nil
}

// Approve accepts work that needs review. It is then completed, but never verified.
func (a *App) Approve(ctx context.Context, ref string) (Receipt, error) {
	if a.isConfig(ctx, ref) {
		return a.Apply(ctx, ref, Writing{agreed: true})
	}
	return a.act(ctx, ref, func(f found, courier deliver.Courier) (what string, err error) {
		if err := a.refuseDiscarded(ctx, f.Task); err != nil {
			return "", err
		}
		if f.Status != task.NeedsReview {
			return "", task.Invalid(fmt.Sprintf("task %s is %s, and only one that needs review can be approved", f.ID, f.Status), "temper show "+f.ID)
		}
		approve(f.Task)
		if f.Spec.Workspace.InPlace {
			f.Delivered, err = courier.Deliver(ctx, f.Task)
		}
		return "completed: approved by a person", err
	})
}

func approve(t *task.Task) {
	t.Approved, t.Ending = true, task.Ending{Status: task.Completed, Reason: "approved by a person: " + t.Reason}
}

// Merge brings a task's work into the user's checkout. Work that is not completed needs a yes first.
func (a *App) Merge(ctx context.Context, ref string) (Receipt, error) {
	if a.isConfig(ctx, ref) {
		return a.Apply(ctx, ref, Writing{restores: a.mergeRestores()})
	}
	return a.act(ctx, ref, func(f found, courier deliver.Courier) (string, error) {
		if err := a.refuseDiscarded(ctx, f.Task); err != nil && !a.mergeRestores() {
			return "", err
		}
		switch {
		case !f.Changed() && len(f.project.Spares(f.ID).Changed()) == 0:
			return "", task.Invalid("task "+f.ID+" changed nothing, so there is nothing to merge", "")
		case f.Spec.Workspace.InPlace && f.Fate != task.Discarded:
			return "already in your files", nil
		case f.Status != task.Completed && f.Fate != task.Merged:
			situation := fmt.Sprintf("task %s is %s: %s", f.ID, f.Status, f.Reason)
			if err := a.confirm(situation, "Merge it all the same?", "read temper diff "+f.ID+", then temper merge --yes "+f.ID); err != nil {
				return "", err
			}
		}
		if err := courier.Merge(ctx, f.Task); err != nil {
			return "", err
		}
		if f.Fate = task.Merged; f.Status == task.NeedsReview {
			approve(f.Task)
		}
		return "merged", nil
	})
}

// Discard withdraws a task's work. Merge can still bring it back until it is pruned.
func (a *App) Discard(ctx context.Context, ref string) (Receipt, error) {
	return a.act(ctx, ref, func(f found, courier deliver.Courier) (string, error) {
		if f.Fate == task.Merged && !f.Spec.Workspace.InPlace {
			return "", task.Invalid("task "+f.ID+" has been merged", "undo that with git revert")
		}
		if f.Fate == task.Discarded {
			return "already discarded", nil
		}
		if f.Fate == task.Applied {
			return "", task.Invalid(f.ID+" has been applied", "temper rollback "+f.ID)
		} else if f.Spec.Config != nil {
			f.Fate = task.Discarded
			return "discarded", nil
		}
		if f.Spec.Workspace.InPlace {
			return "discarded", a.undo(ctx, f, "discard")
		}
		steps, err := a.stepsOf(ctx, f)
		for _, t := range append(steps, f.Task) {
			if amended, _ := courier.Amended(ctx, t); amended && err == nil {
				err = a.confirm("the branch "+t.Delivered.Branch+" has commits that are not the task's, which pruning would then remove for good", "Discard them too?", "temper discard --yes "+f.ID)
			}
		}
		for _, t := range append(steps, f.Task) {
			if err == nil {
				err = courier.DeleteBranch(ctx, t)
			}
		}
		f.Fate = task.Discarded
		return "discarded", err
	})
}

// undo takes back a task's work in the user's files. What the user wrote while an agent worked there cannot be told
// from the agent's work, so it first lists what would change, and asks.
func (a *App) undo(ctx context.Context, f found, command string) error {
	const mostLines = 200
	courier := a.courierOf(f.project)
	lines, err := courier.Undoing(ctx, f.Task)
	if err != nil {
		return err
	}
	if len(lines) > mostLines {
		lines = append(lines[:mostLines], fmt.Sprintf("and %d more; temper diff --stat %s lists all", len(lines)-mostLines, f.ID))
	}
	if len(lines) > 0 && !f.Spec.Workspace.Written {
		situation := "undoing task " + f.ID + " takes back all that changed in these files while it ran, your own edits too:\n  " +
			strings.Join(lines, "\n  ") + "\ntemper merge " + f.ID + " would bring it back"
		if err := a.confirm(situation, "Undo it?", "temper "+command+" --yes "+f.ID); err != nil {
			return err
		}
	}
	f.Fate = task.Discarded
	return courier.Undo(ctx, f.Task, false)
}

// Cancel stops a running task, and returns once its work is saved.
func (a *App) Cancel(ctx context.Context, ref string) (Receipt, error) {
	f, err := a.find(ctx, ref)
	if err != nil {
		return Receipt{}, err
	}
	if !f.Status.Held() {
		return Receipt{}, task.Invalid(fmt.Sprintf("task %s is not running: it is %s", f.ID, f.Status), "")
	}
	ctx, stop := context.WithTimeoutCause(ctx, time.Minute, &task.Problem{
		Kind: task.Conflict, Cause: "task " + f.ID + " has been asked to stop, but its process has not answered", Try: "see whether it is suspended",
	})
	defer stop()
	for err == nil && f.Status.Held() {
		if err = a.stop(ctx, f.ID); err == nil {
			err = a.refresh(ctx, &f)
		}
	}
	a.fetchWork(ctx, f)
	if err != nil {
		return Receipt{}, err
	}
	return a.fullReceipt(ctx, f.project, f.Task), nil
}
