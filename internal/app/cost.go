package app

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"slices"
	"time"

	"temper/internal/proc"
	"temper/internal/store"
	"temper/internal/task"
	"temper/internal/workspace"
)

// A CostQuery selects spending. Its zero value selects all of it.
type CostQuery struct {
	// Project is a folder, and Task an id or the start of one. A run's id selects its steps.
	Project, Task string
	// Limit bounds the days and the tasks that are listed. Zero lists all.
	Limit int
}

// Costs are spending, summed in several ways. Its amounts are what was billed; what subscriptions covered is estimated apart.
type Costs struct {
	TodayUSD         float64  `json:"today_usd"`
	MonthUSD         float64  `json:"month_usd"`
	TotalUSD         float64  `json:"total_usd"`
	EstimatedUSD     float64  `json:"estimated_usd"`
	MonthlyBudgetUSD *float64 `json:"monthly_budget_usd,omitempty"`
	TotalTasks       int      `json:"total_tasks"`
	VerifiedTasks    int      `json:"verified_tasks"`
	// UnreportedTasks had an agent that does not say what it costs. They count for nothing in the figure below.
	UnreportedTasks int `json:"unreported_tasks"`
	// PerVerifiedUSD is all that tasks cost, failed ones and estimates included, for each that was verified.
	PerVerifiedUSD *float64 `json:"cost_per_verified_usd"`

	Daily     []CostRow `json:"daily"`
	Monthly   []CostRow `json:"monthly"`
	ByModel   []CostRow `json:"by_model"`
	ByProject []CostRow `json:"by_project"`
	History   []CostRow `json:"history"`
}

// A CostRow is the spending of one day, month, model, project or task, newest first.
type CostRow struct {
	CostKey
	CostUSD      float64 `json:"cost_usd"`
	EstimatedUSD float64 `json:"estimated_usd,omitempty"`
	InputTokens  int64   `json:"input_tokens"`
	OutputTokens int64   `json:"output_tokens"`
	Tasks        int     `json:"tasks"`
}

// A CostKey is what a row is about.
type CostKey struct {
	Date        string      `json:"date,omitempty"`
	Model       string      `json:"model,omitempty"`
	Project     string      `json:"project,omitempty"`
	TaskID      string      `json:"task_id,omitempty"`
	Status      task.Status `json:"status,omitempty"`
	Description string      `json:"description,omitempty"`
}

// Costs sums up what has been spent, by the local calendar.
func (a *App) Costs(ctx context.Context, q CostQuery) (Costs, error) {
	if err := a.consultOnce(ctx); err != nil {
		return Costs{}, err
	}
	s, err := a.spending(ctx, q)
	if err != nil {
		return Costs{}, err
	}
	c := Costs{MonthlyBudgetUSD: a.loaded.MonthlyBudget}
	for facet, rows := range map[store.Facet]*[]CostRow{
		store.ByDay: &c.Daily, store.ByMonth: &c.Monthly, store.ByModel: &c.ByModel, store.ByProject: &c.ByProject, store.ByTask: &c.History,
	} {
		if *rows, err = a.costRows(ctx, s, facet, map[store.Facet]int{store.ByDay: q.Limit, store.ByTask: q.Limit}[facet]); err != nil {
			return c, err
		}
	}
	if c.total(s); q.Project != "" || q.Task != "" {
		return c, nil
	}
	// These are to the minute what the budgets count, in whichever time zone it was spent.
	month, err := a.month(ctx)
	if c.TodayUSD, c.MonthUSD = month.TodayUSD, month.SpentUSD; month.Alert != "" {
		a.notify(month.Alert)
	}
	return c, err
}

// A spending is the part of all that a CostQuery selects.
type spending struct {
	sums    func(facet store.Facet, limit int) ([]store.Sum, error)
	tallies []store.Tally
	onCalls float64
}

// projectIn returns the id and the top folder of the project that a folder is in. With no folder, both are empty.
func (a *App) projectIn(ctx context.Context, folder string) (id, root string, _ error) {
	if folder == "" {
		return "", "", nil
	}
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(a.Dir, folder)
	}
	named, err := workspace.Find(ctx, a.Env, folder, a.paths.State)
	if err != nil {
		return "", "", task.Invalid("--project: "+err.Error(), "")
	}
	return cmp.Or(named.ID(), noProject), named.Root, nil
}

func (a *App) spending(ctx context.Context, q CostQuery) (s spending, _ error) {
	project, _, err := a.projectIn(ctx, q.Project)
	if err != nil {
		return s, err
	}
	if q.Task != "" {
		f, err := a.find(ctx, q.Task)
		if err != nil {
			return s, err
		} else if project == "" || project == f.Origin.Project {
			return a.spendingOf(ctx, f)
		}
		project = noProject
	}
	s.sums = func(facet store.Facet, limit int) ([]store.Sum, error) {
		return a.store.Sums(ctx, facet, project, limit)
	}
	if s.tallies, err = a.store.Tallies(ctx, project); err == nil {
		s.onCalls, err = a.store.OnCalls(ctx, project)
	}
	return s, err
}

