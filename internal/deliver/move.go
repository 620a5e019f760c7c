package deliver

import (
	"context"
	"errors"

	"temper/internal/git"
	"temper/internal/task"
)

// Move puts the task's work on another base. It returns the files in which the two conflict,
// where the work then has git's markers.
func (d Deliverer) Move(ctx context.Context, t *task.Task, to task.Origin) ([]string, error) {
	if !t.Origin.Dirty && d.hasOnto(ctx, t, to.Head) {
		// What the task was built on has landed, so only the rest is to be moved.
		tree, err := d.Project.Repo.TreeOf(ctx, t.Onto)
		if err != nil {
			return nil, err
		}
		t.Origin.Base, t.Onto = task.Snapshot(tree), ""
	}
	work, conflicts, err := d.carry(ctx, t.Origin.Base, to.Base, t.Work)
	if err != nil {
		return nil, err
	}
	// Where the user has rewritten the history under those commits, they would bring the old one back.
	if !d.descendsFromOrigin(ctx, t, to.Head) {
		t.Onto = ""
	}
	t.Conflicts = task.Union(t.Conflicts, conflicts)
	t.News = append(t.News, "Your work has been moved onto a newer base, so other files may have changed.")
	return conflicts, d.replace(ctx, t, to, work)
}

// replace gives the task another origin and other work, once they are safe in the store.
func (d Deliverer) replace(ctx context.Context, t *task.Task, o task.Origin, work task.Snapshot) (err error) {
	kept := []task.Snapshot{o.Base}
	if o.Base != t.Origin.Base {
		t.Moved = len(t.Iterations)
	}
	if t.FollowedUp != "" {
		t.FollowedUp, _, err = d.carry(ctx, t.Origin.Base, o.Base, t.FollowedUp)
		kept = append(kept, t.FollowedUp)
	}
	if err != nil {
		return err
	}
	for _, snapshot := range append(kept, work) {
		if err := d.Project.Snapshots.Keep(ctx, t.ID, snapshot); err != nil {
			return err
		}
	}
	t.Origin, t.Work = o, work
	return nil
}

// carry returns the tree that has work's change to one base made to another, with the files in which that conflicts.
func (d Deliverer) carry(ctx context.Context, from, to, work task.Snapshot) (task.Snapshot, []string, error) {
	tree, err := d.Project.Repo.Merge(ctx, string(from), string(to), string(work))
	if conflict, ok := errors.AsType[*git.Conflict](err); ok {
		return task.Snapshot(conflict.Tree), conflict.Paths, nil
	}
	return task.Snapshot(tree), nil, err
}
