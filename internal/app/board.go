package app

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"temper/internal/engine"
	"temper/internal/store"
	"temper/internal/task"
)

// A Board is what a dashboard shows first, of tasks that any process has started.
type Board struct {
	// NeedsYou has the tasks that ask something, then those that are ready to merge, and then those that have stopped.
	NeedsYou []Receipt `json:"needs_you"`
	// Live has each run before its live steps.
	Live []Receipt `json:"live"`
	// Recent has the newest of the rest, without steps.
	Recent []Receipt `json:"recent"`
	Counts Counts    `json:"counts"`
	Month  Month     `json:"month"`
}

// Counts are of all tasks, however few are listed. A run counts as one, and its steps do not.
type Counts struct {
	Total    int                 `json:"total"`
	NeedsYou int                 `json:"needs_you"`
	Live     int                 `json:"live"`
	Verified int                 `json:"verified"`
	ByStatus map[task.Status]int `json:"by_status"`
}

// A Month is what all projects have been billed, beside monthly_budget.
type Month struct {
	TodayUSD  float64  `json:"today_usd"`
	SpentUSD  float64  `json:"spent_usd"`
	BudgetUSD *float64 `json:"budget_usd,omitempty"`
	// Alert is set from 80% of the budget, and Over from 100%.
	Alert string `json:"alert,omitempty"`
	Over  bool   `json:"over,omitempty"`
}

// A BoardQuery selects a board.
type BoardQuery struct {
	AllProjects bool
	// Limit bounds each list but that of live tasks. Zero is 50.
	Limit int
}

// Board returns what needs a person, what is live, and the counts. Its time does not grow with the number of tasks that have ended.
func (a *App) Board(ctx context.Context, q BoardQuery) (b Board, err error) {
	if err := a.consultOnce(ctx); err != nil {
		return b, err
	}
	b = Board{NeedsYou: []Receipt{}, Live: []Receipt{}, Recent: []Receipt{}}
	project, limit := a.scope(q.AllProjects), cmp.Or(q.Limit, 50)
	live, err := a.live(ctx, project)
	if err != nil {
		return b, err
	}
	listed := map[string]bool{}
	list := func(into *[]Receipt, query store.Query) error {
		tasks, err := a.store.Tasks(ctx, query)
		for i, t := range tasks {
			if !listed[t.ID] && len(*into) < limit {
				*into, listed[t.ID] = append(*into, a.receipt(&tasks[i])), true
			}
		}
		return err
	}
	for i := range live {
		t := &live[i]
		if t.Run != nil {
			// A run says what its steps have spent, and that one is blocked, only when it ends.
			if t.Spend.USD, err = a.store.SpentBySteps(ctx, t.ID); err == nil {
				t.Spend.Reported, err = t.Spend.USD > 0, list(&b.NeedsYou, store.Query{Run: t.ID, Status: task.Blocked})
			}
		}
		if b.Live, listed[t.ID] = append(b.Live, a.receipt(t)), true; err != nil {
			return b, err
		}
	}
	blockedSteps := len(b.NeedsYou)
	for _, stage := range []task.Stage{task.StageAsking, task.StageReady, task.StageStopped} {
		if room := limit - len(b.NeedsYou); room > 0 && err == nil {
			err = list(&b.NeedsYou, store.Query{Project: project, Stage: stage, Limit: room})
		}
	}
	if err != nil {
		return b, err
	}
	if err := list(&b.Recent, store.Query{Project: project, NoSteps: true, Limit: limit + len(listed)}); err != nil {
		return b, err
	}
	if b.Counts, err = a.Counts(ctx, q.AllProjects); err == nil {
		b.Counts.NeedsYou += blockedSteps
		b.Month, err = a.month(ctx)
	}
	return b, err
}

// scope returns the store's name for this project, or for all.
func (a *App) scope(allProjects bool) string {
	if allProjects {
		return ""
	}
	return cmp.Or(a.project.ID(), noProject)
}

// noProject stands for a project that has never had a task.
const noProject = "none"

