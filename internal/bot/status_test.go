package bot

import (
	"testing"

	"temper/internal/bot/command"
	"temper/internal/task"
)

func TestProgressSaysWhatTheAgentIsDoing(t *testing.T) {
	j := &commandJob{watch: func(task.Event) {}}
	j.Verb = command.Solve
	j.observe(task.Event{Kind: task.EventIteration, Text: "iteration 1 of at most 9"})
	j.observe(task.Event{Kind: task.EventTool, Text: "Edit pager.go for @all"})
	if got, want := j.progressText(),
		"**Solving** is under way. iteration 1 of at most 9\n\n> Edit pager.go for `@all`"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
