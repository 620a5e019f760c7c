package queue

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"temper/internal/store"
	"temper/internal/task"
)

// A Job is one in the hands of a worker.
type Job struct {
	store.Job
	lease *store.Lease
}

// Save stores the job's body. It fails if another worker has taken the job over.
func (j *Job) Save(body []byte) error { return j.lease.SaveJob(body) }

// A crew is the workers of one kind.
type crew struct {
	Handler
	busy atomic.Int64
}

// patrol is how often idle workers look for jobs that nobody has been woken for.
const patrol = time.Second

// Run does jobs until ctx ends. Those under way then have the time of drain to finish, and are else put back.
func (q *Queue) Run(ctx context.Context, drain time.Duration) error {
	working, interrupt := context.WithCancelCause(context.WithoutCancel(ctx))
	defer interrupt(nil)
	if err := q.river.Start(working); err != nil {
		return err
	}
	// A lease that has not run out may be that of this server's last life, which a claim can tell.
	q.rouse(ctx, time.Now().Add(time.Hour))
	ticks := time.NewTicker(patrol)
	defer ticks.Stop()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-ticks.C:
			q.rouse(ctx, time.Now())
		}
	}
	defer time.AfterFunc(drain, func() { interrupt(task.Ending{Status: task.Interrupted, Reason: "its worker was stopped"}) }).Stop()
	return q.river.Stop(context.WithoutCancel(ctx))
}

// rouse wakes idle workers for the jobs that were due by a time.
func (q *Queue) rouse(ctx context.Context, by time.Time) {
	for kind, c := range q.handlers {
		if idle := c.Workers - int(c.busy.Load()); idle > 0 {
			jobs, err := q.store.Overdue(ctx, kind, by, idle)
			q.wake(ctx, jobs, err)
		}
	}
}

func (q *Queue) wake(ctx context.Context, jobs []store.Job, err error) {
	if err == nil && len(jobs) > 0 {
		_, err = q.river.InsertMany(ctx, wakes(jobs))
	}
	q.complain(ctx, "wake a worker", err)
}

// work does a job if it is its turn, and then wakes a worker for the next of its lane.
func (q *Queue) work(ctx context.Context, id string) {
	stored, lease, err := q.store.ClaimJob(ctx, id)
	if err != nil {
		if !errors.Is(err, store.ErrHeld) {
			q.complain(ctx, "take job "+id, err)
		}
		return
	}
	defer lease.Release()
	c := q.handlers[stored.Kind]
	c.busy.Add(1)
	defer c.busy.Add(-1)

	err = lease.Holding(ctx, stored.Cancelled, func(ctx context.Context) error { return c.Do(ctx, &Job{stored, lease}) })
	switch {
	case err == nil:
		var next []store.Job
		next, err = lease.FinishJob()
		q.wake(ctx, next, nil)
	case ctx.Err() != nil:
		err = lease.PutBack(0)
	default:
		wait := min(time.Second<<min(2*stored.Failures, 10), 10*time.Minute)
		q.log.Warn("a job failed, and will be tried again", "job", id, "in", wait, "error", err)
		err = lease.PutBack(wait)
	}
	q.complain(ctx, "store job "+id, err)
}

// complain logs an error that the next patrol makes up for.
func (q *Queue) complain(ctx context.Context, doing string, err error) {
	if err != nil && ctx.Err() == nil {
		q.log.Warn("could not "+doing, "error", err)
	}
}
