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
		r, err := record.Listed(ctx, p.User, &live[i])
		if err != nil {
			return b, err
		}
		asking, err := askingSteps(ctx, p.User, &live[i])
		if err != nil {
			return b, err
		}
		b.Live, b.NeedsYou, listed[r.TaskID] = append(b.Live, r), append(b.NeedsYou, asking...), true
	}
	blockedSteps := len(b.NeedsYou)
	for _, stage := range task.WaitingStages() {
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
		b.Month, err = ThisMonth(ctx, p)
	}
	return b, err
}

// askingSteps returns the steps of a live run that wait for an answer. The run itself says so only when it ends.
func askingSteps(ctx context.Context, u *scope.User, run *task.Task) (asking []record.Receipt, _ error) {
	if run.Run == nil {
		return nil, nil
	}
	blocked, err := u.Store.Tasks(ctx, store.Query{Run: run.ID, Status: task.Blocked})
	if err != nil {
		return nil, err
	}
	for i := range blocked {
		r := record.ReceiptOf(u, &blocked[i])
		if err := seeInRun(ctx, u, &r, &blocked[i], run); err != nil {
			return nil, err
		}
		if !r.Answered {
			asking = append(asking, r)
		}
	}
	return asking, nil
}

// ThisMonth returns what has been billed, beside the budget.
func ThisMonth(ctx context.Context, p *scope.Project) (Month, error) {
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
