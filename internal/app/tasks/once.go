package tasks

import (
	"cmp"
	"context"
	"slices"

	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/task"
)

// This file has Tell for a job, which may be cut short and done again. A task never gets the same text twice.

// Guide tells a task something if it is still at work, or was interrupted and is to go on. It starts nothing,
// and reports whether the agent gets the text.
func Guide(ctx context.Context, u *scope.User, ref, text string) (bool, error) {
	isAtWork := func(f record.Found) bool { return f.Status.Held() || f.Status == task.Interrupted }
	f, err := record.Find(ctx, u, ref)
	if err == nil && isAtWork(f) {
		err = storeOnce(ctx, u, f, text)
	}
	if err == nil {
		f, err = record.Find(ctx, u, ref)
	}
	if err != nil {
		if task.Explain(err).Kind == task.BadInput { // It has not begun, or takes no more.
			return false, nil
		}
		return false, err
	}
	taken, _, err := guidanceOf(ctx, u, f)
	return isAtWork(f) || slices.Contains(taken, f.Scope.Mask(text)), err
}

// TellOnce has a task that has stopped go on with a text, and sees it to its new end. One that is out of budget may
// spend so much more. For a step, it returns the receipt of its run.
func TellOnce(ctx context.Context, u *scope.User, ref, text string, budgetUSD float64) (record.Receipt, error) {
	f, _, err := find(ctx, u, ref)
	if err == nil {
		err = storeOnce(ctx, u, f, text)
	}
	if err != nil {
		return record.Receipt{}, err
	}
	_, waiting, err := guidanceOf(ctx, u, f)
	if err != nil {
		return record.Receipt{}, err
	}
	whole, err := record.Find(ctx, u, cmp.Or(f.Step, &task.Step{Run: f.ID}).Run)
	if err != nil {
		return record.Receipt{}, err
	}
	r := whole.Receipt(ctx)
	if len(waiting) == 0 && !r.Status.Held() && r.Status != task.Interrupted {
		return r, nil
	}
	var more Resumption
	if _, raised := r.Raised(); raised != "" && r.Status == task.BudgetExceeded {
		more.BudgetUSD = r.CostUSD + budgetUSD
	}
	return Resume(ctx, u, f.ID, more)
}

func storeOnce(ctx context.Context, u *scope.User, f record.Found, text string) error {
	text = f.Scope.Mask(text)
	taken, waiting, err := guidanceOf(ctx, u, f)
	if err == nil && !slices.Contains(taken, text) && !slices.Contains(waiting, text) {
		_, err = storeGuidance(ctx, u, f, text)
	}
	return err
}

// guidanceOf returns what a task and its steps have taken in, and what they have yet to.
func guidanceOf(ctx context.Context, u *scope.User, f record.Found) (taken, waiting []string, _ error) {
	steps, err := f.Steps(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, t := range append(steps, f.Task) {
		for _, guidance := range t.Guidance {
			taken = append(taken, guidance.Text)
		}
		more, err := u.Store.Guidance(ctx, t)
		if err != nil {
			return nil, nil, err
		}
		waiting = append(waiting, more...)
	}
	return taken, waiting, nil
}
