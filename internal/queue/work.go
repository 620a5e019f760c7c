package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"temper/internal/store"
)

// A Job is one that a worker holds.
type Job struct {
	store.Job
	// Failures counts the earlier attempts that ended with an error. Those whose worker stopped or died do not count.
	Failures int
	lease    *store.Lease
}

// Save stores the job's body. It fails if another worker has taken the job over.
func (j *Job) Save(body []byte) error {
	if err := j.lease.SaveJob(body); err != nil {
		return fmt.Errorf("save job %s: %w", j.ID, err)
	}
	return nil
}

// A handlerError is one that a Handler returned. Only these count as failures of a job.
type handlerError struct{ error }

// errFailed is stored by River in place of a handler's error, whose text has not been masked.
var errFailed = errors.New("the job failed; see the worker's log")

// work makes one attempt at a job, and tells River what to do next. It returns nil only for a finished job,
// so that a late answer from a worker that was cut off cannot make River drop a job that another worker has.
func (q *Queue) work(ctx context.Context, job *river.Job[jobArgs]) error {
	// claimAgain is the pause for a job that could not be claimed or stored. A snooze uses up no attempt.
	const claimAgain = time.Second
	id := job.Args.ID
	err := q.attempt(ctx, id, job.Attempt-1)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return river.JobSnooze(0)
	case errors.As(err, new(handlerError)):
		q.log.Warn("a job failed, and will be tried again", "job", id, "in", retryDelay(job.Attempt), "error", err)
		return errFailed
	case !errors.Is(err, store.ErrHeld):
		q.logError(ctx, "do job "+id, err)
	}
	return river.JobSnooze(claimAgain)
}

// attempt claims a job and runs its handler. It returns nil if the job is finished, now or earlier.
func (q *Queue) attempt(ctx context.Context, id string, failures int) error {
	stored, lease, err := q.store.ClaimJob(ctx, id)
	if errors.Is(err, store.ErrFinished) {
		return nil
	}
	if err != nil {
		return err
	}
	defer lease.Release()
	job := &Job{Job: stored, Failures: failures, lease: lease}
	err = lease.Holding(ctx, job.Cancelled, func(ctx context.Context) error {
		return q.handlers[job.Kind].Do(ctx, job)
	})
	if err == nil {
		return lease.FinishJob(job.Lane, q.enqueue)
	}
	q.logError(ctx, "put back job "+id, lease.PutBack())
	if errors.Is(err, store.ErrLeaseLost) {
		return err
	}
	return handlerError{err}
}

// backOff is River's retry policy.
type backOff struct{}

func (backOff) NextRetry(job *rivertype.JobRow) time.Time {
	return time.Now().Add(retryDelay(job.Attempt))
}

// retryDelay is the wait after a job has failed so many times: a second, then four times as long, up to ten minutes.
func retryDelay(failures int) time.Duration {
	return min(time.Second<<min(2*(failures-1), 10), 10*time.Minute)
}
