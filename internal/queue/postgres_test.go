//go:build tools

package queue

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"temper/internal/store"
	"temper/test/postgres"
)

// warnings passes on the lines of a log, and drops those that nobody waits for.
type warnings chan string

func (w warnings) Write(line []byte) (int, error) {
	select {
	case w <- string(line):
	default:
	}
	return len(line), nil
}

func TestAWorkerWaitsForADatabaseThatIsAwayAsItStarts(t *testing.T) {
	server, err := postgres.Start("")
	check(t, err)
	defer server.Close()
	connect := func(address string) *store.Store {
		s, err := store.Connect(t.Context(), t.TempDir(), address)
		check(t, err)
		t.Cleanup(func() { _ = s.Close() })
		return s
	}
	address, err := server.NewDatabase()
	check(t, err)
	admin := connect(address)
	exec := func(statement string) {
		_, err := admin.DB().ExecContext(t.Context(), statement)
		check(t, err)
	}
	exec(`CREATE ROLE worker LOGIN IN ROLE temper`)
	s := connect(strings.Replace(address, "temper@", "worker@", 1))

	for name, outage := range map[string]struct{ begin, end func() }{
		"it is down": {server.Crash, func() { check(t, server.Resume()) }},
		// The store's own connections stay open, so it is River's listener that is refused.
		"it takes no new connection": {
			func() { exec(`ALTER ROLE worker CONNECTION LIMIT 0`) },
			func() { exec(`ALTER ROLE worker CONNECTION LIMIT -1`) },
		},
	} {
		log, done := make(warnings, 100), make(chan struct{})
		q, err := Open(t.Context(), s, slog.New(slog.NewTextHandler(log, nil)), Handler{
			Kind: kind, Workers: 1,
			Do: func(context.Context, *Job) error {
				close(done)
				return nil
			},
		})
		check(t, err)
		check(t, q.Add(t.Context(), store.Job{ID: name, Kind: kind, Lane: name, Body: []byte("new")}))
		outage.begin()
		ctx, stop := context.WithCancel(t.Context())
		ended := make(chan error, 1)
		go func() { ended <- q.Run(ctx, time.Minute) }()
		for waits := false; !waits; {
			select {
			case line := <-log:
				waits = strings.Contains(line, "could not start the queue")
			case err := <-ended:
				t.Fatalf("%s: the worker ended: %v", name, err)
			}
		}
		outage.end()
		select {
		case <-done:
		case err := <-ended:
			t.Fatalf("%s: the worker ended: %v", name, err)
		}
		stop()
		check(t, <-ended)
	}
}
