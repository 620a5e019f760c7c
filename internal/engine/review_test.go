package engine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"temper/internal/task"
)

// A critic gives its answers in order, and then the last one again.
type critic struct {
	answers []string
	taken   []task.Turn
}

func (c *critic) Present(_ context.Context, work task.Snapshot) (string, error) {
	return "+" + string(work), nil
}

func (c *critic) Turn(_ context.Context, turn task.Turn) (task.Reply, error) {
	c.taken = append(c.taken, turn)
	turn.Observe(task.Event{Kind: task.EventConversation, Text: "the critic's"})
	return task.Reply{Message: c.answers[min(len(c.taken), len(c.answers))-1]}, nil
}

func TestReview(t *testing.T) {
	const unmet = "- **UNMET:** it does not chime"
	for name, c := range map[string]struct {
		answers    []string
		status     task.Status
		iterations int
	}{
		"met":                     {[]string{done}, task.Completed, 2},
		"unmet, and then done":    {[]string{unmet, done}, task.Completed, 3},
		"sent back twice at most": {[]string{unmet + done}, task.NeedsReview, 4},
		"no answer":               {[]string{"Hm."}, task.NeedsReview, 2},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(writes("bad", done), func(ctx context.Context, w *world, turn task.Turn) (task.Reply, error) {
				return writes(fmt.Sprint("good ", len(w.taken)), done)(ctx, w, turn)
			})
			job, loop, reviewer := newTask(), w.loop(), &critic{answers: c.answers}
			job.Spec.Review, job.Spec.Requirements, loop.Reviewer = true, []string{"chime on the hour"}, reviewer
			if err := loop.Run(t.Context(), job); err != nil ||
				job.Status != c.status || len(job.Iterations) != c.iterations {
				t.Fatalf("%v: %s after %d iterations", err, job.Status, len(job.Iterations))
			}
			// Work that fails its checks is not worth a review.
			if first := reviewer.taken[0]; first.Conversation != "" ||
				!strings.Contains(first.Prompt, "+good 2") || !strings.Contains(first.Prompt, "chime on the hour") {
				t.Errorf("the reviewer got %+v", first)
			}
			for _, turn := range w.taken[2:] {
				if turn.Conversation != "talk" || !strings.Contains(turn.Prompt, "- it does not chime") {
					t.Errorf("the agent got %+v", turn)
				}
			}
		})
	}
}
