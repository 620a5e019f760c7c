package coding

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"temper/internal/app/landing"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/engine"
	"temper/internal/git"
	"temper/internal/poll"
	"temper/internal/queue"
	"temper/internal/store"
	"temper/internal/task"
	"temper/internal/workspace"
)

// mostSetbacks is how often a task is put back because its remote cannot be used, before it ends with that error.
const mostSetbacks = 4

// WorkerClones returns the folder in which a worker keeps a clone of each remote.
func WorkerClones(u *scope.User) string { return filepath.Join(u.Paths.State, "clones", "_remotes") }

// TaskHandler returns what does the tasks that were started with --queue, in sandboxes of this kind.
func TaskHandler(u *scope.User, workers int, sandbox SandboxOptions, log *slog.Logger) queue.Handler {
	return queue.Handler{Kind: jobKind, Workers: workers, Do: func(ctx context.Context, job *queue.Job) error {
		w := &workerTask{sandbox: sandbox, lastTry: job.Failures >= mostSetbacks}
		if err := json.Unmarshal(job.Body, &w.payload); err != nil {
			return err
		}
		t, lease, err := claimPatiently(ctx, u.Store, w.payload.Task)
		if err != nil {
			return err
		}
		defer lease.Release()
		p, err := cloneFor(ctx, u, t)
		if err != nil && t.Status.Held() && ctx.Err() == nil && w.lastTry {
			t.Ending = engine.EndingOf(fmt.Errorf("no worker could make a clone: %w", err))
			t.Reason = u.Mask(t.Reason)
			return lease.Save(t, t.Event())
		}
		if err != nil {
			return err
		}
		w.held, w.relay = runner.Hold(p, t, lease), p.Checkout.Relay(t)
		log.Info("started", "task", t.ID)
		defer func() { log.Info(string(t.Status), "task", t.ID) }()
		return lease.Holding(ctx, false, w.do)
	}}
}

// claimPatiently waits for a task whose sender is about to let go of it, or whose last worker has died and has a lease
// that is about to run out.
func claimPatiently(ctx context.Context, s *store.Store, id string) (t *task.Task, lease *store.Lease, _ error) {
	err := poll.Until(ctx, poll.Usual, func() (_ bool, err error) {
		t, lease, err = s.Claim(ctx, id)
		if errors.Is(err, store.ErrHeld) {
			return false, nil
		}
		return true, err
	})
	return t, lease, err
}

// cloneFor returns this machine's clone of the task's remote, with the worker's own settings.
func cloneFor(ctx context.Context, u *scope.User, t *task.Task) (*scope.Project, error) {
	remote := t.Spec.Workspace.Remote
	dir := filepath.Join(WorkerClones(u), fmt.Sprintf("%.8x", sha256.Sum256([]byte(remote))))
	if _, err := git.Init(ctx, u.OwnEnv(), dir); err != nil {
		return nil, err
	}
	clone, err := u.At(ctx, scope.Revision{Dir: dir}, func(task.Event) {})
	if err != nil {
		return nil, err
	}
	_ = clone.Checkout.NoteRemote(remote) // Only pruning needs it.
	return clone.Project(ctx, scope.Source{Files: config.NoProject})
}

// A workerTask is a task in the hands of a worker.
type workerTask struct {
	held    *runner.Held
	relay   *workspace.Relay
	payload workerPayload
	// sandbox is the worker's own.
	sandbox SandboxOptions
	// lastTry is true once the task is not to be put back again.
	lastTry bool
}

// do sees the task through. An error has it put back, for this worker or another.
func (w *workerTask) do(ctx context.Context) error {
	h, t := w.held, w.held.Task
	unfinished := func() bool { return t.Status.Held() || t.Status == task.Interrupted }
	err := relayFailure(w.relay.Fetch(ctx, t.Delivered.Branch))
	if err == nil && unfinished() {
		err = w.loop(ctx)
	}
	if err != nil && unfinished() {
		err = h.Become(engine.EndingOf(task.CauseOr(ctx, err)))
	}
	switch {
	case unfinished() && ctx.Err() == nil && w.lastTry:
		try := "see that the workers may fetch from and push to " + t.Spec.Workspace.Remote
		return h.Become(task.Ending{Status: task.Errored, Reason: t.Reason, Try: try})
	case unfinished():
		if err := h.Become(task.Ending{Status: task.Queued, Reason: "put back, as " + t.Reason}); err != nil {
			return err
		}
		return errors.New(t.Reason)
	case err == nil:
		err = w.handBack(context.WithoutCancel(ctx))
	}
	if err != nil && w.lastTry {
		h.Notice("its branch could not be pushed, but temper merge still finds the work: " + err.Error())
		return nil
	}
	return err
}

