// Package menu offers a person at a terminal what to do next with work that has just ended.
//
// Each choice does what the command of that name does. A script is never asked.
package menu

import (
	"context"
	"fmt"
	"strings"

	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/app/tasks"
	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/cli/prompt"
	"temper/internal/cli/session"
	"temper/internal/cli/taskcmd"
	"temper/internal/cli/view"
	"temper/internal/task"
)

// Conclude reports a task that this process has seen to its end, and offers the choices until it is merged or left.
// The exit code is that of the task's last ending.
func Conclude(
	ctx context.Context, con *console.Console, sess *session.Session, ask *prompt.Prompter, r record.Receipt,
) error {
	if err := view.Conclude(con, r); err != nil {
		return err
	}
	if !ask.Attended() || !con.IsWatched() || sess.Caller.Yes {
		return nil
	}
	u, err := sess.Open(ctx)
	if err != nil {
		return err
	}
	m := menu{con: con, sess: sess, ask: ask, user: u, receipt: r}
	for ctx.Err() == nil && awaitsDecision(m.receipt) {
		answer, err := ask.Line(ctx, "\n(d)iff, (f)ollow up, (t)ry it, (m)erge, or Enter to leave it:")
		if err != nil || answer == "" {
			return err
		}
		con.Progress.Reopen()
		err = m.choose(ctx, answer)
		con.Progress.Close()
		if err != nil {
			problem := task.Explain(err)
			con.Complain(problem.Cause, problem.Try)
		}
	}
	return nil
}

func awaitsDecision(r record.Receipt) bool {
	return r.Branch != "" && r.Changed && r.Disposition == "" && r.PullRequest == "" && r.RunID == "" &&
		!r.Status.Held() && r.Status != task.Interrupted && r.Status != task.Cancelled
}

type menu struct {
	con     *console.Console
	sess    *session.Session
	ask     *prompt.Prompter
	user    *scope.User
	receipt record.Receipt
}

// choose takes only a whole word or its first letter, so a sentence that was meant as a follow-up merges nothing.
func (m *menu) choose(ctx context.Context, answer string) error {
	id := m.receipt.TaskID
	switch strings.ToLower(answer) {
	case "d", "diff":
		return console.Show(m.con, view.Diff)(record.DiffOf(ctx, m.user, id, false))
	case "f", "follow up":
		return m.followUp(ctx)
	case "t", "try", "try it":
		return taskcmd.OpenShell(ctx, m.con, m.sess, id)
	case "m", "merge":
		merged, err := tasks.Merge(ctx, m.user, id)
		if err != nil {
			return err
		}
		m.receipt = merged
		return m.con.Report(merged, layout.Document{Title: merged.TaskID + " " + view.Merged(merged)})
	}
	return fmt.Errorf("%q is none of the choices", task.Headline(answer, 30))
}

func (m *menu) followUp(ctx context.Context) error {
	text, err := m.ask.Line(ctx, "Follow up:")
	if err != nil || text == "" {
		return err
	}
	m.con.Progress.Reopen()
	r, resumed, err := tasks.TellAndStay(ctx, m.user, m.receipt.TaskID, text)
	if err != nil {
		return err
	}
	m.receipt = r
	if !resumed {
		return m.con.Report(r, view.Told(r))
	}
	return view.Conclude(m.con, r)
}
