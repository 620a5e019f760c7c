package deliver

import (
	"context"
	"errors"
	"slices"

	"temper/internal/git"
	"temper/internal/safewrite"
	"temper/internal/snapshot"
	"temper/internal/task"
	"temper/internal/workspace"
)

// Undo takes back the change that a task made in the user's files, and keeps the user's edits since.
// With force, each file that the task changed gets its earlier contents, whatever it holds now.
// Merge brings the work back.
func (d Deliverer) Undo(ctx context.Context, t *task.Task, force bool) error {
	return d.undo(ctx, t, workspace.Edit{Force: force})
}

func (d Deliverer) undo(ctx context.Context, t *task.Task, edit workspace.Edit) error {
	edit.From, edit.To = string(t.Work), string(t.Origin.Base)
	err := d.Project.Write(ctx, t.ID, d.Notify, func(w *safewrite.Writer) (_ workspace.Edit, err error) {
		edit.Ignored, err = d.Project.Spares(t.ID).Undo(w, edit.Force)
		return edit, err
	})
	if conflict, ok := errors.AsType[*git.Conflict](err); ok {
		return &task.Problem{
			Cause: "nothing was undone, because you have since edited the same lines: " + conflict.Error(),
			Try:   "see the task's change with temper diff " + t.ID,
		}
	}
	return err
}

// PreviewUndo returns a line for each file that Undo would change, which says how. It fails where Undo would.
func (d Deliverer) PreviewUndo(ctx context.Context, t *task.Task) (lines []string, _ error) {
	unseen := d.Project.Spares(t.ID).Changed()
	list := func(files []safewrite.File) {
		for _, file := range files {
			line := "revert      " + file.Path
			if file.Open == nil {
				line = "delete      " + file.Path
			} else if !file.Was.IsFile() {
				line = "bring back  " + file.Path
			}
			if slices.Contains(unseen, file.Path) {
				line += " (not seen by git)"
			}
			lines = append(lines, line)
		}
	}
	err := d.undo(ctx, t, workspace.Edit{DryRun: list})
	return lines, err
}

// Amended reports whether a person has put other commits on the task's branch.
func (d Deliverer) Amended(ctx context.Context, t *task.Task) (bool, error) {
	if t.Delivered.Branch == "" {
		return false, nil
	}
	tip, _, err := d.branchState(ctx, t.Delivered.Branch)
	return tip != "" && (t.Amended || tip != t.Delivered.Commit), err
}

// DeleteBranch deletes the task's branch, once the store has its commits, a person's too.
func (d Deliverer) DeleteBranch(ctx context.Context, t *task.Task) error {
	branch := t.Delivered.Branch
	if branch == "" {
		return nil
	}
	tip, checkedOut, err := d.branchState(ctx, branch)
	if err != nil || tip == "" {
		return err
	}
	if checkedOut {
		return &task.Problem{
			Kind: task.Conflict, Cause: "the branch " + branch + " is checked out",
			Try: "switch to another branch first",
		}
	}
	if err := d.Project.Snapshots.KeepCommit(ctx, t.ID, snapshot.Deleted, tip, t.Origin.Head); err != nil {
		return err
	}
	_, err = d.Project.User.Run(ctx, "update-ref", "-d", "refs/heads/"+branch, tip)
	return err
}

// RestoreBranch makes the branch that DeleteBranch has deleted again, with the commits that it had.
// It fails if other work has taken that name since, which would then pass for the task's.
func (d Deliverer) RestoreBranch(ctx context.Context, t *task.Task) error {
	if !t.Changed() {
		return nil
	}
	chain, err := d.Project.Snapshots.Chain(ctx, t.ID)
	if err != nil {
		return err
	}
	if t.Step == nil && chain.Newest() == "" {
		return &task.Problem{Cause: "its work has been pruned"}
	}
	tip, err := d.Project.Snapshots.Resolve(ctx, t.ID, snapshot.Deleted)
	if err != nil || tip == "" {
		return err
	}
	there, _, err := d.Branch(ctx, t)
	if err != nil || there == tip {
		return err
	}
	if there != "" {
		return &task.Problem{
			Kind: task.Conflict, Cause: "another branch is now called " + t.Delivered.Branch,
			Try: "rename that one first",
		}
	}
	if err := d.Project.Export(ctx, tip, t.Origin.Head); err != nil {
		return err
	}
	ref := "refs/heads/" + t.Delivered.Branch
	_, err = d.Project.User.Run(ctx, "update-ref", "-m", "temper: task "+t.ID, ref, tip, "")
	return err
}

// IsMerged reports whether the task's branch still exists, is not checked out, and holds nothing that
// the user's commit lacks.
func (d Deliverer) IsMerged(ctx context.Context, t *task.Task) (bool, error) {
	if t.Delivered.Branch == "" {
		return false, nil
	}
	tip, checkedOut, err := d.branchState(ctx, t.Delivered.Branch)
	if err != nil || tip == "" || checkedOut {
		return false, err
	}
	head, err := d.Project.Head(ctx)
	if err != nil || head == "" {
		return false, err
	}
	if t.Disposition != task.Merged {
		return d.Project.Repo.IsAncestor(ctx, tip, head)
	}
	// That it was merged once does not mean that it is still there.
	return d.isWithin(ctx, t, tip, head), nil
}
