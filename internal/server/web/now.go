package web

import (
	"context"
	"fmt"
	"net/http"

	"temper/internal/app/record"
	"temper/internal/app/report"
	"temper/internal/app/scope"
	"temper/internal/server/api"
	"temper/internal/task"
)

// A projectChoice says whose tasks a page lists.
type projectChoice struct {
	All bool
	// Fixed is true where the server has no project of its own.
	Fixed bool
	// Here and Everywhere are the page's addresses for both choices.
	Here, Everywhere string
}

func (s site) projectsOf(r *http.Request) projectChoice {
	c := projectChoice{All: s.AllProjects || r.Form.Has("all"), Fixed: s.AllProjects}
	c.Here, c.Everywhere = r.URL.Path, r.URL.Path+"?all"
	if r.Form.Has("waiting") {
		c.Here, c.Everywhere = c.Here+"?waiting", c.Everywhere+"&waiting"
	}
	return c
}

type nowData struct {
	report.Board
	Running []liveTask
	Scope   projectChoice
}

// A liveTask is a task that is running, or such a run with all of its steps.
type liveTask struct {
	record.Receipt
	Doing string
	Nodes []report.Node
}

func (s site) now(w http.ResponseWriter, r *http.Request) error {
	data, err := api.WithProject(r.Context(), s.Service, func(ctx context.Context, p *scope.Project) (nowData, error) {
		return readNow(ctx, p, s.projectsOf(r))
	})
	if err != nil {
		return err
	}
	p := page[nowData]{Template: "now", Title: "Now", Source: r.URL.RequestURI(), Pulse: "/pulse", Data: data}
	if data.Counts.NeedsYou > 0 {
		p.Title = fmt.Sprintf("(%d) Now", data.Counts.NeedsYou)
	}
	render(s, w, r, p)
	return nil
}

func readNow(ctx context.Context, p *scope.Project, projects projectChoice) (nowData, error) {
	const mostListed, mostRecent = 30, 8
	board, err := report.ReadBoard(ctx, p, report.BoardQuery{AllProjects: projects.All, Limit: mostListed})
	if err != nil {
		return nowData{}, err
	}
	board.Recent = board.Recent[:min(len(board.Recent), mostRecent)]
	data := nowData{Board: board, Scope: projects}
	for _, r := range board.Live {
		if r.RunID != "" {
			continue
		}
		live, err := readLiveTask(ctx, p.User, r)
		if err != nil {
			return nowData{}, err
		}
		data.Running = append(data.Running, live)
	}
	return data, nil
}

// readLiveTask finds out what a task is doing, or which steps of a run are at work.
func readLiveTask(ctx context.Context, u *scope.User, r record.Receipt) (liveTask, error) {
	if r.RunReceipt == nil {
		doing, err := report.Doing(ctx, u, r.TaskID)
		return liveTask{Receipt: r, Doing: doing}, err
	}
	nodes, err := report.Graph(ctx, u, r.TaskID)
	var names []string
	for _, node := range nodes {
		if node.Status.Held() {
			names = append(names, node.Name)
		}
	}
	return liveTask{Receipt: r, Doing: task.Some(names, 4), Nodes: nodes}, err
}

// pulse sends an event at once, and then whenever a task has changed: any task, or the named one and its steps.
func (s site) pulse(w http.ResponseWriter, r *http.Request) error {
	s.Stream(w, r, func(ctx context.Context, stream *api.Stream) {
		changed := func() error { return api.Send(stream, "message", 0, "changed") }
		// The browser reconnects after any error, and the page that it then fetches says what is wrong.
		_ = report.AwaitChanges(ctx, s.User, r.Form.Get("task"), changed)
	})
	return nil
}
