package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"temper/internal/store"
	"temper/internal/task"
)

// MaxGuidance bounds what a task is told at one time.
const MaxGuidance = 64 << 10

// Tell gives a task guidance, which its agent gets at its next iteration. For a run, each step that has not
// finished gets it. A blocked task is resumed with it, in a process of its own. The receipt's last note says which.
func (a *App) Tell(ctx context.Context, ref, text string) (Receipt, error) {
	r, _, err := a.tell(ctx, ref, text, a.DetachResume)
	return r, err
}

// TellAndStay is Tell, but this process sees a blocked task to its end, and then reports that it has.
func (a *App) TellAndStay(ctx context.Context, ref, text string) (_ Receipt, resumed bool, _ error) {
	return a.tell(ctx, ref, text, a.Resume)
}

func (a *App) tell(ctx context.Context, ref, text string, resume func(context.Context, string, Resumption) (Receipt, error)) (Receipt, bool, error) {
	if text = strings.TrimSpace(text); text == "" {
		return Receipt{}, false, task.Invalid("the guidance is empty", `temper tell last "keep the old flag working"`)
	} else if len(text) > MaxGuidance {
		return Receipt{}, false, task.Invalid("the guidance is longer than the limit of 64 KB", "say it in several parts")
	}
	// The text may hold a stored secret.
	if err := a.look(ctx); err != nil {
		return Receipt{}, false, err
	} else if err := a.gatherKeys(ctx); err != nil {
		return Receipt{}, false, err
	}
	f, err := a.find(ctx, ref)
	if err != nil {
		return Receipt{}, false, err
	}
	blocked, err := a.pass(ctx, &f, a.Mask(text))
	if err != nil {
		return Receipt{}, false, err
	}
	// This is read after the guidance was stored, so a run that is live will find that before it lets go.
	whole, err := a.find(ctx, cmp.Or(f.Step, &task.Step{Run: f.ID}).Run)
	if err != nil {
		return Receipt{}, false, err
	}
	note := "the agent gets this at its next iteration"
	switch live := whole.Status.Held() || f.Status.Held(); {
	case blocked && whole.Status.Held():
		note = "the blocked step goes on with this once the run's other steps have ended"
	case blocked:
		r, err := resume(ctx, f.ID, Resumption{})
		if err == nil {
			if r.Status.Held() {
				r.Notes = append(r.Notes, "resumed with your answer")
			}
			return r, true, nil
		} else if again, findErr := a.find(ctx, whole.ID); findErr != nil || !again.Status.Held() {
			return r, false, fmt.Errorf("the answer is kept for temper resume %s, but %w", f.ID, err)
		}
	case !live:
		note = "the agent gets this when you go on with temper resume " + f.ID
	}
	r := a.fullReceipt(ctx, f.project, f.Task)
	r.Notes = append(r.Notes, note)
	return r, false, nil
}

// pass stores guidance for a task or for a run's steps, and reports whether it answers one that is blocked.
func (a *App) pass(ctx context.Context, f *found, text string) (blocked bool, err error) {
	if f.Step != nil {
		run, err := a.store.Task(ctx, f.Step.Run)
		if err != nil {
			return false, err
		}
		if run.Fate != "" || run.Status.Done() {
			return false, task.Invalid(fmt.Sprintf("step %s has finished, and takes no more guidance", f.ID), "temper show "+run.ID)
		}
	}
	if f.Fate != "" {
		return false, task.Invalid(fmt.Sprintf("task %s has been %s", f.ID, f.Fate), "start a new one with temper run")
	}
	listeners := []*task.Task{f.Task}
	if f.Run != nil {
		if listeners, err = a.stepsOf(ctx, *f); err != nil {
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
		switch err := a.passTo(ctx, found{t, f.project}, text); {
		case err == nil:
			told, blocked = true, blocked || t.Status == task.Blocked
		case !errors.Is(err, store.ErrClosed):
			return false, err
		case race:
			return false, task.Invalid(fmt.Sprintf("%s of run %s has finished, and could win without this guidance", t.Step.Name, f.ID), "temper cancel "+f.ID+", and start again with it in the goal")
		}
	}
	if !told {
		return false, task.Invalid(fmt.Sprintf("task %s has finished its work, and takes no more guidance", f.ID), "start a new one with temper run")
	}
	return blocked, nil
}

func finished(t *task.Task) int { return map[bool]int{true: 1}[t.Status.Offered()] }

// passTo stores guidance for one task, and reads that again. It waits for one that is just ending.
func (a *App) passTo(ctx context.Context, f found, text string) error {
	ctx, stop := context.WithTimeoutCause(ctx, time.Minute, &task.Problem{
		Kind: task.Conflict, Cause: "task " + f.ID + " is ending, and has not been told", Try: "tell it again once it has ended",
	})
	defer stop()
	for {
		refusal := a.store.Tell(ctx, f.ID, text)
		t, err := a.store.Task(ctx, f.ID)
		if err != nil {
			return task.CauseOr(ctx, err)
		}
		if *f.Task = *t; !errors.Is(refusal, store.ErrEnding) {
			return refusal
		}
		if err := wait(ctx); err != nil {
			return err
		}
		if err := a.settle(ctx, f); err != nil {
			return err
		}
	}
}

// conductAnswered is conduct, and goes on with the run for as long as blocked steps were answered meanwhile.
func (j *job) conductAnswered(ctx context.Context, d *draft) error {
	for tried := map[string]int{}; ; {
		if err := j.conduct(ctx, d.graph, d.steps); err != nil || ctx.Err() != nil || j.task.Status.Done() {
			return err
		}
		answered := false
		for _, step := range d.steps {
			if step.Status != task.Blocked {
				continue
			}
			told, err := j.store.Guidance(context.WithoutCancel(ctx), step)
			if err != nil {
				return err
			}
			if all := len(step.Guidance) + len(told); len(told) > 0 && all > tried[step.ID] {
				answered, tried[step.ID] = true, all
			}
		}
		if !answered {
			return nil
		}
		d = &draft{task: j.task, files: d.files}
		if err := j.reopenRun(ctx, j, d, Resumption{}, j.task.ID); err != nil {
			return err
		}
		j.steps = d.steps
	}
}
