package deliver

import (
	"cmp"
	"context"
	"errors"

	"temper/internal/git"
	"temper/internal/task"
	"temper/internal/workspace"
)

// Merge brings the task's work into the user's checkout, around whatever is staged or edited there.
// On a conflict nothing changes. It returns the user's new commit, or "" for work that could only
// be put into the files.
func (c Courier) Merge(ctx context.Context, t *task.Task) (string, error) {
	head, err := c.merge(ctx, t)
	if conflict, ok := errors.AsType[*git.Conflict](err); ok {
		try := "see the work with temper diff " + t.ID
		if conflict.Ignored {
			try = "move your ignored files aside, as git merge would overwrite them, and then temper merge " + t.ID
		} else if t.Delivered.Branch != "" {
			try = "commit your edits, then resolve it with git merge " + t.Delivered.Branch
		}
		return "", &task.Problem{Cause: "nothing was merged: " + conflict.Error(), Try: try}
	}
	return head, err
}

func (c Courier) merge(ctx context.Context, t *task.Task) (string, error) {
	if t.Delivered.Branch == "" {
		return "", c.Project.Change(ctx, t.ID, t.Origin.Base, t.Work)
	}
	// A person may have added to the branch, or deleted it.
	tip, _, err := c.inspect(ctx, t.Delivered.Branch)
	if err != nil {
		return "", err
	}
	if on, _ := c.Project.Repo.Run(ctx, "symbolic-ref", "--quiet", "HEAD"); on == "refs/heads/"+t.Delivered.Branch {
		return "", task.Invalid("you are on the task's own branch", "switch to the branch that it is to go into")
	}
	if tip == "" && t.Fate == task.Discarded {
		if tip, err = c.Project.Repo.Resolve(ctx, workspace.Ref(t.ID, deletedRef)); err != nil {
			return "", err
		}
	}
	return c.land(ctx, t, cmp.Or(tip, t.Delivered.Commit))
}

// land makes a commit part of the user's branch. Everything is worked out before anything is written.
func (c Courier) land(ctx context.Context, t *task.Task, commit string) (string, error) {
	project, repo := c.Project, c.Project.Repo
	if err := project.Settled("index.lock"); err != nil {
		return "", err
	}
	head, err := project.Head(ctx)
	if err != nil {
		return "", err
	}
	next, err := c.combine(ctx, t, head, commit)
	if err != nil || next == head {
		return head, err
	}
	trees, err := treesOf(ctx, repo, head, next)
	if err != nil {
		return "", err
	}
	plan, err := project.Plan(ctx, trees[0], trees[1])
	if err != nil {
		return "", err
	}
	staging, err := c.planIndex(ctx, trees[0], trees[1])
	if err != nil {
		return "", err
	}
	if err := project.Keep(ctx, t.ID, workspace.Undo, plan.Before); err != nil {
		return "", err
	}

	ctx = context.WithoutCancel(ctx)
	if _, err := repo.Run(ctx, "update-ref", "-m", "temper: merge task "+t.ID, "HEAD", next, head); err != nil {
		return "", err
	}
	if err := errors.Join(project.Apply(ctx, plan), repo.Stage(ctx, staging)); err != nil {
		return "", err
	}
	// This only spares the next git command from reading the files again; it fails if any is modified.
	_, _ = repo.Run(ctx, "update-index", "-q", "--refresh")
	return next, nil
}

// combine returns the commit that follows head once it has the task's commit.
func (c Courier) combine(ctx context.Context, t *task.Task, head, commit string) (string, error) {
	repo := c.Project.Repo
	if head == "" {
		return commit, nil
	}
	fork, err := repo.Run(ctx, "merge-base", head, commit)
	switch {
	case err != nil && !git.Exited(err, 1):
		return "", err
	case fork == commit:
		return head, nil
	case fork == head && (head == t.Origin.Head || c.follows(ctx, t, head)):
		return commit, nil
	}
	text, parents := "Merge "+cmp.Or(t.Delivered.Branch, "task "+t.ID), []string{head, commit}
	if fork == "" || !c.follows(ctx, t, fork) {
		// The user has left the history that the task started on. Take the task's change, and none of that history.
		fork, text, parents = t.Origin.Head, message(t), []string{head}
	}
	trees, err := treesOf(ctx, repo, fork, head, commit)
	if err != nil {
		return "", err
	}
	merged, err := repo.Merge(ctx, trees[0], trees[1], trees[2])
	if err != nil || merged == trees[1] && len(parents) == 1 {
		return head, err
	}
	return repo.Commit(ctx, merged, text, parents...)
}

// follows reports whether the commit's history has the one that the task started on.
func (c Courier) follows(ctx context.Context, t *task.Task, commit string) bool {
	if t.Origin.Head == "" {
		return true
	}
	follows, _ := c.Project.Repo.IsAncestor(ctx, t.Origin.Head, commit)
	return follows
}

// planIndex returns what to stage so that the user's staged changes stay just that.
func (c Courier) planIndex(ctx context.Context, from, to string) ([]git.Entry, error) {
	staged, err := c.Project.Staged(ctx)
	if err != nil {
		return nil, err
	}
	merged, err := c.Project.Repo.Merge(ctx, from, staged, to)
	if err != nil {
		return nil, err
	}
	changes, err := c.Project.Repo.Diff(ctx, staged, merged)
	return git.After(changes), err
}

func treesOf(ctx context.Context, repo git.Repo, commits ...string) ([]string, error) {
	trees := make([]string, len(commits))
	for i, commit := range commits {
		var err error
		if trees[i], err = repo.TreeOf(ctx, commit); err != nil {
			return nil, err
		}
	}
	return trees, nil
}
