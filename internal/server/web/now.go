package web

import (
	"context"
	"fmt"
	"net/http"

	"temper/internal/app"
	"temper/internal/app/record"
	"temper/internal/app/report"
	"temper/internal/server/api"
	"temper/internal/task"
)

// scope says whose tasks a page lists.
type scope struct {
	All bool
	// Fixed is true where the server has no project of its own.
	Fixed bool
}

func (s site) scopeOf(r *http.Request) scope {
	return scope{All: s.AllProjects || r.Form.Has("all"), Fixed: s.AllProjects}
}

type nowData struct {
	report.Board
	Running []running
	Scope   scope
}

// running is a live task, or a live run with all of its steps.
type running struct {
	record.Receipt
	Doing string
	Nodes []report.Node
}

func (s site) now(w http.ResponseWriter, r *http.Request) error {
	const mostListed, mostRecent = 30, 8
	data, err := api.With(r.Context(), s.Service, func(a *app.App, ctx context.Context) (d nowData, err error) {
		d.Scope = s.scopeOf(r)
		d.Board, err = a.Board(ctx, report.BoardQuery{AllProjects: d.Scope.All, Limit: mostListed})
		d.Recent = d.Recent[:min(len(d.Recent), mostRecent)]
		for _, live := range d.Live {
			if live.RunID == "" && err == nil {
				var one running
				one, err = look(ctx, a, live)
				d.Running = append(d.Running, one)
			}
		}
		return d, err
	})
	title := "Now"
	if data.Counts.NeedsYou > 0 {
		title = fmt.Sprintf("(%d) Now", data.Counts.NeedsYou)
	}
	return shown(s, w, r, page[nowData]{Template: "now", Title: title, Source: r.URL.RequestURI(), Pulse: "/pulse", Data: data}, err)
}

// look finds out what a live task is doing.
func look(ctx context.Context, a *app.App, live record.Receipt) (r running, err error) {
	if r.Receipt = live; live.RunReceipt == nil {
		r.Doing, err = a.Doing(ctx, live.TaskID)
		return r, err
	}
	r.Nodes, err = a.Graph(ctx, live.TaskID)
	var names []string
	for _, node := range r.Nodes {
		if node.Status.Held() {
			names = append(names, node.Name)
		}
	}
	r.Doing = task.Some(names, 4)
	return r, err
}

// pulse sends an event at once, and then whenever a task has changed: any task, or the named one and its steps.
func (s site) pulse(w http.ResponseWriter, r *http.Request) error {
	a, err := s.Open(r.Context())
	if err == nil {
		s.Stream(w, r, func(ctx context.Context, stream *api.Stream) {
			// The browser comes back after any end, and the page that it then fetches says what is wrong.
			_ = a.AwaitChanges(ctx, r.Form.Get("task"), func() error { return api.Send(stream, "message", 0, "changed") })
		})
	}
	return err
}
