package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// A Facet is a way to sum spending up.
type Facet string

// The facets. Days and months are those of the machine that did the spending.
const (
	ByDay     Facet = "day"
	ByMonth   Facet = "month"
	ByModel   Facet = "model"
	ByProject Facet = "project"
	// ByTask has a step's spending under its run, and the calls that were no part of a task under an empty label.
	ByTask Facet = "task"
)

// A Sum is the spending of one day, month, model, project or task.
type Sum struct {
	Facet                   Facet
	Label                   string
	BilledUSD, EstimatedUSD float64
	// Input counts cached tokens too.
	Input, Output int64
	Tasks         int

	project string
	latest  int64
}

// sums returns what an expense adds to each facet. before is when its task last spent, and known says
// whether it had used the model.
func (e Expense) sums(before time.Time, known bool) []Sum {
	whole := Sum{
		EstimatedUSD: e.USD, Input: e.Input + e.CacheRead + e.CacheWrite, Output: e.Output, project: e.Project,
		latest: e.At.UnixMilli(),
	}
	if e.Billed {
		whole.BilledUSD, whole.EstimatedUSD = e.USD, 0
	}
	part := func(facet Facet, label string, counted bool) Sum {
		sum := whole
		sum.Facet, sum.Label = facet, label
		if e.Task != "" && !counted {
			sum.Tasks = 1
		}
		return sum
	}
	const month = len("2006-01")
	day, earlier := e.At.Local().Format(time.DateOnly), before.Local().Format(time.DateOnly)
	return []Sum{
		part(ByDay, day, day == earlier), part(ByMonth, day[:month], day[:month] == earlier[:month]),
		part(ByModel, e.Model, known),
		part(ByProject, e.Project, !before.IsZero()), part(ByTask, e.Task, !before.IsZero()),
	}
}

func addSums(ctx context.Context, tx *sql.Tx, sums []Sum) error {
	var rows []string
	var args []any
	for _, s := range sums {
		n := len(args)
		rows = append(rows,
			fmt.Sprintf("($%d, $%d, $%d, $%d, $%d, $%d, $%d, $%d, $%d)", n+1, n+2, n+3, n+4, n+5, n+6, n+7, n+8, n+9))
		args = append(args, s.Facet, s.Label, s.project, s.BilledUSD, s.EstimatedUSD, s.Input, s.Output,
			s.Tasks, s.latest)
	}
	_, err := tx.ExecContext(ctx,
		`INSERT INTO sums VALUES `+strings.Join(rows, ", ")+` ON CONFLICT (facet, label, project) DO UPDATE SET
		billed = sums.billed + excluded.billed, estimated = sums.estimated + excluded.estimated, input = sums.input `+
			`+ excluded.input,
		output = sums.output + excluded.output, tasks = sums.tasks + excluded.tasks,
		latest = CASE WHEN excluded.latest > sums.latest THEN excluded.latest ELSE sums.latest END`, args...)
	return err
}

// Sums returns a project's spending, or with no project all, the most recent first. A limit of 0 is none.
func (s *Store) Sums(ctx context.Context, facet Facet, project string, limit int) ([]Sum, error) {
	const totals = `SELECT label, sum(billed), sum(estimated), sum(input), sum(output), sum(tasks), max(latest) FROM `
	where := `$1 = ''`
	if project != "" {
		where = `project = $1`
	}
	where = `sums WHERE facet = '` + string(facet) + `' AND ` + where
	query := totals + where + ` GROUP BY label ORDER BY 7 DESC LIMIT $2`
	switch facet {
	case ByDay, ByMonth:
		query = totals + where + ` GROUP BY label ORDER BY label DESC LIMIT $2`
	case ByTask:
		// A task has one row, and calls have one in each project.
		query = totals + `(SELECT * FROM (SELECT * FROM ` +
			where + ` AND label <> '' ORDER BY latest DESC LIMIT $2) AS newest
			UNION ALL SELECT * FROM sums WHERE facet = 'task' AND label = '' AND ($1 = '' OR project = $1)) AS ` +
			`chosen GROUP BY label ORDER BY 7 DESC LIMIT $2`
	}
	rows, err := s.db.QueryContext(ctx, query, project, cmp.Or(int64(limit), math.MaxInt64))
	if err != nil {
		return nil, err
	}
	return collect(rows, func(sum *Sum) error {
		sum.Facet = facet
		return rows.Scan(&sum.Label, &sum.BilledUSD, &sum.EstimatedUSD, &sum.Input, &sum.Output, &sum.Tasks,
			&sum.latest)
	})
}

// OnCalls returns what was spent, billed or not, on calls that were no part of a task.
func (s *Store) OnCalls(ctx context.Context, project string) (usd float64, err error) {
	err = s.db.QueryRowContext(ctx,
		`SELECT coalesce(sum(billed + estimated), 0) FROM sums WHERE facet = 'task' AND label = '' AND ($1 = '' OR `+
			`project = $1)`, project).Scan(&usd)
	return usd, err
}

// SumsOf is Sums of every facet, for one task or one run. It keeps the run's steps apart.
func (s *Store) SumsOf(ctx context.Context, id string) ([]Sum, error) {
	return addUp(ctx, s.db, "task_id", `AND task_id IN (SELECT id FROM tasks WHERE id = $1 OR run = $1)`, id)
}

// runOrTask is, in SQL, whom an expense counts for: its task's run, or else that task.
const runOrTask = `coalesce((SELECT nullif(run, '') FROM tasks WHERE id = task_id), task_id)`

// addUp works sums out from the expenses themselves. spender is, in SQL, the task that each counts for.
func addUp(ctx context.Context, from querier, spender, condition string, args ...any) ([]Sum, error) {
	rows, err := from.QueryContext(ctx,
		`SELECT project, `+spender+`, at, billed, model, input, output, cache_read, cache_write, usd
		FROM spend WHERE counted `+condition+` ORDER BY 2, at, seq`, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var sums []Sum
	var last Expense
	index, models := map[[3]string]int{}, map[string]bool{}
	for rows.Next() {
		var e Expense
		var at int64
		if err := rows.Scan(&e.Project, &e.Task, &at, &e.Billed, &e.Model, &e.Input, &e.Output, &e.CacheRead,
			&e.CacheWrite, &e.USD); err != nil {
			return nil, err
		}
		e.At = time.UnixMilli(at)
		if e.Task != last.Task {
			last.At, models = time.Time{}, map[string]bool{}
		}
		for _, part := range e.sums(last.At, models[e.Model]) {
			key := [3]string{string(part.Facet), part.Label, part.project}
			if i, known := index[key]; known {
				sums[i].add(part)
			} else {
				index[key], sums = len(sums), append(sums, part)
			}
		}
		last, models[e.Model] = e, true
	}
	slices.SortStableFunc(sums, func(a, b Sum) int { return cmp.Compare(b.latest, a.latest) })
	return sums, rows.Err()
}

func (s *Sum) add(t Sum) {
	s.BilledUSD, s.EstimatedUSD = s.BilledUSD+t.BilledUSD, s.EstimatedUSD+t.EstimatedUSD
	s.Input, s.Output, s.Tasks, s.latest = s.Input+t.Input, s.Output+t.Output, s.Tasks+t.Tasks, max(s.latest, t.latest)
}
