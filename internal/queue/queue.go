// Package queue hands stored jobs to workers, through River.
//
// A job that has been added is done, whatever process dies in between, and by one worker at a time.
// The store's row says how a job stands. River's only wakes a worker, so one too many does no harm,
// and one that is lost is made up for: River itself cannot tell that a worker has died.
package queue

import (
	"context"
	"database/sql"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"temper/internal/store"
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
	handlers map[string]*crew
	intake   intake
}

// A wake tells a worker to look at a job.
type wake struct {
	ID string `json:"id"`
}

func (wake) Kind() string { return "wake" }

// Open readies the queue of a store.
func Open(ctx context.Context, s *store.Store, log *slog.Logger, handlers ...Handler) (*Queue, error) {
	// No job is expected to take this long. One that does is interrupted, and goes on.
	const longest = 7 * 24 * time.Hour
	// Workers fetch no oftener than this, so that in a flood they leave the database to those who add jobs.
	const pace = 30 * time.Millisecond
	q := &Queue{store: s, log: log, handlers: map[string]*crew{}}
	var driver riverdriver.Driver[*sql.Tx] = riversqlite.New(s.DB())
	if settings := s.Listener(); settings != nil {
		// It connects only once the queue runs.
		listener, err := pgxpool.NewWithConfig(ctx, settings)
		if err != nil {
			return nil, err
		}
		driver = riverdatabasesql.NewWithPgxListener(s.DB(), listener)
	}
	quiet := slog.New(warnings{log.Handler()})
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: quiet})
	if err == nil {
		err = s.Alone(ctx, func() error {
			_, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	settings := &river.Config{
		Logger: quiet, Workers: river.NewWorkers(), Queues: map[string]river.QueueConfig{}, FetchCooldown: pace,
		JobTimeout: longest, RescueStuckJobsAfter: longest, MaxAttempts: 1, CompletedJobRetentionPeriod: time.Minute,
	}
	for _, handler := range handlers {
		q.handlers[handler.Kind], settings.Queues[handler.Kind] = &crew{Handler: handler}, river.QueueConfig{MaxWorkers: handler.Workers}
	}
	river.AddWorker(settings.Workers, river.WorkFunc(func(ctx context.Context, job *river.Job[wake]) error {
		q.work(ctx, job.Args.ID)
		return nil
	}))
	q.river, err = river.NewClient(driver, settings)
	return q, err
}

// warnings passes on what River has to say, from warnings up.
type warnings struct{ slog.Handler }

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func wakes(jobs []store.Job) []river.InsertManyParams {
	all := make([]river.InsertManyParams, len(jobs))
	for i, job := range jobs {
		all[i] = river.InsertManyParams{Args: wake{job.ID}, InsertOpts: &river.InsertOpts{Queue: job.Kind}}
	}
	return all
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

// Cancel stops jobs. Those that wait for a worker, and for no other job, are ended here and now.
func (q *Queue) Cancel(ctx context.Context, ids ...string) error {
	for _, id := range ids {
		if err := q.store.CancelJob(ctx, id); err != nil {
			return err
		}
	}
	for _, id := range ids {
		q.work(ctx, id)
	}
	return nil
}
