package store

import (
	"context"
	"database/sql"
	"errors"

	"temper/internal/task"
)

// ErrClosed means that a task has finished its work, and takes no more guidance.
var ErrClosed = errors.New("the task takes no more guidance")

// ErrEnding means that a task has had its last look for guidance, and has yet to say how it ends.
var ErrEnding = errors.New("the task is ending")

// Tell stores guidance for a task. One that is done, or awaits approval, takes it only as a follow-up.
func (s *Store) Tell(ctx context.Context, id, text string, followUp bool) error {
	return s.db.transact(ctx, func(tx *sql.Tx) error {
		var status task.Status
		var closing, step bool
		// Writing the row puts this wholly before or after the holder's last look.
		err := tx.QueryRowContext(ctx,
			`UPDATE tasks SET closing = closing WHERE id = $1 RETURNING status, closing, run <> ''`, id).
			Scan(&status, &closing, &step)
		switch {
		case err != nil:
			return err
		case closing:
			return ErrEnding
		case (status.Done() || status == task.AwaitingApproval) && !followUp || step && status.HasResult():
			return ErrClosed
		}
		_, err = tx.ExecContext(ctx,
			`INSERT INTO guidance VALUES ($1, (SELECT count(*) + 1 FROM guidance WHERE task_id = $1), $2, $3)`, id,
			now(), storable(text))
		return err
	})
}

// A querier is the database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Guidance returns what a task has been told and has not taken in, oldest first.
func (s *Store) Guidance(ctx context.Context, t *task.Task) ([]string, error) {
	return guidance(ctx, s.db, t)
}

func guidance(ctx context.Context, from querier, t *task.Task) ([]string, error) {
	rows, err := from.QueryContext(ctx, `SELECT text FROM guidance WHERE task_id = $1 AND seq > $2 ORDER BY seq`, t.ID,
		len(t.Guidance))
	if err != nil {
		return nil, err
	}
	return collect(rows, func(text *string) error { return rows.Scan(text) })
}

// Guidance is the store's. If this is the last look and finds nothing, Tell is refused until the task's next save.
func (l *Lease) Guidance(t *task.Task, last bool) (told []string, err error) {
	if !last {
		return l.store.Guidance(context.Background(), t)
	}
	err = l.holding(nil, func(ctx context.Context, tx *sql.Tx) (err error) {
		told, err = guidance(ctx, tx, t)
		if err == nil && len(told) == 0 {
			_, err = tx.ExecContext(ctx, `UPDATE tasks SET closing = TRUE WHERE id = $1`, l.id)
		}
		return err
	})
	return told, err
}
