package report

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"temper/internal/app/record"
	"temper/internal/app/scope"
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

// Costs are spending, summed in several ways.
// Its amounts are what was billed; what subscriptions covered is estimated apart.
type Costs struct {
	TodayUSD         float64  `json:"today_usd"`
	MonthUSD         float64  `json:"month_usd"`
	TotalUSD         float64  `json:"total_usd"`
	EstimatedUSD     float64  `json:"estimated_usd"`
	MonthlyBudgetUSD *float64 `json:"monthly_budget_usd,omitempty"`
	// TotalTasks and VerifiedTasks are counted as in Counts, and are those that have spent since the last reset.
	TotalTasks    int `json:"total_tasks"`
	VerifiedTasks int `json:"verified_tasks"`
	// UnspentTasks are all others, so that the two add up to the count of tasks that every view gives.
	UnspentTasks int `json:"unspent_tasks"`
	// UnreportedTasks had an agent that does not say what it costs. They count for nothing in the figure below.
	UnreportedTasks int `json:"unreported_tasks"`
	// PerVerifiedUSD is all that tasks cost, failed ones and estimates included, for each that was verified.
	PerVerifiedUSD *float64 `json:"cost_per_verified_usd"`
	// OnTasksUSD is what that divides. UnpricedVerified are the verified tasks that it leaves out, having no cost.
	OnTasksUSD       float64 `json:"on_tasks_usd"`
	UnpricedVerified int     `json:"unpriced_verified_tasks"`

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

// SumCosts sums up what has been spent, by the local calendar.
func SumCosts(ctx context.Context, p *scope.Project, q CostQuery) (Costs, error) {
	s, err := spendingFor(ctx, p.User, q)
	if err != nil {
		return Costs{}, err
	}
	c := Costs{MonthlyBudgetUSD: p.Settings.MonthlyBudget}
	for facet, rows := range map[store.Facet]*[]CostRow{
		store.ByDay: &c.Daily, store.ByMonth: &c.Monthly, store.ByModel: &c.ByModel, store.ByProject: &c.ByProject,
		store.ByTask: &c.History,
	} {
		*rows, err = costRows(ctx, p.User, s, facet,
			map[store.Facet]int{store.ByDay: q.Limit, store.ByTask: q.Limit}[facet])
		if err != nil {
			return c, err
		}
	}
	c.total(s)
	if q.Project != "" || q.Task != "" {
		return c, nil
	}
	// These are to the minute what the budgets count, in whichever time zone it was spent.
	month, err := ThisMonth(ctx, p)
	c.TodayUSD, c.MonthUSD = month.TodayUSD, month.SpentUSD
	if month.Alert != "" {
		p.Notice(month.Alert)
	}
	return c, err
}

// A spending is the part of all that a CostQuery selects.
type spending struct {
	sums    func(facet store.Facet, limit int) ([]store.Sum, error)
	counts  Counts
	onCalls float64
}

// projectIn returns the id and the top folder of the project that a folder is in. With no folder, both are empty.
func projectIn(ctx context.Context, u *scope.User, folder string) (id, root string, _ error) {
	if folder == "" {
		return "", "", nil
	}
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(u.Dir, folder)
	}
	named, err := workspace.Find(ctx, u.Env, folder, u.Paths.State, u.Stacks)
	if err != nil {
		return "", "", task.Invalid("--project: "+err.Error(), "")
	}
	return cmp.Or(named.ID(), scope.NoProject), named.Root, nil
}

func spendingFor(ctx context.Context, u *scope.User, q CostQuery) (s spending, _ error) {
	project, _, err := projectIn(ctx, u, q.Project)
	if err != nil {
		return s, err
	}
	if q.Task != "" {
		f, err := record.Find(ctx, u, q.Task)
		if err != nil {
			return s, err
		} else if project == "" || project == f.Origin.Project {
			return spendingOf(ctx, u, f)
		}
		project = scope.NoProject
	}
	s.sums = func(facet store.Facet, limit int) ([]store.Sum, error) {
		return u.Store.Sums(ctx, facet, project, limit)
	}
	tallies, err := u.Store.Tallies(ctx, project)
	if err != nil {
		return s, err
	}
	s.counts = countsOf(tallies...)
	s.onCalls, err = u.Store.OnCalls(ctx, project)
	return s, err
}

