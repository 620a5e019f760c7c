package app

import (
	"context"
	"errors"

	"temper/internal/engine"
	"temper/internal/task"
)

// Run starts a task, or a run of several, and sees it to its end. An error means that it never started, or could not be stored.
func (a *App) Run(ctx context.Context, r Request) (Receipt, error) {
	if err := a.open(ctx); err != nil {
		return Receipt{}, err
	}
	if err := a.configure(ctx, a.onDisk, true); err != nil {
		return Receipt{}, err
	}
	if err := a.project.Attach(ctx); err != nil {
		return Receipt{}, err
	}
	d, err := a.draft(ctx, a.project, r)
	if err != nil {
		return Receipt{}, err
	}
	return a.start(ctx, d)
}

// start stores a draft, and sees it to its end.
func (a *App) start(ctx context.Context, d *draft) (_ Receipt, err error) {
	if err := d.ready(); err != nil {
		return Receipt{}, err
	}
	job := &job{App: a, project: a.project, task: d.task}
	defer job.release()
	switch {
	case d.task.Delegated():
		// A remote that will not have the work is found out before the task is stored.
		job.relay = a.project.Relay(d.task)
		err = job.relay.Send(ctx, d.task.Work, d.task.Origin.Head)
	case d.task.Run != nil:
		err = a.project.Snapshots.Keep(ctx, d.task.ID, d.task.Work)
	default:
		err = job.open(ctx, d.teams[0])
	}
	if err != nil {
		return Receipt{}, err
	}
	if job.lease, err = a.store.Create(ctx, d.task, d.steps...); err != nil {
		return Receipt{}, err
	}
	return job.see(ctx, d)
}

// see sees a task or a run that this process holds to its end.
func (j *job) see(ctx context.Context, d *draft) (Receipt, error) {
	j.lease.OnEvent, j.steps = j.journal(), d.steps
	for _, line := range opening(j.task, d.steps) {
		j.log(task.Event{Kind: task.EventStart, Text: line})
	}
	for _, notice := range d.notices {
		j.log(task.Event{Kind: task.EventNotice, Text: notice})
	}
	if j.begun != nil {
		// A task that is resumed must not be taken for one that has ended.
		if err := j.become(task.Ending{Status: task.Queued}); err != nil {
			return Receipt{}, err
		}
		j.begun(j.receipt(j.task))
	}
	var r Receipt
	err := j.lease.Holding(ctx, false, func(ctx context.Context) (err error) {
		r, err = j.attend(ctx, func(refusal error) (Receipt, error) { return j.finish(ctx, d, refusal) })
		return err
	})
	return r, err
}

// finish does the work, unless a hook has refused it, and hands the result on.
func (j *job) finish(ctx context.Context, d *draft, refusal error) (_ Receipt, err error) {
	switch t := j.task; {
	case refusal != nil:
		err = j.become(engine.EndingOf(refusal))
	case t.Run != nil:
		err = j.conductAnswered(ctx, d)
	case t.Spec.Config != nil:
		err = j.propose(ctx)
	case t.Delegated():
		if err = j.delegate(ctx); errors.Is(err, errLeft) {
			return j.receipt(t), nil
		}
	default:
		err = j.loop(ctx, d.teams[0])
	}
	if err == nil {
		err = j.handOn(ctx)
	}
	if err != nil {
		return Receipt{}, err
	}
	if d.writing != nil && j.task.Status == task.AwaitingApproval {
		return j.apply(ctx, *d.writing)
	}
	return j.fullReceipt(context.WithoutCancel(ctx), j.project, j.task), nil
}
