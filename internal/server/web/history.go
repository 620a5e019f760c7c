package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"github.com/tidwall/gjson"

	"temper/internal/app/advise"
	"temper/internal/app/record"
	"temper/internal/app/report"
	"temper/internal/app/scope"
	"temper/internal/server/api"
)

// A call is an entry of the history, as it is shown.
type call struct{ report.Call }

// Kind says what was asked for.
func (c call) Kind() string {
	return cmp.Or(map[string]string{"debug-ci": "debug CI", "diff": "analyse a diff"}[c.Type], c.Type)
}

// Gist is the best line on what the call was about.
func (c call) Gist() string {
	reply := func(path string) string { return gjson.GetBytes(c.Response, path).Str }
	asked := func(path string) string { return gjson.GetBytes(c.Request, path).Str }
	return cmp.Or(reply("diagnosis.summary"), reply("analysis.summary"), reply("report.summary"),
		asked("prompt"), asked("goal"), asked("message"), asked("log"), asked("diff"), asked("target"),
		"The whole project")
}

// Task is the id of the task that the call made, if any.
func (c call) Task() string { return gjson.GetBytes(c.Response, "receipt.task_id").Str }

type historyData struct {
	Tasks []record.Receipt
	Calls []call
	// OfCalls is true on the tab of the calls. More, if not zero, is a limit that would show more.
	OfCalls bool
	More    int
	Scope   projectChoice
}

func (s site) history(w http.ResponseWriter, r *http.Request) error {
	const fewest, most = 50, 1000
	limit, _ := strconv.Atoi(r.Form.Get("limit"))
	limit = min(max(limit, fewest), most)
	read := func(ctx context.Context, u *scope.User) (d historyData, err error) {
		d.OfCalls, d.Scope = r.Form.Has("calls"), s.projectsOf(r)
		if !d.OfCalls {
			d.Tasks, err = record.List(ctx, u, record.Listing{AllProjects: d.Scope.All, Limit: limit})
			return d, err
		}
		calls, err := report.Calls(ctx, u, "", limit, 0)
		for _, one := range calls {
			d.Calls = append(d.Calls, call{one})
		}
		return d, err
	}
	data, err := api.WithUser(r.Context(), s.Service, read)
	if err != nil {
		return err
	}
	if len(data.Tasks)+len(data.Calls) >= limit && limit < most {
		data.More = limit * 4
	}
	render(s, w, r, page[historyData]{Template: "history", Title: "History", Source: r.URL.RequestURI(), Data: data})
	return nil
}

type callData struct {
	Call call
	// At most one of these is set.
	Result struct {
		Diagnosis *advise.Diagnosis `json:"diagnosis"`
		Analysis  *advise.Analysis  `json:"analysis"`
	}
	Request, Response string
}

func (s site) call(w http.ResponseWriter, r *http.Request) error {
	found, err := s.FindCall(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	data := callData{Call: call{found}, Request: indented(found.Request), Response: indented(found.Response)}
	if err := json.Unmarshal(found.Response, &data.Result); err != nil {
		return fmt.Errorf("read the stored reply: %w", err)
	}
	render(s, w, r, page[callData]{Template: "call", Section: "history", Title: sentence(data.Call.Kind()), Data: data})
	return nil
}

func indented(value json.RawMessage) string {
	var text bytes.Buffer
	_ = json.Indent(&text, value, "", "  ") // What is not there stays empty.
	return text.String()
}

func (s site) clear(w http.ResponseWriter, r *http.Request) error {
	if _, err := s.ClearHistory(r.Context()); err != nil {
		return err
	}
	redirect(w, r, "/history?calls")
	return nil
}