// spendingOf returns a task's, or that of a run's steps.
func spendingOf(ctx context.Context, u *scope.User, f record.Found) (s spending, _ error) {
	all, err := u.Store.SumsOf(ctx, f.ID)
	if err != nil {
		return s, err
	}
	alone := *f.Task
	alone.Step = nil // A step that is asked for by name counts as a task.
	s.counts = countsOf(store.Tally{Class: store.ClassOf(&alone, len(all) > 0), Tasks: 1})
	s.sums = func(facet store.Facet, limit int) ([]store.Sum, error) {
		sums := slices.DeleteFunc(slices.Clone(all), func(sum store.Sum) bool { return sum.Facet != facet })
		return sums[:min(len(sums), cmp.Or(limit, len(sums)))], nil
	}
	return s, nil
}

func costRows(ctx context.Context, u *scope.User, s spending, facet store.Facet, limit int) ([]CostRow, error) {
	sums, err := s.sums(facet, limit)
	rows := make([]CostRow, len(sums))
	for i, sum := range sums {
		rows[i] = CostRow{
			CostUSD: task.RoundUSD(sum.BilledUSD), EstimatedUSD: task.RoundUSD(sum.EstimatedUSD),
			InputTokens: sum.Input, OutputTokens: sum.Output, Tasks: sum.Tasks,
		}
		rows[i].CostKey, err = keyOfCost(ctx, u, sum)
		if err != nil {
			break
		}
	}
	return rows, err
}

func keyOfCost(ctx context.Context, u *scope.User, sum store.Sum) (CostKey, error) {
	switch sum.Facet {
	case store.ByModel:
		return CostKey{Model: cmp.Or(sum.Label, "unnamed")}, nil
	case store.ByProject:
		root, err := u.Store.ProjectRoot(ctx, sum.Label)
		return CostKey{Project: cmp.Or(root, "elsewhere")}, err
	case store.ByTask:
		if sum.Label == "" {
			return CostKey{Description: "calls that were no part of a task"}, nil
		}
		t, err := u.Store.Task(ctx, sum.Label)
		if err != nil {
			return CostKey{}, err
		}
		return CostKey{
			TaskID: t.ID, Date: t.Created.Local().Format(time.DateOnly), Model: t.Model(), Status: t.Status,
			Description: task.Headline(u.Mask(t.Spec.Goal), 60),
		}, nil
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
		c.TotalUSD, c.EstimatedUSD = task.RoundUSD(c.TotalUSD+row.CostUSD), task.RoundUSD(c.EstimatedUSD+
			row.EstimatedUSD)
	}
	n := s.counts
	c.TotalTasks, c.UnreportedTasks = n.Priced+n.Unreported, n.Unreported
	c.UnspentTasks = n.Total - c.TotalTasks
	c.VerifiedTasks, c.UnpricedVerified = n.PricedVerified, n.Verified-n.PricedVerified
	c.OnTasksUSD = task.RoundUSD(c.TotalUSD + c.EstimatedUSD - s.onCalls)
	if c.VerifiedTasks > 0 {
		c.PerVerifiedUSD = new(task.RoundUSD(c.OnTasksUSD / float64(c.VerifiedTasks)))
	}
}

// ResetCosts starts the sums of the project in a folder from nothing, or with no folder those of all projects,
// once the user agrees. What it clears no longer counts against the day's and the month's budgets.
func ResetCosts(ctx context.Context, u *scope.User, folder string) error {
	project, root, err := projectIn(ctx, u, folder)
	if err != nil {
		return err
	}
	again := "temper cost --reset --yes"
	if folder != "" {
		again += " --project " + proc.Quote(folder)
	}
	whose := cmp.Or(root, "all projects")
	situation := "this clears the sums of " + whose + ", and what they count against monthly_budget"
	if err := u.Confirm(situation, "Go on?", again); err != nil {
		return err
	}
	return u.Store.ResetExpenses(ctx, project)
}
