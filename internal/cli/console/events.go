package console

import (
	"fmt"
	"strings"

	"temper/internal/cli/layout"
	"temper/internal/style"
	"temper/internal/task"
)

// EventLine renders an event, and reports whether this level of detail shows it.
func EventLine(event task.Event, d Detail, p style.Painter) (string, bool) {
	if step := event.Step; step != "" {
		event.Step = ""
		line, shown := EventLine(event, d, p)
		prefix := "[" + task.Headline(task.Printable(step), 30) + "] "
		return prefix + strings.ReplaceAll(line, "\n", "\n"+prefix), shown
	}
	text, tint, needs := strings.TrimSpace(task.Printable(event.Text)), style.Faint, normal
	switch event.Kind {
	case task.EventIteration:
		return p.Paint(style.Bold, text), d >= normal
	case task.EventSaid:
		tint = style.Cyan
		if d == normal {
			text = firstLines(text, 6)
		}
	case task.EventTool:
		if d == normal {
			text = task.Headline(text, 160)
		}
	case task.EventNotice, task.EventDenied:
		tint, needs = style.Warning, Silent
	case task.EventVerdict:
		tint = style.Bold | style.OfTone(task.VerdictTone(text))
	case task.EventStatus:
		if !strings.HasPrefix(text, string(task.Waiting)) {
			needs = Verbose
		}
	case task.EventPrompt:
		needs = Verbose
	case task.EventSpend:
		u := event.Usage
		text, needs = fmt.Sprintf("%s: %d in, %d out, $%.6f", u.Model, u.Input+u.CacheRead+u.CacheWrite, u.Output,
			u.USD), Debug
	case task.EventSnapshot, task.EventConversation:
		needs = Debug
	}
	const width = len("verdict")
	return p.Paint(tint, fmt.Sprintf("%-*s", width, event.Kind)) + "  " + layout.Indent(text, width+2), d >= needs
}

func firstLines(text string, n int) string {
	lines := strings.SplitN(text, "\n", n+1)
	if len(lines) > n {
		lines[n] = "…"
	}
	return task.Clip(strings.Join(lines, "\n"), 1000)
}
