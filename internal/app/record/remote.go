package record

import (
	"context"
	"errors"

	"temper/internal/store"
	"temper/internal/task"
	"temper/internal/workspace"
)

// Lane returns the lane of the queue in which workers get a task.
func Lane(id string) string { return "task " + id }

// ImportWork gives the checkout what the workers have made of the task so far: its snapshot, and its branch.
func (f Found) ImportWork(ctx context.Context, relay *workspace.Relay) error {
	if err := relay.Fetch(ctx, f.Delivered.Branch); err != nil || f.Status.Held() {
		return err
	}
	if err := f.Scope.Checkout.Snapshots.Keep(ctx, f.ID, f.Work); err != nil {
		return err
	}
	return f.Scope.Deliverer().Adopt(ctx, f.Task)
}

// FetchWork is ImportWork for a task that nobody may have followed. It only reports a failure: without the remote,
// all but the task's work can still be shown.
func (f Found) FetchWork(ctx context.Context) {
	if !f.Delegated() || f.Gone || !f.Changed() || f.Disposition != "" || f.Scope.Deliverer().Has(ctx, f.Task) {
		return
	}
	if err := f.ImportWork(ctx, f.Scope.Checkout.Relay(f.Task)); err != nil {
		f.Scope.Notice("the work of task " + f.ID + " cannot be fetched: " + err.Error())
	}
}

// RequestStop asks a task's holder to stop. A task that only waits for a worker is ended here and now.
func RequestStop(ctx context.Context, s *store.Store, id string) error {
	if err := s.RequestCancel(ctx, id); err != nil {
		return err
	}
	if _, _, queued, err := s.Pulse(ctx, id, Lane(id)); err != nil || !queued {
		return err
	}
	t, lease, err := s.Claim(ctx, id)
	if errors.Is(err, store.ErrHeld) {
		return nil
	}
	if err != nil {
		return err
	}
	defer lease.Release()
	if !t.Status.Held() && t.Status != task.Interrupted {
		return nil
	}
	t.Ending = task.Ending{Status: task.Cancelled, Reason: "stopped while it waited for a worker"}
	return lease.Save(t, t.Event())
}
