package tui

import (
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"temper/internal/style"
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
func classify(e task.Event) (filter, style.Style) {
	switch e.Kind {
	case task.EventSaid:
		return agentEvents, style.Plain
	case task.EventTool:
		return toolEvents, style.Cyan
	case task.EventTold:
		return infoEvents, style.Magenta
	case task.EventIteration:
		return infoEvents, style.Bold
	case task.EventNotice, task.EventDenied:
		return errorEvents, style.Yellow
	case task.EventVerdict:
		colour := style.OfTone(task.VerdictTone(e.Text))
		if e.Text == "verified" || strings.HasPrefix(e.Text, "the checks pass") {
			return infoEvents, colour
		}
		return errorEvents, colour
	case task.EventStatus:
		word, _, _ := strings.Cut(e.Text, ":")
		after := task.Standing{Status: task.Status(word)}
		if after.Tone() == task.ToneBad || after.Status == task.Interrupted {
			return errorEvents, style.Red
		}
		return infoEvents, style.Bold
	}
	return infoEvents, style.Faint
}

// logLines is what the log shows of an event.
func logLines(e task.Event, picked filter, width int) []string {
	if class, _ := classify(e); picked != allEvents && picked != class {
		return nil
	}
	switch u := e.Usage; e.Kind {
	case task.EventSnapshot, task.EventConversation:
		return nil
	case task.EventSpend:
		e.Text = u.Model + " " + task.Dollars(u.USD) + usage(u.Input+u.CacheRead+u.CacheWrite, u.Output)
	case task.EventIteration:
		e.Text = strings.TrimPrefix(e.Text, string(e.Kind))
	case task.EventPrompt:
		e.Text = task.Count(strings.Count(e.Text, "\n"), "line") + "; temper logs has them"
	}
	return eventLines(style.Faint.Paint(e.Time.Local().Format(time.TimeOnly))+" ", e, width)
}

// usage is what follows a cost, where the agent counts tokens.
func usage(in, out int64) string {
	if in == 0 && out == 0 {
		return ""
	}
	return " · " + shortCount(in) + " tokens in, " + shortCount(out) + " out"
}

// liveLines is what the monitor shows of an event.
func liveLines(e task.Event, width int) []string {
	if e.Kind.Bookkeeping() {
		return nil
	}
	switch e.Kind {
	case task.EventIteration:
		return []string{style.Bold.Paint("── " + line(e.Text) + " ──")}
	case task.EventSaid:
		// The verdict or the status that follows says what came of a claim.
		e.Text, _ = task.ParseClaim(e.Text, "")
		if e.Text == "" {
			return nil
		}
	case task.EventTool:
		e.Text = truncate(line(e.Text), width-10)
	}
	return eventLines("", e, width)
}

// eventLines wraps an event's text beside a head and the event's kind.
func eventLines(head string, e task.Event, width int) []string {
	_, tint := classify(e)
	head += tint.Paint(fit(string(e.Kind), len("iteration"))) + " "
	// Faint text would be hard to read, so only the kind is faint.
	body := wrap(tint&^style.Faint, strings.TrimSpace(clean(e.Text)), width-ansi.StringWidth(head))
	return hang(head, body)
}
