package runner

import (
	"context"

	"temper/internal/engine"
	"temper/internal/task"
)

// Tip returns the run's origin, moved on to what has landed.
func (r *Run) Tip() task.Origin {
	o := r.Task.Origin
	o.Head, o.Base = r.Task.Run.Tip, r.Task.Work
	return o
}

// SendBack moves a step onto what has landed, with a verdict that tells its agent what to mend.
func (r *Run) SendBack(step *Held, v task.Verdict) error {
	t := step.Task
	last := t.Last()
	t.Origin, t.Work, t.Reopened, t.Status = r.Tip(), v.Tree, len(t.Iterations), task.Queued
	last.Snapshot, last.Verdict, last.Review = v.Tree, &v, nil
	return step.Lease.Save(t, task.Event{Kind: task.EventMerge, Text: "sent back: " + v.Reason})
}

// Advance makes the merged tree the run's work. keep, if set, is first shown the run as it will be, to make that
// tree last. One save records both the work and the step as landed.
func (r *Run) Advance(step *Held, merged task.Snapshot, verdict *task.Verdict, keep func(run *task.Task) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	t, run := step.Task, r.Task
	next, progress := *run, *run.Run
	next.Run, next.Work, progress.Landed = &progress, merged, append(progress.Landed, t.ID)
	passed := t.Spec.Verify.Ran(verdict).With(run.Spec.Verify)
	next.Spec.Verify.Checks, next.Spec.Verify.Detection = passed.Checks, passed.Detection
	// Until something has landed, a verdict against the tip is one against the run's start.
	progress.Verdict = nil
	if !run.Changed() {
		progress.Verdict = verdict
	}
	if merged != run.Work && keep != nil {
		if err := keep(&next); err != nil {
			return err
		}
	}
	if err := r.Lease.Save(&next, task.Event{Kind: task.EventMerge, Text: t.Step.Name + " has landed"}); err != nil {
		return err
	}
	run.Work, run.Spec.Verify, r.landed[t.ID] = merged, next.Spec.Verify, true
	run.Run.Landed, run.Run.Tip, run.Run.Verdict = progress.Landed, progress.Tip, progress.Verdict
	return nil
}

// PickWinner ends a race in favour of a step, unless another has won already.
func (r *Run) PickWinner(t *task.Task) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.Task.Run.Landed) > 0 {
		return false
	}
	r.Task.Run.Landed = []string{t.ID}
	r.stop(task.Ending{Status: task.Cancelled, Reason: t.Step.Name + " has won"})
	return true
}

// Stopped says how a run ends of which not every step has landed. It is false where all have.
func (r *Run) Stopped(ctx context.Context) (task.Ending, bool) {
	switch {
	case ctx.Err() != nil:
		return engine.EndingOf(context.Cause(ctx)), true
	case r.failed != nil:
		name := r.failed.Step.Name
		for i, step := range r.Steps {
			if step.Status == task.Pending {
				r.skip(i, "the run stopped because "+name+" failed")
			}
		}
		return task.Ending{Status: r.failed.Status, Reason: name + ": " + r.failed.Reason, Try: r.failed.Try}, true
	case r.storeErr != nil:
		return engine.EndingOf(r.storeErr), true
	}
	return task.Ending{}, false
}
