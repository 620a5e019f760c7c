package store

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"slices"
	"time"
)

// A Job is something that a server has accepted. Its row says whose turn it is and who holds it.
// When it is tried, and tried again, is up to the queue.
type Job struct {
	ID, Kind string
	// Lane is shared by jobs that must be done one at a time.
	Lane string
	// Body belongs to whoever does jobs of this kind.
	Body []byte
	// Cancelled is true once someone has asked for that, and Active while a worker has the job.
	Cancelled, Active bool
}

// ErrFinished means that a job has been done, or is not known.
var ErrFinished = errors.New("the job has been finished")

// An Enqueue is given jobs that are first in their lanes, within the transaction that found them so.
// It may be given a job more than once.
type Enqueue func(ctx context.Context, tx *sql.Tx, first []Job) error

const (
	jobColumns = `id, kind, lane, body, cancelled, active`
	// laneOrder keeps a job that has begun first, even if another machine's clock dates a newer job before it.
	laneOrder = `ORDER BY (epoch = 0), created, id`
	// firstInLane is true of the unfinished job j if no other job of its lane is ahead of it.
	firstInLane = `NOT j.done
		AND j.id = (SELECT id FROM jobs WHERE lane = j.lane AND NOT done ` + laneOrder + ` LIMIT 1)`
)

