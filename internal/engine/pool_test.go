package engine_test

import (
	"context"
	"flag"
	"fmt"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"temper/internal/store"
	"temper/internal/task"
)

// Steps of one run spend side by side, on the real store. Some agents report each response as it
// happens. The others report once, after keeping to the budget that they were given.
func TestSharedBudgetHoldsToOneResponseEach(t *testing.T) {
	db, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	runs := 0
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "25")
	defer flag.Set("rapid.checks", "100")
	rapid.Check(t, func(r *rapid.T) {
		runs++
		budget, response := rapid.Float64Range(0.1, 8).Draw(r, "budget"), rapid.Float64Range(0.3, 1).Draw(r, "response")
		steps := make([]*task.Task, rapid.IntRange(1, 6).Draw(r, "workers"))
		for i := range steps {
			steps[i] = newTask()
			steps[i].ID, steps[i].Status, steps[i].Step = fmt.Sprint(runs, "-",
				i), task.Queued, &task.Step{Run: fmt.Sprint(runs)}
			steps[i].Spec.Limits.RunBudgetUSD = budget
		}
		if err := db.Add(t.Context(), steps); err != nil {
			r.Fatal(err)
		}
		var working sync.WaitGroup
		for _, step := range steps {
			agent := spends(3, func() float64 { return response })
			if rapid.Bool().Draw(r, "reports once") {
				agent = func(ctx context.Context, w *world, turn task.Turn) (task.Reply, error) {
					return spends(1, func() float64 { return min(turn.BudgetUSD, 3*response) })(ctx, w, turn)
				}
			}
			_, lease, err := db.Claim(t.Context(), step.ID)
			if err != nil {
				r.Fatal(err)
			}
			loop := newWorld(agent).loop()
			loop.Ledger = lease
			working.Go(func() {
				defer lease.Release()
				if err := loop.Run(t.Context(), step); err != nil {
					t.Error(err)
				}
			})
		}
		working.Wait()
		spent := 0.0
		for _, step := range steps {
			spent += step.Spend.USD
		}
		if spent < budget-1e-6 || spent > budget+float64(len(steps))*response {
			r.Fatalf("%d workers spent %v of %v, at %v a response", len(steps), spent, budget, response)
		}
	})
}
