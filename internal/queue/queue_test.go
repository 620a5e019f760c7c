package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/riverqueue/river"

	"temper/internal/store"
	"temper/internal/task"
)

const kind = "test"

// A fixture is a queue on a new store, whose handler waits for the test to say how each attempt ends.
type fixture struct {
	*Queue
	t        *testing.T
	attempts chan attempt
}

// An attempt is a call of the handler, which returns what is sent to end.
type attempt struct {
	*Job
	ctx context.Context
	end chan error
}

func newFixture(t *testing.T, workers int) *fixture {
	t.Helper()
	t.Parallel()
	s, err := store.Open(t.Context(), t.TempDir())
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	f := &fixture{t: t, attempts: make(chan attempt, 100)}
	f.Queue = f.open(s, workers)
	return f
}

func (f *fixture) open(s *store.Store, workers int) *Queue {
	do := func(ctx context.Context, job *Job) error {
		a := attempt{Job: job, ctx: ctx, end: make(chan error, 1)}
		f.attempts <- a
		select {
		case err := <-a.end:
			return err
		case <-ctx.Done():
			if job.Cancelled {
				return nil
			}
			return context.Cause(ctx)
		}
	}
	q, err := Open(f.t.Context(), s, slog.New(slog.DiscardHandler), Handler{Kind: kind, Workers: workers, Do: do})
	check(f.t, err)
	return q
}

// run runs the queue until the test ends, or until stop is called.
func (f *fixture) run(drain time.Duration) (stop func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	stopped := make(chan error, 1)
	go func() { stopped <- f.Run(ctx, drain) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-stopped; err != nil {
			f.t.Error(err)
		}
	})
	f.t.Cleanup(stop)
	return stop
}

func (f *fixture) add(lane string, ids ...string) {
	f.t.Helper()
	for _, id := range ids {
		check(f.t, f.Add(f.t.Context(), store.Job{ID: id, Kind: kind, Lane: lane, Body: []byte("new")}))
	}
}

// next returns the next attempt, which must be at this job.
func (f *fixture) next(id string) attempt {
	f.t.Helper()
	select {
	case a := <-f.attempts:
		same(f.t, id, a.ID)
		return a
	case <-time.After(time.Minute):
		f.t.Fatalf("job %s was not begun", id)
		return attempt{}
	}
}

func (f *fixture) exec(statement string, args ...any) {
	f.t.Helper()
	_, err := f.store.DB().ExecContext(f.t.Context(), statement, args...)
	check(f.t, err)
}

// fetchAll changes River's jobs as a worker's fetch does.
func (f *fixture) fetchAll() {
	f.exec(`UPDATE river_job SET state = 'running', attempt = attempt + 1, attempted_at = datetime('now', 'subsec')`)
}

func (f *fixture) counts() []int {
	active, pending, err := f.Count(f.t.Context())
	check(f.t, err)
	return []int{active, pending}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}
}

func TestALaneIsDoneInOrderBesideOtherLanes(t *testing.T) {
	f := newFixture(t, 3)
	f.add("one", "z", "a", "z")
	f.run(0)
	z := f.next("z")
	f.add("two", "m")
	m := f.next("m")
	same(t, []int{2, 1}, f.counts())
	z.end <- nil
	a := f.next("a")
	f.add("one", "z", "last")
	m.end <- nil
	a.end <- nil
	f.next("last")
}

func TestJobsThatAreAddedTogetherAreEachDoneOnce(t *testing.T) {
	const count = 40
	f := newFixture(t, count)
	stop := f.run(time.Minute)
	var adding sync.WaitGroup
	for i := range 2 * count {
		adding.Go(func() { f.add(fmt.Sprint("lane", i%count/2), fmt.Sprint("job", i%count)) })
	}
	adding.Wait()
	done := map[string]bool{}
	for range count {
		a := <-f.attempts
		done[a.ID] = true
		a.end <- nil
	}
	stop()
	same(t, count, len(done))
	same(t, []int{0, 0}, f.counts())
}

func TestAFailedJobWaitsAndKeepsItsPlaceAndProgress(t *testing.T) {
	f := newFixture(t, 2)
	f.add("lane", "failing", "behind")
	f.run(0)
	first := f.next("failing")
	check(t, first.Save([]byte("half")))
	failed := time.Now()
	first.end <- errors.New("the password hunter2 is wrong")

	second := f.next("failing")
	if waited := time.Since(failed); waited < time.Second-time.Millisecond {
		t.Errorf("it was tried again after %s", waited)
	}
	same(t, "0 1 half", fmt.Sprintf("%d %d %s", first.Failures, second.Failures, second.Body))
	listed, err := f.river.JobList(t.Context(), river.NewJobListParams())
	check(t, err)
	same(t, errFailed.Error(), listed.Jobs[0].Errors[0].Error)
	second.end <- nil
	same(t, 0, f.next("behind").Failures)
}

