package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"temper/internal/app"
	"temper/internal/app/admin"
	"temper/internal/app/configs"
	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/app/tasks"
	"temper/internal/task"
)

// An action is something that the user may have done. It keeps to its task whatever happens to the list.
type action struct {
	question, doing string
	do              func(context.Context, *app.App) (string, error)
	// confirmable is true where app may have a further question, which is then put to the user.
	confirmable bool
}

// confirmed returns the action again, with a question whose yes is also app's.
func (act action) confirmed(question string) action {
	return action{question: question, doing: act.doing, do: func(ctx context.Context, a *app.App) (string, error) {
		a.Yes = true
		return act.do(ctx, a)
	}}
}

// An outcome says what came of an action.
type outcome string

func (m *model) do(act action) tea.Cmd {
	m.message = paint(faint, act.doing+"…")
	return m.behind(func() tea.Msg {
		a, err := m.beside()
		if err != nil {
			return outcome(paint(red, line(err.Error())))
		}
		words, err := act.do(m.ctx, a)
		if err == nil {
			return outcome(paint(green, line(words)))
		}
		problem := task.Explain(err)
		if problem.Kind == task.ApprovalNeeded && act.confirmable {
			return act.confirmed(line(a.Mask(problem.Cause)) + ". Go on?")
		}
		return outcome(paint(red, line(a.Mask(strings.TrimSuffix(problem.Cause+". Try: "+problem.Try, ". Try: ")))))
	})
}

// An offer is a key that does something to a task as it stands.
type offer struct{ key, verb string }

func offers(r record.Receipt) (all []offer) {
	add := func(key, verb string, so bool) {
		if so && r.Fate == "" {
			all = append(all, offer{key, verb})
		}
	}
	live, waits := r.Status.Held(), r.Status == task.NeedsReview || r.Status == task.AwaitingApproval
	whole := !live && r.RunID == "" && r.Changed
	add("t", "answer", r.Status == task.Blocked)
	add("t", "tell", live)
	add("a", "approve", whole && waits)
	add("m", "merge", whole && r.Status.Offered() && !r.InPlace)
	add("r", "resume", !live && !waits && !r.Status.Done() && r.Status != task.Blocked)
	add("k", "kill", live)
	add("x", "discard", !live && r.RunID == "" && (r.Changed || !r.Status.Done()))
	return all
}

// ask puts the question that a key stands for. Whether it can be done is for app to say.
func (m *model) ask(key string, r record.Receipt) {
	id := r.TaskID
	about := fmt.Sprintf("%s (%s)", id, truncate(title(r), 30))
	decide := func(question, doing string, decision func(*app.App, context.Context, string) (record.Receipt, error)) {
		m.question = &action{question: question, doing: doing + " " + id, do: func(ctx context.Context, a *app.App) (string, error) {
			after, err := decision(a, ctx, id)
			if err == nil && after.Status == task.AwaitingApproval && after.Fate == "" {
				err = &task.Problem{Cause: "nothing was written: the change is of high risk", Try: "read its diff with d, and approve it there"}
			}
			return id + " is " + after.Words(), err
		}}
	}
	switch key {
	case "t":
		m.input = &input{id: id}
	case "k":
		decide("Kill "+about+"? Its work is kept.", "stopping", (*app.App).Cancel)
	case "x":
		decide("Discard the work of "+about+"?", "discarding", (*app.App).Discard)
		m.question.confirmable = true
	case "a":
		if v := m.task; v != nil && v.pane == diffPane && r.Change != nil && v.patchOf == r.Tree {
			question := "Write these files? The risk is " + r.Risk + strings.TrimSuffix(": "+line(task.Some(r.RiskReasons, 2)), ": ") + "."
			decide(question, "writing", func(a *app.App, ctx context.Context, id string) (record.Receipt, error) {
				return a.Apply(ctx, id, configs.ApplyOptions{Digest: r.Digest})
			})
		} else if r.Status == task.AwaitingApproval {
			decide("Write the files of "+about+"?", "writing", (*app.App).Approve)
		} else {
			decide("Approve "+about+"? It will not count as verified.", "approving", (*app.App).Approve)
		}
	case "m":
		decide("Merge "+about+"? It is "+r.Words()+".", "merging", func(a *app.App, ctx context.Context, id string) (record.Receipt, error) {
			// The yes was to the status in the question.
			a.Yes = r.Status != task.Completed && r.Status != task.AwaitingApproval
			a.Via = "in the dashboard"
			return a.Merge(ctx, id)
		})
	case "r":
		caps, more := r.Raised()
		decide(strings.TrimSuffix("Resume "+about+" with "+more, " with ")+"?", "resuming", func(a *app.App, ctx context.Context, id string) (record.Receipt, error) {
			return a.DetachResume(ctx, id, tasks.Resumption{Resumption: runner.Resumption{Caps: caps}})
		})
	}
}

func telling(id, text string) action {
	return action{doing: "telling " + id, do: func(ctx context.Context, a *app.App) (string, error) {
		r, err := a.Tell(ctx, id, text)
		return id + ": " + strings.Join(r.Notes[max(len(r.Notes)-1, 0):], ""), err
	}}
}

func pruning() action {
	return action{question: "Prune idle worktrees, merged branches and old logs? Undecided work stays.", doing: "pruning", do: func(ctx context.Context, a *app.App) (string, error) {
		p, err := a.Prune(ctx, admin.Pruning{})
		if len(slices.Concat(p.Worktrees, p.Branches, p.Snapshots, p.Conversations, p.Relayed, p.Files))+p.Logs == 0 {
			return "nothing to prune", err
		}
		return fmt.Sprintf("pruned: worktrees %d, branches %d, snapshots %d, logs %d", len(p.Worktrees), len(p.Branches), len(p.Snapshots), p.Logs), err
	}}
}
