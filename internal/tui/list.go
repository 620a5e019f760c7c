package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"temper/internal/app/record"
	"temper/internal/app/report"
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
	for i, r := range l.rows {
		if i == 0 || r.section != l.rows[i-1].section {
			lines = append(lines, paint(bold, r.section))
		}
		if i == l.at {
			l.page.top = min(max(l.page.top, len(lines)+1-(height-1-previewHeight)), len(lines)-1)
		}
		lines = append(lines, taskLine(r.Receipt, i == l.at))
	}
	heading := paint(faint, fmt.Sprintf("  %-8s  %-15s %6s %8s %4s  %s", "ID", "STATUS", "ITER", "COST", "AGE", "GOAL"))
	shown := append([]string{heading}, l.page.show(lines, height-1-previewHeight)...)
	r, _ := l.chosen()
	_, _, tint := standing(r)
	return slices.Concat(fill(shown, height-previewHeight), []string{rule(width, l.page.place)}, fill(wrap(tint, gist(r), width), previewHeight-1))
}

func taskLine(r record.Receipt, chosen bool) string {
	mark, word, tint := standing(r)
	turns, goal := fmt.Sprintf("%d/%d", r.Iterations, r.MaxIterations), title(r)
	if r.RunID != "" {
		goal = "└ " + goal
	} else if r.RunReceipt != nil {
		turns = "run"
	}
	cursor, id := "  ", paint(faint, fit(line(r.TaskID), 8))
	if chosen {
		cursor, id, goal = paint(cyan, "> "), paint(current, fit(line(r.TaskID), 8)), paint(bold, goal)
	}
	cost := strings.Replace(r.Cost(), "unknown", "-", 1)
	return fmt.Sprintf("%s%s  %s %6s %8s %4s  %s", cursor, id, paint(tint, fit(mark+" "+word, 15)), turns, cost, age(r.Timestamp), goal)
}

func title(r record.Receipt) string { return line(task.Headline(cmp.Or(r.Name, r.Prompt), 200)) }

// standing returns a task's state as a mark, in a word or two, and as a colour.
func standing(r record.Receipt) (mark, word string, _ style) {
	word = strings.ReplaceAll(string(r.Status), "_", " ")
	switch r.Status {
	case task.Running:
		return "●", word, cyan
	case task.Queued, task.Waiting, task.Pending:
		return "○", word, cyan
	}
	switch {
	case r.Disposition != "":
		return map[bool]string{true: "✓", false: "·"}[r.Verified], strings.ReplaceAll(string(r.Disposition), "_", " "), faint
	case r.Verified:
		return "✓", "verified", green
	}
	switch r.Status {
	case task.Completed:
		return "·", map[bool]string{true: "answered", false: "not verified"}[r.ReadOnly], plain
	case task.Unchanged, task.Cancelled, task.Skipped:
		return "·", word, faint
	case task.AwaitingApproval:
		return "?", "to approve", yellow
	case task.Blocked, task.NeedsReview:
		return "?", word, yellow
	}
	return "✗", cmp.Or(map[task.Status]string{task.BudgetExceeded: "over budget", task.MaxIterations: "out of turns"}[r.Status], word), red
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
