package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"time"

	"temper/internal/store"
	"temper/internal/task"
)

// storedTasks is the size of a full store.
const storedTasks = 100_000

// state returns the subject's state folder.
func (d *subject) state() string { return filepath.Join(d.home, ".local", "state", "temper") }

// fill gives the subject's store so many tasks from the last year, each a varied copy of one that was really run.
// Four in five are of the subject's project. Each has that task's events, and five expenses.
func (d *subject) fill(ctx context.Context, count int) (err error) {
	agent := "echo 0.25 >$TEMPER_COST_FILE; echo done >done; echo '" + task.ClaimComplete.Marker() + "'"
	if err := finish(d.command(ctx, append(d.program, "run", "Do the job", "--check", "test -e done", "--agent-command",
		agent)...), nil); err != nil {
		return err
	}
	s, err := store.Open(ctx, d.state())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	first, err := s.Tasks(ctx, store.Query{})
	if err != nil {
		return err
	}
	dice, tasks := rand.New(rand.NewPCG(1, 2)), make([]*task.Task, count-1)
	for i := range tasks {
		t := first[0]
		// An odd factor gives each number an id of its own, in no order.
		t.ID, t.Created = fmt.Sprintf("%08x",
			uint32(i+1)*2654435761), t.Created.Add(
			-time.Hour-time.Duration(count-i)*(365*24*time.Hour/time.Duration(count)))
		t.Spec.Goal, t.Disposition = fmt.Sprintf("Fix issue %d.\n%s", i,
			strings.Repeat("Some words on what is wrong. ", dice.IntN(30))), task.Merged
		if n := dice.IntN(100); n < 20 {
			t.Origin.Project, t.Origin.Root = fmt.Sprint("project ", n), fmt.Sprint("/projects/", n)
		}
		if undecided := []task.Status{
			task.Completed, task.NeedsReview, task.Blocked, task.Stalled, task.Cancelled,
		}; dice.IntN(5) == 0 {
			t.Status, t.Disposition = undecided[dice.IntN(len(undecided))], ""
		}
		tasks[i] = &t
	}
	if err := s.Add(ctx, tasks); err != nil {
		return err
	}
	// A transaction for each event, as a task has them, would take an hour.
	db, err := sql.Open("sqlite", store.Path(d.state()))
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, `
		INSERT INTO events SELECT t.id, e.seq, t.created + e.seq * 1000, e.kind, e.text FROM tasks t CROSS JOIN `+
		`events e WHERE e.task_id = $1 AND t.id <> $1 ORDER BY t.id;
		INSERT INTO spend SELECT project, id, 100 + n.column1, created + n.column1 * 60000, 'model ' || created % 3, `+
		`2000, 500, 30000, 1000, 0.05, created % 7 > 0, TRUE
		FROM tasks CROSS JOIN (VALUES (1), (2), (3), (4), (5)) n WHERE id <> $1`, first[0].ID)
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	return s.Recount(ctx)
}
