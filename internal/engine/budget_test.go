package engine_test

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"temper/internal/task"
)

// spends is a turn of responses that each cost what next returns, for as long as the loop lets it go on.
func spends(responses int, next func() float64) move {
	return func(ctx context.Context, w *world, turn task.Turn) (task.Reply, error) {
		w.files = fmt.Sprint("draft", len(w.taken))
		for range responses {
			turn.Observe(task.Event{Kind: task.EventResponse})
			if ctx.Err() != nil {
				return task.Reply{}, ctx.Err()
			}
			turn.Observe(task.Event{Kind: task.EventSpend, Usage: task.Usage{USD: next(), Reported: true}})
		}
		return task.Reply{}, nil
	}
}

func TestBudgetIsOvershotByOneResponseAtMost(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	rapid.Check(t, func(r *rapid.T) {
		var last float64
		w := newWorld(spends(rapid.IntRange(1, 6).Draw(r, "responses"), func() float64 {
			last = rapid.Float64Range(0.2, 1).Draw(r, "cost")
			return last
		}))
		job := newTask()
		job.Spec.Limits.BudgetUSD = rapid.Float64Range(0.01, 8).Draw(r, "budget")
		for range rapid.IntRange(1, 3).Draw(r, "runs") {
			job = w.run(t, job)
			job.Reopened = len(job.Iterations)
		}
		if budget := job.Spec.Limits.BudgetUSD; job.Status != task.BudgetExceeded || job.Spend.USD-last >= budget {
			r.Fatalf("%s with %v spent of %v, the last response costing %v", job.Status, job.Spend.USD, budget, last)
		}
	})
}

func TestAgentIsToldWhatIsLeft(t *testing.T) {
	w := newWorld(spends(3, func() float64 { return 5 }))
	_ = w.run(t, newTask())
	if len(w.taken) != 2 || w.taken[0].BudgetUSD != 20 || w.taken[1].BudgetUSD != 5 {
		t.Errorf("%+v", w.taken)
	}
}

func TestOnlyAChosenBudgetCapsASubscription(t *testing.T) {
	for want, chosen := range map[task.Status]bool{task.MaxIterations: false, task.BudgetExceeded: true} {
		job := newTask()
		job.Payer.Subscription, job.Spec.Limits.BudgetSet = true, chosen
		if got := newWorld(spends(1, func() float64 { return 5 })).run(t, job); got.Status != want {
			t.Errorf("chosen %t: %s, want %s", chosen, got.Status, want)
		}
	}
}

func TestMonthlyBudgetWarnsOnceAndThenStops(t *testing.T) {
	w, job := newWorld(spends(2, func() float64 { return 1 })), newTask()
	w.earlier, job.Spec.Limits.MonthlyUSD = 7, 10
	got := w.run(t, job)
	warnings := slices.DeleteFunc(w.events, func(e task.Event) bool { return e.Kind != task.EventNotice })
	if got.Status != task.BudgetExceeded ||
		got.Spend.USD != 3 || len(warnings) != 1 || warnings[0].Text != "spent $8.00 of this month's $10.00 budget" {
		t.Errorf("%s after $%v, warning %v", got.Status, got.Spend.USD, warnings)
	}
}
