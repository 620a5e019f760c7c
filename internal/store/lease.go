package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"temper/internal/audit"
	"temper/internal/task"
)

// leaseTerm is how long a lease lasts without being renewed.
const leaseTerm = 30 * time.Second

// ErrHeld means that a live process holds the task.
var ErrHeld = errors.New("another process holds the task")

// ErrLeaseLost means that another process has taken the task over.
var ErrLeaseLost = errors.New("another process has taken the task over")

// A Lease is the sole right to write a task or a job. Every claim raises its epoch, and a write
// under an older epoch is refused.
//
// A holder also keeps a file locked, which the kernel releases when the process dies. SQLite
// is local, so that lock tells at once, and for certain, whether a holder is gone: neither a
// crash nor a laptop's sleep has to be guessed from the clock.
type Lease struct {
	// OnEvent, if set, sees each event once it is stored.
	OnEvent func(task.Event)

	store *Store
	table string
	id    string
	epoch int64
	alive *flock.Flock
}

// The tables whose rows can be leased.
const (
	tasksTable = "tasks"
	jobsTable  = "jobs"
)

// Create stores a new task, held by the caller, with its steps if it is a run.
func (s *Store) Create(ctx context.Context, t *task.Task, steps ...*task.Task) (*Lease, error) {
	return s.lease(tasksTable, t.ID, func(epoch *int64) error {
		*epoch = 1
		return s.Add(ctx, append([]*task.Task{t}, steps...))
	})
}

// Claim takes a task that no live process holds, and returns it as it now stands.
func (s *Store) Claim(ctx context.Context, id string) (*task.Task, *Lease, error) {
	lease, err := s.lease(tasksTable, id, func(epoch *int64) error {
		return s.db.QueryRowContext(ctx,
			`UPDATE tasks SET epoch = epoch + 1, lease_until = $2, cancelled = FALSE WHERE id = $1 RETURNING epoch`, id, leaseEnd()).Scan(epoch)
	})
	if err != nil {
		return nil, nil, err
	}
	t, err := s.Task(ctx, id)
	if err != nil {
		lease.Release()
		return nil, nil, err
	}
	return t, lease, nil
}

func (s *Store) lease(table, id string, newEpoch func(*int64) error) (*Lease, error) {
	l := &Lease{store: s, table: table, id: id, alive: flock.New(filepath.Join(s.locks, id))}
	if free, err := l.alive.TryLock(); err != nil {
		return nil, err
	} else if !free {
		return nil, ErrHeld
	}
	if err := newEpoch(&l.epoch); err != nil {
		return nil, errors.Join(err, l.alive.Close())
	}
	return l, nil
}

// Renew extends the lease, and reports whether someone has asked to cancel the task.
func (l *Lease) Renew(ctx context.Context) (bool, error) {
	var cancelled bool
	var until int64
	db := l.store.db
	err := db.QueryRowContext(ctx, `SELECT cancelled, lease_until FROM `+l.table+` WHERE id = $1 AND epoch = $2`, l.id, l.epoch).Scan(&cancelled, &until)
	if err == nil && time.Until(time.UnixMilli(until)) < leaseTerm/2 {
		_, err = db.ExecContext(ctx, `UPDATE `+l.table+` SET lease_until = $3 WHERE id = $1 AND epoch = $2`, l.id, l.epoch, leaseEnd())
	}
	return cancelled, lost(err)
}

// Holding renews the lease while work runs, and stops it when someone cancels, or has done so already.
func (l *Lease) Holding(ctx context.Context, cancelled bool, work func(context.Context) error) error {
	const interval = 100 * time.Millisecond
	ctx, stop := context.WithCancelCause(ctx)
	var renewing sync.WaitGroup
	defer renewing.Wait()
	// Work goes on for a while after it has been stopped, to keep what there is.
	over := make(chan struct{})
	defer close(over)
	defer stop(nil)
	heed := func(cancelled bool, err error) {
		if errors.Is(err, ErrLeaseLost) {
			stop(errors.Join(err, task.Ending{Status: task.Interrupted, Reason: err.Error()}))
		} else if cancelled {
			stop(task.Ending{Status: task.Cancelled, Reason: map[string]string{tasksTable: "stopped by temper cancel", jobsTable: "stopped on request"}[l.table]})
		}
	}
	heed(cancelled, nil)
	renewing.Go(func() {
		for {
			select {
			case <-over:
				return
			case <-time.After(interval):
				heed(l.Renew(context.WithoutCancel(ctx)))
			}
		}
	})
	return work(ctx)
}

