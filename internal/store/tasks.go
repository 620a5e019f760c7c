package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"temper/internal/task"
)

// A Query selects tasks. Its zero value selects all of them.
type Query struct {
	Project  string
	IDPrefix string
	// Run selects the steps of one run, and NoSteps the tasks that are part of none.
	Run     string
	NoSteps bool
	Limit   int
}

// Tasks returns the tasks that match, newest first.
func (s *Store) Tasks(ctx context.Context, q Query) ([]task.Task, error) {
	if q.Limit == 0 {
		q.Limit = math.MaxInt32
	}
	rows, err := s.db.QueryContext(ctx, `
		SELECT body FROM tasks
		WHERE ($1 = '' OR project = $1) AND substr(id, 1, length($2)) = $2 AND (run = $4 OR $4 = '' AND NOT $5)
		ORDER BY created DESC, run, id LIMIT $3`,
		q.Project, q.IDPrefix, q.Limit, q.Run, q.NoSteps)
	if err != nil {
		return nil, err
	}
	return collect(rows, func(t *task.Task) error {
		var body []byte
		if err := rows.Scan(&body); err != nil {
			return err
		}
		return json.Unmarshal(body, t)
	})
}

// Task returns the task with exactly this id.
func (s *Store) Task(ctx context.Context, id string) (*task.Task, error) {
	var body []byte
	if err := s.db.QueryRowContext(ctx, `SELECT body FROM tasks WHERE id = $1`, id).Scan(&body); err != nil {
		return nil, fmt.Errorf("read task %s: %w", id, err)
	}
	var t task.Task
	return &t, json.Unmarshal(body, &t)
}

// Events returns a task's events after the given one, oldest first.
func (s *Store) Events(ctx context.Context, id string, after int64) ([]task.Event, error) {
	rows, err := s.db.QueryContext(ctx, `
		SELECT e.seq, e.at, e.kind, e.text, coalesce(s.model, ''), coalesce(s.input, 0), coalesce(s.output, 0),
			coalesce(s.cache_read, 0), coalesce(s.cache_write, 0), coalesce(s.usd, 0)
		FROM events e LEFT JOIN spend s ON s.task_id = e.task_id AND s.seq = e.seq
		WHERE e.task_id = $1 AND e.seq > $2 ORDER BY e.seq`, id, after)
	if err != nil {
		return nil, err
	}
	return collect(rows, func(e *task.Event) error {
		var at int64
		u := &e.Usage
		err := rows.Scan(&e.Seq, &at, &e.Kind, &e.Text, &u.Model, &u.Input, &u.Output, &u.CacheRead, &u.CacheWrite, &u.USD)
		e.Time = time.UnixMilli(at)
		return err
	})
}

// Pulse returns a task's last event and its status, and whether a lane has an unfinished job.
func (s *Store) Pulse(ctx context.Context, id, lane string) (last int64, status task.Status, queued bool, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT last_event, status, EXISTS (SELECT 1 FROM jobs WHERE lane = $2 AND NOT done) FROM tasks WHERE id = $1`,
		id, lane).Scan(&last, &status, &queued)
	return last, status, queued, err
}

// RequestCancel asks whoever holds the task to stop it.
func (s *Store) RequestCancel(ctx context.Context, id string) error {
	_, err := s.db.ExecContext(ctx, `UPDATE tasks SET cancelled = TRUE WHERE id = $1`, id)
	return err
}

// Add stores new tasks, all or none. They are in their first epoch, and not held.
func (s *Store) Add(ctx context.Context, tasks []*task.Task) error { return s.add(ctx, tasks, 0) }

// add is Add, with the first task held until a time.
func (s *Store) add(ctx context.Context, tasks []*task.Task, held int64) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		for i, t := range tasks {
			body, err := json.Marshal(t)
			if err == nil {
				_, err = tx.ExecContext(ctx, `INSERT INTO tasks VALUES ($1, $2, $3, $4, $4, 1, $5, FALSE, 0, $6, $7, 0, 0)`,
					t.ID, t.Origin.Project, t.Status, t.Created.UnixMilli(), map[bool]int64{true: held}[i == 0], string(body), cmp.Or(t.Step, &task.Step{}).Run)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
