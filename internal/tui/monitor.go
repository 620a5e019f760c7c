package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"temper/internal/style"
	"temper/internal/task"
)

// monitor returns the box of live figures, with at most so many of a run's steps. It is green while the task is live.
func (v *taskView) monitor(width, mostSteps int) []string {
	r := v.receipt
	box := lipgloss.NewStyle().Border(lipgloss.RoundedBorder()).Padding(0, 1)
	phase := r.Words()
	if r.Status.Held() {
		box, phase = box.BorderForeground(style.Green.Colour()), v.phase()
	}
	progress := fmt.Sprintf("%d of %d iterations done", r.Iterations, r.MaxIterations)
	if r.RunReceipt != nil {
		progress = task.Count(len(r.Tasks)+len(r.Steps), "task")
	}
	inner := width - box.GetHorizontalFrameSize()
	lines := append([]string{
		spread(style.Bold.Paint(truncate(phase, inner)), line(r.Agent+" "+r.Model), inner),
		progress + " · cost " + r.Cost().OfBudget() + usage(r.TokensIn(), r.OutputTokens),
	}, v.steps(mostSteps)...)
	for i := range lines {
		lines[i] = fit(lines[i], inner)
	}
	return strings.Split(box.Render(strings.Join(lines, "\n")), "\n")
}

// steps returns a line for each step of a run, the live ones first.
func (v *taskView) steps(most int) (lines []string) {
	if v.receipt.RunReceipt == nil {
		return nil
	}
	for _, live := range []bool{true, false} {
		for _, step := range slices.Concat(v.receipt.Tasks, v.receipt.Steps) {
			if step.Status.Held() == live && len(lines) < most {
				lines = append(lines, taskLine(step, false))
			}
		}
	}
	return lines
}

// phase says what a live task is doing, and for how long it has been.
func (v *taskView) phase() string {
	r := v.receipt
	if r.Status == task.Running {
		for _, e := range slices.Backward(v.events) {
			if doing := doingAfter(e, r.RunReceipt != nil); doing != "" {
				return doing + " · " + age(e.Time)
			}
		}
	}
	return line(cmp.Or(r.Reason, string(r.Status)))
}

// doingAfter says what a task does once it has had an event, or nothing if the event does not tell.
func doingAfter(e task.Event, isRun bool) string {
	switch e.Kind {
	case task.EventIteration, task.EventSaid:
		return "the agent is working"
	case task.EventTool:
		return truncate(line(e.Text), 48)
	case task.EventSnapshot:
		return "the judge is checking"
	case task.EventReview, task.EventExam:
		return "a model is reviewing"
	case task.EventMerge:
		return "running its tasks"
	case task.EventStatus:
		if isRun {
			return "running its tasks"
		}
		return "setting up"
	}
	return ""
}
