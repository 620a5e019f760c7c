package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"temper/internal/app/advise"
	"temper/internal/app/record"
	"temper/internal/app/report"
	"temper/internal/app/scope"
	"temper/internal/devops/impact"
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

// Risk is that of an analysis, or "" for any other call. A text that could not be read has no low risk.
func (c call) Risk() string {
	analysis := gjson.GetBytes(c.Response, "analysis")
	risk := impact.Risk(analysis.Get("riskLevel").Str)
	if analysis.Get("format").Str == impact.Unknown && risk.Rank() < impact.High.Rank() {
		return "unknown"
	}
	return string(risk)
}

// ModelError says why an analysis has only Temper's own count, if the model has failed.
func (c call) ModelError() string { return gjson.GetBytes(c.Response, "analysis.modelError").Str }

// An input is a text that a call was given.
type input struct{ Name, Text string }

// Inputs returns the fields of the request that are set.
func (c call) Inputs() (inputs []input) {
	gjson.ParseBytes(c.Request).ForEach(func(name, value gjson.Result) bool {
		if value.String() != "" {
			inputs = append(inputs, input{name.Str, value.String()})
		}
		return true
	})
	return inputs
}

const historyPerPage = 50

type historyData struct {
	Tasks  []record.Receipt
	Calls  []call
	Counts report.Counts
	// Tab is "tasks", "waiting" or "calls".
	Tab   string
	Scope projectChoice
	// Newer and Older are the addresses of the pages beside this one, where there are such.
	Newer, Older string
}

// Address returns that of a page of a tab.
func (d historyData) Address(tab string, number int) string {
	parts := []string{tab}
	if d.Scope.All && !d.Scope.Fixed {
		parts = append(parts, "all")
	}
	if number > 1 {
		parts = append(parts, "page="+strconv.Itoa(number))
	}
	return "/history?" + strings.Join(parts, "&")
}

// read fills a page in, from an offset, and reports whether there is more after it.
func (d *historyData) read(ctx context.Context, u *scope.User, offset int) (more bool, _ error) {
	tasks, err := record.List(ctx, u, record.Listing{
		AllProjects: d.Scope.All, Waiting: d.Tab == "waiting", NoSteps: true, Limit: offset + historyPerPage + 1,
	})
	if err != nil {
		return false, err
	}
	d.Counts, err = report.CountTasks(ctx, u, d.Scope.All)
	if err != nil || d.Tab != "calls" {
		d.Tasks = tasks[min(offset, len(tasks)):min(offset+historyPerPage, len(tasks))]
		return len(tasks) > offset+historyPerPage, err
	}
	calls, err := report.Calls(ctx, u, "", historyPerPage+1, offset)
	for _, one := range calls[:min(len(calls), historyPerPage)] {
		d.Calls = append(d.Calls, call{one})
	}
	return len(calls) > historyPerPage, err
}

func (s site) history(w http.ResponseWriter, r *http.Request) error {
	const mostPages = 200
	number, _ := strconv.Atoi(r.Form.Get("page")) // Without one, it is the first.
	number = min(max(number, 1), mostPages)
	data := historyData{Tab: "tasks", Scope: s.projectsOf(r)}
	for _, tab := range []string{"waiting", "calls"} {
		if r.Form.Has(tab) {
			data.Tab = tab
		}
	}
	more, err := api.WithUser(r.Context(), s.Service, func(ctx context.Context, u *scope.User) (bool, error) {
		return data.read(ctx, u, (number-1)*historyPerPage)
	})
	if err != nil {
		return err
	}
	if number > 1 {
		data.Newer = data.Address(data.Tab, number-1)
	}
	if more && number < mostPages {
		data.Older = data.Address(data.Tab, number+1)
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
	Response string
}

func (s site) call(w http.ResponseWriter, r *http.Request) error {
	found, err := s.FindCall(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	data := callData{Call: call{found}, Response: indented(found.Response)}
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
