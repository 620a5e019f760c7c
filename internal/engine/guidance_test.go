package engine_test

import (
	"context"
	"strings"
	"testing"

	"temper/internal/task"
)

// during is a turn in the course of which a person says something.
func during(turn move, text string) move {
	return func(ctx context.Context, w *world, given task.Turn) (task.Reply, error) {
		w.told = append(w.told, text)
		return turn(ctx, w, given)
	}
}

func TestGuidanceIsReadBeforeATaskEnds(t *testing.T) {
	for name, first := range map[string]move{
		"done":    writes("good", done),
		"blocked": writes("bad", "which one?\n<promise>BLOCKED</promise>"),
		"at work": writes("bad", ""),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(during(first, "use UTC, hunter2"), writes("bad 2", ""), writes("good 2", done))
			got := w.run(t, newTask())
			if !got.Verified() || got.HasUnread() || len(w.taken) != 3 {
				t.Fatalf("%+v after %d turns", got.Ending, len(w.taken))
			}
			for i, turn := range w.taken {
				if strings.Contains(turn.Prompt, "use UTC, ***") != (i == 1) ||
					strings.Contains(turn.Prompt, "you have not said") {
					t.Errorf("turn %d:\n%s", i+1, turn.Prompt)
				}
			}
		})
	}
}

func TestGuidanceAtTheLimitKeepsATaskFromBeingDone(t *testing.T) {
	w, job := newWorld(during(writes("good", done), "use UTC"), writes("good 2", done)), newTask()
	job.Spec.Limits.Iterations = 1
	job = w.run(t, job)
	if job.Status != task.MaxIterations || !strings.Contains(job.Reason, "yet to read your guidance") {
		t.Fatalf("%+v", job.Ending)
	}
	job.Spec.Limits.Iterations = 2
	job = w.run(t, job)
	if !job.Verified() || !strings.Contains(w.taken[1].Prompt, "use UTC") {
		t.Errorf("%+v\n%s", job.Ending, w.taken[1].Prompt)
	}
}

func TestAFreshConversationIsToldAllGuidanceAgain(t *testing.T) {
	w, job := newWorld(writes("good", done)), newTask()
	w.told, job.Guidance = []string{"use UTC"}, []task.Guidance{{Text: "use UTC"}}
	if !w.run(t, job).Verified() || !strings.Contains(w.taken[0].Prompt, "use UTC") {
		t.Error(w.taken[0].Prompt)
	}
}
