package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"temper/internal/engine"
	"temper/internal/poll"
	"temper/internal/store"
	"temper/internal/task"
)

// A Run is a held task whose work is what its steps have landed. It is what the engine's scheduler drives.
type Run struct {
	*Held
	Steps []*task.Task

	kind  Kind
	graph *engine.Graph
	// stop ends the steps that are running, and keeps others from starting.
	stop context.CancelCauseFunc

	// landing is held by the one step that is being merged.
	landing sync.Mutex
	// mu guards the run's task and all below. What has landed changes only under both locks.
	mu     sync.Mutex
	held   map[int]*Held
	landed map[string]bool
	// summarised has the summaries of the steps that have been asked for.
	summarised map[int]task.Summary
	// failed is the first step that did not land, and trouble the first error in storing one.
	failed   *task.Task
	storeErr error
}

// runStepsUntilAnswered is runSteps, and goes on with the run for as long as blocked steps were answered meanwhile.
func (h *Held) runStepsUntilAnswered(ctx context.Context, d Draft) error {
	// tried has, for each step, how much guidance it had at its last try.
	for tried := map[string]int{}; ; {
		if err := h.runSteps(ctx, d); err != nil || ctx.Err() != nil || h.Task.Status.Done() {
			return err
		}
		answered := false
		for _, step := range d.Steps {
			if step.Status != task.Blocked {
				continue
			}
			told, err := h.Scope.Store.Guidance(context.WithoutCancel(ctx), step)
			if err != nil {
				return err
			}
			if all := len(step.Guidance) + len(told); len(told) > 0 && all > tried[step.ID] {
				answered, tried[step.ID] = true, all
			}
		}
		if !answered {
			return nil
		}
		var err error
		d, err = h.reopenRun(ctx, d.Kind, Resumption{}, h.Task.ID)
		if err != nil {
			return err
		}
		h.steps = d.Steps
	}
}

// runSteps does a run's steps, judges what they come to, and stores how it ended.
func (h *Held) runSteps(ctx context.Context, d Draft) error {
	stepping, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := &Run{
		Held: h, Steps: d.Steps, kind: d.Kind, graph: d.Graph, stop: stop,
		held: map[int]*Held{}, landed: h.Task.Run.LandedSet(), summarised: map[int]task.Summary{},
	}
	began := time.Now()
	if err := h.Become(task.Ending{Status: task.Running}); err != nil {
		return err
	}
	for _, step := range d.Steps {
		h.Scope.Event(task.Event{Kind: task.EventStatus, Text: string(step.Status), Step: step.Step.Name})
	}
	d.Graph.Schedule(stepping, h.Task.Run.Workers, r)
	ending := d.Kind.Conclude(ctx, r)
	h.Task.Ending = ending
	// What has landed is published also after trouble with another step.
	r.noteStoreError(d.Kind.Publish(context.WithoutCancel(ctx), r))
	if r.storeErr != nil {
		ending = engine.EndingOf(r.storeErr)
	}
	h.Task.Spend, h.Task.Elapsed = h.Task.Run.Spend(d.Steps), h.Task.Elapsed+time.Since(began)
	return h.Become(ending)
}

// noteStoreError keeps the first error in storing a step. While steps run, the caller holds r.mu.
func (r *Run) noteStoreError(err error) {
	if r.storeErr == nil {
		r.storeErr = err
	}
}

// Landed reports whether the run's work has the step's.
func (r *Run) Landed(step int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.landed[r.Steps[step].ID]
}

// Start takes hold of the steps before any of them works, so that each counts the others when it reserves its share
// of the budget.
func (r *Run) Start(steps []int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, step := range steps {
		if t := r.Steps[step]; slices.Contains(r.Task.Run.Cancelled, t.ID) {
			r.failed = cmp.Or(r.failed, t)
			continue
		}
		h, err := r.claim(step)
		if err == nil && !h.Task.Status.HasResult() {
			r.prepareStep(step)
			err = h.Become(task.Ending{Status: task.Queued})
		}
		r.held[step] = h
		if err != nil {
			r.noteStoreError(err)
			r.stop(err)
		}
	}
}

// claim holds a step, whose events are then shown as the run's.
func (r *Run) claim(step int) (*Held, error) {
	t := r.Steps[step]
	lease, err := claimStep(context.Background(), r.Scope.Store, t)
	if err != nil {
		return nil, err
	}
	lease.OnEvent = func(event task.Event) {
		event.Step = t.Step.Name
		r.Lease.OnEvent(event)
	}
	return &Held{Scope: r.Scope, Task: t, Lease: lease, notifier: r.notifier}, nil
}

