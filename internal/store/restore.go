package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"temper/internal/audit"
	"temper/internal/poll"
	"temper/internal/task"
)

// Rows opens a table of a dump.
type Rows func(table string) (io.ReadCloser, error)

// Restore makes a dump the SQLite store in dir.
// A store that is there is moved, unread, to a new folder within dir, which it returns.
func Restore(ctx context.Context, dir string, c Contents, rows Rows) (aside string, err error) {
	draft, err := os.MkdirTemp(dir, "temper.db.restoring-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	s, err := Open(ctx, draft)
	if err != nil {
		return "", err
	}
	err = s.load(ctx, c, rows, func(*sql.Tx) error { return s.chain.Adopt(c.Chain) })
	if err := errors.Join(err, s.Close()); err != nil {
		return "", err
	}
	locks := filepath.Join(dir, "locks")
	if err := os.MkdirAll(locks, 0o700); err != nil {
		return "", err
	}
	err = locked(filepath.Join(locks, "open"), func() (err error) {
		if isOpen(Path(dir)) {
			return errInUse()
		}
		names := []string{"audit.key", "audit.head", "temper.db-wal", "temper.db-shm", "temper.db"}
		there := func(name string) bool {
			_, err := os.Lstat(filepath.Join(dir, name))
			return err == nil
		}
		if slices.ContainsFunc(names, there) {
			aside, err = os.MkdirTemp(dir, "temper.db.before-"+time.Now().Format("2006-01-02")+"-")
			if err == nil {
				err = move(names, dir, aside)
			}
		}
		if err != nil {
			return err
		}
		return move(names, draft, dir)
	})
	return aside, err
}

func move(names []string, from, to string) error {
	for _, name := range names {
		if err := os.Rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil &&
			!errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// isOpen reports whether another process has a database open.
// With write-ahead logging, each keeps a part of the file locked.
func isOpen(database string) bool {
	file, err := os.Open(database)
	if err != nil {
		return false
	}
	defer file.Close()
	whole := syscall.Flock_t{Type: syscall.F_WRLCK}
	return syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &whole) == nil && whole.Type != syscall.F_UNLCK
}

func errInUse() error {
	return &task.Problem{
		Kind: task.Conflict, Cause: "another Temper has the store open, so nothing was restored",
		Try: "stop its tasks, servers and workers first",
	}
}

// RestoreShared fills a PostgreSQL database that has no rows of Temper's with a dump: all of it, or nothing.
func RestoreShared(ctx context.Context, dir, address string, c Contents, rows Rows) error {
	s, err := Connect(ctx, dir, address)
	if err != nil {
		return err
	}
	defer s.Close()
	s.db.SetMaxOpenConns(1)
	return s.load(ctx, c, rows, func(tx *sql.Tx) error {
		// They would go on sealing entries with the key that is replaced here.
		// A connection that was just closed takes a moment to go.
		patience, stop := context.WithTimeoutCause(ctx, 20*cancelCheckInterval, errInUse())
		defer stop()
		err := poll.Until(patience, cancelCheckInterval, func() (bool, error) {
			if _, err := tx.ExecContext(ctx, `SELECT pg_stat_clear_snapshot()`); err != nil {
				return false, err
			}
			var others int
			err := tx.QueryRowContext(ctx, `SELECT count(*) FROM pg_stat_activity
				WHERE datname = current_database() AND application_name = 'temper' AND pid <> pg_backend_pid()`).
				Scan(&others)
			return others == 0, err
		})
		if err != nil {
			return err
		}
		// Under a new id, no machine takes its head of another chain for this one's.
		id := audit.NewKey()[:16]
		if _, err := tx.ExecContext(ctx, `UPDATE shared SET id = $1, audit_key = $2`, id, c.Chain.Key); err != nil {
			return err
		}
		return audit.Chain{Dir: filepath.Join(filepath.Dir(s.chain.Dir), id)}.Adopt(c.Chain)
	})
}

// load fills an empty store in one transaction, whose last step is anchor.
// An older dump's rows go in by the names of their columns, so a migration that rewrites rows needs a step here too.
func (s *Store) load(ctx context.Context, c Contents, rows Rows, anchor func(*sql.Tx) error) error {
	tx, err := s.beginLong(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	version, names := Schema()
	for _, name := range names {
		var used bool
		if err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM `+name+`)`).Scan(&used); err != nil {
			return err
		} else if used {
			return &task.Problem{
				Kind: task.Conflict, Cause: "the database is not empty, so nothing was restored",
				Try: "create a new database, and name it in TEMPER_DATABASE_URL",
			}
		}
	}
	for _, table := range c.Tables {
		if !slices.Contains(names, table.Name) {
			return task.Invalid(fmt.Sprintf("the backup has a table %q, which this Temper does not know", table.Name),
				"")
		}
		in, err := rows(table.Name)
		if err == nil {
			err = errors.Join(table.load(ctx, tx, in), in.Close())
		}
		if err != nil {
			return fmt.Errorf("restore the table %s: %w", table.Name, err)
		}
	}
	if c.Schema < version {
		err = recount(ctx, tx)
	}
	if err == nil {
		err = anchor(tx)
	}
	if err != nil {
		return err
	}
	return tx.Commit()
}

// kinds returns the types of the dump's columns, which must all be the database's own.
func (t Table) kinds(ctx context.Context, tx *sql.Tx) (kinds []string, _ error) {
	none, err := tx.QueryContext(ctx, `SELECT * FROM `+t.Name+` LIMIT 0`)
	if err != nil {
		return nil, err
	}
	defer none.Close()
	own, err := none.ColumnTypes()
	if err != nil {
		return nil, err
	}
	for _, name := range t.Columns {
		i := slices.IndexFunc(own, func(column *sql.ColumnType) bool { return column.Name() == name })
		if i < 0 {
			return nil, fmt.Errorf("it has no column %q", name)
		}
		kinds = append(kinds, own[i].DatabaseTypeName())
	}
	return kinds, none.Err()
}

func (t Table) load(ctx context.Context, tx *sql.Tx, in io.Reader) error {
	// A statement takes many rows, to spare PostgreSQL's round trips.
	const mostValues, mostBytes = 500, 1 << 20
	kinds, err := t.kinds(ctx, tx)
	if err != nil {
		return err
	}
	lines := json.NewDecoder(in)
	for left := t.Rows; left > 0; {
		var tuples []string
		var args []any
		for start := lines.InputOffset(); left > 0 &&
			len(args) < mostValues && lines.InputOffset()-start < mostBytes; left-- {
			var values []*string
			if err := lines.Decode(&values); err != nil {
				return err
			}
			if len(values) != len(kinds) {
				return errors.New("a row has the wrong number of values")
			}
			marks := make([]string, len(values))
			for i, text := range values {
				value, err := typed(kinds[i], text)
				if err != nil {
					return err
				}
				args = append(args, value)
				marks[i] = "$" + strconv.Itoa(len(args))
			}
			tuples = append(tuples, "("+strings.Join(marks, ",")+")")
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO `+
			t.Name+` (`+strings.Join(t.Columns, ",")+`) VALUES `+strings.Join(tuples, ","), args...); err != nil {
			return err
		}
	}
	return nil
}

// typed returns a dump's value as an argument for a column of a type, by either database's name for that.
func typed(kind string, text *string) (any, error) {
	switch {
	case text == nil:
		return nil, nil
	case strings.HasPrefix(kind, "BOOL"):
		return strconv.ParseBool(*text)
	case strings.Contains(kind, "INT"):
		return strconv.ParseInt(*text, 10, 64)
	case strings.HasPrefix(kind, "DOUBLE"), strings.HasPrefix(kind, "FLOAT"):
		return strconv.ParseFloat(*text, 64)
	}
	return storable(*text), nil
}