// Release gives the task up.
func (l *Lease) Release() { _ = l.alive.Close() }

// Save stores the task and appends the event, both or neither. A change of status and a verdict also go into the audit chain.
func (l *Lease) Save(t *task.Task, event task.Event) error {
	body, err := json.Marshal(t)
	if err != nil {
		return err
	}
	var entry *audit.Entry
	if action := map[task.EventKind]string{task.EventStatus: "task", task.EventVerdict: "verdict", task.EventMerge: "task"}[event.Kind]; action != "" {
		entry = &audit.Entry{Project: t.Origin.Root, Action: action, Subject: t.ID, Detail: task.Clip(event.Text, 500), Digest: string(t.Work)}
	}
	return l.write(event, entry, func(ctx context.Context, tx *sql.Tx, event task.Event) error {
		_, err := tx.ExecContext(ctx, `UPDATE tasks SET status = $2, body = $3, spent = $4, ceiling = $5 WHERE id = $1`,
			l.id, t.Status, string(body), t.Spend.USD, t.Ceiling)
		if err == nil && event.Kind == task.EventSpend {
			err = Expense{t.Origin.Project, l.id, event.Time, !t.Payer.Subscription, event.Usage, event.Seq}.insert(ctx, tx)
		}
		return err
	})
}

// Log appends an event that changes no state.
func (l *Lease) Log(event task.Event) error {
	return l.write(event, nil, func(context.Context, *sql.Tx, task.Event) error { return nil })
}

func (l *Lease) write(event task.Event, entry *audit.Entry, change func(context.Context, *sql.Tx, task.Event) error) error {
	event.Time = time.Now()
	err := l.holding(entry, func(ctx context.Context, tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, `UPDATE tasks SET last_event = last_event + 1 WHERE id = $1 RETURNING last_event`, l.id).Scan(&event.Seq)
		if err != nil {
			return err
		}
		if err := change(ctx, tx, event); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO events VALUES ($1, $2, $3, $4, $5)`, l.id, event.Seq, event.Time.UnixMilli(), event.Kind, event.Text)
		return err
	})
	if err == nil && l.OnEvent != nil {
		l.OnEvent(event)
	}
	return err
}

// holding runs work in one transaction with the proof that the lease still holds, and with the entry if there is one.
func (l *Lease) holding(entry *audit.Entry, work func(context.Context, *sql.Tx) error) error {
	ctx := context.Background()
	held := func(tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, `UPDATE tasks SET updated = $3 WHERE id = $1 AND epoch = $2 RETURNING epoch`, l.id, l.epoch, now()).Scan(new(int64))
		if err != nil {
			return lost(err)
		}
		return work(ctx, tx)
	}
	if entry == nil {
		return l.store.transact(ctx, held)
	}
	return l.store.audited(ctx, *entry, held)
}

// Pause records that an account's usage limit holds until the given time, unless it is known to hold longer.
func (l *Lease) Pause(account string, until time.Time) error {
	return l.holding(nil, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx,
			`INSERT INTO pauses VALUES ($1, $2) ON CONFLICT (account) DO UPDATE SET until_at = $2 WHERE pauses.until_at < $2`,
			account, until.UnixMilli())
		return err
	})
}

// PausedUntil returns when an account's last usage limit resets, which may be long past.
func (l *Lease) PausedUntil(account string) (time.Time, error) {
	var until int64
	err := l.store.db.QueryRowContext(context.Background(),
		`SELECT coalesce(max(until_at), 0) FROM pauses WHERE account = $1`, account).Scan(&until)
	return time.UnixMilli(until), err
}

func leaseEnd() int64 { return time.Now().Add(leaseTerm).UnixMilli() }

func lost(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return ErrLeaseLost
	}
	return err
}
