// Package store keeps tasks, their events and their spending in SQLite, or for several machines in PostgreSQL.
//
// Any number of processes may use one store. A task is written only through a Lease,
// and each write changes the task and appends its event in one transaction.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // The database/sql driver.

	"temper/internal/audit"
	"temper/internal/task"
)

//go:embed migrations/*.sql
var migrations embed.FS

// A Store is an open database.
type Store struct {
	// User is who the audit chain says acted, where an entry names nobody.
	User string

	// These have tables of their own, and nothing to do with tasks or the audit chain.
	Chats    Chats
	Sessions Sessions
	Calls    Calls
	Passes   Passes
	Comments Comments

	db    database
	chain audit.Chain
	// locks is, for SQLite, the folder of the files by which a process shows that it is alive.
	locks string
	// listener is set for PostgreSQL.
	listener *pgxpool.Config
}

func newStore() *Store {
	s := &Store{}
	s.Chats, s.Sessions, s.Calls, s.Passes = Chats{&s.db}, Sessions{&s.db}, Calls{&s.db}, Passes{&s.db}
	s.Comments = Comments{&s.db}
	return s
}

// Path returns the database's file within a state folder.
func Path(dir string) string { return filepath.Join(dir, "temper.db") }

// Open opens the store in dir, creating or upgrading it as needed.
func Open(ctx context.Context, dir string) (*Store, error) {
	s := newStore()
	s.locks, s.chain = filepath.Join(dir, "locks"), audit.Chain{Dir: dir}
	if err := os.MkdirAll(s.locks, 0o700); err != nil {
		return nil, withReason(err, dir)
	}
	address := url.URL{Scheme: "file", Path: Path(dir), RawQuery: url.Values{
		"_pragma": {"busy_timeout(30000)", "journal_mode(WAL)", "synchronous(NORMAL)", "foreign_keys(1)"},
		"_txlock": {"immediate"},
	}.Encode()}
	var err error
	s.db.DB, err = sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	s.db.SetMaxOpenConns(1)
	// SQLite does not wait its turn while another process switches a new file to write-ahead logging.
	err = s.WithSchemaLock(ctx, func() error {
		if _, err := os.Stat(Path(dir)); errors.Is(err, fs.ErrNotExist) {
			if err := os.WriteFile(Path(dir), nil, 0o600); err != nil {
				return err
			}
		}
		if err := s.migrate(ctx, goose.DialectSQLite3); err != nil {
			return err
		}
		return s.chain.Begin(audit.NewKey())
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", Path(dir), withReason(err, dir)), s.db.Close())
	}
	return s, nil
}

func (s *Store) migrate(ctx context.Context, dialect goose.Dialect) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, s.db.DB, files, goose.WithDisableGlobalRegistry(true),
		goose.WithExcludeNames([]string{sumsMigration, commentsMigration}),
		goose.WithGoMigrations(s.countingMigrations()...))
	if err != nil {
		return err
	}
	current, latest, err := provider.GetVersions(ctx)
	switch {
	case err != nil || current == latest:
		return err
	case current > latest:
		return &task.Problem{Cause: "a newer Temper wrote this store", Try: "upgrade Temper"}
	}
	_, err = provider.Up(ctx)
	return err
}

// WithSchemaLock changes the schema while no other process does.
func (s *Store) WithSchemaLock(ctx context.Context, change func() error) error {
	if s.db.shared {
		return s.withAdvisoryLock(ctx, change)
	}
	return locked(filepath.Join(s.locks, "open"), change)
}

func locked(file string, change func() error) error {
	lock := flock.New(file)
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return change()
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// collect reads all rows of a query's result.
func collect[T task.Task | task.Event | Expense | Write | Job | Sum | Tally | Day | Scan | string](
	rows *sql.Rows, scan func(*T) error,
) ([]T, error) {
	defer rows.Close()
	var all []T
	for rows.Next() {
		var one T
		if err := scan(&one); err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

func now() int64 { return time.Now().UnixMilli() }

// texts returns the one column of a query's result.
func (d database) texts(ctx context.Context, query string, args ...any) ([]string, error) {
	rows, err := d.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	return collect(rows, func(text *string) error { return rows.Scan(text) })
}