func TestTheWaitGrowsToTenMinutes(t *testing.T) {
	var waits []string
	for _, failures := range []int{1, 2, 3, 4, 5, 6, maxAttempts} {
		waits = append(waits, retryDelay(failures).String())
	}
	same(t, []string{"1s", "4s", "16s", "1m4s", "4m16s", "10m0s", "10m0s"}, waits)
}

func TestAStoppedWorkersJobIsPutBackAndHasNotFailed(t *testing.T) {
	f := newFixture(t, 1)
	f.add("lane", "long")
	stop := f.run(time.Millisecond)
	first := f.next("long")
	stop()
	ending, _ := errors.AsType[task.Ending](context.Cause(first.ctx))
	same(t, task.Interrupted, ending.Status)
	same(t, []int{0, 1}, f.counts())

	f.Queue = f.open(f.store, 1)
	f.run(0)
	same(t, 0, f.next("long").Failures)
}

func TestADeadWorkersJobIsTakenOverAndItsWritesAreRefused(t *testing.T) {
	f := newFixture(t, 1)
	f.add("lane", "orphan")
	f.fetchAll()
	_, dead, err := f.store.ClaimJob(t.Context(), "orphan")
	check(t, err)
	check(t, dead.SaveJob([]byte("half")))
	dead.Release() // The kernel does this for a process that dies.

	f.run(0)
	taken := f.next("orphan")
	same(t, "0 half", fmt.Sprintf("%d %s", taken.Failures, taken.Body))
	for _, err := range []error{dead.SaveJob(nil), dead.FinishJob("lane", f.enqueue)} {
		if !errors.Is(err, store.ErrLeaseLost) {
			t.Error(err)
		}
	}
}

func TestAJobIsTakenOverFromAWorkerThatDiedBeforeItsClaim(t *testing.T) {
	f := newFixture(t, 1)
	f.add("lane", "orphan")
	f.fetchAll()
	f.run(0)
	same(t, 0, f.next("orphan").Failures)
}

func TestALiveWorkersJobIsLeftAloneAndNeverDropped(t *testing.T) {
	f := newFixture(t, 1)
	f.add("lane", "held")
	f.fetchAll()
	_, lease, err := f.store.ClaimJob(t.Context(), "held")
	check(t, err)
	defer lease.Release()
	unclaimed, err := f.sweep(t.Context(), nil)
	check(t, err)
	_, err = f.sweep(t.Context(), unclaimed)
	check(t, err)
	listed, err := f.river.JobList(t.Context(), river.NewJobListParams())
	check(t, err)
	same(t, "running", listed.Jobs[0].State)

	err = f.work(t.Context(), &river.Job[jobArgs]{JobRow: listed.Jobs[0], Args: jobArgs{"held"}})
	if !errors.As(err, new(*river.JobSnoozeError)) || len(f.attempts) > 0 {
		t.Errorf("a second worker made %d attempts, and answered %v", len(f.attempts), err)
	}
}

func TestCancelEndsWaitingJobsWhileAllWorkersAreBusy(t *testing.T) {
	f := newFixture(t, 1)
	f.add("busy", "running")
	f.run(0)
	running := f.next("running")
	f.add("lane", "first", "second")
	check(t, f.Cancel(t.Context(), "first", "second"))
	same(t, []bool{true, true}, []bool{f.next("first").Cancelled, f.next("second").Cancelled})
	same(t, []int{1, 0}, f.counts())

	check(t, f.Cancel(t.Context(), "running"))
	<-running.ctx.Done()
	ending, _ := errors.AsType[task.Ending](context.Cause(running.ctx))
	same(t, task.Cancelled, ending.Status)
}

// wakeArgs is the River job that older versions stored.
type wakeArgs jobArgs

func (wakeArgs) Kind() string { return "wake" }

func TestJobsThatRiverDoesNotKnowAreDone(t *testing.T) {
	f := newFixture(t, 1)
	later := time.Now().Add(10 * time.Minute).UnixMilli()
	for i, row := range []struct {
		id, lane        string
		epoch, failures int
		active          bool
	}{
		{id: "was-running", lane: "one", epoch: 1, active: true},
		{id: "had-failed", lane: "two", epoch: 6, failures: 6},
		{id: "was-new", lane: "three"},
		{id: "was-behind", lane: "one"},
	} {
		f.exec(`INSERT INTO jobs VALUES ($1, $2, $3, $4, $5, $6, FALSE, $7, FALSE, $8, 'kept')`,
			row.id, kind, row.lane, i, row.epoch, later, row.active, row.failures)
	}
	old, err := river.NewClient(f.river.Driver(), &river.Config{})
	check(t, err)
	_, err = old.Insert(t.Context(), wakeArgs{"was-new"}, &river.InsertOpts{Queue: "unserved", MaxAttempts: 1})
	check(t, err)

	f.run(0)
	for _, id := range []string{"was-running", "had-failed", "was-new", "was-behind"} {
		a := f.next(id)
		same(t, "kept", string(a.Body))
		a.end <- nil
	}
	left, err := f.river.JobList(t.Context(), river.NewJobListParams().Kinds("wake"))
	check(t, err)
	same(t, 0, len(left.Jobs))
}
