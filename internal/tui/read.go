package tui

import (
	"context"
	"errors"

	tea "charm.land/bubbletea/v2"

	"temper/internal/app"
	"temper/internal/app/record"
	"temper/internal/app/report"
	"temper/internal/task"
)

// listed bounds each section of the list. The first frame waits only for a screenful.
const listed, screenful = 100, 20

// A want is what the screen needs read.
type want struct {
	allProjects, costs bool
	limit              int
	// view is the open task, which only the dashboard's own goroutine looks into.
	view  *taskView
	id    string
	after int64
	// diff is true unless the one on the screen is still that of the tree in diffOf.
	diff   bool
	diffOf string
}

// A reading is what came of a want.
type reading struct {
	want
	board   report.Board
	costs   *report.Costs
	receipt record.Receipt
	events  []task.Event
	patch   *string
	err     error
}

func (m *model) wanted() want {
	w := want{limit: listed, allProjects: m.AllProjects, costs: m.tab == costTab, view: m.task}
	if v := m.task; v != nil {
		w.id, w.after, w.diff, w.diffOf = v.receipt.TaskID, v.seen, v.pane == diffPane, v.patchOf
	}
	return w
}

func (w want) read(ctx context.Context, a *app.App) (r reading) {
	r.want = w
	if r.board, r.err = a.Board(ctx, report.BoardQuery{AllProjects: w.allProjects, Limit: w.limit}); r.err == nil && w.costs {
		r.costs = new(report.Costs)
		*r.costs, r.err = a.Costs(ctx, report.CostQuery{Limit: 7})
	}
	if r.err != nil || w.view == nil {
		return r
	}
	if r.receipt, r.err = a.Show(ctx, w.id); r.err == nil {
		r.events, r.err = a.LogSince(ctx, w.id, w.after)
	}
	switch {
	case r.err != nil || !w.diff || r.receipt.Tree == w.diffOf:
	case r.receipt.Change != nil:
		// This is the very change that the receipt's digest approves.
		r.patch = &r.receipt.Diff
	default:
		diff, err := a.Diff(ctx, w.id, false)
		r.patch, r.err = &diff.Patch, err
	}
	return r
}

// reread starts a reading, or has one follow that which is under way.
func (m *model) reread() tea.Cmd {
	if m.stale = m.reading; m.stale {
		return nil
	}
	w := m.wanted()
	m.reading = true
	return m.behind(func() tea.Msg {
		if m.reader == nil {
			reader, err := m.beside()
			if err != nil {
				return reading{err: err}
			}
			m.reader = reader
		}
		r := w.read(m.ctx, m.reader)
		if r.err != nil {
			r.err = errors.New(m.reader.Mask(r.err.Error()))
		}
		return r
	})
}

func (m *model) take(r reading) {
	if m.reading, m.trouble = false, ""; r.err != nil {
		m.trouble = r.err.Error()
		return
	}
	m.board = r.board
	if m.list.fill(r.board, m.ActiveOnly); r.costs != nil {
		m.costs = r.costs
	}
	if r.view != nil {
		r.view.take(r)
	}
}
