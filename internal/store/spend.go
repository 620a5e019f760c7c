package store

import (
	"context"
	"database/sql"
	"time"

	"temper/internal/task"
)

// An Expense is spending that is stored as it happens.
type Expense struct {
	Project string
	// Task is empty for a model call that was no part of a task.
	Task string
	At   time.Time
	// Billed is false for an estimate of what a subscription covered.
	Billed bool
	task.Usage

	seq int64
}

// Spend stores the expense of a model call that was no part of a task.
func (s *Store) Spend(ctx context.Context, e Expense) error {
	return s.transact(ctx, func(tx *sql.Tx) error { return e.insert(ctx, tx) })
}

func (e Expense) insert(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO spend VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, TRUE)`,
		e.Project, e.Task, e.seq, e.At.UnixMilli(), e.Model, e.Input, e.Output, e.CacheRead, e.CacheWrite, e.USD, e.Billed)
	return err
}

// Expenses returns all spending, newest first, summed by task, model and quarter of an hour.
// No time zone puts midnight within one of those.
func (s *Store) Expenses(ctx context.Context) ([]Expense, error) {
	rows, err := s.db.QueryContext(ctx, `
		SELECT project, task_id, max(at), billed, model, sum(input), sum(output), sum(cache_read), sum(cache_write), sum(usd)
		FROM spend WHERE counted GROUP BY project, task_id, at / 900000, billed, model ORDER BY max(at) DESC`)
	if err != nil {
		return nil, err
	}
	return collect(rows, func(e *Expense) error {
		var at int64
		err := rows.Scan(&e.Project, &e.Task, &at, &e.Billed, &e.Model, &e.Input, &e.Output, &e.CacheRead, &e.CacheWrite, &e.USD)
		e.At = time.UnixMilli(at)
		return err
	})
}

// ResetExpenses leaves all spending so far out of the sums. Receipts and logs keep theirs.
func (s *Store) ResetExpenses(ctx context.Context) error {
	_, err := s.db.ExecContext(ctx, `UPDATE spend SET counted = FALSE`)
	return err
}

// BilledThisMonth returns what all projects have been billed since the local month began.
func (s *Store) BilledThisMonth(ctx context.Context) (float64, error) { return s.billedSince(ctx, 1) }

// BilledToday returns what they have been billed since midnight.
func (s *Store) BilledToday(ctx context.Context) (float64, error) {
	return s.billedSince(ctx, time.Now().Day())
}

func (s *Store) billedSince(ctx context.Context, day int) (usd float64, err error) {
	year, month, _ := time.Now().Date()
	start := time.Date(year, month, day, 0, 0, 0, 0, time.Local).UnixMilli()
	err = s.db.QueryRowContext(ctx, `SELECT coalesce(sum(usd), 0) FROM spend WHERE at >= $1 AND billed AND counted`, start).Scan(&usd)
	return usd, err
}

// BilledToday is the store's.
func (l *Lease) BilledToday() (float64, error) { return l.store.BilledToday(context.Background()) }

// BilledThisMonth is the store's.
func (l *Lease) BilledThisMonth() (float64, error) {
	return l.store.BilledThisMonth(context.Background())
}

// Reserve shows choose the state of the run's budget, and stores the Ceiling that it gives the task.
// Nothing else is reserved in between. A reservation lapses when its task stops running.
func (l *Lease) Reserve(t *task.Task, choose func(task.Pool)) error {
	return l.holding(nil, func(ctx context.Context, tx *sql.Tx) error {
		if err := l.store.exclude(ctx, tx, "budget "+t.Step.Run); err != nil {
			return err
		}
		var pool task.Pool
		err := tx.QueryRowContext(ctx, `
			SELECT sum(spent),
				sum(CASE WHEN id <> $2 AND status = 'running' AND ceiling > spent THEN ceiling - spent ELSE 0 END),
				sum(CASE WHEN id = $2 OR status IN ('queued', 'running', 'waiting') AND ceiling = 0 THEN 1 ELSE 0 END)
			FROM tasks WHERE run = $1`, t.Step.Run, l.id).Scan(&pool.SpentUSD, &pool.ReservedUSD, &pool.Seekers)
		if err != nil {
			return err
		}
		choose(pool)
		_, err = tx.ExecContext(ctx, `UPDATE tasks SET ceiling = $2 WHERE id = $1`, l.id, t.Ceiling)
		return err
	})
}