// live returns the tasks that are live, once those whose process is gone have been marked.
func (a *App) live(ctx context.Context, project string) (live []task.Task, _ error) {
	tasks, err := a.store.Tasks(ctx, store.Query{Project: project, Stage: task.StageLive})
	for i := range tasks {
		if a.settleListed(ctx, &tasks[i]); tasks[i].Status.Held() {
			live = append(live, tasks[i])
		}
	}
	return newestFirst(live), err
}

// settleListed is settle for one of many, which must not keep the others from being listed.
func (a *App) settleListed(ctx context.Context, t *task.Task) {
	if !t.Status.Held() {
		return
	}
	if err := a.settle(ctx, a.place(ctx, t)); err != nil {
		a.notify(fmt.Sprintf("task %s: %v", t.ID, err))
	}
}

// Counts counts this project's tasks, or those of all.
func (a *App) Counts(ctx context.Context, allProjects bool) (Counts, error) {
	c := Counts{ByStatus: map[task.Status]int{}}
	if err := a.open(ctx); err != nil {
		return c, err
	}
	tallies, err := a.store.Tallies(ctx, a.scope(allProjects))
	for _, t := range tallies {
		if t.Step {
			continue
		}
		c.Total += t.Tasks
		if c.ByStatus[t.Status] += t.Tasks; t.Verified {
			c.Verified += t.Tasks
		}
		switch t.Stage {
		case task.StageLive:
			c.Live += t.Tasks
		case task.StageAsking, task.StageReady, task.StageStopped:
			c.NeedsYou += t.Tasks
		}
	}
	return c, err
}

func (a *App) month(ctx context.Context) (Month, error) {
	today, err := a.store.BilledToday(ctx)
	if err != nil {
		return Month{}, err
	}
	spent, err := a.store.BilledThisMonth(ctx)
	if err != nil {
		return Month{}, err
	}
	m := Month{TodayUSD: round(today), SpentUSD: round(spent), BudgetUSD: a.loaded.MonthlyBudget}
	if m.BudgetUSD != nil {
		var over error
		if m.Alert, over = engine.Month(m.SpentUSD, *m.BudgetUSD); over != nil {
			m.Alert, m.Over = over.Error(), true
		}
	}
	return m, nil
}

// consultOnce is consult for an operation that is asked for again and again: reading the keys may start a program.
func (a *App) consultOnce(ctx context.Context) error {
	if err := a.open(ctx); err != nil || a.prices != nil {
		return err
	}
	return a.consult(ctx)
}

// LogSince returns the events after the given one of the task with exactly this id.
func (a *App) LogSince(ctx context.Context, id string, after int64) ([]task.Event, error) {
	if err := a.consultOnce(ctx); err != nil {
		return nil, err
	}
	events, err := a.store.Events(ctx, id, after)
	for i := range events {
		events[i].Text = a.Mask(events[i].Text)
	}
	return events, err
}

// OwnTask returns the id of the task that ref names, unless that is another project's.
func (a *App) OwnTask(ctx context.Context, ref string) (string, error) {
	if err := a.consultOnce(ctx); err != nil {
		return "", err
	}
	f, err := a.find(ctx, ref)
	if err != nil {
		return "", err
	} else if f.Origin.Project != a.project.ID() {
		return "", task.Invalid("task "+f.ID+" belongs to another project", "")
	}
	return f.ID, nil
}

// Raised returns twice the limit at which a task has stopped, and says what that is. Without such a limit both are empty.
func (r Receipt) Raised() (Caps, string) {
	switch {
	case r.Status == task.MaxIterations:
		return Caps{MaxIterations: 2 * r.MaxIterations}, "up to " + task.Count(2*r.MaxIterations, "iteration")
	case r.Status == task.BudgetExceeded && r.BudgetUSD > 0 && r.CostUSD >= r.BudgetUSD:
		return Caps{BudgetUSD: 2 * r.CostUSD}, "a budget of " + task.Dollars(2*r.CostUSD)
	case r.Status == task.TimedOut:
		limit := (2 * time.Duration(r.DurationMS) * time.Millisecond).Truncate(time.Minute) + time.Minute
		return Caps{Timeout: limit}, "up to " + task.Span(limit)
	}
	return Caps{}, ""
}
