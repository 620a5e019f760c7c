// Package record finds stored tasks, and says what they have come to.
//
// A task that is found is never shown as running when its process is gone: it is first marked as interrupted,
// and its work saved. All text in a Receipt is masked.
package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"temper/internal/app/scope"
	"temper/internal/poll"
	"temper/internal/store"
	"temper/internal/task"
	"temper/internal/workspace"
)

// A Found is a stored task, with the place that it belongs to.
type Found struct {
	*task.Task
	// Scope is the user in the task's checkout, and masks the task's secrets.
	Scope *scope.User
	// Gone is true when the task's checkout is no longer where it was. Scope is then where the user is.
	Gone bool
}

// With returns another task of the same checkout, such as a step.
func (f Found) With(t *task.Task) Found {
	f.Task = t
	return f
}

// NeedCheckout fails for a task whose checkout is gone.
func (f Found) NeedCheckout() error {
	if !f.Gone {
		return nil
	}
	return &task.Problem{
		Cause: fmt.Sprintf("the project of task %s is no longer at %s", f.ID, f.Origin.Root),
		Try:   "run this from where it is now",
	}
}

type unknownTask struct{ error }

func (u unknownTask) Unwrap() error { return u.error }

// IsUnknownTask reports whether an error is for an id that names no task.
func IsUnknownTask(err error) bool { return errors.As(err, new(unknownTask)) }

// Find returns the task that an id, a prefix of one or "last" names.
func Find(ctx context.Context, u *scope.User, ref string) (Found, error) {
	query := store.Query{IDPrefix: strings.ToLower(ref), Limit: 2}
	if ref == "last" {
		query = store.Query{Project: u.ProjectKey(false), NoSteps: true, Limit: 1}
	}
	tasks, err := u.Store.Tasks(ctx, query)
	switch {
	case err != nil:
		return Found{}, err
	case ref == "last" && len(tasks) == 0:
		return Found{}, &task.Problem{
			Kind: task.NothingRecorded, Cause: "this project has no tasks yet", Try: `temper run "a goal"`,
		}
	case len(tasks) == 0 || ref == "":
		return Found{}, unknownTask{
			task.Invalid(fmt.Sprintf("no task has an id that starts with %q", ref), "temper list"),
		}
	case len(tasks) > 1:
		cause := fmt.Sprintf("%q could be %s, %s or more", ref, tasks[0].ID, tasks[1].ID)
		return Found{}, task.Invalid(cause, "give more of the id")
	}
	f := Place(ctx, u, &tasks[0])
	if err := f.Settle(ctx); err != nil {
		return f, err
	}
	f.FetchWork(ctx)
	f.catchUp(ctx)
	return f, nil
}

// FindOwn is Find for a task that must be of the project that the user is in.
func FindOwn(ctx context.Context, u *scope.User, ref string) (Found, error) {
	f, err := Find(ctx, u, ref)
	if err == nil && !u.Checkout.Owns(f.Task) {
		return Found{}, task.Invalid("task "+f.ID+" belongs to another project", "")
	}
	return f, err
}

// Newest returns the id of the project's newest task that matches, or "". It reads only about as far back as that.
func Newest(ctx context.Context, u *scope.User, matches func(task.Task) bool) (string, error) {
	for limit := 16; ; limit *= 8 {
		tasks, err := u.Store.Tasks(ctx, store.Query{Project: u.ProjectKey(false), NoSteps: true, Limit: limit})
		if at := slices.IndexFunc(tasks, matches); at >= 0 {
			return tasks[at].ID, nil
		}
		if err != nil || len(tasks) < limit {
			return "", err
		}
	}
}

// LastInFiles has "last" mean the newest task that is still in the user's files, if there is one.
func LastInFiles(ctx context.Context, u *scope.User, ref string) string {
	if ref != "last" {
		return ref
	}
	id, _ := Newest(ctx, u, func(t task.Task) bool { // Finding the task reports an error.
		return t.Disposition == task.Applied ||
			t.Spec.Config == nil && t.Spec.Workspace.InPlace && t.Disposition != task.Discarded && t.Changed()
	})
	return cmp.Or(id, ref)
}

