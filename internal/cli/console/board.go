package console

import (
	"fmt"
	"slices"
	"strings"

	"temper/internal/cli/layout"
	"temper/internal/task"
)

// A board has a line for each step of a run.
type board struct {
	rows   []*row
	byName map[string]*row
}

type row struct {
	name, iteration, action string
	status                  task.Status
	spend                   task.Usage
}

func (b *board) note(event task.Event) {
	r := b.byName[event.Step]
	if r == nil {
		r = (&row{name: event.Step})
		if b.byName == nil {
			b.byName = map[string]*row{}
		}
		b.rows, b.byName[event.Step] = append(b.rows, r), r
	}
	r.spend = r.spend.Plus(event.Usage)
	switch event.Kind {
	case task.EventStatus:
		status, reason, _ := strings.Cut(event.Text, ": ")
		r.status, r.action = task.Status(status), reason
	case task.EventIteration:
		r.iteration, _, _ = strings.Cut(event.Text, " of ")
	case task.EventSaid, task.EventTool, task.EventSetup, task.EventCheck, task.EventReview, task.EventExam,
		task.EventMerge:
		r.action = event.Text
	}
}

// lines renders at most so many lines. Where not all steps fit, those at work come first.
func (b *board) lines(most int) []string {
	rows := b.rows
	if len(rows) > most {
		rows = slices.SortedStableFunc(slices.Values(rows), func(a, b *row) int {
			return a.rank() - b.rank()
		})[:max(most-1, 0)]
	}
	var table [][]string
	for _, r := range rows {
		cost := ""
		if r.spend.Reported {
			cost = task.Dollars(r.spend.USD)
		}
		table = append(table, []string{
			task.Headline(r.name, 30), string(r.status), r.iteration, cost,
			strings.ReplaceAll(task.Headline(r.action, 200), "\t", " "),
		})
	}
	if hidden := len(b.rows) - len(rows); hidden > 0 {
		table = append(table, []string{fmt.Sprintf("and %d more", hidden)})
	}
	return strings.FieldsFunc(layout.Columns(table, false), func(r rune) bool { return r == '\n' })
}

func (r *row) rank() int {
	switch {
	case r.status.Held():
		return 0
	case r.status == task.Pending:
		return 1
	}
	return 2
}
