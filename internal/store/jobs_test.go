package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"
)

// enqueued records the ids that the store has enqueued.
type enqueued struct {
	mu  sync.Mutex
	ids []string
}

func (e *enqueued) add(_ context.Context, _ *sql.Tx, jobs []Job) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, job := range jobs {
		e.ids = append(e.ids, job.ID)
	}
	return nil
}

func (e *enqueued) take() (ids []string) {
	ids, e.ids = e.ids, nil
	return ids
}

func TestALaneIsDoneInOrderAndEachJobOnce(t *testing.T) {
	onEach(t, func(t *testing.T, at place) {
		s, ctx, queue := open(t, at), t.Context(), &enqueued{}
		refuses := func(id string, want error) {
			t.Helper()
			if _, _, err := s.ClaimJob(ctx, id); !errors.Is(err, want) {
				t.Errorf("job %s: %v", id, err)
			}
		}
		z, a := Job{ID: "z", Kind: "k", Lane: "one"}, Job{ID: "a", Kind: "k", Lane: "one"}
		check(s.AddJobs(ctx, []Job{z, a, {ID: "m", Kind: "k", Lane: "two"}, z}, queue.add))
		same(t, []string{"z", "m"}, queue.take())
		check(s.EnqueueAll(ctx, queue.add))
		same(t, []string{"z", "m"}, queue.take())

		_, first, err := s.ClaimJob(ctx, "z")
		check(errors.Join(err, first.SaveJob([]byte("half")), s.CancelJob(ctx, "z")))
		refuses("z", ErrHeld)
		refuses("a", ErrHeld)
		same(t, map[string]bool{"z": true}, must(s.JobHolders(ctx)))
		check(first.PutBack())
		first.Release()
		same(t, map[string]bool{}, must(s.JobHolders(ctx)))

		job, second, err := s.ClaimJob(ctx, "z")
		check(err)
		same(t, Job{ID: "z", Kind: "k", Lane: "one", Body: []byte("half"), Cancelled: true, Active: true}, job)
		if err := first.FinishJob("one", queue.add); !errors.Is(err, ErrLeaseLost) {
			t.Error(err)
		}
		check(second.FinishJob("one", queue.add))
		second.Release()
		same(t, []string{"a"}, queue.take())
		check(s.AddJobs(ctx, []Job{z}, queue.add))
		refuses("z", ErrFinished)

		check(s.ForgetJobs(ctx, time.Now().Add(time.Second)))
		refuses("z", ErrFinished)
		active, pending, err := s.CountJobs(ctx)
		check(err)
		same(t, "0 2 false", fmt.Sprint(active, pending, must(s.HasJob(ctx, "z"))))
	})
}

func TestAJobsHolderIsSeenToBeGone(t *testing.T) {
	onEach(t, func(t *testing.T, at place) {
		s, ctx := open(t, at), t.Context()
		check(s.AddJobs(ctx, []Job{{ID: "a"}}, new(enqueued).add))
		_, lease, err := s.ClaimJob(ctx, "a")
		check(err)
		lease.Release()
		must(s.db.Exec(`UPDATE jobs SET lease_until = 1`))
		same(t, map[string]bool{"a": false}, must(s.JobHolders(ctx)))
	})
}

func TestAJobThatIsAddedAsItsLaneEmptiesIsEnqueued(t *testing.T) {
	onEach(t, func(t *testing.T, at place) {
		s, ctx, queue := open(t, at), t.Context(), &enqueued{}
		check(s.AddJobs(ctx, []Job{{ID: "0"}}, queue.add))
		for i := range 30 {
			_, lease, err := s.ClaimJob(ctx, fmt.Sprint(i))
			check(err)
			var both sync.WaitGroup
			both.Go(func() { check(lease.FinishJob("", queue.add)) })
			both.Go(func() { check(s.AddJobs(ctx, []Job{{ID: fmt.Sprint(i + 1)}}, queue.add)) })
			both.Wait()
			lease.Release()
			same(t, fmt.Sprint(i+1), queue.ids[len(queue.ids)-1])
		}
	})
}
