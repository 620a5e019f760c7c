package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"temper/internal/poll"
	"temper/internal/store"
	"temper/internal/task"
)

// Take holds a task that has ended, and reads it again. The caller releases the lease.
func (f Found) Take(ctx context.Context) (*store.Lease, error) {
	if err := f.NeedCheckout(); err != nil {
		return nil, err
	}
	// Another command may hold the task for a moment, to settle it or to put its folders away.
	const tries = 5
	for try := 0; try < tries && (!f.Delegated() || !f.Status.Held()); try++ {
		t, lease, err := f.Scope.Store.Claim(ctx, f.ID)
		switch {
		case errors.Is(err, store.ErrHeld):
			err = poll.Sleep(ctx, poll.Usual)
		case err == nil && t.Status.Held():
			// Its process has died since it was found.
			lease.Release()
			*f.Task = *t
			err = f.Settle(ctx)
		case err == nil:
			*f.Task = *t
			if err := f.reconcile(ctx, lease); err != nil {
				lease.Release()
				return nil, err
			}
			return lease, nil
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, &task.Problem{
		Kind: task.Conflict, Cause: "task " + f.ID + " is still running",
		Try: "wait for it, or stop it with temper cancel " + f.ID,
	}
}

// Decide holds the task while a person's decision is carried out, and stores it. decision changes the task,
// and returns the words for its log.
func (f Found) Decide(ctx context.Context, decision func() (string, error)) (Receipt, error) {
	lease, err := f.Take(ctx)
	if err != nil {
		return Receipt{}, err
	}
	defer lease.Release()
	before := *f.Task
	what, err := decision()
	if err != nil {
		return Receipt{}, err
	}
	return f.keepDecision(ctx, lease, &before, what)
}

// DecideSlowly is Decide for a decision that runs checks. It may report on those, and what it has learnt of the task
// is stored also if it fails.
func (f Found) DecideSlowly(
	ctx context.Context, decision func(ctx context.Context, report func(task.Event)) (string, error),
) (Receipt, error) {
	lease, err := f.Take(ctx)
	if err != nil {
		return Receipt{}, err
	}
	defer lease.Release()
	lease.OnEvent = f.Scope.Event
	report := func(event task.Event) {
		event.Text = f.Scope.Mask(event.Text)
		_ = lease.Log(event) // If this fails, so will the save.
	}
	before := *f.Task
	var what string
	err = lease.Holding(ctx, false, func(ctx context.Context) (err error) {
		what, err = decision(ctx, report)
		return err
	})
	lease.OnEvent = nil
	if err != nil {
		_ = lease.Save(f.Task, task.Event{Kind: task.EventNotice, Text: f.Scope.Mask(err.Error())}) // err says more.
		return Receipt{}, err
	}
	return f.keepDecision(ctx, lease, &before, what)
}

// keepDecision stores the task, with who has changed it from what it was before.
func (f Found) keepDecision(ctx context.Context, lease *store.Lease, before *task.Task, what string) (Receipt, error) {
	by, files := f.Scope.Actor(), f.Scope.MaskAll(workOf(f).files(context.WithoutCancel(ctx)))
	if f.Approved && !before.Approved {
		f.Decided("approved", by, files)
	}
	if f.Disposition != before.Disposition {
		f.Decided(cmp.Or(string(f.Disposition), "restored"), by, files)
	}
	if err := lease.SaveDecision(f.Task, task.Event{Kind: task.EventStatus, Text: what}, by, files); err != nil {
		return Receipt{}, fmt.Errorf("task %s is %s, but that is not on record until you run this again: %w",
			f.ID, what, err)
	}
	return f.Receipt(ctx), nil
}

// RefuseDiscarded fails for work that was discarded, by itself or with its run. The caller holds the task's lease,
// so an approval that was given to an old view of the task cannot undo the discard.
func (f Found) RefuseDiscarded(ctx context.Context) error {
	t := f.Task
	if t.Disposition == "" && t.Step != nil {
		run, err := f.Scope.Store.Task(ctx, t.Step.Run)
		if err != nil {
			return fmt.Errorf("read the run of task %s: %w", t.ID, err)
		}
		t = run
	}
	if t.Disposition != task.Discarded {
		return nil
	}
	return task.Invalid("task "+t.ID+" has been discarded", "to have it back, temper merge "+t.ID)
}

// NeedDiscarded fails for work that has not been discarded.
func (f Found) NeedDiscarded() error {
	if f.Disposition != task.Discarded {
		return task.Invalid("task "+f.ID+" is not discarded, so there is nothing to restore", "")
	}
	return nil
}

// MergeRestores reports whether a merge may bring discarded work back. Only the command does that: a button or a
// request may have been meant for the task as it was before.
func (f Found) MergeRestores() bool { return f.Scope.Via == "" }
