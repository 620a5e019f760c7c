package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/poll"
	"temper/internal/store"
	"temper/internal/task"
)

// MaxGuidance bounds what a task is told at one time.
const MaxGuidance = 64 << 10

// Tell gives a task guidance, which its agent gets at its next iteration. For a run, each step that has not finished
// gets it. A task that has ended goes on with it, in a process of its own. The receipt's last note says which.
func Tell(ctx context.Context, u *scope.User, ref, text string) (record.Receipt, error) {
	r, _, err := tell(ctx, u, ref, text, starter{Detach, DetachResume})
	return r, err
}

// TellAndStay is Tell, but this process sees a task that had ended to its new end, and then reports that it has.
func TellAndStay(ctx context.Context, u *scope.User, ref, text string) (_ record.Receipt, resumed bool, _ error) {
	return tell(ctx, u, ref, text, starter{runHere, Resume})
}

// A starter sets work going, in this process or in another.
type starter struct {
	run    func(context.Context, *scope.User, coding.Request) (record.Receipt, error)
	resume func(context.Context, *scope.User, string, Resumption) (record.Receipt, error)
}

func runHere(ctx context.Context, u *scope.User, r coding.Request) (record.Receipt, error) {
	return run(ctx, u, r, runner.Options{})
}

// successor returns the request for a task that goes on from a finished run, which has no conversation of its own.
func successor(run *task.Task, goal string) coding.Request {
	r := coding.Request{From: run.ID, Yolo: run.Spec.Agent.Yolo, Allow: run.Spec.Agent.Allow}
	r.Goal, r.Env, r.AllowTestChanges = goal, run.Spec.Agent.Env, run.Spec.Verify.AllowTestChanges
	r.ReadOnly, r.Update = run.Spec.WantsAnswer(), run.Behind || run.Reword
	return r
}

func tell(ctx context.Context, u *scope.User, ref, text string, start starter) (record.Receipt, bool, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return record.Receipt{}, false, task.Invalid("the guidance is empty",
			`temper tell last "keep the old flag working"`)
	} else if len(text) > MaxGuidance {
		return record.Receipt{}, false, task.Invalid("the guidance is longer than the limit of 64 KB",
			"say it in several parts")
	}
	f, _, err := find(ctx, u, ref)
	if err != nil {
		return record.Receipt{}, false, err
	}
	if f.Run != nil && f.Spec.Config == nil && f.Status.HasResult() && f.Disposition == "" {
		r, err := start.run(ctx, f.Scope, successor(f.Task, text))
		r.Notes = append(r.Notes, "goes on from the work of run "+f.ID)
		return r, err == nil, err
	}
	blocked, err := storeGuidance(ctx, u, f, f.Scope.Mask(text))
	if err != nil {
		return record.Receipt{}, false, err
	}
	// This is read after the guidance was stored, so a run that is live will find that before it lets go.
	whole, err := record.Find(ctx, u, cmp.Or(f.Step, &task.Step{Run: f.ID}).Run)
	if err != nil {
		return record.Receipt{}, false, err
	}
	note := "the agent gets this at its next iteration"
	switch live := whole.Status.Held() || f.Status.Held(); {
	case blocked && whole.Status.Held():
		note = "the blocked step goes on with this once the run's other steps have ended"
	case !live && whole.Status == task.BudgetExceeded:
		note = "its budget is spent, so the agent gets this when you go on with temper resume " + f.ID + " --budget USD"
	case !live:
		r, err := start.resume(ctx, u, f.ID, Resumption{})
		if err == nil {
			if r.Status.Held() {
				r.Notes = append(r.Notes, "it goes on with this, in the background")
			}
			return r, true, nil
		} else if again, findErr := record.Find(ctx, u, whole.ID); findErr != nil || !again.Status.Held() {
			return r, false, fmt.Errorf("this is kept for temper resume %s, but %w", f.ID, err)
		}
	}
	r := f.Receipt(ctx)
	r.Notes = append(r.Notes, note)
	return r, false, nil
}

// storeGuidance stores guidance for a task or for a run's steps, and reports whether it answers one that is blocked.
func storeGuidance(ctx context.Context, u *scope.User, f record.Found, text string) (blocked bool, err error) {
	if f.Step != nil {
		run, err := u.Store.Task(ctx, f.Step.Run)
		if err != nil {
			return false, err
		}
		if run.Disposition != "" || run.Status.Done() {
			return false, task.Invalid(fmt.Sprintf("step %s has finished, and takes no more guidance", f.ID),
				"temper show "+run.ID)
		}
	}
	if f.Disposition != "" {
		return false, task.Invalid(fmt.Sprintf("task %s has been %s", f.ID, f.Disposition),
			"start a new one with temper run")
	}
	listeners := []*task.Task{f.Task}
	if f.Run != nil {
		listeners, err = f.Steps(ctx)
		if err != nil {
			return false, err
		}
		listeners = slices.DeleteFunc(listeners, func(step *task.Task) bool {
			return f.Status == task.Blocked && step.Status != task.Blocked
		})
	}
	// A candidate that has finished without the guidance could be the one that wins.
	race := f.Run != nil && f.Run.Kind == task.BestOf
	told := false
	slices.SortStableFunc(listeners, func(a, b *task.Task) int { return finished(b) - finished(a) })
	for _, t := range listeners {
		switch err := storeGuidanceFor(ctx, u, f.With(t), text); {
		case err == nil:
			told, blocked = true, blocked || t.Status == task.Blocked
		case !errors.Is(err, store.ErrClosed):
			return false, err
		case race:
			return false, task.Invalid(fmt.Sprintf("%s of run %s has finished, and could win without this guidance",
				t.Step.Name, f.ID), "temper cancel "+f.ID+", and start again with it in the goal")
		}
	}
	if !told {
		return false, task.Invalid(fmt.Sprintf("task %s has finished its work, and takes no more guidance", f.ID),
			"start a new one with temper run")
	}
	return blocked, nil
}

func finished(t *task.Task) int {
	if t.Status.HasResult() {
		return 1
	}
	return 0
}

// storeGuidanceFor stores guidance for one task, and reads that again. It waits for one that is just ending.
func storeGuidanceFor(ctx context.Context, u *scope.User, f record.Found, text string) error {
	ctx, stop := context.WithTimeoutCause(ctx, time.Minute, &task.Problem{
		Kind: task.Conflict, Cause: "task " + f.ID + " is ending, and has not been told",
		Try: "tell it again once it has ended",
	})
	defer stop()
	for {
		followUp := f.Step == nil && (f.Spec.Config == nil || f.Status == task.AwaitingApproval)
		refusal := u.Store.Tell(ctx, f.ID, text, followUp)
		t, err := u.Store.Task(ctx, f.ID)
		if err != nil {
			return task.CauseOr(ctx, err)
		}
		*f.Task = *t
		if !errors.Is(refusal, store.ErrEnding) {
			return refusal
		}
		if err := poll.Sleep(ctx, poll.Usual); err != nil {
			return err
		}
		if err := f.Settle(ctx); err != nil {
			return err
		}
	}
}
