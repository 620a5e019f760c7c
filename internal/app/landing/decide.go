package landing

import (
	"context"
	"fmt"
	"strings"

	"temper/internal/app/record"
	"temper/internal/safewrite"
	"temper/internal/task"
)

// Approve accepts work that needs review. It is then completed, but never verified.
func Approve(ctx context.Context, f record.Found) (record.Receipt, error) {
	return f.Decide(ctx, func() (_ string, err error) {
		if err := f.RefuseDiscarded(ctx); err != nil {
			return "", err
		}
		if f.Status != task.NeedsReview {
			cause := fmt.Sprintf("task %s is %s, and only one that needs review can be approved", f.ID, f.Status)
			return "", task.Invalid(cause, "temper show "+f.ID)
		}
		approve(f.Task)
		if f.Spec.Workspace.InPlace {
			f.Delivered, err = f.Scope.Deliverer().Deliver(ctx, f.Task)
		}
		return "completed: approved by a person", err
	})
}

func approve(t *task.Task) {
	t.Approved, t.Ending = true, task.Ending{Status: task.Completed, Reason: "approved by a person: " + t.Reason}
}

// Discard withdraws a task's work. Merge can still bring it back until it is pruned.
func Discard(ctx context.Context, f record.Found) (record.Receipt, error) {
	return f.Decide(ctx, func() (string, error) {
		switch {
		case f.Disposition == task.Discarded:
			return "already discarded", nil
		case f.Spec.Workspace.InPlace:
			return "discarded", undo(ctx, f, "discard")
		case f.Disposition == task.Merged:
			return "", task.Invalid("task "+f.ID+" has been merged", "undo that with git revert")
		}
		return "discarded", deleteBranches(ctx, f)
	})
}

// deleteBranches deletes the task's branch, and those of its steps. It asks first where a person has added to one.
func deleteBranches(ctx context.Context, f record.Found) error {
	tasks, err := f.Steps(ctx)
	if err != nil {
		return err
	}
	tasks = append(tasks, f.Task)
	deliverer := f.Scope.Deliverer()
	for _, t := range tasks {
		if amended, _ := deliverer.Amended(ctx, t); !amended {
			continue
		}
		situation := "the branch " + t.Delivered.Branch + " has commits that are not the task's, " +
			"which pruning would then remove for good"
		if err := f.Scope.Confirm(situation, "Discard them too?", "temper discard --yes "+f.ID); err != nil {
			return err
		}
	}
	for _, t := range tasks {
		if err := deliverer.DeleteBranch(ctx, t); err != nil {
			return err
		}
	}
	f.Disposition = task.Discarded
	return nil
}

// Restore takes a discard back. The work is on its branch again, or if it was done in place, in the user's files.
func Restore(ctx context.Context, f record.Found) (record.Receipt, error) {
	return f.Decide(ctx, func() (string, error) {
		if err := f.NeedDiscarded(); err != nil {
			return "", err
		}
		if err := bringBack(ctx, f); err != nil {
			return "", fmt.Errorf("task %s stays discarded: %w", f.ID, err)
		}
		f.Disposition = ""
		return "restored", nil
	})
}

func bringBack(ctx context.Context, f record.Found) error {
	deliverer := f.Scope.Deliverer()
	if f.Spec.Workspace.InPlace {
		return deliverer.WriteFiles(ctx, f.Task)
	}
	steps, err := f.Steps(ctx)
	if err != nil {
		return err
	}
	for _, t := range append([]*task.Task{f.Task}, steps...) {
		if err := deliverer.RestoreBranch(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// Rollback is Discard for work in place. With force, it also takes back what the user has edited in those files since.
func Rollback(ctx context.Context, f record.Found, force bool) (record.Receipt, error) {
	return f.Decide(ctx, func() (string, error) {
		switch {
		case !f.Spec.Workspace.InPlace:
			return "", task.Invalid("task "+f.ID+" worked on a branch, and not in your files",
				"temper discard "+f.ID+", or git revert if it is merged")
		case f.Disposition == task.Discarded:
			return "", task.Invalid("task "+f.ID+" has been undone already", "")
		case !force:
			return "rolled back", undo(ctx, f, "rollback")
		}
		if err := f.Scope.Deliverer().Undo(ctx, f.Task, true); err != nil {
			return "", err
		}
		f.Disposition = task.Discarded
		f.Scope.Notice("what the files held is kept in " + safewrite.Replaced(f.Scope.Paths.State, f.ID))
		return "rolled back, over later edits", nil
	})
}

// undo takes back a task's work in the user's files. What the user wrote while an agent worked there cannot be told
// from the agent's work, so it first lists what would change, and asks.
func undo(ctx context.Context, f record.Found, command string) error {
	const mostLines = 200
	deliverer := f.Scope.Deliverer()
	lines, err := deliverer.PreviewUndo(ctx, f.Task)
	if err != nil {
		return err
	}
	if more := len(lines) - mostLines; more > 0 {
		lines = append(lines[:mostLines], fmt.Sprintf("and %d more; temper diff --stat %s lists all", more, f.ID))
	}
	if len(lines) > 0 && !f.Spec.Workspace.Written {
		situation := fmt.Sprintf("undoing task %[1]s takes back all that changed in these files while it ran, "+
			"your own edits too:\n  %s\ntemper merge %[1]s would bring it back", f.ID, strings.Join(lines, "\n  "))
		if err := f.Scope.Confirm(situation, "Undo it?", "temper "+command+" --yes "+f.ID); err != nil {
			return err
		}
	}
	f.Disposition = task.Discarded
	return deliverer.Undo(ctx, f.Task, false)
}
