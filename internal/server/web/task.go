package web

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"temper/internal/app/record"
	"temper/internal/app/report"
	"temper/internal/app/review"
	"temper/internal/app/scope"
	"temper/internal/server/api"
	"temper/internal/task"
)

// shownEvents bounds the log that a page starts with.
const shownEvents = 500

type taskData struct {
	report.TaskDetail
	Drawing drawing
	View    review.Query
	// Changes is nil where the browser has said that it has them already.
	Changes  *changes
	Comments []task.Comment
	// Draft is what was typed, where it could not be sent.
	Draft string
	// Question, if set, waits for a yes.
	Question *question
}

// Undecided reports whether the task has ended, and nobody has said what becomes of it.
// A step is decided with its run.
func (d taskData) Undecided() bool { return !d.Status.Held() && d.Disposition == "" && d.RunID == "" }

// Resumable reports whether the task stopped short of its goal.
func (d taskData) Resumable() bool {
	return d.Undecided() && !d.Status.HasResult() && d.Status != task.AwaitingApproval
}

// Mergeable reports whether the task has work that is not in the user's files.
func (d taskData) Mergeable() bool {
	return d.Undecided() && d.Changed && d.Change == nil && !d.InPlace
}

// Destination names where a merge would put the work.
func (d taskData) Destination() string { return cmp.Or(d.Into, "your files") }

// Caveats are the reasons why config files that await approval, or have been written, are not verified.
func (d taskData) Caveats() []string {
	if d.Change == nil || d.Standing().Withdrawn() || d.Status != task.AwaitingApproval && !d.Status.Done() {
		return nil
	}
	return d.Reservations()
}

// OtherNotes are the notes that are not among the Caveats.
func (d taskData) OtherNotes() []string {
	caveats := d.Caveats()
	return slices.DeleteFunc(slices.Clone(d.Notes), func(note string) bool { return slices.Contains(caveats, note) })
}

// A limit is the one that a task has reached, as a field that offers more.
type limit struct {
	Name, Label string
	Offered     float64
}

// Limit returns nil for a task that has stopped at none.
func (d taskData) Limit() *limit {
	raised, _ := d.Raised()
	switch d.Status {
	case task.MaxIterations:
		return &limit{"iterations", "Up to iteration", float64(raised.MaxIterations)}
	case task.TimedOut:
		return &limit{"minutes", "Minutes in all", raised.Timeout.Minutes()}
	case task.BudgetExceeded:
		return &limit{"budget", "New budget in $", math.Ceil(max(2*d.CostUSD, d.BudgetUSD))}
	}
	return nil
}

// Asks reports whether the task waits for an answer.
func (d taskData) Asks() bool { return d.Status == task.Blocked && !d.Answered }

// Details is what the goal says beyond its headline.
func (d taskData) Details() string {
	if task.Headline(d.Prompt, 140) == strings.TrimSpace(d.Prompt) {
		return ""
	}
	return d.Prompt
}

// withTask does something with the task that a request names.
func withTask[R any](s site, r *http.Request, do func(context.Context, record.Found) (R, error)) (R, error) {
	return api.WithUser(r.Context(), s.Service, func(ctx context.Context, u *scope.User) (result R, _ error) {
		f, err := record.Find(ctx, u, r.PathValue("id"))
		if err != nil {
			return result, err
		}
		return do(ctx, f)
	})
}

func (s site) task(w http.ResponseWriter, r *http.Request) error { return s.showTask(w, r, nil, nil) }

// showTask shows a task, below the question that a decision on it has, or its failure.
func (s site) showTask(w http.ResponseWriter, r *http.Request, q *question, failure error) error {
	after, _ := strconv.ParseInt(r.Form.Get("after"), 10, 64) // Without it, the log is shown from its start.
	view := viewOf(r)
	data, err := withTask(s, r, func(ctx context.Context, f record.Found) (d taskData, err error) {
		d.TaskDetail, err = report.Detail(ctx, f, after, shownEvents)
		if err != nil {
			return d, err
		}
		if r.Form.Get("stamp") != stampOf(f, d.Receipt) {
			d.Changes = readChanges(ctx, f, d.Receipt, view)
		}
		d.Comments, err = review.Comments(ctx, f)
		return d, err
	})
	if err != nil {
		return err
	}
	data.Drawing, data.View, data.Question = drawGraph(data.Nodes), view, q
	if r.PathValue("decision") == "tell" {
		data.Draft = r.PostForm.Get("text")
	}
	p := page[taskData]{
		Template: "task",
		Section:  "now",
		Title:    sentence(data.Standing().Label()) + ": " + task.Headline(data.Prompt, 60),
		Source:   address("/tasks/"+data.TaskID, view),
		Pulse:    "/pulse?task=" + data.TaskID,
		Data:     data,
	}.withError(failure)
	if q != nil {
		p.status = http.StatusConflict
	}
	render(s, w, r, p)
	return nil
}

// backToTask leads from the address of a form, on which a question or a failure leaves the browser, to its page.
func backToTask(w http.ResponseWriter, r *http.Request) error {
	redirect(w, r, "/tasks/"+url.PathEscape(r.PathValue("id")))
	return nil
}

// patch serves a task's whole change, as text.
func (s site) patch(w http.ResponseWriter, r *http.Request) error {
	return s.download(w, r, func(ctx context.Context, u *scope.User, to io.Writer) error {
		f, err := record.Find(ctx, u, r.PathValue("id"))
		if err != nil {
			return err
		}
		return review.WritePatch(ctx, f, viewOf(r).Since, to)
	})
}

// log serves a task's whole log, as text.
func (s site) log(w http.ResponseWriter, r *http.Request) error {
	return s.download(w, r, func(ctx context.Context, u *scope.User, to io.Writer) error {
		return record.Logs(ctx, u, r.PathValue("id"), false, func(e task.Event) error {
			text := cmp.Or(task.Printable(e.Text), task.Dollars(e.Usage.USD))
			_, err := fmt.Fprintf(to, "%s %-12s %s\n", e.Time.Format("2006-01-02 15:04:05 -0700"), e.Kind, text)
			return err
		})
	})
}