// relayFailure makes an error of the remote's one that interrupts a task, which is then tried again.
func relayFailure(err error) error {
	if err == nil {
		return nil
	}
	return task.Ending{Status: task.Interrupted, Reason: "the remote cannot be used: " + err.Error()}
}

// loop has this machine's agent work on the task, in this machine's sandbox.
func (w *workerTask) loop(ctx context.Context) error {
	p, t := w.held.Scope, w.held.Task
	if err := w.relay.Hold(ctx, t.Origin.Head); err != nil {
		return err
	}
	own, err := chooseSandbox(ctx, p, w.sandbox.atLeast(t.Spec.Sandbox), len(t.Spec.Verify.Hidden) > 0)
	if err != nil {
		return err
	}
	own.Unasked = t.Spec.Sandbox.Unasked || !t.Spec.Sandbox.Confines()
	t.Spec.Sandbox = own
	if own := p.Settings.Limits().DailyUSD; t.Spec.Limits.DailyUSD == 0 || own < t.Spec.Limits.DailyUSD {
		t.Spec.Limits.DailyUSD = own
	}
	s, err := openWithAgents(ctx, p, t, locate(ctx, p, &t.Origin))
	if err != nil {
		return err
	}
	defer s.close()
	s.relay = w.relay
	host, _ := os.Hostname()
	w.held.Log(task.Event{Kind: task.EventStart, Text: fmt.Sprintf("a worker on %s has it, with %s, paid by %s; %s",
		host, DescribeAgent(t.Spec.Agent), t.Payer.Label, DescribeSandbox(t.Spec.Sandbox))})
	return s.loop(ctx, w.held)
}

// handBack puts an ended task's branch on the remote, and clears this machine of it. The commit is the one
// that the store names, so whichever worker gets this far, however late, pushes the same.
func (w *workerTask) handBack(ctx context.Context) error {
	h, t := w.held, w.held.Task
	if t.Step == nil {
		if err := w.publish(ctx); err != nil {
			return err
		}
	}
	if err := h.Deliverer().DeleteBranch(ctx, t); err != nil {
		return err
	}
	return errors.Join(
		h.Scope.Checkout.Snapshots.Forget(ctx, t.ID), w.relay.Release(ctx),
		os.RemoveAll(ConversationDir(h.Scope.User, t.ID)),
	)
}

func (w *workerTask) publish(ctx context.Context) error {
	t := w.held.Task
	if delivered := t.Delivered; delivered.Branch != "" && delivered.Of == t.Work {
		err := landing.RefuseLeakyCommits(ctx, w.held.Scope.User, t)
		if errors.Is(err, landing.ErrNotPushed) {
			// The work is on the relay, from where its owner fetches it.
			w.held.Notice(err.Error())
			return nil
		}
		if err == nil {
			err = w.relay.Publish(ctx, delivered.Branch, delivered.Commit, w.payload.Published)
		}
		if err != nil {
			return err
		}
	} else if t.Changed() {
		return nil
	}
	_ = w.relay.Clear(ctx) // What stays on the remote does no harm.
	return nil
}

// A relayed workspace and delivery have the remote keep all work before the store speaks of it, so
// that any worker can go on.
type relayed struct {
	engine.Workspace
	engine.Delivery
	relay *workspace.Relay
	head  string
}

func (r relayed) Restore(ctx context.Context, snapshot task.Snapshot) error {
	if err := r.Workspace.Restore(ctx, snapshot); err != nil {
		return err
	}
	return relayFailure(r.relay.Send(ctx, snapshot, r.head))
}

func (r relayed) Snapshot(ctx context.Context) (task.Snapshot, error) {
	snapshot, err := r.Workspace.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	return snapshot, relayFailure(r.relay.Send(ctx, snapshot, r.head))
}

func (r relayed) Deliver(ctx context.Context, t *task.Task) (task.Delivered, error) {
	if t.Status == task.Interrupted {
		return t.Delivered, nil
	}
	delivered, err := r.Delivery.Deliver(ctx, t)
	if err != nil {
		return delivered, err
	}
	return delivered, relayFailure(r.relay.SendCommit(ctx, delivered.Commit))
}
