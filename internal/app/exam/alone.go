package exam

import (
	"context"
	"errors"
	"strings"
	"time"

	"temper/internal/app/scope"
	"temper/internal/engine"
	"temper/internal/store"
	"temper/internal/task"
)

// Alone gives a verdict its exam where there is no stored task. t only says what is wanted, and adds up the cost,
// which is recorded as that of a single call.
func (e *Examiner) Alone(ctx context.Context, t *task.Task, verdict *task.Verdict) error {
	t.Work, t.Iterations = verdict.Tree, []task.Iteration{{Verdict: verdict}}
	// In a project that cannot be registered, the cost still counts against the budgets.
	project, _ := e.Scope.Checkout.Register(ctx)
	ledger := expenses{ctx: context.WithoutCancel(ctx), scope: e.Scope, project: project}
	err := engine.Loop{Examiner: e, Ledger: ledger, Mask: e.Scope.Mask}.Examine(ctx, t)
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	// The loop's own remedies are for a task that can be resumed.
	ending := engine.EndingOf(err)
	if strings.HasPrefix(ending.Try, "temper resume") {
		ending.Try = ""
	}
	return &task.Problem{Cause: "the exam was not finished: " + ending.Reason, Try: ending.Try}
}

// expenses is an engine.Ledger that shows events, and stores only what is spent.
type expenses struct {
	ctx     context.Context
	scope   *scope.Project
	project string
}

func (l expenses) Save(t *task.Task, event task.Event) error {
	l.scope.Event(event)
	if event.Kind != task.EventSpend {
		return nil
	}
	return l.scope.Store.Spend(l.ctx, store.Expense{
		Project: l.project, Root: l.scope.Checkout.Root, At: time.Now(), Billed: !t.Payer.Subscription,
		Usage: event.Usage,
	})
}

func (l expenses) Log(event task.Event) error {
	l.scope.Event(event)
	return nil
}

// Pause fails, since a person or a CI job is waiting for the verdict.
func (expenses) Pause(_ string, until time.Time) error {
	return errors.New("a usage limit holds until " + until.Local().Format("Mon 15:04 MST"))
}

func (expenses) PausedUntil(string) (time.Time, error)       { return time.Time{}, nil }
func (expenses) Guidance(*task.Task, bool) ([]string, error) { return nil, nil }
func (expenses) Reserve(*task.Task, func(task.Pool)) error   { return errors.ErrUnsupported }
func (l expenses) BilledThisMonth() (float64, error)         { return l.scope.Store.BilledThisMonth(l.ctx) }
func (l expenses) BilledToday() (float64, error)             { return l.scope.Store.BilledToday(l.ctx) }