// AddJobs stores the jobs whose ids are new, and enqueues the first job of each of their lanes.
func (s *Store) AddJobs(ctx context.Context, jobs []Job, enqueue Enqueue) error {
	var lanes []string
	for _, job := range jobs {
		lanes = append(lanes, job.Lane)
	}
	return s.changeLanes(ctx, lanes, enqueue, func(tx *sql.Tx) error {
		created := time.Now().UnixMicro()
		for i, job := range jobs {
			_, err := tx.ExecContext(ctx,
				`INSERT INTO jobs VALUES ($1, $2, $3, $4, 0, 0, FALSE, FALSE, FALSE, 0, $5) ON CONFLICT DO NOTHING`,
				job.ID, job.Kind, job.Lane, created+int64(i), string(job.Body))
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// changeLanes makes a change to some lanes and enqueues the first job of each, in one transaction.
// It locks the lanes, or a job that is added just as the one before it finishes would be enqueued by neither.
func (s *Store) changeLanes(ctx context.Context, lanes []string, enqueue Enqueue, change func(*sql.Tx) error) error {
	lanes = slices.Compact(slices.Sorted(slices.Values(lanes))) // Locks that are taken in one order cannot deadlock.
	return s.db.transact(ctx, func(tx *sql.Tx) error {
		for _, lane := range lanes {
			if err := s.db.lockKey(ctx, tx, "lane "+lane); err != nil {
				return err
			}
		}
		if err := change(tx); err != nil {
			return err
		}
		var first []Job
		for _, lane := range lanes {
			found, err := readJobs(tx.QueryContext(ctx, selectLane+` LIMIT 1`, lane))
			if err != nil {
				return err
			}
			first = append(first, found...)
		}
		return enqueue(ctx, tx, first)
	})
}

// EnqueueAll enqueues the first job of every lane.
func (s *Store) EnqueueAll(ctx context.Context, enqueue Enqueue) error {
	return s.db.transact(ctx, func(tx *sql.Tx) error {
		first, err := readJobs(tx.QueryContext(ctx,
			`SELECT `+jobColumns+` FROM jobs j WHERE `+firstInLane+` ORDER BY created`))
		if err != nil {
			return err
		}
		return enqueue(ctx, tx, first)
	})
}

// ClaimJob takes a job. It fails with ErrFinished if there is nothing left to do, and with ErrHeld if a live process
// holds the job or another job is ahead of it.
func (s *Store) ClaimJob(ctx context.Context, id string) (Job, *Lease, error) {
	var job Job
	lease, err := s.lease(jobsTable, id, func(epoch *int64) error {
		const claim = `UPDATE jobs AS j SET epoch = epoch + 1, lease_until = $2, active = TRUE
			WHERE id = $1 AND (NOT active OR lease_until < $3) AND ` + firstInLane + ` RETURNING epoch, ` + jobColumns
		return s.db.QueryRowContext(ctx, claim, id, leaseEnd(), s.expiryCutoff()).
			Scan(epoch, &job.ID, &job.Kind, &job.Lane, &job.Body, &job.Cancelled, &job.Active)
	})
	if !errors.Is(err, ErrHeld) {
		return job, lease, err
	}
	err = s.db.QueryRowContext(ctx, `SELECT id FROM jobs WHERE id = $1 AND NOT done`, id).Scan(new(string))
	switch {
	case errors.Is(err, sql.ErrNoRows):
		err = ErrFinished
	case err == nil:
		err = ErrHeld
	}
	return Job{}, nil, err
}

// SaveJob stores how far a job has come.
func (l *Lease) SaveJob(body []byte) error {
	const save = `UPDATE jobs SET body = $3 WHERE id = $1 AND epoch = $2 RETURNING epoch`
	row := l.store.db.QueryRowContext(context.Background(), save, l.id, l.epoch.Load(), string(body))
	return lost(row.Scan(new(int64)))
}

// FinishJob ends a job, and enqueues the next of its lane. The id stays known, so that a duplicate does nothing.
func (l *Lease) FinishJob(lane string, enqueue Enqueue) error {
	ctx := context.Background()
	return l.store.changeLanes(ctx, []string{lane}, enqueue, func(tx *sql.Tx) error {
		const finish = `UPDATE jobs SET done = TRUE, active = FALSE, body = ''
			WHERE id = $1 AND epoch = $2 RETURNING epoch`
		return lost(tx.QueryRowContext(ctx, finish, l.id, l.epoch.Load()).Scan(new(int64)))
	})
}

// PutBack gives up a job that is not finished. It stays first in its lane.
func (l *Lease) PutBack() error {
	_, err := l.store.db.ExecContext(context.Background(),
		`UPDATE jobs SET active = FALSE WHERE id = $1 AND epoch = $2`, l.id, l.epoch.Load())
	return err
}

// JobHolders returns, by the id of each job that a worker has claimed, whether that worker is still alive.
func (s *Store) JobHolders(ctx context.Context) (map[string]bool, error) {
	// The first two conditions select the index jobs_begun.
	rows, err := s.db.QueryContext(ctx, `SELECT id, lease_until FROM jobs WHERE epoch > 0 AND NOT done AND active`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	alive := map[string]bool{}
	for rows.Next() {
		var id string
		var leaseUntil int64
		if err := rows.Scan(&id, &leaseUntil); err != nil {
			return nil, err
		}
		alive[id] = s.holderLives(id, leaseUntil)
	}
	return alive, rows.Err()
}

// holderLives goes by the lease's term on PostgreSQL, and by the holder's lock file on SQLite.
func (s *Store) holderLives(id string, leaseUntil int64) bool {
	if s.db.shared {
		return leaseUntil >= now()
	}
	lock, err := lockAlive(filepath.Join(s.locks, id))
	if err != nil {
		return true
	}
	unlockAlive(lock)
	return false
}

const selectLane = `SELECT ` + jobColumns + ` FROM jobs WHERE lane = $1 AND NOT done ` + laneOrder

// Lane returns a lane's unfinished jobs, in their order.
func (s *Store) Lane(ctx context.Context, lane string) ([]Job, error) {
	return readJobs(s.db.QueryContext(ctx, selectLane, lane))
}

func readJobs(rows *sql.Rows, err error) ([]Job, error) {
	if err != nil {
		return nil, err
	}
	return collect(rows, func(j *Job) error {
		return rows.Scan(&j.ID, &j.Kind, &j.Lane, &j.Body, &j.Cancelled, &j.Active)
	})
}

// HasJob reports whether there is a job with this id, finished or not.
func (s *Store) HasJob(ctx context.Context, id string) (has bool, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT count(*) > 0 FROM jobs WHERE id = $1`, id).Scan(&has)
	return has, err
}

// CancelJob asks a job to stop.
func (s *Store) CancelJob(ctx context.Context, id string) error {
	_, err := s.db.ExecContext(ctx, `UPDATE jobs SET cancelled = TRUE WHERE id = $1`, id)
	return err
}

// CountJobs returns how many jobs a worker has, and how many wait for one.
func (s *Store) CountJobs(ctx context.Context) (active, pending int, err error) {
	const count = `SELECT count(*) FILTER (WHERE active), count(*) FILTER (WHERE NOT active) FROM jobs WHERE NOT done`
	err = s.db.QueryRowContext(ctx, count).Scan(&active, &pending)
	return active, pending, err
}

// ForgetJobs drops the finished jobs that arrived before a time.
func (s *Store) ForgetJobs(ctx context.Context, before time.Time) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM jobs WHERE done AND created < $1`, before.UnixMicro())
	return err
}

// DB returns the database, for the queue's own tables.
func (s *Store) DB() *sql.DB { return s.db.DB }