// Place finds a task's checkout: the one that the user is in, or else where the task started.
func Place(ctx context.Context, u *scope.User, t *task.Task) Found {
	checkout := checkoutOf(ctx, u, t)
	if checkout == nil {
		return Found{Task: t, Scope: u, Gone: true}
	}
	return Found{Task: t, Scope: u.In(checkout).Masking(t.Origin.Dir, t.Spec.Workspace.Copy)}
}

func checkoutOf(ctx context.Context, u *scope.User, t *task.Task) *workspace.Project {
	here := u.Checkout
	if here.Root == t.Origin.Root && here.Owns(t) && here.Snapshots != nil {
		return here
	}
	started, err := u.FindCheckout(ctx, t.Origin.Root)
	startedThere := err == nil && started.Owns(t) && started.Snapshots != nil
	// Work in place belongs to its own worktree of the repository, as long as that is there.
	if startedThere && (t.Spec.Workspace.InPlace || started.ID() != here.ID()) {
		return started
	}
	if here.Owns(t) && here.Snapshots != nil {
		return here
	}
	if startedThere {
		return started
	}
	return nil
}

// Settle marks the task as interrupted if its process is gone, after saving and delivering its work.
func (f Found) Settle(ctx context.Context) error {
	if !f.Status.Held() {
		return nil
	}
	// A task that has a job in the queue will get a worker, whatever has become of its last.
	if f.Delegated() {
		if _, _, queued, err := f.Scope.Store.Pulse(ctx, f.ID, Lane(f.ID)); err != nil || queued {
			return err
		}
	}
	t, lease, err := f.Scope.Store.Claim(ctx, f.ID)
	if errors.Is(err, store.ErrHeld) {
		return nil
	}
	if err != nil {
		return err
	}
	defer lease.Release()
	*f.Task = *t
	if !f.Status.Held() {
		return nil
	}
	interrupted := task.Ending{Status: task.Interrupted, Reason: "Temper was killed, or the machine stopped"}
	if err := workOf(f).interrupt(ctx, interrupted); err != nil {
		return fmt.Errorf("save the work of task %s: %w", f.ID, err)
	}
	if steps, err := f.Steps(ctx); err == nil && f.Run != nil {
		f.Spend = f.Run.Spend(steps)
	}
	return lease.Save(f.Task, f.Event())
}

// Refresh waits a moment, and reads the task again.
func (f Found) Refresh(ctx context.Context) error {
	if err := poll.Sleep(ctx, poll.Usual); err != nil {
		return err
	}
	t, err := f.Scope.Store.Task(ctx, f.ID)
	if err != nil {
		return err
	}
	*f.Task = *t
	return f.Settle(ctx)
}

// Steps returns a run's steps as they now stand, in the order in which they were written. Any other task has none.
func (f Found) Steps(ctx context.Context) ([]*task.Task, error) {
	if f.Run == nil {
		return nil, nil
	}
	stored, err := f.Scope.Store.Tasks(ctx, store.Query{Run: f.ID})
	var steps []*task.Task
	for i := range stored {
		if step := &stored[i]; step.Step.Index >= 0 && err == nil {
			steps, err = append(steps, step), f.With(step).Settle(ctx)
		}
	}
	slices.SortFunc(steps, func(a, b *task.Task) int { return a.Step.Index - b.Step.Index })
	return steps, err
}

// RefuseCopy fails where the user is in a copy of the repository that the task belongs to.
func (f Found) RefuseCopy(u *scope.User) error {
	if f.Gone || !u.Checkout.IsCopyOf(f.Task) {
		return nil
	}
	return task.Invalid("task "+f.ID+" belongs to "+f.Scope.Checkout.Root+", of which this is a copy",
		"run this from there")
}
