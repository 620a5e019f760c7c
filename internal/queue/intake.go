package queue

import (
	"context"
	"database/sql"
	"sync"

	"temper/internal/store"
)

// An intake gathers the jobs that arrive while others are being stored, so that they share the next transaction.
type intake struct {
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

// Add returns once the job is stored and enqueued, in one transaction. A job whose id is known is dropped.
func (q *Queue) Add(ctx context.Context, job store.Job) error {
	in := &q.intake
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
		// The others in the batch have not given up because this caller has.
		ctx := context.WithoutCancel(ctx)
		b.err = q.store.AddJobs(ctx, b.jobs, func(tx *sql.Tx, added []store.Job) (err error) {
			if len(added) > 0 {
				_, err = q.river.InsertManyTx(ctx, tx, wakes(added))
			}
			return err
		})
	})
	return b.err
}
