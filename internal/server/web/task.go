package web

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"temper/internal/app/record"
	"temper/internal/app/report"
	"temper/internal/app/scope"
	"temper/internal/server/api"
	"temper/internal/task"
)

// shownEvents bounds the log that a page starts with.
const shownEvents = 500

type taskData struct {
	report.TaskDetail
	Drawing drawing
	Patch   patch
	// Draft is what was typed, where it could not be sent.
	Draft string
	// ConfirmDiscard is true where a discard has said what it would take along, and waits for a yes.
	ConfirmDiscard bool
}

// Undecided reports whether the task has ended, and nobody has said what becomes of it.
// A step is decided with its run.
func (d taskData) Undecided() bool { return !d.Status.Held() && d.Disposition == "" && d.RunID == "" }

// Resumable reports whether the task stopped short of its goal.
func (d taskData) Resumable() bool {
	return d.Undecided() && !d.Status.HasResult() && d.Status != task.AwaitingApproval
}

// MoreBudget is the budget that is offered to a task which has spent its own.
func (d taskData) MoreBudget() float64 { return math.Ceil(1.5 * max(d.CostUSD, d.BudgetUSD)) }

// MoreIterations is the limit that is offered to a task which has reached its own.
func (d taskData) MoreIterations() int { return d.MaxIterations + 10 }

// Listens reports whether the task can be told something.
func (d taskData) Listens() bool {
	return d.Change == nil && (d.Status.Held() || d.Status == task.Blocked && d.Disposition == "")
}

// Details is what the goal says beyond its headline.
func (d taskData) Details() string {
	if task.Headline(d.Prompt, 140) == strings.TrimSpace(d.Prompt) {
		return ""
	}
	return d.Prompt
}

func (s site) task(w http.ResponseWriter, r *http.Request) error { return s.showTask(w, r, nil) }

// showTask shows a task, below the failure of a decision on it if there was one.
func (s site) showTask(w http.ResponseWriter, r *http.Request, failure error) error {
	after, _ := strconv.ParseInt(r.Form.Get("after"), 10, 64) // Without it, the log is shown from its start.
	read := func(ctx context.Context, p *scope.Project) (report.TaskDetail, error) {
		return report.Detail(ctx, p, r.PathValue("id"), after, shownEvents)
	}
	detail, err := api.WithProject(r.Context(), s.Service, read)
	if err != nil {
		return err
	}
	needsYes := failure != nil && task.Explain(failure).Kind == task.ApprovalNeeded
	render(s, w, r, page[taskData]{
		Template: "task",
		Section:  "now",
		Title:    sentence(detail.Standing().Label()) + ": " + task.Headline(detail.Prompt, 60),
		Source:   "/tasks/" + detail.TaskID,
		Pulse:    "/pulse?task=" + detail.TaskID,
		Data: taskData{
			TaskDetail:     detail,
			Drawing:        drawGraph(detail.Nodes),
			Patch:          readPatch(detail.Patch),
			Draft:          r.PostForm.Get("text"),
			ConfirmDiscard: needsYes && r.PathValue("decision") == "discard",
		},
	}.withError(failure))
	return nil
}

func (s site) decide(w http.ResponseWriter, r *http.Request) (err error) {
	ctx, id, form := r.Context(), r.PathValue("id"), fields{Values: r.PostForm}
	switch r.PathValue("decision") {
	case "approve":
		_, err = s.Approve(ctx, id, api.Approval{Digest: form.Get("digest")})
	case "merge":
		_, err = s.Merge(ctx, id, api.Merging{Yes: form.Has("yes")})
	case "discard":
		_, err = s.Discard(ctx, id, api.Discarding{Yes: form.Has("yes")})
	case "rollback":
		_, err = s.Rollback(ctx, id, api.Discarding{})
	case "cancel":
		_, err = s.Cancel(ctx, id)
	case "resume":
		more := api.Resuming{BudgetUSD: form.amount("budget"), MaxIterations: int(form.amount("iterations"))}
		if form.err != nil {
			return s.showTask(w, r, form.err)
		}
		err = s.Gate.AdmitWork(r.RemoteAddr)
		if err == nil {
			_, err = s.Resume(ctx, id, more)
		}
	case "tell":
		err = s.Gate.AdmitWork(r.RemoteAddr)
		if err == nil {
			_, err = s.Tell(ctx, id, api.Guidance{Text: form.text()})
		}
	default:
		return errNoPage()
	}
	if err != nil {
		return s.showTask(w, r, err)
	}
	redirect(w, r, "/tasks/"+id)
	return nil
}

// patch serves a task's whole change, as text.
func (s site) patch(w http.ResponseWriter, r *http.Request) error {
	diff, err := s.Diff(r.Context(), &api.OneRun{ID: r.PathValue("id")})
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	fmt.Fprint(w, diff.Patch)
	return nil
}

// log serves a task's whole log, as text.
func (s site) log(w http.ResponseWriter, r *http.Request) error {
	write := func(e task.Event) error {
		text := cmp.Or(task.Printable(e.Text), task.Dollars(e.Usage.USD))
		_, err := fmt.Fprintf(w, "%s %-12s %s\n", e.Time.Format(time.DateTime), e.Kind, text)
		return err
	}
	_, err := api.WithUser(r.Context(), s.Service, func(ctx context.Context, u *scope.User) (struct{}, error) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		return struct{}{}, record.Logs(ctx, u, r.PathValue("id"), false, write)
	})
	return err
}
