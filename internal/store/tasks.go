package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"

	"temper/internal/task"
)

// A Query selects tasks. Its zero value selects all of them.
type Query struct {
	Project  string
	IDPrefix string
	// Run selects the steps of one run, and NoSteps the tasks that are part of none.
	Run     string
	NoSteps bool
	// Begun leaves out the steps whose turn has not come, or never did.
	Begun  bool
	Stage  task.Stage
	Status task.Status
	Limit  int
}

// Tasks returns the tasks that match, newest first; or for a prefix, by id.
func (s *Store) Tasks(ctx context.Context, q Query) ([]task.Task, error) {
	// Only what is asked for is in the query, so that the database can choose an index.
	where, order, args := "TRUE", "created DESC, run, id", []any{cmp.Or(int64(q.Limit), math.MaxInt64)}
	and := func(condition, value string) {
		if value != "" {
			args = append(args, storable(value))
			where += fmt.Sprintf(" AND %s $%d", condition, len(args))
		}
	}
	and("project =", q.Project)
	and("run =", q.Run)
	and("stage =", string(q.Stage))
	and("status =", string(q.Status))
	if q.IDPrefix != "" {
		order = s.bytewiseID()
		and(order+" >=", q.IDPrefix)
		and(order+" <", q.IDPrefix+string(unicode.MaxRune))
	}
	if q.NoSteps {
		where += " AND length(run) = 0" // SQLite would take run = '' for a narrow condition.
	}
	if q.Begun {
		where += " AND status NOT IN ('pending', 'skipped')"
	}
	rows, err := s.db.QueryContext(ctx, `SELECT body FROM tasks WHERE `+where+` ORDER BY `+order+` LIMIT $1`, args...)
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

// bytewiseID is the id column in an order that no language's rules have a say in.
func (s *Store) bytewiseID() string {
	if s.db.shared {
		return `id COLLATE "C"`
	}
	return "id"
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
	return s.SomeEvents(ctx, id, after, math.MaxInt64)
}

// SomeEvents returns the first so many of those.
func (s *Store) SomeEvents(ctx context.Context, id string, after, limit int64) ([]task.Event, error) {
	rows, err := s.db.QueryContext(ctx, `
		SELECT e.seq, e.at, e.kind, e.text, coalesce(s.model, ''), coalesce(s.input, 0), coalesce(s.output, 0),
			coalesce(s.cache_read, 0), coalesce(s.cache_write, 0), coalesce(s.usd, 0)
		FROM events e LEFT JOIN spend s ON s.task_id = e.task_id AND s.seq = e.seq
		WHERE e.task_id = $1 AND e.seq > $2 ORDER BY e.seq LIMIT $3`, id, after, limit)
	if err != nil {
		return nil, err
	}
	return collect(rows, func(e *task.Event) error {
		var at int64
		u := &e.Usage
		err := rows.Scan(&e.Seq, &at, &e.Kind, &e.Text, &u.Model, &u.Input, &u.Output, &u.CacheRead,
			&u.CacheWrite, &u.USD)
		e.Time = time.UnixMilli(at)
		return err
	})
}

// Pulse returns a task's last event and its status, and whether a lane has an unfinished job.
func (s *Store) Pulse(ctx context.Context, id, lane string) (last int64, status task.Status, queued bool, err error) {
	err = s.db.QueryRowContext(ctx,
		`SELECT last_event, status, EXISTS (SELECT 1 FROM jobs WHERE lane = $2 AND NOT done) FROM tasks WHERE id = $1`,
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
func (s *Store) add(ctx context.Context, tasks []*task.Task, until int64) error {
	return s.db.transact(ctx, func(tx *sql.Tx) error {
		counts, held := tallyDeltas{}, until
		for _, t := range tasks {
			class := ClassOf(t, false).stored()
			body, err := json.Marshal(t)
			if err == nil {
				_, err = tx.ExecContext(ctx,
					`INSERT INTO tasks (id, project, status, created, updated, epoch, lease_until, cancelled, `+
						`last_event, body, run, stage, class)
					VALUES ($1, $2, $3, $4, $4, 1, $5, FALSE, 0, $6, $7, $8, $9)`,
					t.ID, t.Origin.Project, t.Status, t.Created.UnixMilli(), held,
					string(body), cmp.Or(t.Step, &task.Step{}).Run, t.Stage(), class)
			}
			held = 0
			counts[[2]string{t.Origin.Project, class}]++
			if err != nil {
				return err
			}
		}
		return counts.apply(ctx, tx)
	})
}

// update writes a task that is held, and moves it to its new tally. spends is true where an expense is stored with it.
func update(ctx context.Context, tx *sql.Tx, t *task.Task, body []byte, spends bool) error {
	var project, was string
	if err := tx.QueryRowContext(ctx, `SELECT project, class FROM tasks WHERE id = $1`, t.ID).
		Scan(&project, &was); err != nil {
		return err
	}
	spent := spends || strings.Contains(was, pricedMark)
	if t.Run != nil && !spent {
		const query = `SELECT EXISTS (SELECT 1 FROM sums WHERE facet = 'task' AND label = $1)`
		if err := tx.QueryRowContext(ctx, query, t.ID).Scan(&spent); err != nil {
			return err
		}
	}
	class := ClassOf(t, spent).stored()
	_, err := tx.ExecContext(ctx,
		`UPDATE tasks SET status = $2, body = $3, spent = $4, ceiling = $5, closing = FALSE WHERE id = $1`,
		t.ID, t.Status, string(body), t.Spend.USD, t.Ceiling)
	if err != nil || class == was {
		return err
	}
	if _, err := tx.ExecContext(ctx, `UPDATE tasks SET stage = $2, class = $3 WHERE id = $1`, t.ID, t.Stage(),
		class); err != nil {
		return err
	}
	return tallyDeltas{{project, was}: -1, {project, class}: 1}.apply(ctx, tx)
}
