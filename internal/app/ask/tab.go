package ask

import (
	"context"
	"errors"

	"temper/internal/app/scope"
	"temper/internal/store"
	"temper/internal/task"
)

// A Tab holds what calls have cost, until it is known whether they have led to a task. It must be closed.
type Tab struct{ open []store.Expense }

// Take empties the tab for a task, which stores the costs as its own.
func (t *Tab) Take() (spent []task.Usage) {
	for _, expense := range t.open {
		spent = append(spent, expense.Usage)
	}
	t.open = nil
	return spent
}

// Close stores what no task has taken, as calls that were no part of one.
func (t *Tab) Close(ctx context.Context, p *scope.Project) (err error) {
	ctx = context.WithoutCancel(ctx)
	for _, expense := range t.open {
		// A project that cannot be registered, such as a read-only checkout, has had its answer all the same.
		// The cost then counts for no project, and still against the budgets.
		expense.Project, _ = p.Checkout.Register(ctx)
		expense.Root = p.Checkout.Root
		err = errors.Join(err, p.Store.Spend(ctx, expense))
	}
	t.open = nil
	return err
}
