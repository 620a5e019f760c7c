package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"temper/internal/poll"
	"temper/internal/task"
)

// A database is SQLite or PostgreSQL. With the second, it waits out a restart or a lost connection.
type database struct {
	*sql.DB
	shared bool
	// pooled is true behind a pooler such as PgBouncer, which may give each transaction another session.
	pooled bool
}

// retry does something again while the database cannot be reached.
// If that lasts, the error interrupts a task rather than failing it.
func (d database) retry(ctx context.Context, do func() error) error {
	deadline := time.Now().Add(leaseTerm)
	for {
		err := do()
		switch {
		case err == nil || !d.shared || !unreachable(err):
			return err
		case ctx.Err() == nil && time.Now().After(deadline):
			return task.Ending{Status: task.Interrupted, Reason: "the database cannot be reached: " + err.Error()}
		case poll.Sleep(ctx, 200*time.Millisecond) != nil:
			return err
		}
	}
}

// Retry is for what uses the database behind the store's back, and does no harm if it is done twice.
// Like the store's own statements, it waits out a restart or a lost connection.
func (s *Store) Retry(ctx context.Context, do func() error) error { return s.db.retry(ctx, do) }

// Unreachable reports whether an error says that the database is away, so that waiting may help.
func (s *Store) Unreachable(err error) bool {
	ending, _ := errors.AsType[task.Ending](err)
	return s.db.shared && (unreachable(err) || ending.Status == task.Interrupted)
}

// ExecContext is for a statement that does no harm if it is carried out twice.
func (d database) ExecContext(ctx context.Context, query string, args ...any) (result sql.Result, err error) {
	err = d.retry(ctx, func() error {
		result, err = d.DB.ExecContext(ctx, query, args...)
		return err
	})
	return result, err
}

func (d database) QueryContext(ctx context.Context, query string, args ...any) (rows *sql.Rows, err error) {
	err = d.retry(ctx, func() error {
		rows, err = d.DB.QueryContext(ctx, query, args...) //nolint:rowserrcheck // The caller reads them.
		return err
	})
	return rows, err
}

// A row is a query for one row, which is sent when it is scanned.
type row struct{ Scan func(into ...any) error }

func (d database) QueryRowContext(ctx context.Context, query string, args ...any) row {
	return row{func(into ...any) error {
		return d.retry(ctx, func() error { return d.DB.QueryRowContext(ctx, query, args...).Scan(into...) })
	}}
}

// transact does work exactly once, or not at all. It may be called again after a try that has had no effect.
func (d database) transact(ctx context.Context, work func(*sql.Tx) error) error {
	// doubtful is a transaction whose commit got no answer.
	var doubtful string
	return d.retry(ctx, func() error {
		if doubtful != "" {
			if committed, err := d.committed(ctx, doubtful); err != nil || committed {
				return err
			}
		}
		tx, err := d.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		doubtful = ""
		if d.pooled {
			_, err = tx.ExecContext(ctx, "SET LOCAL "+idleSetting())
		}
		if err == nil {
			err = work(tx)
		}
		if err == nil && d.shared {
			err = tx.QueryRowContext(ctx, `SELECT pg_current_xact_id()::text`).Scan(&doubtful)
		}
		if err != nil {
			_ = tx.Rollback()
			return err
		}
		return tx.Commit()
	})
}

var errUndecided = errors.New("a transaction has neither been committed nor given up")

func (d database) committed(ctx context.Context, id string) (bool, error) {
	var status sql.NullString
	err := d.DB.QueryRowContext(ctx,
		`SELECT CASE WHEN $1::text::xid8 < pg_current_xact_id() THEN pg_xact_status($1::text::xid8) END`, id).
		Scan(&status)
	if status.String == "in progress" {
		err = errUndecided
	}
	return status.String == "committed", err
}

// lockKey has transactions that name the same thing go one at a time. On SQLite, all do.
func (d database) lockKey(ctx context.Context, tx *sql.Tx, thing string) (err error) {
	if d.shared {
		_, err = tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, "temper "+thing)
	}
	return err
}

// storable returns text without what PostgreSQL has no room for.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
