package app

import (
	"cmp"
	"context"
	"slices"

	"temper/internal/audit"
	"temper/internal/deliver"
	"temper/internal/safewrite"
	"temper/internal/store"
	"temper/internal/task"
)

// Rollback gives the files that a change wrote their earlier bytes again. Unless it is forced, it changes nothing
// where one has been edited since. What it overwrites is kept in the store.
func (a *App) Rollback(ctx context.Context, ref string, force bool) (Receipt, error) {
	return a.act(ctx, a.lastInFiles(ctx, ref), func(f found, courier deliver.Courier) (string, error) {
		switch {
		case f.Spec.Config != nil:
			err := a.unwrite(ctx, f, "rollback", force, func(audit.File) bool { return true })
			f.Fate = task.RolledBack
			return "rolled back", err
		case !f.Spec.Workspace.InPlace:
			return "", task.Invalid("task "+f.ID+" worked on a branch, and not in your files", "temper discard "+f.ID+", or git revert if it is merged")
		case f.Fate == task.Discarded:
			return "", task.Invalid("task "+f.ID+" has been undone already", "")
		}
		if !force {
			return "rolled back", a.undo(ctx, f, "rollback")
		}
		f.Fate = task.Discarded
		if err := courier.Undo(ctx, f.Task, true); err != nil {
			return "", err
		}
		a.notify("what the files held is kept in " + safewrite.Replaced(a.paths.State, f.ID))
		return "rolled back, over later edits", nil
	})
}

// lastInFiles has "last" mean the newest task that is still in the user's files, if there is one.
func (a *App) lastInFiles(ctx context.Context, ref string) string {
	if ref != "last" || a.open(ctx) != nil {
		return ref
	}
	id, _ := a.newest(ctx, func(t task.Task) bool { // Finding the task reports an error.
		return t.Fate == task.Applied || t.Spec.Config == nil && t.Spec.Workspace.InPlace && t.Fate != task.Discarded && t.Changed()
	})
	return cmp.Or(id, ref)
}

// Clean removes the files that a change created, once the user agrees. Those that it only edited stay as they are.
func (a *App) Clean(ctx context.Context, ref string, force bool) (Receipt, error) {
	change, err := a.findChange(ctx, a.lastInFiles(ctx, ref))
	if err != nil {
		return Receipt{}, err
	}
	return a.act(ctx, change.ID, func(f found, _ deliver.Courier) (string, error) {
		if err := a.confirm("this deletes the files that "+f.ID+" created", "Go on?", "temper clean --yes "+f.ID); err != nil {
			return "", err
		}
		return "cleaned", a.unwrite(ctx, f, "clean", force, func(file audit.File) bool { return file.Before == "" })
	})
}

// unwrite takes back the chosen files of a task's last write.
func (a *App) unwrite(ctx context.Context, f found, action string, force bool, chosen func(audit.File) bool) error {
	writes, err := a.store.WritesOf(ctx, f.ID)
	if err != nil {
		return err
	}
	// A write that found its files in place, after a crash, has none.
	writes = slices.DeleteFunc(writes, func(w store.Write) bool { return w.Entry.Action == "clean" || len(w.Entry.Files) == 0 })
	if len(writes) == 0 || writes[len(writes)-1].Entry.Action != "write" {
		return task.Invalid(f.ID+" is not in your files: it was never applied, or has been rolled back", "temper history list")
	}
	last := writes[len(writes)-1]
	undo := store.Write{Entry: audit.Entry{Action: action, Subject: f.ID, Digest: last.Entry.Digest}, Modes: last.Modes, Folders: last.Folders}
	if force {
		undo.Entry.Detail = "forced"
	}
	for _, file := range last.Entry.Files {
		if chosen(file) {
			undo.Entry.Files = append(undo.Entry.Files, audit.File{Path: file.Path, Before: file.After, After: file.Before})
		}
	}
	if len(undo.Entry.Files) == 0 {
		return task.Invalid(f.ID+" created no file, and only edited some", "temper rollback "+f.ID)
	}
	err = a.writer(f.project).Write(ctx, undo, force)
	if err != nil && task.Explain(err).Kind == task.Conflict {
		return &task.Problem{Cause: err.Error() + ", and those edits would be lost", Try: "temper " + action + " --force " + f.ID}
	}
	return err
}
