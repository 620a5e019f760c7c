package coding

import (
	"context"
	"encoding/json"
	"fmt"

	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/engine"
	"temper/internal/poll"
	"temper/internal/store"
	"temper/internal/task"
	"temper/internal/workspace"
)

// jobKind is that of the queue's job which has a worker do a task.
const jobKind = "task"

// A workerPayload is the body of that job.
type workerPayload struct {
	Task string `json:"task"`
	// Published is what the task's branch has from an earlier time with the workers.
	Published string `json:"published,omitempty"`
}

// forWorkers makes a new task one for the workers. They start from the last commit, so uncommitted edits never leave
// the machine.
func forWorkers(ctx context.Context, checkout *workspace.Project, t *task.Task, r Request, notice func(string)) error {
	if r.InPlace {
		return task.Invalid("--queue and --in-place contradict each other", "leave one of them out")
	}
	remote, err := checkout.Remote(ctx)
	if err != nil {
		return err
	}
	if t.Origin.Head == "" {
		return task.Invalid("the workers start from a commit, and there is none yet", "git commit")
	}
	w := &t.Spec.Workspace
	if t.Origin.Dirty {
		notice("the workers start from your last commit, without your uncommitted edits")
	}
	if len(w.Copy) > 0 {
		notice("the workers do not get the files of workspace.copy")
	}
	tree, err := checkout.Repo.TreeOf(ctx, t.Origin.Head)
	t.Origin.Base, t.Origin.Dirty = task.Snapshot(tree), false
	w.Remote, w.InPlace, w.Commit, w.Copy = remote, false, false, nil
	return err
}

// delegate has the workers do a task. It follows the task until they have ended it, and then brings its work here.
func (k *kind) delegate(ctx context.Context, h *runner.Held) error {
	t, relay := h.Task, k.relay
	if relay == nil {
		relay = k.scope.Checkout.Relay(t)
	}
	if err := relay.Send(ctx, t.Work, t.Origin.Head); err != nil {
		err = fmt.Errorf("the work cannot be sent to the workers: %w", err)
		return h.Become(engine.EndingOf(task.CauseOr(ctx, err)))
	}
	lasting := context.WithoutCancel(ctx)
	seen, err := k.enqueue(lasting, h)
	if err != nil {
		return err
	}
	if w := t.Spec.Workspace; h.Unattended() && !w.AutoPR && !w.AutoMerge {
		return runner.ErrLeft
	}
	ended, err := h.Lease.Lend(func() error { return follow(ctx, h, seen) })
	if err != nil {
		return err
	}
	*t = *ended
	if err := h.Found().ImportWork(lasting, relay); err != nil {
		return fmt.Errorf("the work of task %s cannot be fetched: %w", t.ID, err)
	}
	_ = relay.Clear(lasting) // What stays on the remote does no harm.
	return nil
}

// enqueue adds the task's job to the queue. It returns the number of the task's last event before that.
func (k *kind) enqueue(ctx context.Context, h *runner.Held) (seen int64, _ error) {
	t := h.Task
	q, err := k.queue()
	if err != nil {
		return 0, fmt.Errorf("open the queue: %w", err)
	}
	if err := h.Become(task.Ending{Status: task.Queued, Reason: "waiting for a worker"}); err != nil {
		return 0, err
	}
	body, err := json.Marshal(workerPayload{Task: t.ID, Published: t.Delivered.Commit})
	if err != nil {
		return 0, err
	}
	lane := record.Lane(t.ID)
	seen, _, _, err = k.scope.Store.Pulse(ctx, t.ID, lane)
	if err != nil {
		return 0, err
	}
	return seen, q.Add(ctx, store.Job{ID: task.NewID() + t.ID, Kind: jobKind, Lane: lane, Body: body})
}

// follow shows a task's events until the workers are done with it. Once ctx ends, it has them stop.
func follow(ctx context.Context, h *runner.Held, seen int64) error {
	s, id, lasting := h.Scope.Store, h.Task.ID, context.WithoutCancel(ctx)
	return poll.Until(lasting, poll.Usual, func() (done bool, _ error) {
		last, status, queued, err := s.Pulse(lasting, id, record.Lane(id))
		var events []task.Event
		if err == nil && last > seen {
			events, err = s.Events(lasting, id, seen)
		}
		for _, event := range events {
			seen = event.Seq
			h.Lease.OnEvent(event)
		}
		switch {
		case err != nil || !queued:
			return true, err
		case status == task.Cancelled:
			// Its job may be far back in the queue, and has nothing left to do unless a worker is at it.
			jobs, err := s.Lane(lasting, record.Lane(id))
			return len(jobs) == 0 || !jobs[0].Active, err
		case ctx.Err() != nil:
			return false, record.RequestStop(lasting, s, id)
		}
		return false, nil
	})
}
