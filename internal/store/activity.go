package store

import (
	"context"
	"encoding/json"
	"time"

	"temper/internal/task"
)

// A Beat differs from an earlier one once something has happened. It says nothing else.
type Beat struct{ tasks, events, entries int64 }

// Beat returns that of a task with its steps, or for "" that of all tasks.
// One that starts or ends leaves an audit entry.
func (s *Store) Beat(ctx context.Context, id string) (b Beat, err error) {
	query, value := `SELECT count(*), coalesce(sum(last_event), 0), 0 FROM tasks WHERE id = $1 OR run = $1`,
		storable(id)
	if id == "" {
		query, value = `SELECT count(*), coalesce(sum(last_event), 0), (SELECT coalesce(max(seq), 0) FROM audit) `+
			`FROM tasks WHERE stage = $1`, string(task.StageLive)
	}
	err = s.db.QueryRowContext(ctx, query, value).Scan(&b.tasks, &b.events, &b.entries)
	return b, err
}

// A Day counts the tasks of one class that were started on one date.
type Day struct {
	Date string
	Tally
}

// Days counts a project's tasks since a time, or with no project all, without steps.
// A date and class may come up more than once.
func (s *Store) Days(ctx context.Context, project string, since time.Time) ([]Day, error) {
	// No time zone puts midnight within a quarter of an hour.
	rows, err := s.db.QueryContext(ctx, `SELECT min(created), class, count(*) FROM tasks
		WHERE created >= $2 AND ($1 = '' OR project = $1) AND length(run) = 0 GROUP BY created / 900000, class`,
		project, since.UnixMilli())
	if err != nil {
		return nil, err
	}
	return collect(rows, func(d *Day) error {
		var at int64
		var class []byte
		if err := rows.Scan(&at, &class, &d.Tasks); err != nil {
			return err
		}
		d.Date = time.UnixMilli(at).Format(time.DateOnly)
		return json.Unmarshal(class, &d.Class)
	})
}
