package deliver

import (
	"context"

	"temper/internal/committer"
	"temper/internal/task"
)

// Branch returns the tip of the task's branch, or "" if it has none, and whether any worktree has it checked out.
func (d Deliverer) Branch(ctx context.Context, t *task.Task) (tip string, checkedOut bool, _ error) {
	if t.Delivered.Branch == "" {
		return "", false, nil
	}
	return d.branchState(ctx, t.Delivered.Branch)
}

// AddCommit commits the change between two snapshots on top of the task's branch, as a person would with git.
// The branch must exist, and not be checked out. It fails with a *git.Conflict where the change does not fit.
func (d Deliverer) AddCommit(ctx context.Context, t *task.Task, from, to task.Snapshot, message string) error {
	repo := d.Project.Repo
	tip, _, err := d.Branch(ctx, t)
	if err != nil {
		return err
	}
	before, err := repo.TreeOf(ctx, tip)
	if err != nil {
		return err
	}
	after, err := repo.Merge(ctx, string(from), before, string(to))
	if err != nil || after == before {
		return err
	}
	commit, err := repo.Commit(ctx, after, message+"\n\n"+committer.Trailer+t.ID, tip)
	if err != nil {
		return err
	}
	if err := d.Project.Export(ctx, commit, tip); err != nil {
		return err
	}
	branch := "refs/heads/" + t.Delivered.Branch
	_, err = d.Project.User.Run(ctx, "update-ref", "-m", "temper: shell of task "+t.ID, branch, commit, tip)
	return err
}
