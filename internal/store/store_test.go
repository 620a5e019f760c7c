package store

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"temper/internal/task"
)

// TestMain also lets the test binary play another Temper process.
func TestMain(m *testing.M) {
	if len(os.Args) == 5 && os.Args[1] == "worker" {
		work(place{os.Args[2], os.Args[3]}, os.Args[4])
		return
	}
	goleak.VerifyTestMain(withDatabases{m})
}

const workerEvents = 20

// work waits for a line of input, stores a task with its events, says so, and holds the task until its input ends.
func work(at place, id string) {
	in := bufio.NewReader(os.Stdin)
	_, _ = in.ReadString('\n')
	s := must(at.open(context.Background()))
	lease := must(s.Create(context.Background(), &task.Task{ID: id}))
	defer lease.Release()
	for range workerEvents {
		check(lease.Log(task.Event{Kind: task.EventSaid}))
	}
	fmt.Println("stored")
	_, _ = io.Copy(io.Discard, in)
}

type worker struct {
	*exec.Cmd
	in  io.Writer
	out *bufio.Reader
}

func startWorker(t *testing.T, at place, id string) worker {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "worker", at.dir, at.address, id)
	cmd.Stderr = os.Stderr
	w := worker{cmd, must(cmd.StdinPipe()), bufio.NewReader(must(cmd.StdoutPipe()))}
	check(cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return w
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// A place is where a store is: in a folder, or with an address on PostgreSQL.
type place struct{ dir, address string }

func (p place) open(ctx context.Context) (*Store, error) {
	if p.address != "" {
		return Connect(ctx, p.dir, p.address)
	}
	return Open(ctx, p.dir)
}

// onEach runs a test on a new store of each database that there is.
func onEach(t *testing.T, test func(*testing.T, place)) {
	t.Helper()
	for name, address := range databases(t) {
		t.Run(name, func(t *testing.T) { test(t, place{filepath.Join(t.TempDir(), "상태 #1?%41"), address}) })
	}
}

func open(t *testing.T, at place) *Store {
	t.Helper()
	s := must(at.open(t.Context()))
	t.Cleanup(func() { check(s.Close()) })
	return s
}

func create(t *testing.T, s *Store, one *task.Task) *Lease {
	t.Helper()
	lease := must(s.Create(t.Context(), one))
	t.Cleanup(lease.Release)
	return lease
}

func TestATaskAndItsEventsOutliveTheProcess(t *testing.T) {
	onEach(t, func(t *testing.T, at place) {
		s := must(at.open(t.Context()))
		one := &task.Task{ID: "a1", Created: time.Now(), Spec: task.Spec{Goal: "'); DROP TABLE tasks; --"}}
		lease := create(t, s, one)
		var seen []task.Event
		lease.OnEvent = func(e task.Event) {
			e.Time = e.Time.Truncate(time.Millisecond)
			seen = append(seen, e)
		}
		one.Status = task.Running
		one.Spend = task.Usage{Model: "m", Input: 1, Output: 2, CacheRead: 3, CacheWrite: 1 << 40, USD: 0.0123}
		check(lease.Log(task.Event{Kind: task.EventSaid, Text: "한글 \x00 \xff"}))
		check(lease.Save(one, task.Event{Kind: task.EventSpend, Usage: one.Spend}))
		check(s.Close())

		s = open(t, at)
		same(t, one, must(s.Task(t.Context(), "a1")))
		same(t, "한글 \ufffd \ufffd", seen[0].Text)
		same(t, []int64{1, 2}, []int64{seen[0].Seq, seen[1].Seq})
		same(t, seen, must(s.Events(t.Context(), "a1", 0)))
		same(t, seen[1:], must(s.Events(t.Context(), "a1", 1)))
	})
}

func TestASaveThatFailsStoresNothing(t *testing.T) {
	onEach(t, func(t *testing.T, at place) {
		s, one := open(t, at), &task.Task{ID: "a1"}
		lease := create(t, s, one)
		must(s.db.Exec(`DROP TABLE spend`))
		if lease.Save(&task.Task{ID: "a1", Approved: true}, task.Event{Kind: task.EventSpend}) == nil {
			t.Fatal("a failed write was not reported")
		}
		same(t, one, must(s.Task(t.Context(), "a1")))
		var events int
		check(s.db.DB.QueryRow(`SELECT count(*) FROM events`).Scan(&events))
		same(t, 0, events)
	})
}

func TestQueries(t *testing.T) {
	onEach(t, func(t *testing.T, at place) {
		s := open(t, at)
		for i, id := range []string{"ab1", "ab2", "cd3"} {
			create(t, s, &task.Task{
				ID: id, Created: time.Unix(int64(i), 0), Origin: task.Origin{Project: []string{"p", "q"}[i%2]},
			})
		}
		for query, want := range map[Query]string{
			{}: "cd3 ab2 ab1", {Project: "p"}: "cd3 ab1", {IDPrefix: "ab"}: "ab1 ab2",
			{IDPrefix: "ab", Limit: 1}: "ab1", {IDPrefix: "%"}: "",
		} {
			var ids []string
			for _, one := range must(s.Tasks(t.Context(), query)) {
				ids = append(ids, one.ID)
			}
			same(t, want, strings.Join(ids, " "))
		}
	})
}

func TestAStaleHolderCanStoreNothing(t *testing.T) {
	onEach(t, func(t *testing.T, at place) {
		one := &task.Task{ID: "a1"}
		stale, other := create(t, open(t, at), one), open(t, at)
		if _, _, err := other.Claim(t.Context(), "a1"); !errors.Is(err, ErrHeld) {
			t.Fatalf("claiming a held task: %v", err)
		}
		stale.Release()
		_, fresh, err := other.Claim(t.Context(), "a1")
		check(err)
		defer fresh.Release()

		_, renewErr := stale.Renew(t.Context())
		for name, err := range map[string]error{
			"save":  stale.Save(&task.Task{ID: "a1", Approved: true}, task.Event{Kind: task.EventStatus}),
			"log":   stale.Log(task.Event{Kind: task.EventSpend, Usage: task.Usage{USD: 1}}),
			"pause": stale.Pause("account", time.Now()),
			"renew": renewErr,
		} {
			if !errors.Is(err, ErrLeaseLost) {
				t.Errorf("%s: %v", name, err)
			}
		}
		same(t, one, must(other.Task(t.Context(), "a1")))
		same(t, nil, must(other.Events(t.Context(), "a1", 0)))
		same(t, time.UnixMilli(0), must(fresh.PausedUntil("account")))
	})
}

func TestRenewingExtendsTheLeaseAndBringsACancel(t *testing.T) {
	onEach(t, func(t *testing.T, at place) {
		s := open(t, at)
		lease := create(t, s, &task.Task{ID: "a1"})
		must(s.db.Exec(`UPDATE tasks SET lease_until = 0`))
		same(t, false, must(lease.Renew(t.Context())))
		var extended bool
		check(s.db.DB.QueryRow(`SELECT lease_until > $1 FROM tasks`, now()).Scan(&extended))
		same(t, true, extended)

		check(s.RequestCancel(t.Context(), "a1"))
		same(t, true, must(lease.Renew(t.Context())))
		lease.Release()
		_, resumed, err := s.Claim(t.Context(), "a1")
		check(err)
		defer resumed.Release()
		same(t, false, must(resumed.Renew(t.Context())))
	})
}

func TestProcessesShareANewStoreAndAKilledOneLetsGo(t *testing.T) {
	onEach(t, func(t *testing.T, at place) {
		var workers []worker
		for i := range 8 {
			workers = append(workers, startWorker(t, at, fmt.Sprint(i)))
		}
		for _, w := range workers {
			fmt.Fprintln(w.in)
		}
		for _, w := range workers {
			same(t, "stored\n", must(w.out.ReadString('\n')))
		}
		s := open(t, at)
		for i, w := range workers {
			id := fmt.Sprint(i)
			if _, _, err := s.Claim(t.Context(), id); !errors.Is(err, ErrHeld) {
				t.Errorf("claiming from a live process: %v", err)
			}
			check(w.Process.Kill())
			_ = w.Wait()
			if at.address != "" {
				must(s.db.Exec(`UPDATE tasks SET lease_until = lease_until - $1 WHERE id = $2`,
					leaseTerm.Milliseconds()+1, id))
			}
			_, lease, err := s.Claim(t.Context(), id)
			check(err)
			lease.Release()
			same(t, workerEvents, len(must(s.Events(t.Context(), id, 0))))
		}
	})
}

func TestAPauseIsSharedAndNeverShortened(t *testing.T) {
	onEach(t, func(t *testing.T, at place) {
		s := open(t, at)
		a, b := create(t, s, &task.Task{ID: "a"}), create(t, s, &task.Task{ID: "b"})
		check(a.Pause("team", time.Unix(100, 0)))
		check(a.Pause("team", time.Unix(300, 0)))
		check(b.Pause("team", time.Unix(200, 0)))
		same(t, time.Unix(300, 0), must(b.PausedUntil("team")))
		same(t, time.Unix(0, 0), must(b.PausedUntil("other")))
	})
}

func TestTrustIsForOneProjectAndDigest(t *testing.T) {
	onEach(t, func(t *testing.T, at place) {
		s, ctx := open(t, at), t.Context()
		check(errors.Join(s.Trust(ctx, "p", "d"), s.Trust(ctx, "p", "d")))
		same(t, []bool{true, false, false}, []bool{
			must(s.Trusts(ctx, "p", "d")), must(s.Trusts(ctx, "p", "e")), must(s.Trusts(ctx, "q", "d")),
		})
		check(s.Distrust(ctx, "p"))
		same(t, false, must(s.Trusts(ctx, "p", "d")))
	})
}

func TestAPassExpires(t *testing.T) {
	onEach(t, func(t *testing.T, at place) {
		s, ctx := open(t, at), t.Context()
		check(s.Passes.KeepPass(ctx, "d", []byte("old")))
		same(t, "old", string(must(s.Passes.Pass(ctx, "d"))))
		must(s.db.Exec(`UPDATE passes SET at = at - $1`, passLifetime.Milliseconds()))
		same(t, nil, must(s.Passes.Pass(ctx, "d")))
		check(s.Passes.KeepPass(ctx, "d", []byte("new")))
		same(t, "new", string(must(s.Passes.Pass(ctx, "d"))))
	})
}

func TestEachMigrationRunsOnce(t *testing.T) {
	onEach(t, func(t *testing.T, at place) {
		open(t, at)
		var applied int
		check(open(t, at).db.DB.QueryRow(`SELECT count(*) FROM goose_db_version WHERE version_id > 0`).Scan(&applied))
		same(t, len(must(migrations.ReadDir("migrations"))), applied)
	})
}

func TestAStoreThatCannotBeUsedIsRefusedUntouched(t *testing.T) {
	for want, spoil := range map[string]func(dir string){
		"a newer Temper wrote this store": func(dir string) {
			s := must(Open(t.Context(), dir))
			must(s.db.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)`))
			check(s.Close())
		},
		"not a database": func(dir string) {
			check(os.WriteFile(Path(dir), bytes.Repeat([]byte("notes\n"), 100), 0o600))
		},
	} {
		dir := t.TempDir()
		spoil(dir)
		before := must(os.ReadFile(Path(dir)))
		if _, err := Open(t.Context(), dir); err == nil ||
			!strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), Path(dir)) {
			t.Errorf("error %v, want %q and the file", err, want)
		}
		same(t, before, must(os.ReadFile(Path(dir))))
	}
}

func TestOnlyTheOwnerCanReadTheFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	check(create(t, open(t, place{dir: dir}), &task.Task{ID: "a1"}).Log(task.Event{Kind: task.EventSaid}))
	must(os.Stat(Path(dir) + "-wal"))
	check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if mode := must(entry.Info()).Mode(); mode.Perm()&0o077 != 0 {
			t.Errorf("%s is %s", path, mode)
		}
		return err
	}))
}
