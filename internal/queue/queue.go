// Package queue hands stored jobs to workers. A job that has been added is done, whatever process dies in between,
// by one worker at a time, and after the jobs that were added to its lane before it.
//
// River dispatches jobs, and retries those that fail. The store's rows add the three things that River lacks:
//
//   - Order. River gets a job only once it is first in its lane, and keeps it until its row says that it is finished.
//   - Fencing. A worker writes through a lease, which is refused once another worker has the job.
//   - Take-over. A job whose worker has died goes back to River as soon as its lease shows that.
package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"temper/internal/poll"
	"temper/internal/store"
	"temper/internal/task"
)

const (
	// jobTimeout is longer than any job is expected to take. One that reaches it is interrupted, and goes on.
	jobTimeout = 7 * 24 * time.Hour
	// fetchCooldown spaces the workers' fetches, so that in a flood they leave the database to those who add jobs.
	fetchCooldown = 30 * time.Millisecond
	// maxAttempts is the most that River can count. It is a handler that decides when to give up.
	maxAttempts = math.MaxInt16
)

// A Handler does the jobs of one kind.
type Handler struct {
	Kind    string
	Workers int
	// Do may be called again for the same job, after a crash or after it has returned an error.
	// When its context ends, the cause is a task.Ending: cancelled, or interrupted to be taken up later.
	Do func(ctx context.Context, job *Job) error
}

// A Queue takes jobs, and once it runs, does those that it has a handler for.
type Queue struct {
	store    *store.Store
	river    *river.Client[*sql.Tx]
	log      *slog.Logger
	handlers map[string]Handler
	batcher  batcher
}

// Open returns the queue of a store, and creates or upgrades River's tables in it.
func Open(ctx context.Context, s *store.Store, log *slog.Logger, handlers ...Handler) (*Queue, error) {
	riverLog := slog.New(warningsOnly{log.Handler()})
	driver, err := openDriver(ctx, s, riverLog)
	if err != nil {
		return nil, fmt.Errorf("prepare the queue's tables: %w", err)
	}
	q := &Queue{store: s, log: log, handlers: map[string]Handler{}}
	config := &river.Config{
		Logger:                      riverLog,
		Workers:                     river.NewWorkers(),
		Queues:                      map[string]river.QueueConfig{},
		FetchCooldown:               fetchCooldown,
		JobTimeout:                  jobTimeout,
		MaxAttempts:                 maxAttempts,
		RetryPolicy:                 backOff{},
		CompletedJobRetentionPeriod: time.Minute,
	}
	for _, handler := range handlers {
		q.handlers[handler.Kind] = handler
		config.Queues[handler.Kind] = river.QueueConfig{MaxWorkers: handler.Workers}
	}
	river.AddWorker(config.Workers, river.WorkFunc(q.work))
	q.river, err = river.NewClient(driver, config)
	if err != nil {
		return nil, fmt.Errorf("open the queue: %w", err)
	}
	return q, nil
}

// openDriver returns River's driver for the store's database, with its tables up to date.
func openDriver(ctx context.Context, s *store.Store, log *slog.Logger) (riverdriver.Driver[*sql.Tx], error) {
	var driver riverdriver.Driver[*sql.Tx] = riversqlite.New(s.DB())
	if s.Pooled() {
		driver = riverdatabasesql.New(s.DB()) // It looks for jobs every second.
	} else if settings := s.Listener(); settings != nil {
		// It connects only once the queue runs.
		listener, err := pgxpool.NewWithConfig(ctx, settings)
		if err != nil {
			return nil, err
		}
		driver = riverdatabasesql.NewWithPgxListener(s.DB(), listener)
	}
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: log})
	if err != nil {
		return nil, err
	}
	migrate := func() error {
		_, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		return err
	}
	return driver, s.Retry(ctx, func() error { return s.WithSchemaLock(ctx, migrate) })
}

// warningsOnly drops the log records below the level of a warning.
type warningsOnly struct{ slog.Handler }

func (warningsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

// Run does jobs until ctx ends. Those under way then have the time of drain to finish, or else are put back.
// It waits for a database that is away, however long that takes.
func (q *Queue) Run(ctx context.Context, drain time.Duration) error {
	working, interrupt := context.WithCancelCause(context.WithoutCancel(ctx))
	defer interrupt(nil)
	err := poll.Until(ctx, time.Second, func() (bool, error) {
		err := q.start(working)
		if q.store.Unreachable(err) {
			q.logError(ctx, "start the queue", err)
			return false, nil
		}
		return true, err
	})
	if err != nil && ctx.Err() != nil {
		return nil
	} else if err != nil {
		return fmt.Errorf("start the queue: %w", err)
	}
	q.sweepUntilDone(ctx)

	deadline := time.AfterFunc(drain, func() {
		interrupt(task.Ending{Status: task.Interrupted, Reason: "its worker was stopped"})
	})
	defer deadline.Stop()
	if err := q.river.Stop(context.WithoutCancel(ctx)); err != nil {
		return fmt.Errorf("stop the queue: %w", err)
	}
	return nil
}

// start has River dispatch the stored jobs, which then run within ctx.
func (q *Queue) start(ctx context.Context) error {
	if err := q.adoptStoredJobs(ctx); err != nil {
		return fmt.Errorf("enqueue the stored jobs: %w", err)
	}
	return q.river.Start(ctx)
}

// adoptStoredJobs gives River the jobs that it does not know. A backup has none of River's tables,
// and an older Temper left River jobs of the kind "wake" there, which no worker takes any more.
func (q *Queue) adoptStoredJobs(ctx context.Context) error {
	for {
		old, err := q.river.JobDeleteMany(ctx, river.NewJobDeleteManyParams().Kinds("wake").First(maxListed))
		if err != nil {
			return err
		}
		if len(old.Jobs) < maxListed {
			return q.store.EnqueueAll(ctx, q.enqueue)
		}
	}
}

// Cancel stops jobs. A job that only waits for a worker is ended by this call, as all workers may be busy for hours.
func (q *Queue) Cancel(ctx context.Context, ids ...string) error {
	for _, id := range ids {
		if err := q.store.CancelJob(ctx, id); err != nil {
			return fmt.Errorf("cancel job %s: %w", id, err)
		}
	}
	for _, id := range ids {
		// River still has each job that cannot be ended here.
		if err := q.attempt(ctx, id, 0); !errors.Is(err, store.ErrHeld) {
			q.logError(ctx, "end job "+id, err)
		}
	}
	return nil
}

// Lane returns a lane's unfinished jobs, in their order.
func (q *Queue) Lane(ctx context.Context, lane string) ([]store.Job, error) {
	return q.store.Lane(ctx, lane)
}

// Knows reports whether a job has been added.
func (q *Queue) Knows(ctx context.Context, id string) (bool, error) { return q.store.HasJob(ctx, id) }

// Count returns how many jobs are being done, and how many wait.
func (q *Queue) Count(ctx context.Context) (active, pending int, err error) {
	return q.store.CountJobs(ctx)
}

// logError logs an error of something that will be tried again.
func (q *Queue) logError(ctx context.Context, doing string, err error) {
	if err != nil && ctx.Err() == nil {
		q.log.Warn("could not "+doing, "error", err)
	}
}
