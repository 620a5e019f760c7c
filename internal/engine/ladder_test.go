package engine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"temper/internal/task"
)

func TestEscalation(t *testing.T) {
	for name, c := range map[string]struct {
		// able is the weakest model that can do it. The others claim falsely, or with busy edit for ever.
		able       string
		busy       bool
		iterations int
		want       string
	}{
		"the cheap one is enough":       {able: "haiku", iterations: 50, want: "haiku completed"},
		"up when progress stops":        {able: "sonnet", iterations: 50, want: "haiku haiku sonnet completed"},
		"the last gets its full chance": {iterations: 50, want: "haiku haiku sonnet sonnet opus opus opus stalled"},
		"up after a share of the turns": {
			able: "opus", busy: true, iterations: 6, want: "haiku haiku sonnet sonnet opus completed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var course []string
			w := newWorld(func(ctx context.Context, w *world, turn task.Turn) (task.Reply, error) {
				handedOver := len(course) > 0 && course[len(course)-1] != turn.Model
				if handedOver && (turn.Conversation != "" || !strings.Contains(turn.Prompt, "mend the clock") ||
					!strings.Contains(turn.Prompt, "clock_test.go:7")) {
					t.Errorf("%s took over with %+v", turn.Model, turn)
				}
				course = append(course, turn.Model)
				switch {
				case turn.Model == c.able:
					return writes("good", done)(ctx, w, turn)
				case c.busy:
					return writes(fmt.Sprint("draft", len(course)), "")(ctx, w, turn)
				}
				return writes(w.files, done)(ctx, w, turn)
			})
			job := newTask()
			job.Spec.Agent.Model, job.Spec.Limits.Iterations = "haiku,sonnet,opus", c.iterations
			status := w.run(t, job).Status
			if got := strings.Join(append(course, string(status)), " "); got != c.want {
				t.Errorf("%s, want %s", got, c.want)
			}
		})
	}
}
