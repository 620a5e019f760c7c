package tui

import (
	"cmp"
	"fmt"
	"slices"

	"temper/internal/app/record"
	"temper/internal/app/report"
	"temper/internal/style"
	"temper/internal/task"
)

// A list is the Tasks tab.
type list struct {
	rows []row
	// id is the chosen task, which stays so when rows move. at is where it was last seen.
	id   string
	at   int
	page pager
}

type row struct {
	record.Receipt
	section string
}

func (l *list) fill(b report.Board, activeOnly bool) {
	l.rows = nil
	add := func(section string, receipts []record.Receipt, belongs func(task.Status) bool) {
		for _, r := range receipts {
			if belongs(r.Status) && (!activeOnly || r.Status.Held()) {
				l.rows = append(l.rows, row{r, section})
			}
		}
	}
	asks := func(s task.Status) bool {
		return s == task.Blocked || s == task.NeedsReview || s == task.AwaitingApproval
	}
	add("WAITING FOR YOU", b.NeedsYou, asks)
	add("LIVE", b.Live, task.Status.Held)
	add("READY TO MERGE", b.NeedsYou, task.Status.Done)
	add("STOPPED", b.NeedsYou, func(s task.Status) bool { return !asks(s) && !s.Done() })
	add("EARLIER", b.Recent, func(task.Status) bool { return true })
	if at := slices.IndexFunc(l.rows, func(r row) bool { return r.TaskID == l.id }); at >= 0 {
		l.at = at
	}
	l.move(0)
}

func (l *list) move(by int) {
	l.at = max(min(l.at+by, len(l.rows)-1), 0)
	r, _ := l.chosen()
	l.id = r.TaskID
}

func (l *list) chosen() (record.Receipt, bool) {
	if len(l.rows) == 0 {
		return record.Receipt{}, false
	}
	return l.rows[l.at].Receipt, true
}

func (l *list) view(width, height int) []string {
	const previewHeight = 3
	var lines []string
	// first and last are the lines that must be in sight: the chosen row, with its heading if it starts a section.
	var first, last int
	for i, r := range l.rows {
		start := len(lines)
		if i == 0 || r.section != l.rows[i-1].section {
			lines = append(lines, style.Bold.Paint(r.section))
		}
		cursor := "  "
		if i == l.at {
			cursor, first, last = style.Cyan.Paint("> "), start, len(lines)
		}
		lines = append(lines, cursor+taskLine(r.Receipt, i == l.at))
	}
	heading := fmt.Sprintf("  %-8s  %-15s %6s %8s %4s  %s", "ID", "STATUS", "ITER", "COST", "AGE", "GOAL")
	rows := l.page.showRange(lines, width, height-1-previewHeight, first, last)
	r, _ := l.chosen()
	preview := wrap(tintOf(r), gist(r), width)
	return slices.Concat(
		[]string{style.Faint.Paint(heading)},
		rows,
		[]string{rule(width, l.page.position())},
		fill(preview, previewHeight-1),
	)
}

func taskLine(r record.Receipt, chosen bool) string {
	turns, goal := fmt.Sprintf("%d/%d", r.Iterations, r.MaxIterations), title(r)
	if r.RunID != "" {
		goal = "└ " + goal
	} else if r.RunReceipt != nil {
		turns = "run"
	}
	idStyle := style.Faint
	if chosen {
		idStyle, goal = style.Bold|style.Reverse, style.Bold.Paint(goal)
	}
	cost := r.Cost().Short()
	if r.Cost().Basis == task.CostUnreported {
		cost = "-"
	}
	id, status := idStyle.Paint(fit(line(r.TaskID), 8)), tintOf(r).Paint(fit(badge(r), 15))
	return fmt.Sprintf("%s  %s %6s %8s %4s  %s", id, status, turns, cost, age(r.Timestamp), goal)
}

func title(r record.Receipt) string { return line(task.Headline(cmp.Or(r.Name, r.Prompt), 200)) }

// badge is a task's label behind a mark, which says without colour what the colour does.
func badge(r record.Receipt) string {
	mark := "·"
	switch tone := r.Standing().Tone(); {
	case r.Status == task.Running:
		mark = "●"
	case r.Status.Held() || r.Status == task.Pending:
		mark = "○"
	case tone == task.ToneGood:
		mark = "✓"
	case tone == task.ToneWait:
		mark = "?"
	case tone == task.ToneBad:
		mark = "✗"
	}
	return mark + " " + r.Standing().ShortLabel()
}

// tintOf is the colour of a task's tone. One that leaves the user nothing to do is faint.
func tintOf(r record.Receipt) style.Style {
	tone := r.Standing().Tone()
	if r.Disposition != "" || tone == task.ToneCalm && r.Status != task.Completed {
		return style.Faint
	}
	return style.OfTone(tone)
}

// gist is the one thing to know about a task.
func gist(r record.Receipt) string {
	switch {
	case r.Verified:
		return "Proof: " + r.Proof.Words()
	case r.ReadOnly && r.Status.Done():
		return line(r.Output)
	}
	return line(cmp.Or(r.Reason, r.Output, r.Prompt))
}
