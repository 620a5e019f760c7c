package deliver

import (
	"cmp"
	"context"
	"errors"

	"temper/internal/committer"
	"temper/internal/git"
	"temper/internal/safewrite"
	"temper/internal/snapshot"
	"temper/internal/task"
	"temper/internal/workspace"
)

// WriteFiles puts work that has no commit into the user's files, around whatever is edited there.
// On a conflict or an error nothing changes.
func (d Deliverer) WriteFiles(ctx context.Context, t *task.Task) error {
	return explain(t, d.Project.Write(ctx, t.ID, d.Notify, func(w *safewrite.Writer) (workspace.Edit, error) {
		ignored, err := d.Project.Spares(t.ID).Redo(w)
		return workspace.Edit{From: string(t.Origin.Base), To: string(t.Work), Ignored: ignored}, err
	}))
}

// PlanFiles returns the user's files as a base, and the tree that WriteFiles would make of them.
// With a *git.Conflict, that has git's markers.
func (d Deliverer) PlanFiles(ctx context.Context, t *task.Task) (task.Origin, task.Snapshot, error) {
	o := t.Origin
	head, committed, err := d.Project.HeadAndTree(ctx)
	if err != nil {
		return o, "", err
	}
	o.Base, err = d.Project.SnapshotNoting(ctx, d.Notify)
	if err != nil {
		return o, "", err
	}
	o.Head, o.Dirty = head, string(o.Base) != committed
	tree, conflicts, err := d.carry(ctx, t.Origin.Base, o.Base, t.Work)
	if len(conflicts) > 0 {
		err = &git.Conflict{Paths: conflicts}
	}
	return o, tree, err
}

// explain words a conflict with what is in the user's files.
func explain(t *task.Task, err error) error {
	conflict, ok := errors.AsType[*git.Conflict](err)
	if !ok {
		return err
	}
	try := "see the work with temper diff " + t.ID
	if conflict.Ignored {
		try = "move those files aside, as git merge would overwrite them, and then temper merge " + t.ID
	} else if t.Delivered.Branch != "" {
		try = "commit your edits, and then temper merge " + t.ID
	} else if w := t.Spec.Workspace; !w.InPlace && !w.WriteBack && t.Disposition == "" {
		try = "temper update " + t.ID + " has the agent resolve it"
	}
	return &task.Problem{Cause: "nothing was merged: " + conflict.Error(), Try: try}
}

// Tip returns the commit that has the work of a task with a branch, also if that has been deleted or reset.
func (d Deliverer) Tip(ctx context.Context, t *task.Task) (string, error) {
	tip, _, err := d.branchState(ctx, t.Delivered.Branch)
	if err == nil && tip == "" && t.Disposition == task.Discarded {
		tip, err = d.Project.Snapshots.Resolve(ctx, t.ID, snapshot.Deleted)
	}
	if tip == "" || tip != t.Delivered.Commit && d.isReset(ctx, t, tip) {
		tip = t.Delivered.Commit
	}
	return tip, err
}

// A Plan is a merge that has been worked out, and of which nothing is written.
type Plan struct {
	// Head is the user's commit, and Next the one that is to follow it. They are the same if the work is there already.
	Head, Next string
	// From and To are their trees.
	From, To task.Snapshot
	// Own is the task's commit, as Next has it.
	Own string
	// Rewritten is true where a hook has changed files.
	Rewritten bool
}

// PlanMerge works out how a commit of the task's would join the user's branch, made as their git would make it.
// The error is a *git.Conflict if it conflicts with what they have committed, or a *committer.Refusal.
func (d Deliverer) PlanMerge(ctx context.Context, t *task.Task, commit string, runHooks bool) (p Plan, err error) {
	if err := d.Project.Settled(); err != nil {
		return p, err
	}
	p.Head, err = d.Project.Head(ctx)
	if err != nil {
		return p, err
	}
	p.Next, err = d.combine(ctx, t, p.Head, commit)
	p.Own = commit
	if err != nil || p.Next == p.Head {
		return p, err
	}
	made, err := d.remake(ctx, p.Head, p.Next, runHooks)
	if err != nil {
		return p, err
	}
	trees, err := d.Project.Repo.TreesOf(ctx, p.Head, made[p.Next], p.Next)
	if err != nil {
		return p, err
	}
	p.Next, p.Own, p.Rewritten = made[p.Next], cmp.Or(made[commit], commit), trees[1] != trees[2]
	p.From, p.To = task.Snapshot(trees[0]), task.Snapshot(trees[1])
	return p, nil
}

