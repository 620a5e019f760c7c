package runner

import (
	"context"
	"errors"

	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/engine"
	"temper/internal/task"
)

// A Draft is a task or a run that is ready for work.
type Draft struct {
	Scope *scope.Project
	Kind  Kind
	Task  *task.Task
	// Steps and Graph are a run's.
	Steps   []*task.Task
	Graph   *engine.Graph
	Notices []string
	// Prepaid, if set, hands over what the model calls that went into the draft have cost.
	Prepaid func() []task.Usage
}

// Start stores a draft, and sees it to its end. An error means that it never started, or could not be stored.
func Start(ctx context.Context, d Draft, o Options) (record.Receipt, error) {
	defer d.Kind.Close()
	lease, err := d.Scope.Store.Create(ctx, d.Task, d.Steps...)
	if err != nil {
		return record.Receipt{}, err
	}
	defer lease.Release()
	h := Hold(d.Scope, d.Task, lease)
	h.options = o
	if d.Prepaid != nil {
		if err := h.charge(d.Prepaid()); err != nil {
			return record.Receipt{}, err
		}
	}
	return h.run(ctx, d)
}

// charge stores, as the task's own, what was spent on it before it was stored.
func (h *Held) charge(spent []task.Usage) error {
	t := h.Task
	for _, usage := range spent {
		t.Spend = t.Spend.Plus(usage)
		if t.Run != nil {
			t.Run.Planning = t.Run.Planning.Plus(usage)
		}
		if err := h.Lease.Save(t, task.Event{Kind: task.EventSpend, Usage: usage}); err != nil {
			return err
		}
	}
	return nil
}

// run says what will be done, and does it between the hooks.
func (h *Held) run(ctx context.Context, d Draft) (receipt record.Receipt, _ error) {
	h.steps = d.Steps
	h.ShowEvents()
	for _, line := range d.Kind.Describe(h.Task, d.Steps) {
		h.Log(task.Event{Kind: task.EventStart, Text: line})
	}
	for _, notice := range d.Notices {
		h.Notice(notice)
	}
	if h.options.Begun != nil {
		// A task that is resumed must not be taken for one that has ended.
		if err := h.Become(task.Ending{Status: task.Queued}); err != nil {
			return receipt, err
		}
		h.options.Begun(record.ReceiptOf(h.Scope.User, h.Task))
	}
	err := h.Lease.Holding(ctx, false, func(ctx context.Context) (err error) {
		receipt, err = h.WithHooks(ctx, func(refusal error) (record.Receipt, error) { return h.work(ctx, d, refusal) })
		return err
	})
	return receipt, err
}

// work does the task, unless a hook has refused it, and delivers the result.
func (h *Held) work(ctx context.Context, d Draft, refusal error) (record.Receipt, error) {
	var err error
	switch {
	case refusal != nil:
		d.Kind.Close()
		err = h.Become(engine.EndingOf(refusal))
	case h.Task.Run != nil:
		err = h.runStepsUntilAnswered(ctx, d)
	default:
		err = d.Kind.Work(ctx, h)
	}
	if errors.Is(err, ErrLeft) {
		return record.ReceiptOf(h.Scope.User, h.Task), nil
	}
	if err != nil {
		return record.Receipt{}, err
	}
	return h.Deliver(ctx, d.Kind)
}

// Deliver has the kind take the task's work further, and returns the receipt.
func (h *Held) Deliver(ctx context.Context, kind Kind) (record.Receipt, error) {
	notes, err := kind.Deliver(ctx, h)
	if err != nil {
		return record.Receipt{}, err
	}
	receipt := h.Found().Receipt(context.WithoutCancel(ctx))
	receipt.Notes = append(receipt.Notes, notes...)
	return receipt, nil
}
