package report

import (
	"cmp"
	"context"

	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/engine"
	"temper/internal/store"
	"temper/internal/task"
)

// A Board is what a dashboard shows first, of tasks that any process has started.
type Board struct {
	// NeedsYou has the tasks that ask something, then those that are ready to merge, and then those that have stopped.
	NeedsYou []record.Receipt `json:"needs_you"`
	// Live has each run before its live steps.
	Live []record.Receipt `json:"live"`
	// Recent has the newest of the rest, without steps.
	Recent []record.Receipt `json:"recent"`
	Counts Counts           `json:"counts"`
	Month  Month            `json:"month"`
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

// ReadBoard returns what needs a person, what is live, and the counts.
// Its time does not grow with the number of tasks that have ended.
func ReadBoard(ctx context.Context, p *scope.Project, q BoardQuery) (b Board, err error) {
	b = Board{NeedsYou: []record.Receipt{}, Live: []record.Receipt{}, Recent: []record.Receipt{}}
	project, limit := p.ProjectKey(q.AllProjects), cmp.Or(q.Limit, 50)
	live, err := record.LiveTasks(ctx, p.User, project)
	if err != nil {
		return b, err
	}
	listed := map[string]bool{}
	list := func(into *[]record.Receipt, query store.Query) error {
		tasks, err := p.Store.Tasks(ctx, query)
		for i, t := range tasks {
			if !listed[t.ID] && len(*into) < limit {
				*into, listed[t.ID] = append(*into, record.ReceiptOf(p.User, &tasks[i])), true
			}
		}
		return err
	}
	for i := range live {
		t := &live[i]
		if t.Run != nil {
			// A run says what its steps have spent, and that one is blocked, only when it ends.
			t.Spend.USD, err = p.Store.SpentBySteps(ctx, t.ID)
			if err == nil {
				t.Spend.Reported, err = t.Spend.USD > 0, list(&b.NeedsYou, store.Query{Run: t.ID, Status: task.Blocked})
			}
		}
		b.Live, listed[t.ID] = append(b.Live, record.ReceiptOf(p.User, t)), true
		if err != nil {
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
	b.Counts, err = CountTasks(ctx, p.User, q.AllProjects)
	if err == nil {
		b.Counts.NeedsYou += blockedSteps
		b.Month, err = thisMonth(ctx, p)
	}
	return b, err
}

// CountTasks counts this project's tasks, or those of all.
func CountTasks(ctx context.Context, u *scope.User, allProjects bool) (Counts, error) {
	c := Counts{ByStatus: map[task.Status]int{}}
	tallies, err := u.Store.Tallies(ctx, u.ProjectKey(allProjects))
	for _, t := range tallies {
		if t.Step {
			continue
		}
		c.Total += t.Tasks
		c.ByStatus[t.Status] += t.Tasks
		if t.Verified {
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

func thisMonth(ctx context.Context, p *scope.Project) (Month, error) {
	today, err := p.Store.BilledToday(ctx)
	if err != nil {
		return Month{}, err
	}
	spent, err := p.Store.BilledThisMonth(ctx)
	if err != nil {
		return Month{}, err
	}
	m := Month{TodayUSD: task.RoundUSD(today), SpentUSD: task.RoundUSD(spent), BudgetUSD: p.Settings.MonthlyBudget}
	if m.BudgetUSD != nil {
		var over error
		m.Alert, over = engine.Month(m.SpentUSD, *m.BudgetUSD)
		if over != nil {
			m.Alert, m.Over = over.Error(), true
		}
	}
	return m, nil
}
