package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"temper/internal/proc"
	"temper/internal/snapshot"
	"temper/internal/task"
)

// InPlace is the user's own folder as the agent's workspace. One task at a time may have it.
type InPlace struct {
	*slot
	id     string
	env    proc.Env
	notify func(text string)
	*snapshot.Chain
}

// InPlace takes the user's folder for the task.
func (p *Project) InPlace(ctx context.Context, id string, config Config) (*InPlace, error) {
	s, err := p.trySlot(filepath.Join(p.SlotsDir(), inPlaceSlot+"-"+digest(p.Root)))
	if err != nil {
		return nil, err
	}
	if s == nil {
		return nil, &task.Problem{
			Kind: task.Conflict, Cause: "another task is working in " + p.Root,
			Try: "wait for it, or stop it with temper cancel",
		}
	}
	w := &InPlace{slot: s, id: id, env: config.Env, notify: once(config.Report)}
	s.services.config = config
	w.Chain, err = p.Snapshots.Chain(ctx, id)
	if err == nil {
		err = p.takeSpares(ctx, id, config.Origin.Base, w.notify)
	}
	if err == nil {
		err = w.confine(ctx, config)
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Root returns the user's folder.
func (w *InPlace) Root() string { return w.project.Root }

// Exec runs a command in the user's folder, with its own variables on top of the task's.
func (w *InPlace) Exec(ctx context.Context, cmd proc.Command) (int, error) {
	return w.exec(ctx, w.Root(), w.env, cmd)
}

// Restore changes the task's work in the folder to the snapshot, and keeps the user's edits since.
func (w *InPlace) Restore(ctx context.Context, snapshot task.Snapshot) error {
	if current := w.Newest(); current != "" && current != snapshot {
		if err := w.project.Change(ctx, w.id, current, snapshot, w.notify); err != nil {
			return err
		}
	}
	return w.Keep(ctx, snapshot)
}

// Snapshot keeps what the folder holds.
func (w *InPlace) Snapshot(ctx context.Context) (task.Snapshot, error) {
	snapshot, err := w.project.snapshotInPlace(ctx, w.id, w.Newest(), w.notify)
	if err != nil {
		return "", err
	}
	return snapshot, w.Keep(ctx, snapshot)
}

// snapshotInPlace returns a task's work in the user's folder. Whatever the agent does to the rules for ignoring,
// a file that the task's last snapshot had stays in, and one that was ignored when the task began stays out.
func (p *Project) snapshotInPlace(
	ctx context.Context, id string, last task.Snapshot, notify func(string),
) (task.Snapshot, error) {
	return p.scanUsers(ctx, func(c *checkout) error {
		c.foreign = p.Spares(id).IgnoredAtStart()
		c.omit = func(why omission, paths []string) error {
			notify(why.sentence(paths))
			return nil
		}
		if last == "" {
			return nil
		}
		if _, err := c.Run(ctx, "read-tree", "--reset", string(last)); err != nil {
			return err
		}
		return c.notePersonal(ctx)
	})
}

// notePersonal names the new files in the user's folder that only the user's own git settings keep out of a snapshot.
func (c checkout) notePersonal(ctx context.Context) error {
	all, err := c.addedBy(ctx, projectRules)
	if err != nil || len(all) == 0 {
		return err
	}
	_, err = c.leaveOut(personal, slices.Clone(all), ignoredOf(ctx, c.Repo, ".", all))
	return err
}

// Close gives the folder back.
func (w *InPlace) Close() {
	if w.box != nil && !w.project.InGit {
		defer os.Remove(filepath.Join(w.Root(), ".git")) // It is the empty one that confine made.
	}
	defer w.release()
	spares := w.project.Spares(w.id)
	if changed := spares.Settle(); len(changed) > 0 {
		w.notify("ignored files were changed too (" +
			task.Some(changed, 3) + "); their earlier contents are in " + spares.Before())
	}
	if deleted := spares.DeletedOutput(); len(deleted) > 0 {
		w.notify("ignored folders that a build fills were deleted, and have no copy: " + task.Some(deleted, 3))
	}
}
