package store

import (
	"context"
	"database/sql"
	"time"
)

// A Job is something that a server has accepted. Its body belongs to whoever does jobs of its kind.
type Job struct {
	ID, Kind string
	// Lane is shared by jobs that must be done one at a time.
	Lane string
	Body []byte

	// Cancelled is true once someone has asked for that, and Active while a worker has the job.
	Cancelled, Active bool
	// Failures counts the times that it was put back after an error.
	Failures int
}

// first is true of the job j that no other of its lane is ahead of.
const first = `NOT j.done AND NOT EXISTS (SELECT 1 FROM jobs e WHERE e.lane = j.lane AND NOT e.done AND e.id <> j.id
	AND (e.epoch > 0 AND j.epoch = 0 OR (e.epoch > 0) = (j.epoch > 0) AND (e.created, e.id) < (j.created, j.id)))`

const jobColumns = `id, kind, lane, body, cancelled, active, failures`

// AddJobs stores the jobs whose ids are new, and shows those to announce in the same transaction.
func (s *Store) AddJobs(ctx context.Context, jobs []Job, announce func(*sql.Tx, []Job) error) error {
	const grace = 5 * time.Second
	return s.transact(ctx, func(tx *sql.Tx) error {
		var added []Job
		at := time.Now()
		for i, j := range jobs {
			result, err := tx.ExecContext(ctx, `INSERT INTO jobs VALUES ($1, $2, $3, $4, 0, $5, FALSE, FALSE, FALSE, 0, $6) ON CONFLICT DO NOTHING`,
				j.ID, j.Kind, j.Lane, at.UnixMicro()+int64(i), at.Add(grace).UnixMilli(), string(j.Body))
			if err != nil {
				return err
			}
			if count, _ := result.RowsAffected(); count > 0 {
				added = append(added, j)
			}
		}
		return announce(tx, added)
	})
}

// ClaimJob takes a job whose turn it is. For any other, or one that a live process holds, the error is ErrHeld.
func (s *Store) ClaimJob(ctx context.Context, id string) (Job, *Lease, error) {
	var job Job
	lease, err := s.lease(jobsTable, id, func(epoch *int64) error {
		return s.db.QueryRowContext(ctx, `UPDATE jobs AS j SET epoch = epoch + 1, lease_until = $2, active = TRUE
			WHERE id = $1 AND (NOT active OR lease_until < $3) AND `+first+` RETURNING epoch, `+jobColumns, id, leaseEnd(), s.lapsed()).
			Scan(epoch, &job.ID, &job.Kind, &job.Lane, &job.Body, &job.Cancelled, &job.Active, &job.Failures)
	})
	return job, lease, err
}

// SaveJob stores how far a job has come.
func (l *Lease) SaveJob(body []byte) error { return l.updateJob(`body = $3`, string(body)) }

// FinishJob ends a job. Its id stays known, so that a duplicate does nothing.
func (l *Lease) FinishJob() error { return l.updateJob(`done = TRUE, active = FALSE, body = $3`, "") }

// PutBack leaves a job to be taken again after a wait. Any wait counts as a failure.
func (l *Lease) PutBack(wait time.Duration) error {
	_, err := l.store.db.ExecContext(context.Background(), `UPDATE jobs SET active = FALSE, lease_until = $3, failures = failures + $4 WHERE id = $1 AND epoch = $2`,
		l.id, l.epoch.Load(), time.Now().Add(wait).UnixMilli(), min(int64(wait), 1))
	return err
}

func (l *Lease) updateJob(assignments, body string) error {
	return lost(l.store.db.QueryRowContext(context.Background(),
		`UPDATE jobs SET `+assignments+` WHERE id = $1 AND epoch = $2 RETURNING epoch`, l.id, l.epoch.Load(), body).Scan(new(int64)))
}

// Lane returns a lane's unfinished jobs, in their order.
func (s *Store) Lane(ctx context.Context, lane string) ([]Job, error) {
	return readJobs(s.db.QueryContext(ctx, `SELECT `+jobColumns+` FROM jobs WHERE lane = $1 AND NOT done ORDER BY epoch = 0, created, id`, lane))
}

// Overdue returns the oldest jobs of a kind whose turn it is, and whose lease or wait had run out by a time.
func (s *Store) Overdue(ctx context.Context, kind string, by time.Time, most int) ([]Job, error) {
	return readJobs(s.db.QueryContext(ctx,
		`SELECT `+jobColumns+` FROM jobs j WHERE kind = $1 AND lease_until < $2 AND `+first+` ORDER BY created LIMIT $3`, kind, by.UnixMilli(), most))
}

func readJobs(rows *sql.Rows, err error) ([]Job, error) {
	if err != nil {
		return nil, err
	}
	return collect(rows, func(j *Job) error {
		return rows.Scan(&j.ID, &j.Kind, &j.Lane, &j.Body, &j.Cancelled, &j.Active, &j.Failures)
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
	err = s.db.QueryRowContext(ctx, `SELECT count(*) FILTER (WHERE active), count(*) FILTER (WHERE NOT active) FROM jobs WHERE NOT done`).Scan(&active, &pending)
	return active, pending, err
}

// ForgetJobs drops the finished jobs that arrived before a time.
func (s *Store) ForgetJobs(ctx context.Context, before time.Time) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM jobs WHERE done AND created < $1`, before.UnixMicro())
	return err
}

// DB returns the database, for the queue's own tables.
func (s *Store) DB() *sql.DB { return s.db.DB }
