package tui

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"temper/internal/app/record"
	"temper/internal/app/report"
	"temper/internal/app/scope"
	"temper/internal/task"
)

// listed bounds each section of the list. The first frame waits only for a screenful.
const listed, screenful = 100, 20

// A query is what the screen needs read.
type query struct {
	allProjects, withCosts bool
	limit                  int
	// view is the open task. Only the dashboard's own goroutine looks into it.
	view *taskView
	// id is that task's, and after the last of its events that the view has.
	id    string
	after int64
	// withDiff asks for the diff, unless the task's tree is still diffOf.
	withDiff bool
	diffOf   string
}

// A reading is the answer to a query.
type reading struct {
	query
	board   report.Board
	costs   *report.Costs
	receipt record.Receipt
	events  []task.Event
	patch   *string
	// trouble says why the reading failed, without secrets.
	trouble string
}

func (m *model) query() query {
	q := query{limit: listed, allProjects: m.AllProjects, withCosts: m.tab == costTab, view: m.task}
	if v := m.task; v != nil {
		q.id, q.after = v.receipt.TaskID, v.seen
		q.withDiff, q.diffOf = v.pane == diffPane, v.patchOf
	}
	return q
}

func (q query) read(ctx context.Context, p *scope.Project) (r reading, err error) {
	r.query = q
	r.board, err = report.ReadBoard(ctx, p, report.BoardQuery{AllProjects: q.allProjects, Limit: q.limit})
	if err != nil {
		return r, err
	}
	if q.withCosts {
		costs, err := report.SumCosts(ctx, p, report.CostQuery{Limit: 7})
		if err != nil {
			return r, err
		}
		r.costs = &costs
	}
	if q.view != nil {
		err = r.readTask(ctx, p.User)
	}
	return r, err
}

func (r *reading) readTask(ctx context.Context, u *scope.User) (err error) {
	r.receipt, err = record.Show(ctx, u, r.id)
	if err != nil {
		return err
	}
	r.events, err = record.LogSince(ctx, u, r.id, r.after)
	if err != nil || !r.withDiff || r.receipt.Tree == r.diffOf {
		return err
	}
	if r.receipt.Change != nil {
		// This is the very change that the receipt's digest approves.
		r.patch = new(r.receipt.Diff)
		return nil
	}
	diff, err := record.DiffOf(ctx, u, r.id, false)
	r.patch = &diff.Patch
	return err
}

// reread starts a reading, or has one follow that which is under way.
func (m *model) reread() tea.Cmd {
	m.stale = m.reading
	if m.reading {
		return nil
	}
	q := m.query()
	m.reading = true
	return m.inBackground(func() tea.Msg {
		if m.reader == nil {
			reader, err := m.project.For(m.ctx, m.quietCaller())
			if err != nil {
				return reading{trouble: m.project.Mask(err.Error())}
			}
			m.reader = m.project.With(reader)
		}
		r, err := q.read(m.ctx, m.reader)
		if err != nil {
			r.trouble = m.reader.Mask(err.Error())
		}
		return r
	})
}

// take puts a reading on the screen.
func (m *model) take(r reading) {
	m.reading, m.trouble = false, r.trouble
	if r.trouble != "" {
		return
	}
	m.board = r.board
	m.list.fill(r.board, m.ActiveOnly)
	if r.costs != nil {
		m.costs = r.costs
	}
	if r.view != nil {
		r.view.take(r)
	}
}
