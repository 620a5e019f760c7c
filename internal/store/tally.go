package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"maps"
	"slices"

	"temper/internal/task"
)

// A Class is all that tasks are counted by.
type Class struct {
	Status      task.Status      `json:"status"`
	Stage       task.Stage       `json:"stage,omitempty"`
	Disposition task.Disposition `json:"fate,omitempty"`
	Verified    bool             `json:"verified,omitempty"`
	// Run is set for a run, Step for a part of one, and Config where the work is config files.
	Run      task.RunKind `json:"run,omitempty"`
	Step     bool         `json:"step,omitempty"`
	Config   bool         `json:"config,omitempty"`
	ReadOnly bool         `json:"read_only,omitempty"`
	// Unreported had an agent that does not say what it costs. Priced has spending that is in the sums.
	// A step is neither, as its spending is its run's.
	Unreported bool `json:"unreported,omitempty"`
	Priced     bool `json:"priced,omitempty"`
}

// pricedMark is how a stored class says that it is Priced.
const pricedMark = `,"priced":true`

// ClassOf returns a task's class. spent says whether it has spending in the sums.
func ClassOf(t *task.Task, spent bool) Class {
	c := Class{
		Status: t.Status, Stage: t.Stage(), Disposition: t.Disposition, Verified: t.Verified(),
		Run: cmp.Or(t.Run, &task.Run{}).Kind, Step: t.Step != nil, Config: t.Spec.Config != nil,
		ReadOnly: t.Spec.WantsAnswer(),
	}
	switch {
	case t.Run != nil:
		c.Priced, c.Unreported = spent, !spent && !t.Spend.Reported && len(t.Run.Landed) > 0 && !t.Status.Held()
	case t.Step == nil:
		c.Priced, c.Unreported = spent && t.Spend.Reported, !t.Spend.Reported && len(t.Iterations) > 0
	}
	return c
}

// Standing returns how every view describes the tasks of the class.
func (c Class) Standing() task.Standing {
	return task.Standing{Status: c.Status, Verified: c.Verified, Disposition: c.Disposition, ReadOnly: c.ReadOnly}
}

func (c Class) stored() string {
	text, _ := json.Marshal(c) // It has only text and booleans.
	return string(text)
}

// A Tally is the number of tasks of one class.
type Tally struct {
	Class
	Tasks int
}

// Tallies counts a project's tasks, or with no project all. Its time does not grow with their number.
func (s *Store) Tallies(ctx context.Context, project string) ([]Tally, error) {
	rows, err := s.db.QueryContext(ctx,
		`SELECT class, sum(tasks) FROM tallies WHERE tasks > 0 AND ($1 = '' OR project = $1) GROUP BY class`, project)
	if err != nil {
		return nil, err
	}
	return collect(rows, func(t *Tally) error {
		var class []byte
		if err := rows.Scan(&class, &t.Tasks); err != nil {
			return err
		}
		return json.Unmarshal(class, &t.Class)
	})
}

// tallyDeltas are changes to the tallies, by project and stored class.
type tallyDeltas map[[2]string]int

// apply writes in one order, so that no two transactions wait for each other.
func (s tallyDeltas) apply(ctx context.Context, tx *sql.Tx) error {
	for _, key := range slices.SortedFunc(maps.Keys(s), func(a, b [2]string) int {
		return slices.Compare(a[:], b[:])
	}) {
		if s[key] == 0 {
			continue
		}
		_, err := tx.ExecContext(ctx,
			`INSERT INTO tallies VALUES ($1, $2, $3) ON CONFLICT (project, class) DO UPDATE SET tasks = `+
				`tallies.tasks + $3`, key[0], key[1], s[key])
		if err != nil {
			return err
		}
	}
	return nil
}

// retally counts all tasks anew, by the classes that they are stored with.
func retally(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx,
		`DELETE FROM tallies; INSERT INTO tallies SELECT project, class, count(*) FROM tasks GROUP BY project, class`)
	return err
}
