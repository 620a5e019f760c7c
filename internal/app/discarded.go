package app

import (
	"context"
	"fmt"

	"temper/internal/task"
)

// refuseDiscarded fails for work that was discarded, by itself or with its run. The caller holds the task's lease,
// so an approval that was given to an old view of the task cannot undo the discard.
func (a *App) refuseDiscarded(ctx context.Context, t *task.Task) error {
	if t.Fate == "" && t.Step != nil {
		run, err := a.store.Task(ctx, t.Step.Run)
		if err != nil {
			return fmt.Errorf("read the run of task %s: %w", t.ID, err)
		}
		t = run
	}
	if t.Fate != task.Discarded {
		return nil
	}
	return task.Invalid("task "+t.ID+" has been discarded", "to have it back, temper merge "+t.ID)
}

// mergeRestores reports whether a merge may bring discarded work back. Only the command does that: a button or a
// request may have been meant for the task as it was before.
func (a *App) mergeRestores() bool { return a.Via == "" }
