package engine

import (
	"fmt"

	"temper/internal/task"
)

// outgrown reports whether the task has a stronger model to go to, and this one has either stopped
// making progress or had its share of the iterations.
func outgrown(t *task.Task) bool {
	models, limits := t.Spec.Agent.Models(), t.Spec.Limits
	if t.ModelIndex+1 >= len(models) || t.MidTurn {
		return false
	}
	share := max(limits.Iterations*(t.ModelIndex+1)/len(models), t.ModelIndex+1)
	return idleStreak(t) >= max(limits.Idle-1, 1) || len(t.Iterations) >= share
}

// escalate hands the work to the next model, which starts from an account of what was tried.
func (r *run) escalate() error {
	t, weaker := r.task, r.task.Model()
	t.ModelIndex, t.Conversation, t.Reopened = t.ModelIndex+1, "", len(t.Iterations)
	return r.save(task.Event{
		Kind: task.EventNotice, Text: fmt.Sprintf("%s is not getting there; handing over to %s", weaker, t.Model()),
	})
}
