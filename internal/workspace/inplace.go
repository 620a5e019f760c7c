package workspace

import (
	"context"
	"os"
	"path/filepath"

	"temper/internal/git"
	"temper/internal/proc"
	"temper/internal/stack"
	"temper/internal/task"
)

// InPlace is the user's own folder as the agent's workspace. One task at a time may have it.
type InPlace struct {
	*slot
	id     string
	env    proc.Env
	report func(task.Event)
	*Chain
}

// InPlace takes the user's folder for the task.
func (p *Project) InPlace(ctx context.Context, id string, brief Brief) (*InPlace, error) {
	s, err := p.trySlot(filepath.Join(p.SlotsDir(), inPlaceSlot+"-"+digest(p.Root)))
	if err != nil {
		return nil, err
	}
	if s == nil {
		return nil, &task.Problem{Kind: task.Conflict, Cause: "another task is working in " + p.Root, Try: "wait for it, or stop it with temper cancel"}
	}
	w := &InPlace{slot: s, id: id, env: brief.Env, report: brief.Report}
	s.services.brief = brief
	if w.Chain, err = p.Chain(ctx, id, Work); err == nil {
		var unspared []string
		if unspared, err = p.spareIgnored(ctx, id); len(unspared) > 0 {
			w.report(task.Event{Kind: task.EventNotice, Text: "no copy could be kept of these ignored files, so a change to them cannot be undone: " + task.Some(unspared, 3)})
		}
	}
	if err == nil {
		err = w.confine(ctx, brief)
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
		if err := w.project.Change(ctx, w.id, current, snapshot); err != nil {
			return err
		}
	}
	return w.Keep(ctx, snapshot)
}

// Snapshot keeps what the folder holds.
func (w *InPlace) Snapshot(ctx context.Context) (task.Snapshot, error) {
	snapshot, err := w.project.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	return snapshot, w.Keep(ctx, snapshot)
}

// Close gives the folder back.
func (w *InPlace) Close() {
	if w.box != nil && !w.project.InGit {
		defer os.Remove(filepath.Join(w.Root(), ".git")) // It is the empty one that confine made.
	}
	defer w.release()
	spares := w.project.spares(w.id)
	if changed := spares.settle(); len(changed) > 0 {
		w.report(task.Event{Kind: task.EventNotice, Text: "ignored files were changed too (" + task.Some(changed, 3) + "); their earlier contents are in " + spares.copies})
	}
}

// Change makes the change between two snapshots in the user's files, after keeping those on the task's Undo chain.
// If the user saves one of the files while that is worked out, it is worked out again.
func (p *Project) Change(ctx context.Context, id string, from, to task.Snapshot) error {
	const attempts = 5
	changes, err := p.Repo.Diff(ctx, string(from), string(to))
	if err != nil {
		return err
	}
	stamps := make([]string, len(changes))
	restamp := func() (saved []string) {
		for i, change := range changes {
			if stamp := stack.Fingerprint(filepath.Join(p.Root, change.Path)); stamp != stamps[i] {
				stamps[i], saved = stamp, append(saved, change.Path)
			}
		}
		return saved
	}
	saved := restamp()
	for range attempts {
		plan, err := p.Plan(ctx, string(from), string(to))
		if err != nil {
			return err
		}
		if err := p.Keep(ctx, id, Undo, plan.Before); err != nil {
			return err
		}
		if saved = restamp(); len(saved) == 0 {
			return p.Apply(context.WithoutCancel(ctx), plan)
		}
	}
	return &git.Conflict{Paths: saved}
}
