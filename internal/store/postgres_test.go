//go:build tools

package store

import (
	"database/sql"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"temper/internal/task"
	"temper/test/postgres"
)

var server = sync.OnceValue(func() *postgres.Server { return must(postgres.Start("")) })

type withDatabases struct{ *testing.M }

func (m withDatabases) Run() int {
	defer server().Close()
	return m.M.Run()
}

// databases returns the address of an empty one. The same tests run on SQLite without the tag.
func databases(*testing.T) map[string]string {
	return map[string]string{"PostgreSQL": must(server().NewDatabase())}
}

func TestEachWriteIsStoredOnceAcrossCrashes(t *testing.T) {
	s := open(t, place{t.TempDir(), must(server().NewDatabase())})
	one := &task.Task{ID: "a1"}
	lease, crashed := create(t, s, one), make(chan struct{})
	go func() {
		defer close(crashed)
		for range 2 {
			time.Sleep(100 * time.Millisecond)
			server().Crash()
			check(server().Resume())
		}
	}()
	saves := 0
	for over := false; !over; saves++ {
		select {
		case <-crashed:
			over = true
		default:
		}
		check(lease.Save(one, task.Event{Kind: task.EventStatus}))
	}
	finding := must(s.Chain().Verify(s.AuditLines(t.Context())))
	same(t, []int{saves, saves}, []int{len(must(s.Events(t.Context(), "a1", 0))), int(finding.Entries)})
	same(t, true, finding.Valid)
}

func TestACommitWithoutAnAnswerIsLookedUp(t *testing.T) {
	s := open(t, place{t.TempDir(), must(server().NewDatabase())})
	for _, want := range []bool{true, false} {
		end := (*sql.Tx).Rollback
		if want {
			end = (*sql.Tx).Commit
		}
		tx, id := must(s.db.Begin()), ""
		check(tx.QueryRow(`SELECT pg_current_xact_id()::text`).Scan(&id))
		if _, err := s.db.committed(t.Context(), id); !errors.Is(err, errUndecided) {
			t.Error(err)
		}
		check(end(tx))
		same(t, want, must(s.db.committed(t.Context(), id)))
	}
	same(t, false, must(s.db.committed(t.Context(), "999999999")))
}

func TestAnAddressThatCannotBeUsedIsExplainedWithoutItsPassword(t *testing.T) {
	newer := must(server().NewDatabase())
	must(open(t, place{t.TempDir(), newer}).db.Exec(
		`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)`))
	for address, want := range map[string]string{
		"mysql://u:hunter2@db/x":                      "is not the address",
		"postgres://u:hunter2@db:port/x":              "is not the address",
		"postgres://u:hunter2@/x?host=" + t.TempDir(): "open the database x",
		strings.Replace(newer, "@/t", "@/missing", 1): "does not exist",
		newer: "a newer Temper wrote this store",
	} {
		if _, err := Connect(t.Context(), t.TempDir(), address); err == nil ||
			!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", address, err)
		}
	}
}
