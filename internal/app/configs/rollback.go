package configs

import (
	"context"
	"slices"

	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/audit"
	"temper/internal/store"
	"temper/internal/task"
)

// Discard withdraws a change that has not been written.
func Discard(ctx context.Context, f record.Found) (record.Receipt, error) {
	return f.Decide(ctx, func() (string, error) {
		switch f.Disposition {
		case task.Discarded:
			return "already discarded", nil
		case task.Applied:
			return "", task.Invalid(f.ID+" has been applied", "temper rollback "+f.ID)
		}
		f.Disposition = task.Discarded
		return "discarded", nil
	})
}

// Restore takes a discard back, so that the change awaits its decision again.
func Restore(ctx context.Context, f record.Found) (record.Receipt, error) {
	return f.Decide(ctx, func() (string, error) {
		if err := f.NeedDiscarded(); err != nil {
			return "", err
		}
		f.Disposition = ""
		return "restored", nil
	})
}

// Rollback gives the files that a change wrote their earlier bytes again. Unless it is forced, it changes nothing
// where one has been edited since. What it overwrites is kept in the store.
func Rollback(ctx context.Context, f record.Found, force bool) (record.Receipt, error) {
	return f.Decide(ctx, func() (string, error) {
		f.Disposition = task.RolledBack
		return "rolled back", revertWrite(ctx, f, "rollback", force, func(audit.File) bool { return true })
	})
}

// Clean removes the files that a change created, once the user agrees. Those that it only edited stay as they are.
func Clean(ctx context.Context, p *scope.Project, ref string, force bool) (record.Receipt, error) {
	f, err := findChange(ctx, p, record.LastInFiles(ctx, p.User, ref))
	if err != nil {
		return record.Receipt{}, err
	}
	return f.Decide(ctx, func() (string, error) {
		if err := p.Confirm("this deletes the files that "+f.ID+" created", "Go on?",
			"temper clean --yes "+f.ID); err != nil {
			return "", err
		}
		return "cleaned", revertWrite(ctx, f, "clean", force, func(file audit.File) bool { return file.Before == "" })
	})
}

// revertWrite takes back the chosen files of a task's last write.
func revertWrite(ctx context.Context, f record.Found, action string, force bool, chosen func(audit.File) bool) error {
	writes, err := f.Scope.Store.WritesOf(ctx, f.ID)
	if err != nil {
		return err
	}
	// A write that found its files in place, after a crash, has none.
	writes = slices.DeleteFunc(writes, func(w store.Write) bool {
		return w.Entry.Action == "clean" || len(w.Entry.Files) == 0
	})
	if len(writes) == 0 || writes[len(writes)-1].Entry.Action != "write" {
		return task.Invalid(f.ID+" is not in your files: it was never applied, or has been rolled back",
			"temper history list")
	}
	last := writes[len(writes)-1]
	undo := store.Write{
		Entry: audit.Entry{Action: action, Subject: f.ID, Digest: last.Entry.Digest}, Modes: last.Modes,
		Folders: last.Folders,
	}
	by := f.Scope.Actor()
	undo.Entry.User, undo.Entry.Via = by.Name, by.Via
	if force {
		undo.Entry.Detail = "forced"
	}
	for _, file := range last.Entry.Files {
		if chosen(file) {
			undo.Entry.Files = append(undo.Entry.Files, audit.File{
				Path: file.Path, Before: file.After, After: file.Before,
			})
		}
	}
	if len(undo.Entry.Files) == 0 {
		return task.Invalid(f.ID+" created no file, and only edited some", "temper rollback "+f.ID)
	}
	err = writerFor(f.Scope).Write(ctx, undo, force)
	if err != nil && task.Explain(err).Kind == task.Conflict {
		return &task.Problem{
			Cause: err.Error() + ", and those edits would be lost", Try: "temper " + action + " --force " + f.ID,
		}
	}
	return err
}