// spendingOf returns a task's, or that of a run's steps.
func (a *App) spendingOf(ctx context.Context, f found) (s spending, _ error) {
	all, err := a.store.SumsOf(ctx, f.ID)
	if err != nil {
		return s, err
	}
	steps, err := a.store.Tasks(ctx, store.Query{Run: f.ID})
	if err != nil {
		return s, err
	}
	for _, t := range append(steps, *f.Task) {
		spent := slices.ContainsFunc(all, func(sum store.Sum) bool { return sum.Facet == store.ByTask && sum.Label == t.ID })
		s.tallies = append(s.tallies, store.Tally{Class: store.ClassOf(&t, spent), Tasks: 1})
	}
	s.sums = func(facet store.Facet, limit int) ([]store.Sum, error) {
		sums := slices.DeleteFunc(slices.Clone(all), func(sum store.Sum) bool { return sum.Facet != facet })
		return sums[:min(len(sums), cmp.Or(limit, len(sums)))], nil
	}
	return s, nil
}

func (a *App) costRows(ctx context.Context, s spending, facet store.Facet, limit int) ([]CostRow, error) {
	sums, err := s.sums(facet, limit)
	rows := make([]CostRow, len(sums))
	for i, sum := range sums {
		rows[i] = CostRow{CostUSD: round(sum.BilledUSD), EstimatedUSD: round(sum.EstimatedUSD), InputTokens: sum.Input, OutputTokens: sum.Output, Tasks: sum.Tasks}
		if rows[i].CostKey, err = a.costKey(ctx, sum); err != nil {
			break
		}
	}
	return rows, err
}

func (a *App) costKey(ctx context.Context, sum store.Sum) (CostKey, error) {
	switch sum.Facet {
	case store.ByModel:
		return CostKey{Model: cmp.Or(sum.Label, "unnamed")}, nil
	case store.ByProject:
		root, err := a.store.ProjectRoot(ctx, sum.Label)
		return CostKey{Project: cmp.Or(root, "elsewhere")}, err
	case store.ByTask:
		if sum.Label == "" {
			return CostKey{Description: "calls that were no part of a task"}, nil
		}
		t, err := a.store.Task(ctx, sum.Label)
		if err != nil {
			return CostKey{}, err
		}
		return CostKey{TaskID: t.ID, Date: t.Created.Local().Format(time.DateOnly), Model: t.Model(), Status: t.Status, Description: task.Headline(a.Mask(t.Spec.Goal), 60)}, nil
	default:
		return CostKey{Date: sum.Label}, nil
	}
}

// total works the figures out from the rows and the tallies.
func (c *Costs) total(s spending) {
	today := time.Now().Format(time.DateOnly)
	for _, row := range slices.Concat(c.Daily, c.Monthly) {
		if row.Date == today {
			c.TodayUSD = row.CostUSD
		} else if row.Date == today[:len("2006-01")] {
			c.MonthUSD = row.CostUSD
		}
	}
	for _, row := range c.ByProject {
		c.TotalUSD, c.EstimatedUSD = round(c.TotalUSD+row.CostUSD), round(c.EstimatedUSD+row.EstimatedUSD)
	}
	for _, t := range s.tallies {
		switch {
		case t.Unreported:
			c.TotalTasks, c.UnreportedTasks = c.TotalTasks+t.Tasks, c.UnreportedTasks+t.Tasks
		case t.Priced && t.Verified:
			c.TotalTasks, c.VerifiedTasks = c.TotalTasks+t.Tasks, c.VerifiedTasks+t.Tasks
		case t.Priced:
			c.TotalTasks += t.Tasks
		}
	}
	if c.VerifiedTasks > 0 {
		c.PerVerifiedUSD = new(round((c.TotalUSD + c.EstimatedUSD - s.onCalls) / float64(c.VerifiedTasks)))
	}
}

// round takes the noise out of a sum of prices.
func round(usd float64) float64 { return math.Round(usd*1e8) / 1e8 }

// ResetCosts starts the sums of the project in a folder from nothing, or with no folder those of all projects,
// once the user agrees. What it clears no longer counts against the day's and the month's budgets.
func (a *App) ResetCosts(ctx context.Context, folder string) error {
	if err := a.open(ctx); err != nil {
		return err
	}
	project, root, err := a.projectIn(ctx, folder)
	if err != nil {
		return err
	}
	again := "temper cost --reset --yes"
	if folder != "" {
		again += " --project " + proc.Quote(folder)
	}
	whose := cmp.Or(root, "all projects")
	situation := "this clears the sums of " + whose + ", and what they count against monthly_budget"
	if err := a.confirm(situation, "Go on?", again); err != nil {
		return err
	}
	return a.store.ResetExpenses(ctx, project)
}
