package tryout

import (
	"context"
	"errors"
	"fmt"

	"temper/internal/app/record"
	"temper/internal/git"
	"temper/internal/task"
)

// refuseKeeping fails where the task has no branch that edits could be added to.
func refuseKeeping(ctx context.Context, f record.Found) error {
	tip, checkedOut, err := f.Scope.Deliverer().Branch(ctx, f.Task)
	cannot := "task " + f.ID + " can take no edits: "
	switch {
	case err != nil:
		return err
	case f.Disposition != "":
		return task.Invalid(cannot+"it has been "+string(f.Disposition), "make them in your own files")
	case tip == "":
		return task.Invalid(cannot+"it has no branch", "make them in your own files")
	case checkedOut:
		return &task.Problem{
			Kind: task.Conflict, Cause: cannot + "its branch is checked out", Try: "switch to another branch first",
		}
	}
	return nil
}

// commit adds the change between two trees to the task's branch, wherever that is by now.
func commit(ctx context.Context, f record.Found, from, to task.Snapshot, files string) error {
	_, err := f.Decide(ctx, func() (string, error) {
		if err := refuseKeeping(ctx, f); err != nil {
			return "", err
		}
		files = f.Scope.Mask(task.Printable(files))
		err := f.Scope.Deliverer().AddCommit(ctx, f.Task, from, to, git.Subject("Edit "+files+" by hand"))
		if errors.As(err, new(*git.Conflict)) {
			return "", &task.Problem{
				Kind: task.Conflict, Cause: fmt.Sprintf("your edits do not fit on %s: %v", f.Delivered.Branch, err),
				Try: "open the task again; edits to what you had not committed belong in your own files",
			}
		}
		return "given a commit by hand, which edits " + files, err
	})
	return err
}
