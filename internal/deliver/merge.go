package deliver

import (
	"cmp"
	"context"
	"errors"

	"temper/internal/git"
	"temper/internal/safewrite"
	"temper/internal/snapshot"
	"temper/internal/task"
	"temper/internal/workspace"
)

// Merge brings the task's work into the user's checkout, around whatever is staged or edited there.
// On a conflict or an error nothing changes. Work that has no branch is only put into the files.
func (d Deliverer) Merge(ctx context.Context, t *task.Task) error {
	err := d.merge(ctx, t)
	if conflict, ok := errors.AsType[*git.Conflict](err); ok {
		try := "see the work with temper diff " + t.ID
		if conflict.Ignored {
			try = "move those files aside, as git merge would overwrite them, and then temper merge " + t.ID
		} else if t.Delivered.Branch != "" {
			try = "commit your edits, then resolve it with git merge " + t.Delivered.Branch
		}
		return &task.Problem{Cause: "nothing was merged: " + conflict.Error(), Try: try}
	}
	return err
}

func (d Deliverer) merge(ctx context.Context, t *task.Task) error {
	if t.Delivered.Branch == "" {
		return d.Project.Write(ctx, t.ID, d.Notify, func(w *safewrite.Writer) (workspace.Edit, error) {
			ignored, err := d.Project.Spares(t.ID).Redo(w)
			return workspace.Edit{From: string(t.Origin.Base), To: string(t.Work), Ignored: ignored}, err
		})
	}
	// A person may have added to the branch, or deleted it.
	tip, _, err := d.branchState(ctx, t.Delivered.Branch)
	if err != nil {
		return err
	}
	if on, _ := d.Project.User.Run(ctx, "symbolic-ref", "--quiet", "HEAD"); on == "refs/heads/"+t.Delivered.Branch {
		return task.Invalid("you are on the task's own branch", "switch to the branch that it is to go into")
	}
	if tip == "" && t.Disposition == task.Discarded {
		tip, err = d.Project.Snapshots.Resolve(ctx, t.ID, snapshot.Deleted)
		if err != nil {
			return err
		}
	}
	return d.land(ctx, t, cmp.Or(tip, t.Delivered.Commit))
}

// land makes a commit part of the user's branch.
func (d Deliverer) land(ctx context.Context, t *task.Task, commit string) error {
	project := d.Project
	return project.Write(ctx, t.ID, d.Notify, func(*safewrite.Writer) (edit workspace.Edit, _ error) {
		if err := project.Settled(); err != nil {
			return edit, err
		}
		head, err := project.Head(ctx)
		if err != nil {
			return edit, err
		}
		next, err := d.combine(ctx, t, head, commit)
		if err != nil || next == head {
			return edit, err
		}
		if err := project.Export(ctx, next, head); err != nil {
			return edit, err
		}
		trees, err := project.Repo.TreesOf(ctx, head, next)
		if err != nil {
			return edit, err
		}
		return workspace.Edit{From: trees[0], To: trees[1], Head: head, Commit: next}, nil
	})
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
	text, parents := "Merge "+cmp.Or(t.Delivered.Branch, "task "+t.ID), []string{head, commit}
	if fork == "" || !d.descendsFromOrigin(ctx, t, fork) {
		// The user has left the history that the task started on. Take the task's change, and none of that history.
		fork, text, parents = t.Origin.Head, message(t), []string{head}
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
