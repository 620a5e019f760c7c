package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"temper/internal/engine"
	"temper/internal/queue"
	"temper/internal/store"
	"temper/internal/task"
	"temper/internal/workspace"
)

// queuedWorkers is how many steps of a run are with the workers at once, unless someone says otherwise.
const queuedWorkers = 32

// taskKind is that of the job which has a worker do a task.
const taskKind = "task"

// A commission is the body of that job.
type commission struct {
	Task string `json:"task"`
	// Published is what the task's branch has from an earlier time with the workers.
	Published string `json:"published,omitempty"`
}

func laneOf(id string) string { return "task " + id }

// forWorkers makes a new task one for the workers. They start from the last commit: uncommitted edits never leave the machine.
func (a *App) forWorkers(ctx context.Context, project *workspace.Project, t *task.Task, r Request) (notices []string, err error) {
	if r.InPlace {
		return nil, task.Invalid("--queue and --in-place contradict each other", "leave one of them out")
	}
	w := &t.Spec.Workspace
	if w.Remote, err = project.Remote(ctx); err != nil {
		return nil, err
	} else if t.Origin.Head == "" {
		return nil, task.Invalid("the workers start from a commit, and there is none yet", "git commit")
	}
	if t.Origin.Dirty {
		notices = append(notices, "the workers start from your last commit, without your uncommitted edits")
	}
	if len(w.Copy) > 0 {
		notices = append(notices, "the workers do not get the files of workspace.copy")
	}
	tree, err := project.Repo.TreeOf(ctx, t.Origin.Head)
	t.Origin.Base, t.Origin.Dirty, w.InPlace, w.Commit, w.Copy = task.Snapshot(tree), false, false, false, nil
	return notices, err
}

// wishFor settles as much of a task's agent as the user has chosen. The rest is up to what the worker has.
func (a *App) wishFor(agent *task.AgentSpec) {
	if choice := a.loaded.Provider; agent.Name == builtIn && agent.Provider == "" && choice.Name != "" {
		agent.Provider, agent.Temperature, agent.Model = choice.Name, choice.Temperature, cmp.Or(agent.Model, choice.Model)
	}
	agent.Model = task.ModelName(cmp.Or(agent.Model, a.loaded.Model))
}

// delegate is loop for a task that the workers do. It follows the task until they have ended it, and then brings its work here.
func (j *job) delegate(ctx context.Context) error {
	t, relay := j.task, cmp.Or(j.relay, j.project.Relay(j.task))
	if err := relay.Send(ctx, t.Work, t.Origin.Head); err != nil {
		err = fmt.Errorf("the work cannot be sent to the workers: %w", err)
		return j.become(engine.EndingOf(task.CauseOr(ctx, err)))
	}
	q, err := j.sender(ctx)
	if err != nil {
		return err
	}
	if err := j.become(task.Ending{Status: task.Queued, Reason: "waiting for a worker"}); err != nil {
		return err
	}
	body, err := json.Marshal(commission{Task: t.ID, Published: t.Delivered.Commit})
	if err != nil {
		return err
	}
	lasting := context.WithoutCancel(ctx)
	seen, _, _, err := j.store.Pulse(lasting, t.ID, laneOf(t.ID))
	if err != nil {
		return err
	}
	queued := store.Job{ID: newID() + t.ID, Kind: taskKind, Lane: laneOf(t.ID), Body: body}
	if err := q.Add(lasting, queued); err != nil {
		return err
	}
	if j.begun != nil && t.Step == nil && !j.awaited() {
		return errLeft
	}
	ended, err := j.lease.Lend(func() error { return j.follow(ctx, seen) })
	if err != nil {
		return err
	}
	*t = *ended
	if err := j.bringHome(lasting, j.project, t, relay); err != nil {
		return fmt.Errorf("the work of task %s cannot be fetched: %w", t.ID, err)
	}
	_ = relay.Clear(lasting) // What stays on the remote does no harm.
	return nil
}

