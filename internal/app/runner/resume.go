package runner

import (
	"context"
	"fmt"
	"slices"

	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/task"
)

// A Resumption says how to go on with a task or a run.
type Resumption struct {
	task.Caps
	Yolo bool
	// FromIteration, if set, goes back to the files as that iteration left them; 0 is the base.
	FromIteration *int
	// FromStep, if set, has that step of a run done again, with all that build on it.
	FromStep string
	// Update moves the work onto today's base first.
	Update bool
	// FollowUp is set by Resume, for a task that has been told something since it ended.
	FollowUp bool `json:"-"`
}

// A KindOf returns the kind of a stored task or run, once the settings of its checkout have been read.
type KindOf func(p *scope.Project, top *task.Task) Kind

// Resume goes on with a task that has stopped, with its budget, permissions and conversation. A step goes on with
// its run.
func Resume(
	ctx context.Context, named record.Found, r Resumption, o Options, kindOf KindOf,
) (_ record.Receipt, err error) {
	f := named
	if named.Step != nil {
		f, err = record.Find(ctx, named.Scope, named.Step.Run)
		if err != nil {
			return record.Receipt{}, err
		}
	}
	lease, err := f.Take(ctx)
	if err != nil {
		return record.Receipt{}, err
	}
	defer lease.Release()
	told, err := f.Scope.Store.Guidance(ctx, f.Task)
	if err != nil {
		return record.Receipt{}, err
	}
	r.FollowUp = len(told) > 0
	finished, err := r.check(f.Task)
	if err != nil {
		return record.Receipt{}, err
	}
	owed := f.Status.Done() && f.OwesPullRequest()
	if finished && !owed {
		f.Scope.Notice(fmt.Sprintf("task %s is already %s", f.ID, f.Status))
		return f.Receipt(ctx), nil
	}
	p, err := f.Scope.Project(ctx, scope.Source{})
	if err != nil {
		return record.Receipt{}, err
	}
	h, kind := Hold(p, f.Task, lease), kindOf(p, f.Task)
	h.options = o
	defer kind.Close()
	if finished {
		return h.deliverAgain(ctx, kind)
	}
	var d Draft
	if f.Run != nil {
		d, err = h.reopenRun(ctx, kind, r, named.ID)
	} else {
		d, err = h.reopenAlone(ctx, kind, r)
	}
	if err != nil {
		return record.Receipt{}, err
	}
	return h.run(ctx, d)
}

// check fails where the task cannot go on like this. finished is true where it has nothing left to work on.
func (r Resumption) check(t *task.Task) (finished bool, _ error) {
	switch {
	case t.Run != nil && r.FromIteration != nil:
		return false, task.Invalid(t.ID+" is a run, which has steps and no iterations", "--from-step NAME")
	case r.FromStep != "" && (t.Run == nil || t.Run.Kind == task.BestOf):
		return false, task.Invalid(t.ID+" has no steps", "--from-iteration N")
	case (t.Status.Done() || t.Status == task.AwaitingApproval) && r.FromIteration == nil && r.FromStep == "" &&
		!r.Update && (!r.FollowUp || t.Disposition != ""):
		return true, nil
	case t.Disposition == task.Merged && (!r.Update || !t.Behind) ||
		t.Disposition == task.Applied || t.Disposition == task.Discarded && t.Spec.Workspace.InPlace:
		return false, task.Invalid(fmt.Sprintf("task %s has been %s", t.ID, t.Disposition),
			"start a new one with temper run")
	}
	return false, nil
}

// deliverAgain opens the pull request that a finished task is still owed.
func (h *Held) deliverAgain(ctx context.Context, kind Kind) (receipt record.Receipt, _ error) {
	h.ShowEvents()
	err := h.Lease.Holding(ctx, false, func(ctx context.Context) (err error) {
		receipt, err = h.Deliver(ctx, kind)
		return err
	})
	return receipt, err
}

func (h *Held) reopenAlone(ctx context.Context, kind Kind, r Resumption) (Draft, error) {
	if err := h.reopen(ctx, kind, h.Task, r); err != nil {
		return Draft{}, err
	}
	notices, err := kind.Prepare(ctx, h.Task)
	return Draft{Scope: h.Scope, Kind: kind, Task: h.Task, Notices: notices}, err
}

// reopen changes the task, or one of its steps, so that the loop goes on with it.
func (h *Held) reopen(ctx context.Context, kind Kind, t *task.Task, r Resumption) error {
	if r.Yolo && t.Spec.WantsAnswer() {
		return task.Invalid("task "+t.ID+" is read-only, which cannot go with --yolo", "")
	}
	told, err := h.Scope.Store.Guidance(ctx, t)
	if err != nil {
		return err
	}
	r.FollowUp = len(told) > 0
	r, err = kind.Reopen(ctx, t, r)
	if err != nil {
		return err
	}
	if r.FollowUp || r.Update {
		t.Renew()
	}
	limits, now := &t.Spec.Limits, h.Scope.Settings.Limits()
	r.ApplyTo(limits)
	limits.MonthlyUSD, limits.DailyUSD = now.MonthlyUSD, now.DailyUSD
	t.Spec.Agent.Yolo = t.Spec.Agent.Yolo || r.Yolo
	t.Disposition, t.Approved, t.Landing = "", false, nil
	if r.FromIteration != nil {
		return rewind(t, *r.FromIteration)
	}
	// A task that was cut short goes on as if it had not been. One that ended by its own rules gets another try.
	cutShort := []task.Status{task.Interrupted, task.Cancelled, task.TimedOut, task.BudgetExceeded}
	failedMidway := t.Status == task.Errored && t.Verdict() == nil && !t.Spec.WantsAnswer()
	if !slices.Contains(cutShort, t.Status) && !failedMidway && (!r.Update || !t.Status.HasResult()) {
		t.Reopened = len(t.Iterations)
	}
	return nil
}

// rewind takes a task back to the files as an iteration left them, with a new conversation.
func rewind(t *task.Task, iteration int) error {
	if iteration < 0 || iteration > len(t.Iterations) {
		return task.Invalid(fmt.Sprintf("task %s has had %s", t.ID, task.Count(len(t.Iterations), "iteration")),
			fmt.Sprintf("--from-iteration with a number from 0 to %d", len(t.Iterations)))
	}
	if iteration > 0 && iteration < t.Moved {
		return task.Invalid(fmt.Sprintf("iteration %d is from before task %s was brought up to date", iteration, t.ID),
			fmt.Sprintf("--from-iteration 0, or %d and above", t.Moved))
	}
	t.Iterations, t.Reopened, t.Moved = t.Iterations[:iteration], iteration, min(t.Moved, iteration)
	t.Renewed.Iterations, t.CommitMessage = min(t.Renewed.Iterations, iteration), ""
	t.Work, t.Conversation, t.MidTurn = t.Origin.Base, "", false
	if last := t.Last(); last != nil {
		t.Work = last.Snapshot
	} else {
		t.BuiltOn = nil
	}
	return nil
}
