package runner

import (
	"context"
	"strings"

	"temper/internal/git"
	"temper/internal/source"
	"temper/internal/task"
)

// summaries tells a step of the nearest steps that it builds on, directly or not. The caller holds r.mu.
func (r *Run) summaries(step int) []task.Summary {
	const mostSummaries = 12
	var all []task.Summary
	for _, earlier := range r.graph.Upstream(step, mostSummaries) {
		if _, known := r.summarised[earlier]; !known {
			r.summarised[earlier] = r.summarise(r.Steps[earlier])
		}
		all = append(all, r.summarised[earlier])
	}
	return all
}

// summarise says what a step that has landed was asked, which files it changed, and what it last replied.
func (r *Run) summarise(t *task.Task) task.Summary {
	const longestGoal, mostFiles, longestReply = 400, 20, 600
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	s := task.Summary{Name: t.Step.Name, Text: task.Clip(oneLine(t.Last().Message), longestReply)}
	if t.Spec.Config != nil {
		return s
	}
	asked, _, _ := strings.Cut(t.Spec.Goal, source.LargerJob)
	s.Asked = task.Clip(oneLine(asked), longestGoal)
	// If git fails here, the next step fails at its start and says why.
	changes, _ := r.Scope.Checkout.Repo.Diff(context.Background(), string(t.Origin.Base), string(t.Work))
	s.Changed = r.Scope.Mask(oneLine(task.Some(git.Paths(changes), mostFiles)))
	return s
}