func (a *App) sender(ctx context.Context) (_ *queue.Queue, err error) {
	a.sendingOnce.Lock()
	defer a.sendingOnce.Unlock()
	if a.sending == nil {
		a.sending, err = a.Queue(ctx, slog.New(slog.DiscardHandler))
	}
	return a.sending, err
}

// errLeft means that a task has been left to the workers, with nobody following it.
var errLeft = errors.New("the task is with the workers")

// awaited reports whether anything is to be done here when the task has ended.
func (j *job) awaited() bool {
	w := j.task.Spec.Workspace
	return len(j.audience.hooks)+len(j.audience.targets) > 0 || w.AutoPR || w.AutoMerge
}

// follow shows a task's events until the workers are done with it. Once ctx ends, it has them stop.
func (j *job) follow(ctx context.Context, seen int64) error {
	id, lasting := j.task.ID, context.WithoutCancel(ctx)
	for {
		last, status, queued, err := j.store.Pulse(lasting, id, laneOf(id))
		var events []task.Event
		if err == nil && last > seen {
			events, err = j.store.Events(lasting, id, seen)
		}
		for _, event := range events {
			seen = event.Seq
			j.lease.OnEvent(event)
		}
		switch {
		case err != nil || !queued:
			return err
		case status == task.Cancelled:
			// Its job may be far back in the queue, and has nothing left to do unless a worker is at it.
			if jobs, err := j.store.Lane(lasting, laneOf(id)); err != nil || len(jobs) == 0 || !jobs[0].Active {
				return err
			}
		case ctx.Err() != nil:
			if err := j.stop(lasting, id); err != nil {
				return err
			}
		}
		_ = wait(lasting)
	}
}

// stop asks a task's holder to stop. A task that only waits for a worker is ended here and now.
func (a *App) stop(ctx context.Context, id string) error {
	if err := a.store.RequestCancel(ctx, id); err != nil {
		return err
	}
	if _, _, queued, err := a.store.Pulse(ctx, id, laneOf(id)); err != nil || !queued {
		return err
	}
	t, lease, err := a.store.Claim(ctx, id)
	if errors.Is(err, store.ErrHeld) {
		return nil
	} else if err != nil {
		return err
	}
	defer lease.Release()
	if !t.Status.Held() && t.Status != task.Interrupted {
		return nil
	}
	t.Ending = task.Ending{Status: task.Cancelled, Reason: "stopped while it waited for a worker"}
	return lease.Save(t, t.Event())
}

// bringHome gives the project what the workers have made of a task so far: its snapshot, and its branch.
func (a *App) bringHome(ctx context.Context, project *workspace.Project, t *task.Task, relay *workspace.Relay) error {
	if err := relay.Fetch(ctx, t.Delivered.Branch); err != nil || t.Status.Held() {
		return err
	}
	if err := project.Snapshots.Keep(ctx, t.ID, t.Work); err != nil {
		return err
	}
	return a.courierOf(project).Adopt(ctx, t)
}

// fetchWork is bringHome for a task that nobody may have followed. Without the remote, all but its work can still be shown.
func (a *App) fetchWork(ctx context.Context, f found) {
	if !f.Delegated() || f.project == nil || !f.Changed() || f.Fate != "" || a.courierOf(f.project).Has(ctx, f.Task) {
		return
	}
	if err := a.bringHome(ctx, f.project, f.Task, f.project.Relay(f.Task)); err != nil {
		a.notify("the work of task " + f.ID + " cannot be fetched: " + err.Error())
	}
}

// awaitWorkers returns once the workers have none of a run's steps.
func (a *App) awaitWorkers(ctx context.Context, run found) error {
	for told := false; run.Spec.Workspace.Remote != ""; told = true {
		steps, err := a.stepsOf(ctx, run)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(steps, func(step *task.Task) bool { return step.Status.Held() }) {
			for _, step := range unlanded(run.Task, steps) {
				a.fetchWork(ctx, found{step, run.project})
			}
			return nil
		} else if !told {
			a.notify("waiting for the tasks that the workers still have")
		}
		if err := wait(ctx); err != nil {
			return err
		}
	}
	return nil
}
