package web

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"net/http"
	"strconv"

	"temper/internal/app/record"
	"temper/internal/app/report"
	"temper/internal/app/review"
	"temper/internal/app/scope"
	"temper/internal/server/api"
	"temper/internal/task"
)

// A question asks before a decision is carried out.
type question struct {
	Decision, Text, Button string
	// Seen is that of the task which it is about.
	Seen string
	// Yes is true where agreeing also answers the operation's own question.
	Yes bool
}

// Seen stands for the task as a page shows it. A decision that is sent with it holds for no other state of the task.
func (d taskData) Seen() string {
	state := fmt.Sprintln(d.Status, d.Verified, d.Disposition, d.Tree, d.Into)
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(state)))
}

// ask returns what the page asks before a decision, or nil.
func (d taskData) ask(decision string) *question {
	q := &question{Decision: decision, Seen: d.Seen()}
	switch {
	case decision == "discard" && d.Undecided():
		q.Text, q.Button = "Discard this work? You can restore it from this page until it is pruned.", "Yes, discard it"
	case decision == "rollback" && d.Disposition == task.Applied:
		q.Text, q.Button = "Give "+task.Some(d.Files, 5)+" the earlier contents again?", "Yes, roll it back"
	case decision == "unjudged" && d.Mergeable():
		q.Text = "Merge this into " + d.Destination() + " with no check and no commit hook? It will not be verified."
		q.Button = "Yes, merge it unjudged"
	case decision == "merge" && d.Mergeable() && !d.Verified:
		q.Text = "This work is not verified: " + d.Reason + "\nMerge it into " + d.Destination() + " all the same?"
		q.Button = "Yes, merge it"
	case decision == "merge" && d.Mergeable() && len(d.Comments) > 0:
		q.Text, q.Button = "Merge it into "+d.Destination()+" all the same?", "Yes, merge it"
	default:
		return nil
	}
	if len(d.Comments) > 0 {
		q.Text = task.Count(len(d.Comments), "comment") + " would stay unsent.\n" + q.Text
	}
	// The operation would ask about the status too, and about another branch, which only it can word.
	q.Yes = d.Mergeable() && decision != "discard" && d.Status != task.Completed && d.Into == d.Target
	return q
}

func (s site) decide(w http.ResponseWriter, r *http.Request) error {
	decision, form := r.PathValue("decision"), &fields{Values: r.PostForm}
	now, err := withTask(s, r, func(ctx context.Context, f record.Found) (d taskData, err error) {
		d.TaskDetail, err = report.Detail(ctx, f, math.MaxInt64, 0)
		if err != nil {
			return d, err
		}
		d.Comments, err = review.Comments(ctx, f)
		return d, err
	})
	if err != nil {
		return err
	}
	if form.Has("seen") && form.Get("seen") != now.Seen() {
		const cause = "nothing was done, because the task has changed since you saw it"
		return s.showTask(w, r, nil, &task.Problem{Kind: task.Conflict, Cause: cause})
	}
	if q := now.ask(decision); q != nil && !form.Has("sure") && !form.Has("yes") {
		return s.showTask(w, r, q, nil)
	}
	after, err := s.carryOut(r, now.TaskID, decision, form)
	if err != nil && api.Explain(err).NeedsYes() && !form.Has("yes") && (now.Mergeable() || decision == "discard") {
		q := &question{Decision: decision, Text: err.Error(), Button: "Yes, go on", Seen: now.Seen(), Yes: true}
		return s.showTask(w, r, q, nil)
	}
	if err != nil {
		return s.showTask(w, r, nil, err)
	}
	// A finished run goes on as a new task.
	next, view := now.TaskID, review.Query{Since: decision == "tell" && now.Changed && !now.Status.Held()}
	if now.RunReceipt != nil && after.TaskID != "" {
		next = after.TaskID
	}
	redirect(w, r, address("/tasks/"+next, view))
	return nil
}

func (s site) carryOut(r *http.Request, id, decision string, form *fields) (record.Receipt, error) {
	ctx, yes := r.Context(), form.Has("yes")
	if api.StartsWork(decision) {
		if err := s.Gate.AdmitWork(r.RemoteAddr); err != nil {
			return record.Receipt{}, err
		}
	}
	switch decision {
	case "approve":
		return s.Approve(ctx, id, api.Approval{Digest: form.Get("digest")})
	case "merge", "unjudged":
		return s.Merge(ctx, id, api.Merging{Yes: yes, NoVerify: decision == "unjudged"})
	case "update":
		return s.Update(ctx, id)
	case "discard":
		return s.Discard(ctx, id, api.Discarding{Yes: yes})
	case "restore":
		return s.Restore(ctx, id)
	case "rollback":
		return s.Rollback(ctx, id, api.Discarding{Yes: yes})
	case "cancel":
		return s.Cancel(ctx, id)
	case "resume":
		more := api.Resuming{
			BudgetUSD: form.amount("budget"), MaxIterations: int(form.amount("iterations")),
			TimeoutSeconds: int(60 * form.amount("minutes")),
		}
		if form.err != nil {
			return record.Receipt{}, form.err
		}
		return s.Resume(ctx, id, more)
	}
	return api.WithUser(ctx, s.Service, func(ctx context.Context, u *scope.User) (record.Receipt, error) {
		switch decision {
		case "tell":
			return review.SendBack(ctx, u, id, form.text())
		case "comment":
			return record.Receipt{}, review.Comment(ctx, u, id, form.comment())
		case "uncomment":
			return record.Receipt{}, review.Uncomment(ctx, u, id, form.Get("comment"))
		}
		return record.Receipt{}, errNoPage()
	})
}

func (f *fields) comment() task.Comment {
	line, _ := strconv.Atoi(f.Get("line")) // Without one, the comment is refused.
	return task.Comment{
		ID: f.Get("comment"), Path: f.Get("path"), Line: line, Removed: f.Get("removed") == "true",
		Quote: f.Get("quote"), Text: f.text(),
	}
}
