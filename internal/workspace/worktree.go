package workspace

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"temper/internal/snapshot"
	"temper/internal/task"
	"temper/internal/workspace/setup"
)

// A Worktree is a folder of the agent's own. Ignored files in it outlast the task, as warm caches.
type Worktree struct {
	*preparedSlot
	id string
	*snapshot.Chain
	// unsaved is true while the folder may hold work that is not on the chain.
	unsaved bool
}

// Worktree returns a worktree for the task. It holds nothing of the task before Restore.
func (p *Project) Worktree(ctx context.Context, id string, config Config) (*Worktree, error) {
	return p.worktree(ctx, workSlot, id, config)
}

// ForPerson is Worktree in a folder that no agent ever gets, since a person may leave secrets in ignored files.
func (p *Project) ForPerson(ctx context.Context, id string, config Config) (*Worktree, error) {
	return p.worktree(ctx, shellSlot, id, config)
}

func (p *Project) worktree(ctx context.Context, kind, id string, config Config) (*Worktree, error) {
	var chain *snapshot.Chain
	var opening errgroup.Group
	opening.Go(func() (err error) {
		chain, err = p.Snapshots.Chain(ctx, id)
		return err
	})
	r, err := p.enter(ctx, kind, config)
	if chainErr := opening.Wait(); err != nil {
		return nil, err
	} else if chainErr != nil {
		r.release()
		return nil, chainErr
	}
	// In a slot that has been used, an agent has had its hands on the caches.
	r.givesInstallations = !exists(r.files.Index) && !exists(r.path("setup"))
	r.files = r.files.forTask(p.state, id, once(config.Report))
	return &Worktree{preparedSlot: r, id: id, Chain: chain}, nil
}

// Scratch returns a worktree for reading. Nothing is set up in it, and nothing that is done there is kept.
func (p *Project) Scratch(ctx context.Context, config Config) (*Worktree, error) {
	config.Spec = task.WorkspaceSpec{Setup: []string{}}
	r, err := p.enter(ctx, readSlot, config)
	if err != nil {
		return nil, err
	}
	return &Worktree{preparedSlot: r, Chain: &snapshot.Chain{}}, nil
}

// Restore makes the folder hold the snapshot, set up for work.
func (w *Worktree) Restore(ctx context.Context, snapshot task.Snapshot) error {
	tree := string(snapshot)
	if err := w.own(""); err != nil {
		return err
	}
	copied, head := setup.ReadRecord(w.dir).Copied, w.gitDir.head
	group, preparing := errgroup.WithContext(ctx)
	group.Go(func() error { return w.files.setTracked(preparing, tree) })
	group.Go(func() error { return w.Keep(preparing, snapshot) })
	group.Go(func() error { return w.planSetup(ctx, tree, w.likelyChecks(), nil) })
	// Git in the folder is to show the task's work, and only that, as uncommitted changes.
	group.Go(func() (err error) {
		if head == "" || w.Origin.Dirty {
			head, err = w.files.Wrap(preparing, string(w.Origin.Base), head)
		} else if snapshot == w.Origin.Base {
			return nil
		}
		if err != nil {
			return err
		}
		return w.gitDir.lend(preparing, head, string(w.Origin.Base), tree)
	})
	if err := group.Wait(); err != nil {
		return err
	}
	if err := w.files.remove(w.stillUntracked(ctx, tree, copied)); err != nil {
		return err
	}
	if err := w.gitDir.install(w.files, head); err != nil {
		return err
	}
	failures, err := w.setUp(ctx, tree)
	w.givesInstallations = false
	if err != nil {
		return err
	}
	for _, failure := range failures {
		// On any other tree, mending it is the agent's job.
		if snapshot == w.Origin.Base && w.isNeeded(failure) {
			return failure.Problem()
		}
		w.Report(task.Event{Kind: task.EventNotice, Text: failure.Error()})
	}
	w.watch.begin(w.files)
	return w.own(w.id)
}

// stillUntracked returns the paths that the tree has no file of its own at.
func (w *Worktree) stillUntracked(ctx context.Context, tree string, paths []string) []string {
	files := w.files.Files(ctx, tree)
	return slices.DeleteFunc(slices.Clone(paths), files.Has)
}

// likelyChecks returns the checks whose projects are set up for the agent: all, unless there are many projects.
func (w *Worktree) likelyChecks() []string {
	const fewProjects = 4
	projects := map[string]bool{}
	for _, check := range w.Detection.Detected {
		projects[check.Dir] = true
	}
	return slices.DeleteFunc(slices.Clone(w.Checks), func(command string) bool {
		check, detected := w.Detection.Detected[command]
		return detected && check.Dir != w.Origin.Dir && len(projects) > fewProjects
	})
}

// Snapshot keeps what the folder holds.
func (w *Worktree) Snapshot(ctx context.Context) (task.Snapshot, error) {
	if owner(w.dir) != w.id {
		return w.Newest(), nil
	}
	w.unsaved = true
	var tree string
	err := w.watch.settle(w.files, func(c checkout) (err error) {
		tree, err = c.scan(ctx)
		return err
	})
	if err == nil {
		err = w.Keep(ctx, task.Snapshot(tree))
	}
	w.unsaved = err != nil
	return task.Snapshot(tree), err
}

// Close frees the folder for the next task, which will first save any work that could not be snapshotted.
func (w *Worktree) Close() {
	if !w.unsaved {
		_ = w.own("")
	}
	w.release()
}
