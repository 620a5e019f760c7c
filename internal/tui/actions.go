package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"temper/internal/app/admin"
	"temper/internal/app/configs"
	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/app/tasks"
	"temper/internal/style"
	"temper/internal/task"
)

// An action is something that the user can have done. It keeps to its task whatever happens to the list.
type action struct {
	// question is asked first, and doing is shown meanwhile.
	question, doing string
	// do returns what came of it, in words.
	do func(context.Context, *scope.User) (string, error)
	// yes is true where agreeing to the question also answers any that the operation has.
	yes bool
	// mayAskAgain is true where the operation's own question is put to the user instead.
	mayAskAgain bool
}

// An outcome says what came of an action.
type outcome string

// start carries an action out in the background, in a scope of its own.
func (m *model) start(act action) tea.Cmd {
	m.message = style.Faint.Paint(act.doing + "…")
	caller := m.quietCaller()
	caller.Yes, caller.Via = act.yes, "in the terminal dashboard"
	return m.inBackground(func() tea.Msg {
		u, err := m.project.For(m.ctx, caller)
		if err != nil {
			return failure(task.Explain(err).Masked(m.project.Mask))
		}
		words, err := act.do(m.ctx, u)
		if err == nil {
			return outcome(style.Green.Paint(line(words)))
		}
		problem := task.Explain(err).Masked(u.Mask)
		if problem.Kind == task.ApprovalNeeded && act.mayAskAgain {
			act.question, act.yes, act.mayAskAgain = line(problem.Cause)+". Go on?", true, false
			return act
		}
		return failure(problem)
	})
}

func failure(p task.Problem) outcome {
	text := p.Cause
	if p.Try != "" {
		text += ". Try: " + p.Try
	}
	return outcome(style.Red.Paint(line(text)))
}

// An offer is a key that does something to a task as it stands.
type offer struct{ key, verb string }

func offers(r record.Receipt) (all []offer) {
	add := func(key, verb string, so bool) {
		if so && r.Disposition == "" {
			all = append(all, offer{key, verb})
		}
	}
	live, waits := r.Status.Held(), r.Status == task.NeedsReview || r.Status == task.AwaitingApproval
	whole := !live && r.RunID == "" && r.Changed
	add("t", "answer", r.Status == task.Blocked)
	add("t", "tell", live)
	add("a", "approve", whole && waits)
	add("m", "merge", whole && r.Status.HasResult() && !r.InPlace)
	add("t", "follow up", !live && r.Status != task.Blocked && r.TakesGuidance())
	add("u", "update", r.CanUpdate())
	add("r", "resume", !live && !waits && !r.Status.Done() && r.Status != task.Blocked)
	add("k", "kill", live)
	add("x", "discard", !live && r.RunID == "" && (r.Changed || !r.Status.Done()))
	return all
}

// actionFor returns the action that a key stands for, or nil. Whether it can be done is for the operation to say.
func (m *model) actionFor(key string, r record.Receipt) *action {
	switch key {
	case "k":
		return decision(r, "Kill "+about(r)+"? Its work is kept.", "stopping", tasks.Cancel)
	case "x":
		act := decision(r, "Discard the work of "+about(r)+"?", "discarding", tasks.Discard)
		act.mayAskAgain = true
		return act
	case "a":
		return m.approval(r)
	case "m":
		act := decision(r, "Merge "+about(r)+"? It is "+r.Words()+".", "merging", tasks.Merge)
		// The question names the status, so a yes also agrees to merge work that is not completed.
		act.yes = r.Status != task.Completed && r.Status != task.AwaitingApproval
		return act
	case "u":
		question := "Bring " + about(r) + " up to date? Conflicts and new failures go to its agent."
		return decision(r, question, "updating", tasks.DetachUpdate)
	case "r":
		return resumption(r)
	}
	return nil
}

// about names a task in a question.
func about(r record.Receipt) string { return fmt.Sprintf("%s (%s)", r.TaskID, truncate(title(r), 30)) }

// An operation does something to the task with this id.
type operation func(ctx context.Context, u *scope.User, id string) (record.Receipt, error)

func decision(r record.Receipt, question, doing string, op operation) *action {
	do := func(ctx context.Context, u *scope.User) (string, error) {
		after, err := op(ctx, u, r.TaskID)
		if err == nil && after.Status == task.AwaitingApproval && after.Disposition == "" {
			err = &task.Problem{
				Cause: "nothing was written: the change is of high risk, or has a warning",
				Try:   "read its diff with d, and approve it there",
			}
		}
		return after.TaskID + " is " + after.Words(), err
	}
	return &action{question: question, doing: doing + " " + r.TaskID, do: do}
}

// approval approves a change by its digest, and so at any risk, only while its diff is on the screen.
func (m *model) approval(r record.Receipt) *action {
	caveats := ""
	if all := r.Reservations(); len(all) > 0 {
		caveats = " It is not verified: " + line(task.Some(all, 3)) + "."
	}
	if v := m.task; v != nil && v.pane == diffPane && r.Change != nil && v.patchOf == r.Tree {
		risk := r.Risk
		if len(r.RiskReasons) > 0 {
			risk += ": " + line(task.Some(r.RiskReasons, 2))
		}
		apply := func(ctx context.Context, u *scope.User, id string) (record.Receipt, error) {
			p, err := u.Project(ctx, scope.Source{})
			if err != nil {
				return record.Receipt{}, err
			}
			return configs.Apply(ctx, p, id, configs.ApplyOptions{Digest: r.Digest})
		}
		return decision(r, "Write these files? The risk is "+risk+"."+caveats, "writing", apply)
	}
	if r.Status == task.AwaitingApproval {
		return decision(r, "Write the files of "+about(r)+"?"+caveats, "writing", tasks.Approve)
	}
	return decision(r, "Approve "+about(r)+"? It will not count as verified.", "approving", tasks.Approve)
}

// resumption raises the limit at which the task has stopped, if it has at one.
func resumption(r record.Receipt) *action {
	caps, raised := r.Raised()
	question := "Resume " + about(r)
	if raised != "" {
		question += " with " + raised
	}
	resume := func(ctx context.Context, u *scope.User, id string) (record.Receipt, error) {
		return tasks.DetachResume(ctx, u, id, tasks.Resumption{Resumption: runner.Resumption{Caps: caps}})
	}
	return decision(r, question+"?", "resuming", resume)
}

func guidance(id, text string) action {
	return action{doing: "telling " + id, do: func(ctx context.Context, u *scope.User) (string, error) {
		r, err := tasks.Tell(ctx, u, id, text)
		return r.TaskID + ": " + strings.Join(r.Notes[max(len(r.Notes)-1, 0):], ""), err
	}}
}

func pruning() *action {
	prune := func(ctx context.Context, u *scope.User) (string, error) {
		p, err := admin.Prune(ctx, u, admin.PruneOptions{})
		if len(slices.Concat(p.Worktrees, p.Branches, p.Snapshots, p.Conversations, p.Relayed, p.Files))+p.Logs == 0 {
			return "nothing to prune", err
		}
		return fmt.Sprintf("pruned: worktrees %d, branches %d, snapshots %d, logs %d",
			len(p.Worktrees), len(p.Branches), len(p.Snapshots), p.Logs), err
	}
	const question = "Prune idle worktrees, merged branches and old logs? Undecided work stays."
	return &action{question: question, doing: "pruning", do: prune}
}