// claimStep takes the lease of a step whose run is held already. Another command may have it for a moment.
func claimStep(ctx context.Context, s *store.Store, t *task.Task) (lease *store.Lease, _ error) {
	waiting, stop := context.WithTimeoutCause(ctx, 5*time.Second, store.ErrHeld)
	defer stop()
	err := poll.Until(waiting, poll.Usual, func() (_ bool, err error) {
		_, lease, err = s.Claim(ctx, t.ID)
		if errors.Is(err, store.ErrHeld) {
			return false, nil
		}
		return true, err
	})
	if err != nil {
		return nil, fmt.Errorf("step %s: %w", t.Step.Name, err)
	}
	return lease, nil
}

// prepareStep has a step that has done nothing yet start from all that has landed, and tells it of the steps that it
// builds on.
func (r *Run) prepareStep(step int) {
	t, run := r.Steps[step], r.Task
	if t.Changed() || len(t.Iterations) > 0 {
		return
	}
	t.Spec.Instructions, t.Step.Prior, t.Step.ReviewSource = run.Spec.Instructions, r.summaries(step), ""
	if run.Run.Kind != task.BestOf {
		t.Origin, t.Work = r.Tip(), run.Work
	}
	t.Spec.Verify = t.Spec.Verify.With(run.Spec.Verify)
	for _, need := range r.graph.Needs(step) {
		earlier := r.Steps[need]
		if NeedsOwnReview(earlier) {
			t.Step.ReviewSource = cmp.Or(earlier.Step.ReviewSource, earlier.Step.Name)
		}
	}
}

// NeedsOwnReview reports whether a step needs a review whatever the other steps do. One that only leaves
// old failures does not: mending those may be another step's job, and the run's own verdict tells.
func NeedsOwnReview(t *task.Task) bool {
	v := t.Verdict()
	return t.Status == task.NeedsReview &&
		(t.Step.ReviewSource != "" || v == nil || v.Outcome != task.OldFailures || v.Doubtful)
}

// Do works on a step that Start has taken, until it has landed or failed.
func (r *Run) Do(ctx context.Context, step int) (landed bool) {
	r.mu.Lock()
	h := r.held[step]
	r.mu.Unlock()
	if h == nil {
		return false
	}
	defer h.Lease.Release()
	t := h.Task
	err := h.Lease.Holding(ctx, false, func(ctx context.Context) (err error) {
		landed, err = r.workAndLand(ctx, h)
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return err
	})
	// Work that was finished when the run was stopped stays finished, and is merged when it is resumed.
	if err != nil && !landed && (ctx.Err() == nil || !t.Status.HasResult()) {
		err = h.Become(engine.EndingOf(err))
	} else if !landed {
		err = nil
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.noteStoreError(err)
	if !landed && ctx.Err() == nil {
		r.noteFailure(t)
		r.Log(task.Event{Kind: task.EventMerge, Text: t.Step.Name + " has not landed; " + t.Event().Text})
		if r.Task.Run.FailFast {
			r.stop(task.Ending{Status: task.Cancelled, Reason: "stopped because " + t.Step.Name + " failed"})
		}
	}
	return landed
}

// noteFailure keeps the first step that did not land. One that a person has stopped gives way to any other, which
// may have a question. The caller holds r.mu.
func (r *Run) noteFailure(t *task.Task) {
	if t.Status == task.Cancelled {
		r.Task.Run.Cancelled = append(r.Task.Run.Cancelled, t.ID)
	}
	if r.failed == nil || r.failed.Status == task.Cancelled && t.Status != task.Cancelled {
		r.failed = t
	}
}

// workAndLand goes round again for a step that cannot land as it is, and was sent back to its agent.
func (r *Run) workAndLand(ctx context.Context, step *Held) (landed bool, err error) {
	t := step.Task
	for again := true; again && err == nil; again = t.Status.Held() {
		if !t.Status.HasResult() {
			err = r.kind.Work(ctx, step)
		}
		if err == nil && t.Status.HasResult() {
			r.landing.Lock()
			landed, err = r.kind.Land(ctx, r, step)
			r.landing.Unlock()
		}
	}
	return landed, err
}

// Skip ends a step that builds on one that has failed.
func (r *Run) Skip(step, failed int) {
	r.skip(step, "it builds on "+r.Steps[failed].Step.Name+", which failed")
}

func (r *Run) skip(step int, reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	h, err := r.claim(step)
	if err == nil {
		defer h.Lease.Release()
		err = h.Become(task.Ending{Status: task.Skipped, Reason: reason})
	}
	r.noteStoreError(err)
}
