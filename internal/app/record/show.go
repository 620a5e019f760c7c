package record

import (
	"context"

	"temper/internal/app/scope"
	"temper/internal/task"
)

// Show returns a task's receipt.
func Show(ctx context.Context, u *scope.User, ref string) (Receipt, error) {
	f, err := Find(ctx, u, ref)
	if err != nil {
		return Receipt{}, err
	}
	return f.Receipt(ctx), nil
}

// A Diff is a task's change.
type Diff struct {
	TaskID string `json:"task_id"`
	Patch  string `json:"diff"`
}

// DiffOf returns the change from a task's base to its work: as a patch, or with stat as a summary.
func DiffOf(ctx context.Context, u *scope.User, ref string, stat bool) (Diff, error) {
	return diffOf(ctx, u, ref, stat, false)
}

// DiffOfFollowUp is DiffOf for what has changed since a person last asked for more.
func DiffOfFollowUp(ctx context.Context, u *scope.User, ref string, stat bool) (Diff, error) {
	return diffOf(ctx, u, ref, stat, true)
}

func diffOf(ctx context.Context, u *scope.User, ref string, stat, followUp bool) (Diff, error) {
	f, err := Find(ctx, u, ref)
	if err != nil {
		return Diff{}, err
	}
	if err := f.NeedCheckout(); err != nil {
		return Diff{}, err
	}
	if followUp {
		if f.FollowedUp == "" {
			return Diff{}, task.Invalid("task "+f.ID+" has had no follow-up", "temper diff "+f.ID)
		}
		f.Origin.Base = f.FollowedUp
	}
	patch, err := workOf(f).patch(ctx, stat)
	return Diff{TaskID: f.ID, Patch: patch}, err
}

// Logs passes a task's events to each, oldest first. With follow, it goes on until the task ends.
func Logs(ctx context.Context, u *scope.User, ref string, follow bool, each func(task.Event) error) error {
	f, err := Find(ctx, u, ref)
	if err != nil {
		return err
	}
	const eventsAtOnce = 200
	for seen := int64(0); ; {
		events, err := f.Scope.Store.SomeEvents(ctx, f.ID, seen, eventsAtOnce)
		if err != nil {
			return err
		}
		for _, event := range maskEvents(f.Scope, events) {
			seen = event.Seq
			if err := each(event); err != nil {
				return err
			}
		}
		if len(events) == eventsAtOnce {
			continue
		}
		if !follow || !f.Status.Held() {
			return nil
		}
		if err := f.Refresh(ctx); err != nil {
			return err
		}
	}
}

// LogSince returns the events after the given one of the task with exactly this id.
func LogSince(ctx context.Context, u *scope.User, id string, after int64) ([]task.Event, error) {
	events, err := u.Store.Events(ctx, id, after)
	return maskEvents(u, events), err
}

func maskEvents(u *scope.User, events []task.Event) []task.Event {
	for i := range events {
		events[i].Text = u.Mask(events[i].Text)
	}
	return events
}
