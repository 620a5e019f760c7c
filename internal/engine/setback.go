package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"temper/internal/task"
)

// Transient failures are retried after 1, 2, 4 … 128 seconds, and then end the task.
const (
	firstBackoff = time.Second
	maxRetries   = 8
)

// getPast readies the task for another try at a turn that met a setback. Any other error it returns.
func (r *run) getPast(ctx context.Context, err error) error {
	setback, ok := errors.AsType[*task.Setback](err)
	if !ok || setback.Kind == task.LostContext {
		return err
	}
	t, cause := r.task, r.Mask(setback.Cause)
	switch {
	case setback.Kind == task.UsageLimit && time.Until(setback.Until) > 0:
		return r.Ledger.Pause(t.Payer.Account, setback.Until)
	case r.setbacks == maxRetries:
		return &task.Problem{
			Cause: fmt.Sprintf("the model could not be reached in %d tries: %s", maxRetries+1, cause),
			Try:   "temper resume " + t.ID + ", once the service is back",
		}
	}
	delay := firstBackoff << r.setbacks
	r.setbacks++
	if err := r.save(task.Event{
		Kind: task.EventNotice, Text: fmt.Sprintf("%s; trying again in %s", cause, delay),
	}); err != nil {
		return err
	}
	return sleep(ctx, delay)
}

// awaitAccount waits out a usage limit that this or any other task met. The task's clock stops meanwhile.
func (r *run) awaitAccount(ctx context.Context) error {
	until, err := r.Ledger.PausedUntil(r.task.Payer.Account)
	if err != nil || time.Until(until) <= 0 {
		return err
	}
	r.clock.Stop()
	reason := "the usage limit resets at " + until.Local().Format("Mon 15:04:05 MST")
	if err := r.become(task.Ending{Status: task.Waiting, Reason: reason}); err != nil {
		return err
	}
	// Timers stand still while a laptop sleeps, so look at the wall clock every minute.
	for err == nil && time.Until(until) > 0 {
		err = sleep(ctx, min(time.Until(until), time.Minute))
	}
	r.ticked = time.Now()
	if err != nil {
		return err
	}
	r.clock.Reset(r.timeLeft())
	return r.become(task.Ending{Status: task.Running})
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
