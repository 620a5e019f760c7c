package app

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"temper/internal/config"
	"temper/internal/engine"
	"temper/internal/git"
	"temper/internal/queue"
	"temper/internal/sandbox/gateway"
	"temper/internal/store"
	"temper/internal/task"
	"temper/internal/workspace"
)

// mostSetbacks is how often a task is put back because its remote cannot be used, before it ends with that error.
const mostSetbacks = 4

// TaskHandler returns what does the tasks that were started with --queue, in sandboxes of this kind.
func (a *App) TaskHandler(workers int, box Confining, log *slog.Logger) queue.Handler {
	return queue.Handler{Kind: taskKind, Workers: workers, Do: func(ctx context.Context, held *queue.Job) error {
		var c commission
		if err := json.Unmarshal(held.Body, &c); err != nil {
			return err
		}
		t, lease, err := a.store.Claim(ctx, c.Task)
		// Its sender is about to let go of it, or the lease of a worker that has died is about to run out.
		for errors.Is(err, store.ErrHeld) && wait(ctx) == nil {
			t, lease, err = a.store.Claim(ctx, c.Task)
		}
		if err != nil {
			return err
		}
		defer lease.Release()
		dir := filepath.Join(a.workerClones(), fmt.Sprintf("%.8x", sha256.Sum256([]byte(t.Spec.Workspace.Remote))))
		var w *App
		if _, err = git.Init(ctx, a.Env, dir); err == nil {
			w, err = a.At(ctx, Revision{Dir: dir}, func(task.Event) {})
		}
		if err == nil {
			err = w.project.Attach(ctx)
		}
		if err != nil && t.Status.Held() && ctx.Err() == nil && held.Failures >= mostSetbacks {
			return (&job{App: a, task: t, lease: lease}).become(engine.EndingOf(fmt.Errorf("no worker could make a clone: %w", err)))
		} else if err != nil {
			return err
		}
		_ = w.project.NoteRemote(t.Spec.Workspace.Remote) // Only pruning needs it.
		j := &job{App: w, project: w.project, task: t, lease: lease, relay: w.project.Relay(t)}
		defer j.close()
		log.Info("started", "task", t.ID)
		defer func() { log.Info(string(t.Status), "task", t.ID) }()
		return lease.Holding(ctx, false, func(ctx context.Context) error { return j.commissioned(ctx, c, box, held.Failures) })
	}}
}

// commissioned sees a task through on a worker. An error has it put back, for this worker or another.
func (j *job) commissioned(ctx context.Context, c commission, box Confining, failures int) error {
	t := j.task
	unfinished := func() bool { return t.Status.Held() || t.Status == task.Interrupted }
	err := j.relay.Fetch(ctx, t.Delivered.Branch)
	if err != nil {
		err = relayFailure(err)
	} else if unfinished() {
		err = j.takeOn(ctx, box)
	}
	if err != nil && unfinished() {
		t.Ending = engine.EndingOf(task.CauseOr(ctx, err))
		err = j.become(t.Ending)
	}
	switch {
	case unfinished() && ctx.Err() == nil && failures >= mostSetbacks:
		return j.become(task.Ending{Status: task.Errored, Reason: t.Reason, Try: "see that the workers may fetch from and push to " + t.Spec.Workspace.Remote})
	case unfinished():
		if err := j.become(task.Ending{Status: task.Queued, Reason: "put back, as " + t.Reason}); err != nil {
			return err
		}
		return errors.New(t.Reason)
	case err == nil:
		err = j.handBack(context.WithoutCancel(ctx), c)
	}
	if err != nil && failures >= mostSetbacks {
		j.log(task.Event{Kind: task.EventNotice, Text: "its branch could not be pushed, but temper merge still finds the work: " + err.Error()})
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

// takeOn runs the loop on a task, with this machine's agent and sandbox.
func (j *job) takeOn(ctx context.Context, box Confining) error {
	t := j.task
	if err := j.configure(ctx, config.NoProject, false); err != nil {
		return err
	}
	if err := j.relay.Hold(ctx, t.Origin.Head); err != nil {
		return err
	}
	own, err := j.chooseSandbox(ctx, box.atLeast(t.Spec.Sandbox), len(t.Spec.Verify.Hidden) > 0)
	if err != nil {
		return err
	}
	own.Unasked = t.Spec.Sandbox.Unasked || !t.Spec.Sandbox.Confines()
	t.Spec.Sandbox = own
	if own := j.loaded.Limits().DailyUSD; t.Spec.Limits.DailyUSD == 0 || own < t.Spec.Limits.DailyUSD {
		t.Spec.Limits.DailyUSD = own
	}
	return j.hireAndLoop(ctx, j.locate(ctx, j.project, &t.Origin), func() {
		host, _ := os.Hostname()
		j.log(task.Event{Kind: task.EventStart, Text: fmt.Sprintf("a worker on %s has it, with %s, paid by %s; %s", host, describeAgent(t.Spec.Agent), t.Payer.Label, describeSandbox(t.Spec.Sandbox))})
	})
}

// atLeast returns a worker's sandbox, made as tight as the one that a task has asked for.
func (c Confining) atLeast(asked task.SandboxSpec) Confining {
	if !asked.Confines() || asked.Unasked {
		return c
	}
	if asked.Backend == task.SandboxDocker {
		c.Sandbox, c.Image = asked.Backend, asked.Image
	} else if c.Sandbox == task.SandboxOff {
		c.Sandbox = task.SandboxAny
	}
	if asked.Network == task.NetworkNone {
		closed := c.Network == task.NetworkNone || gateway.ClosesNetwork(c.AllowHosts)
		hosts := slices.DeleteFunc(slices.Clone(asked.Hosts), func(host string) bool {
			return (closed || gateway.IsLoopback(host) && c.Network != task.NetworkHost) && !slices.Contains(c.AllowHosts, host)
		})
		c.Network, c.AllowHosts = task.NetworkNone, hosts
	} else if asked.Network == task.NetworkPrivate && c.Network == task.NetworkHost {
		c.Network, c.AllowHosts = task.NetworkPrivate, onLoopback(asked.Hosts)
	}
	return c
}

// handBack puts an ended task's branch on the remote, and clears this machine of it. The commit is the one
// that the store names, so whichever worker gets this far, however late, pushes the same.
func (j *job) handBack(ctx context.Context, c commission) error {
	t := j.task
	j.close()
	if delivered := t.Delivered; t.Step == nil && delivered.Branch != "" && delivered.Of == t.Work {
		if err := j.refuseLeakyCommits(ctx); errors.Is(err, errNotPushed) {
			// The work is on the relay, from where its owner fetches it.
			j.log(task.Event{Kind: task.EventNotice, Text: err.Error()})
			return j.clearAway(ctx)
		} else if err != nil {
			return err
		}
		if err := j.relay.Publish(ctx, delivered.Branch, delivered.Commit, c.Published); err != nil {
			return err
		}
		_ = j.relay.Clear(ctx) // What stays on the remote does no harm.
	} else if t.Step == nil && !t.Changed() {
		_ = j.relay.Clear(ctx)
	}
	return j.clearAway(ctx)
}

func (j *job) clearAway(ctx context.Context) error {
	t := j.task
	if err := j.courier().DeleteBranch(ctx, t); err != nil {
		return err
	}
	return errors.Join(j.project.Snapshots.Forget(ctx, t.ID), j.relay.Release(ctx), os.RemoveAll(j.conversationDir(t.ID)))
}

// A relayed workspace and delivery have the remote keep all work before the store speaks of it, so that any worker can go on.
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
