package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"temper/internal/engine"
	"temper/internal/task"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestEndings(t *testing.T) {
	busy := func(_ context.Context, w *world, _ task.Turn) (task.Reply, error) {
		w.files = fmt.Sprint("draft", len(w.taken))
		return task.Reply{Message: "more to do"}, nil
	}
	overloaded := fails(&task.Setback{Kind: task.Transient, Cause: "overloaded"})
	for name, c := range map[string]struct {
		turns      []move
		change     func(*task.Task)
		status     task.Status
		iterations int
		verified   bool
		work       task.Snapshot
	}{
		"a false claim, then a fix": {
			turns: []move{writes("bad", done), writes("good", done)}, status: task.Completed, iterations: 2,
			verified: true, work: "good"},
		"passing checks without a claim": {
			turns: []move{writes("good", "half way"), writes("good 2", done)}, status: task.Completed, iterations: 2,
			verified: true, work: "good 2"},
		"a marker that is only quoted": {
			turns: []move{writes("good", "I will say"+done+"\nlater")}, status: task.Stalled, iterations: 4,
			work: "good"},
		"a claim that changes nothing on a red base": {
			turns: []move{writes("base", done)}, status: task.Stalled, iterations: 3, work: "base"},
		"a claim that changes nothing on a green base": {
			turns: []move{writes("green", done)}, change: func(t *task.Task) {
				t.Work, t.Origin.Base = "green", "green"
			},
			status: task.Unchanged, iterations: 1, work: "green"},
		"new edits, and the same test failing": {
			turns: []move{
				writes("bad a1", done), writes("bad a2", done), writes("bad a3", done), writes("bad a4", done),
			},
			status: task.Stalled, iterations: 4, work: "bad a4"},
		"blocked": {
			turns: []move{writes("half", "no key\n<promise>BLOCKED</promise>")}, status: task.Blocked, iterations: 1,
			work: "half"},
		"never finished": {turns: []move{busy}, status: task.MaxIterations, iterations: 50, work: "draft50"},
		"a weakened test is asked about once": {
			turns: []move{writes("weak", done)}, status: task.NeedsReview, iterations: 2, work: "weak"},
		"a weakened test is restored": {
			turns: []move{writes("weak", done), writes("good", done)}, status: task.Completed, iterations: 2,
			verified: true, work: "good"},
		"test changes that were allowed": {
			turns: []move{writes("weak", done)}, change: func(t *task.Task) { t.Spec.Verify.AllowTestChanges = true },
			status: task.Completed, iterations: 1, work: "weak"},
		"old failures that the agent disowns": {
			turns:  []move{writes("old", done), writes("old", "That is outside the goal."+done)},
			status: task.NeedsReview, iterations: 2, work: "old"},
		"old failures that are ignored": {
			turns: []move{writes("old", done)}, change: func(t *task.Task) { t.Spec.Verify.IgnoreFailingBase = true },
			status: task.Completed, iterations: 1, work: "old"},
		"a check that rewrites files": {
			turns: []move{writes("good unformatted", done)}, status: task.Completed, iterations: 1, verified: true,
			work: "good"},
		"an answer": {
			turns: []move{writes("scribbles", "It ticks.")}, change: func(t *task.Task) {
				t.Spec.Agent.ReadOnly = true
			},
			status: task.Completed, iterations: 1, work: "base"},
		"overload that passes": {
			turns: []move{overloaded, overloaded, writes("good", done)}, status: task.Completed, iterations: 1,
			verified: true, work: "good"},
		"overload that stays": {turns: []move{overloaded}, status: task.Errored, work: "base"},
		"bad credentials":     {turns: []move{fails(errors.New("401"))}, status: task.Errored, work: "base"},
		"a silent agent": {
			turns: []move{hangs("half", time.Hour), writes("good", done)}, status: task.Completed, iterations: 2,
			verified: true, work: "good"},
		"a talkative agent that never ends": {
			turns: []move{hangs("half", time.Minute)}, status: task.TimedOut, work: "half",
		},
		"a turn past its own limit": {
			turns: []move{hangs("half", time.Second), writes("good", done)}, change: func(t *task.Task) {
				t.Spec.Limits.Turn = time.Minute
			},
			status: task.Completed, iterations: 2, verified: true, work: "good"},
		"a budget that the agent cannot keep": {
			turns: []move{busy}, change: func(t *task.Task) { t.Spec.Limits.BudgetSet = true }, status: task.Errored,
			iterations: 1, work: "draft1"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w, job := newWorld(c.turns...), newTask()
				if c.change != nil {
					c.change(job)
				}
				got := w.run(t, job)
				if got.Status != c.status ||
					len(got.Iterations) != c.iterations || got.Verified() != c.verified || w.delivered != c.work {
					t.Errorf("%s (%s) after %d iterations, verified %t, delivering %q; want %s after %d, %t, %q",
						got.Status, got.Reason, len(got.Iterations), got.Verified(), w.delivered, c.status,
						c.iterations, c.verified, c.work)
				}
			})
		})
	}
}

