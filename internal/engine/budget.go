package engine

import (
	"context"
	"fmt"
	"math"
	"time"

	"temper/internal/task"
)

const (
	// dust is far more than the rounding error in a sum of prices, and far less than any price.
	dust = 1e-9
	// warnAt is the part of the month's budget from which a task warns.
	warnAt = 0.8
	// poolInterval is how often a step that waits for a share of its run's budget asks again.
	poolInterval = 100 * time.Millisecond
)

func outOfBudget(t *task.Task) (task.Ending, bool) {
	budget, capped := t.Budget()
	return overspent(t.Spend.USD, budget, "the", t.ID), capped && t.Spend.USD >= budget-dust
}

func overspent(spent, budget float64, whose, id string) task.Ending {
	return task.Ending{
		Status: task.BudgetExceeded,
		Reason: fmt.Sprintf("spent %s of %s %s budget", task.Dollars(spent), whose, task.Dollars(budget)),
		Try:    fmt.Sprintf("temper resume %s --budget %g", id, max(2*budget, math.Ceil(150*spent)/100)),
	}
}

// fund returns what the next turn may spend under the task's, the month's and the run's budgets,
// or zero if nothing caps it. Where one of them is spent, the error is the task's ending.
func (r *run) fund(ctx context.Context) (float64, error) {
	left, err := r.left()
	if _, capped := r.task.Budget(); err == nil && capped && r.task.Spec.Limits.RunBudgetUSD > 0 {
		left, err = r.reserve(ctx, left)
	}
	if math.IsInf(left, 1) {
		return 0, err
	}
	return left, err
}

// left returns what the task's own budget, the day's and the month's still allow.
func (r *run) left() (float64, error) {
	t, left := r.task, math.Inf(1)
	if ending, spent := outOfBudget(t); spent {
		return 0, ending
	} else if budget, capped := t.Budget(); capped {
		left = budget - t.Spend.USD
	}
	if daily := t.Spec.Limits.DailyUSD; daily > 0 && !t.Payer.Subscription {
		spent, err := r.Ledger.BilledToday()
		if err != nil {
			return 0, err
		}
		if err := Day(spent, daily); err != nil {
			return 0, err
		}
		left = min(left, daily-spent)
	}
	monthly := t.Spec.Limits.MonthlyUSD
	if monthly == 0 || t.Payer.Subscription {
		return left, nil
	}
	spent, err := r.Ledger.BilledThisMonth()
	if err != nil {
		return 0, err
	}
	warning, err := Month(spent, monthly)
	if warning != "" && !r.warned {
		r.warned, err = true, r.Ledger.Log(task.Event{Kind: task.EventNotice, Text: warning})
	}
	return min(left, monthly-spent), err
}

// Day returns a task.Ending as its error once a day's budget is spent.
func Day(spent, budget float64) error {
	if spent < budget-dust {
		return nil
	}
	ending := overspent(spent, budget, "today's", "")
	ending.Try = "raise daily_budget in your settings, or wait for tomorrow"
	return ending
}

// Month holds a month's spending against its budget. It warns when that is nearly spent,
// and returns a task.Ending as its error once it is.
func Month(spent, budget float64) (warning string, err error) {
	ending := overspent(spent, budget, "this month's", "")
	ending.Try = "raise monthly_budget in your settings, or wait for next month"
	switch {
	case spent >= budget-dust:
		return "", ending
	case spent >= warnAt*budget-dust:
		return ending.Reason, nil
	}
	return "", nil
}

// reserve sets aside, for one turn, an equal share of what is free in the run's budget. Steps spend
// only what they have reserved, so together they overshoot by one response each at most.
func (r *run) reserve(ctx context.Context, most float64) (float64, error) {
	t, budget := r.task, r.task.Spec.Limits.RunBudgetUSD
	for {
		var spent, share float64
		err := r.Ledger.Reserve(t, func(pool task.Pool) {
			spent, share = pool.SpentUSD, min(most, (budget-pool.SpentUSD-pool.ReservedUSD)/float64(pool.Seekers))
			if share > dust {
				t.Ceiling = t.Spend.USD + share
			}
		})
		switch {
		case err != nil || share > dust:
			return share, err
		case spent >= budget-dust:
			return 0, overspent(spent, budget, "the run's", t.Step.Run)
		}
		// Others hold all that is left, and may not use it up.
		if err := sleep(ctx, poolInterval); err != nil {
			return 0, err
		}
	}
}

// permit decides whether the model may start another response.
func (r *run) permit() error {
	if _, err := r.left(); err != nil {
		return err
	}
	if t := r.task; t.Ceiling > 0 && t.Spend.USD >= t.Ceiling-dust {
		return hang("the turn used up its share of the run's budget")
	}
	return nil
}
