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

// inTurn is the order of a lane. A job that has begun stays first, whatever another machine's clock has said since.
const inTurn = `ORDER BY (epoch = 0), created, id`

// first is true of the job j that no other of its lane is ahead of.
const first = `NOT j.done AND j.id = (SELECT id FROM jobs WHERE lane = j.lane AND NOT done ` + inTurn + ` LIMIT 1)`

// A job that nobody takes is overdue after grace, or while others are ahead of it, after a long wait.
const grace, longWait = 5 * time.Second, 10 * time.Minute

const jobColumns = `id, kind, lane, body, cancelled, active, failures`

// AddJobs stores the jobs whose ids are new, and shows those to announce in the same transaction.
func (s *Store) AddJobs(ctx context.Context, jobs []Job, announce func(*sql.Tx, []Job) error) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		var added []Job
		at := time.Now()
		for i, j := range jobs {
			result, err := tx.ExecContext(ctx, `INSERT INTO jobs VALUES ($1, $2, $3, $4, 0,
				CASE WHEN EXISTS (SELECT 1 FROM jobs WHERE lane = $3 AND NOT done) THEN CAST($7 AS BIGINT) ELSE $5 END, FALSE, FALSE, FALSE, 0, $6) ON CONFLICT DO NOTHING`,
				j.ID, j.Kind, j.Lane, at.UnixMicro()+int64(i), at.Add(grace).UnixMilli(), string(j.Body), at.Add(longWait).UnixMilli())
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
func (l *Lease) SaveJob(body []byte) error {
	return lost(l.store.db.QueryRowContext(context.Background(),
		`UPDATE jobs SET body = $3 WHERE id = $1 AND epoch = $2 RETURNING epoch`, l.id, l.epoch.Load(), string(body)).Scan(new(int64)))
}

// FinishJob ends a job, and returns the next of its lane, if there is one. Its id stays known, so that a duplicate does nothing.
func (l *Lease) FinishJob() (next []Job, _ error) {
	ctx := context.Background()
	err := l.store.transact(ctx, func(tx *sql.Tx) (err error) {
		var lane string
		err = tx.QueryRowContext(ctx, `UPDATE jobs SET done = TRUE, active = FALSE, body = '' WHERE id = $1 AND epoch = $2 RETURNING lane`, l.id, l.epoch.Load()).Scan(&lane)
		if err == nil {
			next, err = readJobs(tx.QueryContext(ctx, `UPDATE jobs SET lease_until = $2
				WHERE id = (SELECT id FROM jobs WHERE lane = $1 AND NOT done `+inTurn+` LIMIT 1) RETURNING `+jobColumns, lane, time.Now().Add(grace).UnixMilli()))
		}
		return lost(err)
	})
	return next, err
}

// PutBack leaves a job to be taken again after a wait. Any wait counts as a failure.
func (l *Lease) PutBack(wait time.Duration) error {
	_, err := l.store.db.ExecContext(context.Background(), `UPDATE jobs SET active = FALSE, lease_until = $3, failures = failures + $4 WHERE id = $1 AND epoch = $2`,
		l.id, l.epoch.Load(), time.Now().Add(wait).UnixMilli(), min(int64(wait), 1))
	return err
}

// Lane returns a lane's unfinished jobs, in their order.
func (s *Store) Lane(ctx context.Context, lane string) ([]Job, error) {
	return readJobs(s.db.QueryContext(ctx, `SELECT `+jobColumns+` FROM jobs WHERE lane = $1 AND NOT done `+inTurn, lane))
}

// Overdue returns jobs of a kind whose turn it is, and whose lease or wait had run out by a time.
func (s *Store) Overdue(ctx context.Context, kind string, by time.Time, most int) ([]Job, error) {
	return readJobs(s.db.QueryContext(ctx,
		`SELECT `+jobColumns+` FROM jobs j WHERE kind = $1 AND lease_until < $2 AND `+first+` ORDER BY lease_until LIMIT $3`, kind, by.UnixMilli(), most))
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
