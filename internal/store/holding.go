package store

import (
	"context"
	"errors"
	"sync"
	"time"

	"temper/internal/poll"
	"temper/internal/task"
)

const (
	// cancelCheckInterval is how often a holder looks whether someone has cancelled.
	cancelCheckInterval = 100 * time.Millisecond
	// renewal is how much of a lease's term goes by before it is extended.
	renewal = 5 * time.Second
)

// Renew extends the lease, and reports whether someone has asked to cancel.
func (l *Lease) Renew(ctx context.Context) (bool, error) {
	var cancelled bool
	var until int64
	db, epoch := l.store.db, l.epoch.Load()
	err := db.QueryRowContext(ctx, `SELECT cancelled, lease_until FROM `+l.table+` WHERE id = $1 AND epoch = $2`, l.id,
		epoch).Scan(&cancelled, &until)
	if err == nil && time.Until(time.UnixMilli(until)) < leaseTerm-renewal && !l.away.Load() {
		// A lease that has been given up meanwhile stays so.
		err = db.QueryRowContext(ctx,
			`UPDATE `+l.table+` SET lease_until = CASE WHEN lease_until = $3 THEN $4 ELSE lease_until END
			WHERE id = $1 AND epoch = $2 RETURNING epoch`, l.id, epoch, until, leaseEnd()).Scan(new(int64))
	}
	return cancelled, lost(err)
}

// Holding renews the lease while work runs, and stops that when someone cancels, or has done so already.
// On PostgreSQL it also stops it just before a lease that cannot be renewed runs out.
func (l *Lease) Holding(ctx context.Context, cancelled bool, work func(context.Context) error) error {
	const patience = leaseTerm - renewal - time.Second
	ctx, stop := context.WithCancelCause(ctx)
	// Work goes on for a while after it has been stopped, to keep what there is.
	holding, over := context.WithCancel(context.WithoutCancel(ctx))
	var renewing sync.WaitGroup
	defer renewing.Wait()
	defer over()
	defer stop(nil)
	cutOff := time.AfterFunc(patience, func() {
		if l.store.db.shared && !l.away.Load() {
			stop(task.Ending{
				Status: task.Interrupted, Reason: "the database has not answered for " + task.Span(patience),
			})
		}
	})
	defer cutOff.Stop()
	heed := func(cancelled bool, err error) {
		switch {
		case errors.Is(err, ErrLeaseLost):
			stop(errors.Join(err, task.Ending{Status: task.Interrupted, Reason: err.Error()}))
		case cancelled:
			stop(task.Ending{
				Status: task.Cancelled, Reason: map[string]string{
					tasksTable: "stopped by temper cancel", jobsTable: "stopped on request",
				}[l.table],
			})
		case err == nil:
			cutOff.Reset(patience)
		}
	}
	heed(cancelled, nil)
	renewing.Go(func() {
		asking := holding
		if !l.store.db.shared {
			// SQLite closes a connection whose statement is cancelled.
			asking = context.WithoutCancel(holding)
		}
		for poll.Sleep(holding, cancelCheckInterval) == nil {
			l.changing.Lock()
			if l.away.Load() {
				heed(false, nil)
			} else {
				heed(l.Renew(asking))
			}
			l.changing.Unlock()
		}
	})
	return work(ctx)
}

// Lend lets go of a task while others work on it.
// Once wait has returned, it takes the task back, and returns it as it then stands.
func (l *Lease) Lend(wait func() error) (*task.Task, error) {
	l.changing.Lock()
	l.Release()
	l.changing.Unlock()
	if err := wait(); err != nil {
		return nil, err
	}
	var t *task.Task
	var back *Lease
	ctx := context.Background()
	err := poll.Until(ctx, cancelCheckInterval, func() (_ bool, err error) {
		t, back, err = l.store.Claim(ctx, l.id)
		if errors.Is(err, ErrHeld) {
			return false, nil
		}
		return true, err
	})
	if err != nil {
		return t, err
	}
	l.alive = back.alive
	l.epoch.Store(back.epoch.Load())
	l.away.Store(false)
	return t, nil
}