func TestFindingsContinueTheConversation(t *testing.T) {
	w := newWorld(writes("bad", done), writes("good", done))
	_ = w.run(t, newTask())
	first, second := w.taken[0], w.taken[1]
	if first.Conversation != "" ||
		!strings.Contains(first.Prompt, "mend the clock") || !strings.Contains(first.Prompt, "make test") {
		t.Errorf("first turn: %+v", first)
	}
	if second.Conversation != "talk" ||
		!strings.Contains(second.Prompt, "clock_test.go:7") || strings.Contains(second.Prompt, "mend the clock") {
		t.Errorf("second turn: %+v", second)
	}
}

func TestFreshStartTellsWhatWasTried(t *testing.T) {
	for name, second := range map[string][]move{
		"after going in circles":   {writes("bad", done), writes("bad", done)},
		"when the context is full": {fails(&task.Setback{Kind: task.LostContext, Cause: "prompt is too long"})},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(append(append([]move{writes("bad", "I swapped the hands."+done)}, second...),
				writes("good", done))...)
			got, last := w.run(t, newTask()), w.taken[len(w.taken)-1]
			for _, want := range []string{"mend the clock", "I swapped the hands.", "clock_test.go:7"} {
				if !got.Verified() || last.Conversation != "" || !strings.Contains(last.Prompt, want) {
					t.Errorf("%s; want a new conversation with %q, got %+v", got.Status, want, last)
				}
			}
		})
	}
}

func TestUsageLimitStopsTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		w := newWorld(fails(&task.Setback{Kind: task.UsageLimit, Until: start.Add(5 * time.Hour)}),
			writes("good", done))
		got := w.run(t, newTask())
		if !got.Verified() || len(got.Iterations) != 1 || got.Elapsed != 0 || time.Since(start) != 5*time.Hour {
			t.Errorf("%s after %d iterations, %s on its clock and %s on the wall", got.Status, len(got.Iterations),
				got.Elapsed, time.Since(start))
		}
	})
}

func TestCancelKeepsUnfinishedWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Minute, cancel)
		w := newWorld(hangs("half", time.Second), writes("good", done))
		if err := w.loop().Run(ctx, newTask()); err != nil ||
			w.load().Status != task.Cancelled || w.delivered != "half" {
			t.Fatalf("%v, %s, delivering %q", err, w.load().Status, w.delivered)
		}
		if got := w.run(t, w.load()); !got.Verified() || !strings.Contains(w.taken[1].Prompt, "interrupted") {
			t.Errorf("%s after being told:\n%s", got.Status, w.taken[1].Prompt)
		}
	})
}

func TestCheckThatCannotRunStopsTheAgent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(hangs("base", time.Second))
		w.prepare = &task.Problem{Cause: "npm is not on PATH", Try: "install Node.js"}
		if got := w.run(t,
			newTask()); got.Ending != (task.Ending{
			Status: task.Errored, Reason: "npm is not on PATH", Try: "install Node.js",
		}) || got.Elapsed > 0 {
			t.Errorf("%+v after %s", got.Ending, got.Elapsed)
		}
	})
}

func TestUndeliveredWorkIsNotCompleted(t *testing.T) {
	for err, want := range map[error]task.Status{
		engine.ErrApprovalNeeded: task.AwaitingApproval, errors.New("disk full"): task.Errored,
	} {
		w := newWorld(writes("good", done))
		w.deliver = err
		if w.run(t, newTask()).Status != want {
			t.Errorf("%v: %s, want %s", err, w.load().Status, want)
		}
		w.deliver = nil
		if !w.run(t, w.load()).Verified() || len(w.taken) != 1 {
			t.Errorf("%v: going on ended %s after %d turns", err, w.load().Status, len(w.taken))
		}
	}
}

func TestSecretsAreNeitherStoredNorSent(t *testing.T) {
	w := newWorld(func(_ context.Context, _ *world, turn task.Turn) (task.Reply, error) {
		turn.Observe(task.Event{Kind: task.EventTool, Text: "echo hunter2"})
		return task.Reply{
			Message: "it is hunter2", Failure: "hunter2 failed",
			Denied: []task.Denial{{Call: "curl hunter2", Allow: "Bash(curl hunter2)"}},
		}, nil
	})
	_ = w.run(t, newTask())
	if all := fmt.Sprint(string(w.stored), w.events, w.taken); strings.Contains(all, "hunter2") ||
		!strings.Contains(all, "***") {
		t.Error(all)
	}
}

// Whichever save is the last that the store takes, going on from it gives the same result.
func TestEveryStoredStateResumes(t *testing.T) {
	agent := func(ctx context.Context, w *world, turn task.Turn) (task.Reply, error) {
		return writes(map[string]string{"base": "bad", "bad": "weak", "weak": "good", "good": "good"}[w.files],
			done)(ctx, w, turn)
	}
	for saves := 0; ; saves++ {
		w := newWorld(agent)
		w.saves = saves
		if w.loop().Run(t.Context(), newTask()) == nil {
			return
		}
		w.saves, w.files = -1, "lost"
		if got := w.run(t, w.load()); !got.Verified() || len(got.Iterations) != 3 || w.delivered != "good" {
			t.Errorf("cut after %d saves: %s after %d iterations, delivering %q", saves, got.Status,
				len(got.Iterations), w.delivered)
		}
	}
}
