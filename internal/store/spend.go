package store

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"temper/internal/task"
)

// An Expense is spending that is stored as it happens.
type Expense struct {
	Project string
	// Task is empty for a model call that was no part of a task. Such a call gives its project's folder as Root.
	Task, Root string
	At         time.Time
	// Billed is false for an estimate of what a subscription covered.
	Billed bool
	task.Usage

	seq int64
	// run is set where the Task is a step.
	run string
}

// Spend stores the expense of a model call that was no part of a task.
func (s *Store) Spend(ctx context.Context, e Expense) error {
	return s.db.transact(ctx, func(tx *sql.Tx) error {
		if e.Project != "" && e.Root != "" {
			const note = `INSERT INTO project_roots VALUES ($1, $2) ON CONFLICT (project) DO UPDATE SET root = $2`
			if _, err := tx.ExecContext(ctx, note, e.Project, storable(e.Root)); err != nil {
				return err
			}
		}
		return e.insert(ctx, tx)
	})
}

// ProjectRoot returns the folder of a project's newest task, else that of its last call, or "" if it has neither.
func (s *Store) ProjectRoot(ctx context.Context, project string) (string, error) {
	if project == "" {
		return "", nil
	}
	newest, err := s.Tasks(ctx, Query{Project: project, Limit: 1})
	if err != nil {
		return "", err
	}
	if len(newest) > 0 {
		return newest[0].Origin.Root, nil
	}
	const query = `SELECT coalesce(max(root), '') FROM project_roots WHERE project = $1`
	var root string
	err = s.db.QueryRowContext(ctx, query, project).Scan(&root)
	return root, err
}

// insert stores the expense, and adds it to the sums.
func (e Expense) insert(ctx context.Context, tx *sql.Tx) error {
	var before time.Time
	var knownModel bool
	summed := e
	summed.Task = cmp.Or(e.run, e.Task)
	if e.Task != "" {
		var latest sql.NullInt64
		err := tx.QueryRowContext(ctx,
			`SELECT (SELECT latest FROM sums WHERE facet = 'task' AND label = $1 AND project = $3),
			EXISTS (SELECT 1 FROM spend WHERE task_id IN (SELECT id FROM tasks WHERE id = $1 OR run = $1)
				AND model = $2 AND counted)`, summed.Task, e.Model, e.Project).Scan(&latest, &knownModel)
		if err != nil {
			return err
		} else if latest.Valid {
			before = time.UnixMilli(latest.Int64)
		}
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO spend VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, TRUE)`,
		e.Project, e.Task, e.seq, e.At.UnixMilli(), e.Model, e.Input, e.Output, e.CacheRead, e.CacheWrite,
		e.USD, e.Billed)
	if err == nil {
		err = addSums(ctx, tx, summed.sums(before, knownModel))
	}
	if err == nil && e.Billed {
		_, err = tx.ExecContext(ctx,
			`INSERT INTO quarters VALUES ($1, $2) ON CONFLICT (at) DO UPDATE SET billed = quarters.billed + $2`,
			e.At.Truncate(15*time.Minute).UnixMilli(), e.USD)
	}
	return err
}

// ResetExpenses leaves a project's spending so far out of the sums, or with no project all.
// Receipts and logs keep theirs.
func (s *Store) ResetExpenses(ctx context.Context, project string) error {
	return s.db.transact(ctx, func(tx *sql.Tx) error {
		if s.db.shared {
			if _, err := tx.ExecContext(ctx, `LOCK TABLE tasks, spend IN EXCLUSIVE MODE`); err != nil {
				return err
			}
		}
		for _, statement := range []string{
			`UPDATE spend SET counted = FALSE WHERE counted`,
			`DELETE FROM sums WHERE TRUE`,
			`UPDATE tasks SET class = replace(class, '` + pricedMark + `', '') WHERE class LIKE '%` + pricedMark + `%'`,
		} {
			if _, err := tx.ExecContext(ctx, statement+` AND ($1 = '' OR project = $1)`, project); err != nil {
				return err
			}
		}
		if _, err := tx.ExecContext(ctx, recountQuarters); err != nil {
			return err
		}
		return retally(ctx, tx)
	})
}

// SpentBySteps returns what a run's steps have spent so far.
func (s *Store) SpentBySteps(ctx context.Context, run string) (usd float64, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT coalesce(sum(spent), 0) FROM tasks WHERE run = $1`, run).Scan(&usd)
	return usd, err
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
	err = s.db.QueryRowContext(ctx, `SELECT coalesce(sum(billed), 0) FROM quarters WHERE at >= $1`, start).Scan(&usd)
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
		if err := l.store.db.lockKey(ctx, tx, "budget "+t.Step.Run); err != nil {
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