// remake gives the user's repository the commits from since to tip, and returns each as their git would have made it.
func (d Deliverer) remake(ctx context.Context, since, tip string, runHooks bool) (map[string]string, error) {
	if err := d.Project.Export(ctx, tip, since); err != nil {
		return nil, err
	}
	c, err := committer.New(ctx, d.Project.User, runHooks, d.Notify)
	if err != nil || !c.HasWork() {
		return map[string]string{tip: tip}, err
	}
	return c.Remake(ctx, since, tip)
}

// ErrMoved means that the user's branch is no longer where a Plan has it.
var ErrMoved = errors.New("your branch has moved meanwhile")

// Merge carries a plan out, around whatever is staged or edited in the user's checkout. On an error nothing changes.
func (d Deliverer) Merge(ctx context.Context, t *task.Task, p Plan) error {
	if p.Next == p.Head {
		return nil
	}
	return explain(t, d.Project.Write(ctx, t.ID, d.Notify, func(*safewrite.Writer) (workspace.Edit, error) {
		edit := workspace.Edit{From: string(p.From), To: string(p.To), Head: p.Head, Commit: p.Next}
		if err := d.Project.Settled(); err != nil {
			return edit, err
		}
		head, err := d.Project.Head(ctx)
		if err == nil && head != p.Head {
			err = ErrMoved
		}
		return edit, err
	}))
}

// ForPushing returns the task's commit as the user's git would have made it.
func (d Deliverer) ForPushing(ctx context.Context, t *task.Task) (string, error) {
	if t.Delivered.Commit == t.Proposed.Commit {
		return t.Delivered.Commit, nil
	}
	made, err := d.remake(ctx, t.Origin.Head, t.Delivered.Commit, true)
	return made[t.Delivered.Commit], err
}

// Advance has the task's branch point at a commit that was made from its own.
func (d Deliverer) Advance(ctx context.Context, t *task.Task, commit string) error {
	if commit == t.Delivered.Commit {
		return nil
	}
	branch, err := d.publish(ctx, t, commit)
	if err == nil {
		t.Delivered.Branch, t.Delivered.Commit = branch, commit
	}
	return err
}

// combine returns the commit that follows head once it has the task's commit.
func (d Deliverer) combine(ctx context.Context, t *task.Task, head, commit string) (string, error) {
	repo := d.Project.Repo
	fork, err := d.mergeBase(ctx, t, head, commit)
	switch {
	case err != nil:
		return "", err
	case head == "" && fork == commit:
		return commit, nil
	case fork == commit:
		return head, nil
	case head != "" && fork == head && (head == t.Origin.Head || d.descendsFromOrigin(ctx, t, head)):
		return commit, nil
	}
	text := "Merge branch '" + cmp.Or(t.Delivered.Branch, t.ID) + "'\n\n" + committer.Trailer + t.ID
	parents := []string{head, commit}
	if fork == "" || !d.descendsFromOrigin(ctx, t, fork) {
		// The user has left the history that the task started on. Take the task's change, and none of that history.
		fork, text, parents = t.Origin.Head, message(t), []string{head}
	} else if fork != t.Onto && d.hasOnto(ctx, t, head) {
		fork, text, parents = t.Onto, message(t), []string{head}
	}
	trees, err := repo.TreesOf(ctx, fork, head, commit)
	if err != nil {
		return "", err
	}
	merged, err := repo.Merge(ctx, trees[0], trees[1], trees[2])
	if err != nil || merged == trees[1] && len(parents) == 1 {
		return head, err
	}
	return repo.Commit(ctx, merged, text, parents...)
}

// hasOnto reports whether a commit has the work that the task was built on, also if that was signed or squashed.
func (d Deliverer) hasOnto(ctx context.Context, t *task.Task, commit string) bool {
	return t.Onto != "" && d.descendsFromOrigin(ctx, t, t.Onto) && d.isWithin(ctx, t, t.Onto, commit)
}

// mergeBase returns the newest commit that both head and the task's commit have. That is none where the history that
// the task started on is gone from the repository, and the task's commit itself where there is no head.
func (d Deliverer) mergeBase(ctx context.Context, t *task.Task, head, commit string) (string, error) {
	err := d.Project.Export(ctx, commit, t.Origin.Head)
	switch {
	case errors.Is(err, snapshot.ErrHistoryGone):
		return "", nil
	case err != nil || head == "":
		return commit, err
	}
	fork, err := d.Project.Repo.Run(ctx, "merge-base", head, commit)
	if git.Exited(err, 1) {
		return "", nil
	}
	return fork, err
}

// descendsFromOrigin reports whether the commit's history has the one that the task started on.
func (d Deliverer) descendsFromOrigin(ctx context.Context, t *task.Task, commit string) bool {
	if t.Origin.Head == "" {
		return true
	}
	follows, _ := d.Project.Repo.IsAncestor(ctx, t.Origin.Head, commit)
	return follows
}
