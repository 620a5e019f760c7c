package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"temper/internal/task"
)

// A filter picks events for the log.
type filter int

const (
	allEvents filter = iota
	infoEvents
	errorEvents
	agentEvents
	toolEvents
	filters
)

// classify returns the filter that shows an event, and its colour.
func classify(e task.Event) (filter, style) {
	switch e.Kind {
	case task.EventSaid:
		return agentEvents, plain
	case task.EventTool:
		return toolEvents, cyan
	case task.EventTold:
		return infoEvents, magenta
	case task.EventIteration:
		return infoEvents, bold
	case task.EventNotice, task.EventDenied:
		return errorEvents, yellow
	case task.EventVerdict:
		if e.Text == "verified" || strings.HasPrefix(e.Text, "the checks pass") {
			return infoEvents, green
		}
		return errorEvents, red
	case task.EventStatus:
		word, _, _ := strings.Cut(e.Text, ":")
		if slices.Contains([]task.Status{task.Errored, task.Interrupted, task.Stalled, task.MaxIterations, task.BudgetExceeded, task.TimedOut}, task.Status(word)) {
			return errorEvents, red
		}
		return infoEvents, bold
	}
	return infoEvents, faint
}

func logLines(e task.Event, picked filter, width int) []string {
	if class, _ := classify(e); picked != allEvents && picked != class || e.Kind == task.EventSnapshot || e.Kind == task.EventConversation {
		return nil
	}
	switch u := e.Usage; e.Kind {
	case task.EventSpend:
		e.Text = u.Model + " " + task.Dollars(u.USD) + usage(u.Input+u.CacheRead+u.CacheWrite, u.Output)
	case task.EventIteration:
		e.Text = strings.TrimPrefix(e.Text, string(e.Kind))
	case task.EventPrompt:
		e.Text = task.Count(strings.Count(e.Text, "\n"), "line") + "; temper logs has them"
	}
	return eventLines(paint(faint, e.Time.Local().Format(time.TimeOnly))+" ", e, width)
}

// usage is what follows a cost, where the agent counts tokens.
func usage(in, out int64) string {
	if in == 0 && out == 0 {
		return ""
	}
	return " · " + tokens(in) + " tokens in, " + tokens(out) + " out"
}

// liveLines is what the monitor shows of an event.
func liveLines(e task.Event, width int) []string {
	if e.Kind.Bookkeeping() {
		return nil
	}
	switch e.Kind {
	case task.EventIteration:
		return []string{paint(bold, "── "+line(e.Text)+" ──")}
	case task.EventSaid:
		// The verdict or the status that follows says what came of a claim.
		if e.Text, _ = task.ParseClaim(e.Text, ""); e.Text == "" {
			return nil
		}
	case task.EventTool:
		e.Text = truncate(line(e.Text), width-10)
	}
	return eventLines("", e, width)
}

func eventLines(head string, e task.Event, width int) []string {
	_, tint := classify(e)
	head += paint(tint, fit(string(e.Kind), len("iteration"))) + " "
	hang := ansi.StringWidth(head)
	lines := wrap(map[bool]style{true: plain, false: tint}[tint == faint], strings.TrimSpace(clean(e.Text)), width-hang)
	for i := range lines {
		lines[i], head = head+lines[i], strings.Repeat(" ", hang)
	}
	return lines
}

// monitor returns the box of live figures, with at most so many of a run's steps. It is green while the task is live.
func (v *taskView) monitor(width, mostSteps int) []string {
	r, tint := v.receipt, faint
	phase := r.Words()
	if r.Status.Held() {
		tint, phase = green, v.phase()
	}
	cost := r.Cost()
	if r.BudgetUSD > 0 && r.CostBasis != "unreported" {
		cost += " of " + task.Dollars(r.BudgetUSD)
	}
	progress, steps := fmt.Sprintf("%d of %d iterations done", r.Iterations, r.MaxIterations), v.steps(mostSteps)
	if r.RunReceipt != nil {
		progress = task.Count(len(r.Tasks)+len(r.Steps), "task")
	}
	figures := progress + " · cost " + cost + usage(r.InputTokens+r.CacheReadTokens+r.CacheWriteTokens, r.OutputTokens)
	edge := strings.Repeat("─", max(width-2, 0))
	lines := []string{paint(tint, "╭"+edge+"╮")}
	for _, text := range append([]string{spread(paint(bold, truncate(phase, width-4)), line(r.Agent+" "+r.Model), width-4), figures}, steps...) {
		lines = append(lines, paint(tint, "│ ")+fit(text, width-4)+paint(tint, " │"))
	}
	return append(lines, paint(tint, "╰"+edge+"╯"))
}

// steps returns a line for each step of a run, the live ones first.
func (v *taskView) steps(most int) (lines []string) {
	if v.receipt.RunReceipt == nil {
		return nil
	}
	for _, live := range []bool{true, false} {
		for _, step := range slices.Concat(v.receipt.Tasks, v.receipt.Steps) {
			if step.Status.Held() == live && len(lines) < most {
				lines = append(lines, taskLine(step, false)[2:])
			}
		}
	}
	return lines
}

// phase says what a live task is doing, and for how long it has been.
func (v *taskView) phase() string {
	r := v.receipt
	for _, e := range slices.Backward(v.events) {
		doing := map[task.EventKind]string{
			task.EventIteration: "the agent is working", task.EventSaid: "the agent is working", task.EventTool: truncate(line(e.Text), 48),
			task.EventSnapshot: "the judge is checking", task.EventReview: "a model is reviewing", task.EventMerge: "running its tasks",
			task.EventStatus: map[bool]string{true: "running its tasks", false: "setting up"}[r.RunReceipt != nil],
		}[e.Kind]
		if doing != "" && r.Status == task.Running {
			return doing + " · " + age(e.Time)
		}
	}
	return line(cmp.Or(r.Reason, string(r.Status)))
}
