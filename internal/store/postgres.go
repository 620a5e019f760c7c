package store

import (
	"cmp"
	"context"
	"crypto/x509"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"temper/internal/audit"
	"temper/internal/poll"
	"temper/internal/task"
)

// idleTimeout is how long either end waits for the other within a transaction.
// A machine that is cut off then holds no lock.
const idleTimeout = 10 * time.Second

// Connect opens a store on PostgreSQL 13 or later, creating or upgrading it as needed. dir is this
// machine's state folder.
func Connect(ctx context.Context, dir, address string) (*Store, error) {
	settings, err := pgxpool.ParseConfig(address)
	if err != nil || !strings.HasPrefix(address, "postgres") {
		// The library's error may quote the password.
		return nil, task.Invalid("TEMPER_DATABASE_URL is not the address of a PostgreSQL database",
			"postgres://USER:PASSWORD@HOST/DATABASE")
	}
	c := settings.ConnConfig
	c.ConnectTimeout, c.DialFunc = cmp.Or(c.ConnectTimeout, idleTimeout), dialer().DialContext
	c.RuntimeParams["application_name"] = "temper"
	s := newStore()
	s.db, s.listener = openPostgres(*c, false), settings
	err = s.findPooler(ctx)
	// Silence may mean a wrong address, and is reported at once. A server that has answered is waited for.
	if errors.As(err, new(*pgconn.PgError)) && unreachable(err) {
		err = s.Retry(ctx, func() error { return s.findPooler(ctx) })
	}
	if err == nil {
		err = s.Retry(ctx, func() error {
			return s.WithSchemaLock(ctx, func() error { return s.migrate(ctx, goose.DialectPostgres) })
		})
	}
	if err == nil {
		err = s.joinChain(ctx, dir)
	}
	if err != nil {
		problem := task.Explain(fmt.Errorf("open the database %s on %s: %w", c.Database, c.Host, err))
		if errors.As(err, new(x509.UnknownAuthorityError)) {
			problem.Try = "name the certificate authority for TLS in TEMPER_DATABASE_URL, with sslrootcert=FILE"
		}
		problem.Try = cmp.Or(problem.Try, "check TEMPER_DATABASE_URL, and that PostgreSQL is running")
		return nil, errors.Join(&problem, s.db.Close())
	}
	return s, nil
}

func idleSetting() string {
	return fmt.Sprint("idle_in_transaction_session_timeout = ", idleTimeout.Milliseconds())
}

func openPostgres(settings pgx.ConnConfig, pooled bool) database {
	if pooled { // A statement that was prepared under a name would be missing from the next session.
		settings.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	// A pooler refuses this setting in a connection's first message.
	db := stdlib.OpenDB(settings, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, "SET "+idleSetting())
		return err
	}))
	const connections = 8
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	db.SetConnMaxIdleTime(time.Minute)
	return database{DB: db, shared: true, pooled: pooled}
}

// findPooler makes the first connection, and opens the database anew if that leads to a pooler.
// A pooler greets a client with a process id of its own making.
func (s *Store) findPooler(ctx context.Context) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	var greeted, serving uint32
	err = conn.Raw(func(raw any) error {
		own := raw.(*stdlib.Conn).Conn()
		greeted = own.PgConn().PID()
		return own.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&serving)
	})
	_ = conn.Close() // That only gives it back.
	if err != nil || greeted == serving {
		return err
	}
	direct := s.db
	s.db = openPostgres(*s.listener.ConnConfig, true)
	return direct.Close()
}

// Pooled reports whether a pooler stands before the database, through which no notification can be awaited.
func (s *Store) Pooled() bool { return s.db.pooled }

// dialer returns one whose connections break soon after the other end has gone silent.
func dialer() *net.Dialer {
	return &net.Dialer{
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: idleTimeout / 2, Interval: time.Second, Count: 5},
		Control: func(network, _ string, c syscall.RawConn) error {
			const tcpUserTimeout = 0x12
			return c.Control(func(fd uintptr) {
				if runtime.GOOS == "linux" && network != "unix" {
					_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, tcpUserTimeout,
						int(idleTimeout.Milliseconds()))
				}
			})
		},
	}
}

// joinChain takes the audit chain's key from the database.
// Each machine keeps its own record of the newest entry that it has seen.
func (s *Store) joinChain(ctx context.Context, dir string) error {
	var id, key string
	if _, err := s.db.ExecContext(ctx, `INSERT INTO shared VALUES (1, $1, $2) ON CONFLICT DO NOTHING`,
		audit.NewKey()[:16], audit.NewKey()); err != nil {
		return err
	} else if err := s.db.QueryRowContext(ctx, `SELECT id, audit_key FROM shared`).Scan(&id, &key); err != nil {
		return err
	}
	s.chain = audit.Chain{Dir: filepath.Join(dir, "audit.shared", filepath.Base(id))}
	if err := os.MkdirAll(s.chain.Dir, 0o700); err != nil {
		return err
	}
	return locked(filepath.Join(s.chain.Dir, "lock"), func() error { return s.chain.Begin(key) })
}

// withAdvisoryLock is WithSchemaLock for all machines. A transaction holds the lock, as through a pooler nothing else
// keeps a session. Those who wait hold none, or they could leave the holder without one for its change.
func (s *Store) withAdvisoryLock(ctx context.Context, change func() error) error {
	for {
		if held, err := s.tryAdvisoryLock(ctx, change); held || err != nil {
			return err
		}
		if err := poll.Sleep(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
}

func (s *Store) tryAdvisoryLock(ctx context.Context, change func() error) (held bool, err error) {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return false, err
	}
	defer tx.Rollback()
	// The transaction is idle for as long as the change takes.
	err = tx.QueryRowContext(ctx, `SELECT pg_try_advisory_xact_lock(hashtextextended('temper schema', 0)),
		set_config('idle_in_transaction_session_timeout', '0', true)`).Scan(&held, new(string))
	if err != nil || !held {
		return false, err
	}
	return true, change()
}

// Listener returns how to connect so as to wait for notifications. It is nil on SQLite, which has none.
func (s *Store) Listener() *pgxpool.Config { return s.listener }

// unreachable reports whether an error is about the connection or the server, and not about what was asked.
func unreachable(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// The server is stopping, starting or full; it has ended an idle transaction, or a deadlock.
		return strings.HasPrefix(refusal.Code, "08") ||
			slices.Contains([]string{"57P01", "57P02", "57P03", "53300", "25P03", "40P01"}, refusal.Code)
	}
	return errors.As(err, new(*pgconn.ConnectError)) || errors.As(err, new(*net.OpError)) ||
		slices.ContainsFunc([]error{errUndecided, driver.ErrBadConn, pgconn.ErrConnClosed, io.EOF, io.ErrUnexpectedEOF},
			func(e error) bool { return errors.Is(err, e) })
}
