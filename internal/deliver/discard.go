package deliver

import (
	"context"
	"errors"

	"temper/internal/git"
	"temper/internal/task"
	"temper/internal/workspace"
)

// Discard withdraws the task's work: it deletes the branch, or undoes the change in place.
// The snapshots stay, so the work can still be seen and merged.
func (c Courier) Discard(ctx context.Context, t *task.Task) error {
	if !t.Spec.Workspace.InPlace {
		return c.DeleteBranch(ctx, t)
	}
	err := c.Project.RestoreIgnored(t.ID, false, func() error { return c.Project.Change(ctx, t.ID, t.Work, t.Origin.Base) })
	if conflict, ok := errors.AsType[*git.Conflict](err); ok {
		return &task.Problem{
			Cause: "nothing was undone, because you have since edited the same lines: " + conflict.Error(),
			Try:   "see the task's change with temper diff " + t.ID,
		}
	}
	return err
}

// Overrule gives every file that a task changed in place its earlier contents, whatever it holds now. That is kept on the task's Undo chain.
func (c Courier) Overrule(ctx context.Context, t *task.Task) error {
	now, err := c.Project.Snapshot(ctx)
	if err != nil {
		return err
	}
	back, err := c.Project.Repo.Diff(ctx, string(t.Work), string(t.Origin.Base))
	if err != nil {
		return err
	}
	earlier, err := c.Project.Repo.EditTree(ctx, string(now), git.After(back))
	if err != nil {
		return err
	}
	return c.Project.RestoreIgnored(t.ID, true, func() error { return c.Project.Change(ctx, t.ID, now, task.Snapshot(earlier)) })
}

// deletedRef is the task's ref for what its branch had when it was deleted.
const deletedRef = "deleted"

// Amended reports whether a person has put other commits on the task's branch.
func (c Courier) Amended(ctx context.Context, t *task.Task) (bool, error) {
	if t.Delivered.Branch == "" {
		return false, nil
	}
	tip, _, err := c.inspect(ctx, t.Delivered.Branch)
	return tip != "" && tip != t.Delivered.Commit, err
}

// DeleteBranch deletes the task's branch, keeping any commits that a person added under the task's refs.
func (c Courier) DeleteBranch(ctx context.Context, t *task.Task) error {
	branch := t.Delivered.Branch
	if branch == "" {
		return nil
	}
	tip, checkedOut, err := c.inspect(ctx, branch)
	if err != nil || tip == "" {
		return err
	}
	if checkedOut {
		return &task.Problem{Kind: task.Conflict, Cause: "the branch " + branch + " is checked out", Try: "switch to another branch first"}
	}
	updates := "update " + workspace.Ref(t.ID, deletedRef) + " " + tip + "\ndelete refs/heads/" + branch + " " + tip + "\n"
	_, err = c.Project.Repo.Feed(ctx, updates, "update-ref", "--stdin")
	return err
}

// Spent reports whether the task's branch still exists, is not checked out, and holds nothing that the user's commit lacks.
func (c Courier) Spent(ctx context.Context, t *task.Task) (bool, error) {
	if t.Delivered.Branch == "" {
		return false, nil
	}
	tip, checkedOut, err := c.inspect(ctx, t.Delivered.Branch)
	if err != nil || tip == "" || checkedOut {
		return false, err
	}
	head, err := c.Project.Head(ctx)
	if err != nil || head == "" {
		return false, err
	}
	repo := c.Project.Repo
	if has, err := repo.IsAncestor(ctx, tip, head); err != nil || has || t.Fate != task.Merged {
		return has, err
	}
	// The change may have been merged without its commit. That it was merged once does not mean that it is still there.
	trees, err := treesOf(ctx, repo, t.Origin.Head, head, tip)
	if err != nil {
		return false, err
	}
	merged, err := repo.Merge(ctx, trees[0], trees[1], trees[2])
	if errors.As(err, new(*git.Conflict)) {
		return false, nil
	}
	return merged == trees[1], err
}
