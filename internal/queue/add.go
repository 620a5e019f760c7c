package queue

import (
	"context"
	"database/sql"
	"fmt"
	"sync"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"temper/internal/store"
)

// A batcher gathers the jobs that arrive while others are being stored, so that they share the next transaction.
type batcher struct {
	// storing is held by the one caller who stores a batch.
	storing sync.Mutex
	mu      sync.Mutex
	next    *batch
}

type batch struct {
	jobs  []store.Job
	store sync.Once
	err   error
}

// Add returns once the job is stored. A job whose id is known is dropped.
func (q *Queue) Add(ctx context.Context, job store.Job) error {
	in := &q.batcher
	in.mu.Lock()
	if in.next == nil {
		in.next = &batch{}
	}
	b := in.next
	b.jobs = append(b.jobs, job)
	in.mu.Unlock()

	b.store.Do(func() {
		in.storing.Lock()
		defer in.storing.Unlock()
		in.mu.Lock()
		in.next = nil
		in.mu.Unlock()
		// The other callers still want their jobs stored if this one gives up.
		b.err = q.store.AddJobs(context.WithoutCancel(ctx), b.jobs, q.enqueue)
	})
	if b.err != nil {
		return fmt.Errorf("add job %s to the queue: %w", job.ID, b.err)
	}
	return nil
}

// jobArgs is all that River knows of a job.
type jobArgs struct {
	ID string `json:"id"`
}

// Kind implements river.JobArgs. A job's own kind is the name of its River queue.
func (jobArgs) Kind() string { return "job" }

// enqueue hands jobs to River, unless it has them already.
func (q *Queue) enqueue(ctx context.Context, tx *sql.Tx, jobs []store.Job) error {
	if len(jobs) == 0 {
		return nil
	}
	once := river.UniqueOpts{ByArgs: true, ByState: []rivertype.JobState{
		rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning,
		rivertype.JobStateRetryable, rivertype.JobStateScheduled,
	}}
	inserts := make([]river.InsertManyParams, len(jobs))
	for i, job := range jobs {
		inserts[i].Args = jobArgs{job.ID}
		inserts[i].InsertOpts = &river.InsertOpts{Queue: job.Kind, UniqueOpts: once}
	}
	_, err := q.river.InsertManyTx(ctx, tx, inserts)
	return err
}
