package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"math"
	"path/filepath"
	"sync"
	"sync/atomic"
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
// On SQLite a holder also keeps a file locked, which the kernel releases when the process dies. That tells
// at once, and for certain, whether a holder is gone. On PostgreSQL, a holder is gone once its term has run out.
type Lease struct {
	// OnEvent, if set, sees each event once it is stored.
	OnEvent func(task.Event)

	store *Store
	table string
	id    string
	epoch atomic.Int64
	alive *flock.Flock
	// away is true once the lease has been given up. changing keeps a renewal from crossing that.
	away     atomic.Bool
	changing sync.Mutex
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
		return s.add(ctx, append([]*task.Task{t}, steps...), leaseEnd())
	})
}

// Claim takes a task that no live process holds, and returns it as it now stands.
func (s *Store) Claim(ctx context.Context, id string) (*task.Task, *Lease, error) {
	lease, err := s.lease(tasksTable, id, func(epoch *int64) error {
		return s.db.QueryRowContext(ctx,
			`UPDATE tasks SET epoch = epoch + 1, lease_until = $2, cancelled = FALSE WHERE id = $1 AND lease_until < `+
				`$3 RETURNING epoch`,
			id, leaseEnd(), s.expiryCutoff()).Scan(epoch)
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

// expiryCutoff returns the time by which a lease must have run out to be taken over.
func (s *Store) expiryCutoff() int64 {
	if s.db.shared {
		return now()
	}
	return math.MaxInt64
}

func (s *Store) lease(table, id string, newEpoch func(*int64) error) (*Lease, error) {
	l := &Lease{store: s, table: table, id: id}
	if !s.db.shared {
		var err error
		l.alive, err = lockAlive(filepath.Join(s.locks, id))
		if err != nil {
			return nil, err
		}
	}
	var epoch int64
	err := newEpoch(&epoch)
	l.epoch.Store(epoch)
	if err == nil {
		return l, nil
	}
	l.Release()
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrHeld
	}
	return nil, err
}

// Release gives the lease up. If the database cannot be told, its term runs out.
func (l *Lease) Release() {
	switch {
	case l.away.Swap(true):
	case l.alive != nil:
		unlockAlive(l.alive)
	case l.table == tasksTable && l.epoch.Load() > 0:
		_, _ = l.store.db.ExecContext(context.Background(),
			`UPDATE tasks SET lease_until = 0 WHERE id = $1 AND epoch = $2`, l.id, l.epoch.Load())
	}
}

// Save stores the task and appends the event, both or neither.
// A change of status and a verdict also go into the audit chain.
func (l *Lease) Save(t *task.Task, event task.Event) error {
	return l.SaveDecision(t, event, task.Actor{}, nil)
}

// SaveDecision is Save for what a person has decided about some files. The audit chain names both.
func (l *Lease) SaveDecision(t *task.Task, event task.Event, by task.Actor, paths []string) error {
	const mostPaths = 1000
	body, err := json.Marshal(t)
	if err != nil {
		return err
	}
	var entry *audit.Entry
	if action := map[task.EventKind]string{
		task.EventStatus: "task", task.EventVerdict: "verdict", task.EventMerge: "task",
	}[event.Kind]; action != "" {
		entry = &audit.Entry{
			User: by.Name, Via: by.Via, Project: t.Origin.Root, Action: action, Subject: t.ID,
			Detail: task.Clip(event.Text, 500), Digest: string(t.Work),
			Paths: paths[:min(len(paths), mostPaths)], MorePaths: max(len(paths)-mostPaths, 0),
		}
	}
	return l.write(event, entry, func(ctx context.Context, tx *sql.Tx, event task.Event) error {
		err := update(ctx, tx, t, body, event.Kind == task.EventSpend)
		if err != nil || event.Kind != task.EventSpend {
			return err
		}
		expense := Expense{
			Project: t.Origin.Project, Task: l.id, At: event.Time, Billed: !t.Payer.Subscription, Usage: event.Usage,
			seq: event.Seq,
		}
		if t.Step != nil {
			// Of steps that spend at the same moment, only one may be the first of their run.
			expense.run = t.Step.Run
			if err := l.store.db.lockKey(ctx, tx, "sums "+expense.run); err != nil {
				return err
			}
		}
		return expense.insert(ctx, tx)
	})
}

// Log appends an event that changes no state.
func (l *Lease) Log(event task.Event) error {
	return l.write(event, nil, func(context.Context, *sql.Tx, task.Event) error { return nil })
}

func (l *Lease) write(
	event task.Event, entry *audit.Entry, change func(context.Context, *sql.Tx, task.Event) error,
) error {
	event.Time, event.Text = time.Now(), storable(event.Text)
	err := l.holding(entry, func(ctx context.Context, tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx,
			`UPDATE tasks SET last_event = last_event + 1 WHERE id = $1 RETURNING last_event`, l.id).Scan(&event.Seq)
		if err != nil {
			return err
		}
		if err := change(ctx, tx, event); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO events VALUES ($1, $2, $3, $4, $5)`, l.id, event.Seq,
			event.Time.UnixMilli(), event.Kind, event.Text)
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
		err := tx.QueryRowContext(ctx, `UPDATE tasks SET updated = $3 WHERE id = $1 AND epoch = $2 RETURNING epoch`,
			l.id, l.epoch.Load(), now()).Scan(new(int64))
		if err != nil {
			return lost(err)
		}
		return work(ctx, tx)
	}
	if entry == nil {
		return l.store.db.transact(ctx, held)
	}
	return l.store.audited(ctx, *entry, held)
}

// Pause records that an account's usage limit holds until the given time, unless it is known to hold longer.
func (l *Lease) Pause(account string, until time.Time) error {
	return l.holding(nil, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx,
			`INSERT INTO pauses VALUES ($1, $2) ON CONFLICT (account) DO UPDATE SET until_at = $2 WHERE `+
				`pauses.until_at < $2`,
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
