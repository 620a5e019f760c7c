package taskcmd

import (
	"context"

	"github.com/spf13/cobra"

	"temper/internal/app/configs"
	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/app/tasks"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/cli/view"
)

// decisionCommand returns a command that does one thing to one task, and says so in a line.
func decisionCommand(
	con *console.Console, name, short string,
	act func(context.Context, string) (record.Receipt, error), outcome func(record.Receipt) string,
) *cobra.Command {
	return &cobra.Command{
		Use:   name + " [ID]",
		Short: short,
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := act(cmd.Context(), cmdflag.TaskArgument(args))
			if err != nil {
				return err
			}
			if r.Change != nil && (name == "approve" || name == "merge") {
				return view.Conclude(con, r)
			}
			d := layout.Document{Title: r.TaskID + " " + outcome(r)}
			d.Add("Next", view.NextStep(r))
			return con.Report(r, d)
		},
	}
}

// Merge returns the command temper merge.
func Merge(con *console.Console, sess *session.Session) *cobra.Command {
	var unjudged bool
	merge := func(ctx context.Context, u *scope.User, ref string) (record.Receipt, error) {
		if unjudged {
			return tasks.MergeUnjudged(ctx, u, ref)
		}
		return tasks.Merge(ctx, u, ref)
	}
	cmd := decisionCommand(con, "merge", "Bring a task's work into your branch, if it passes there too",
		session.Opening(sess.Open, merge), view.Merged)
	cmd.Long = `Bring a task's work into your branch, if it passes there too.
Where your branch has moved, the tree that would result is judged first. The commits are signed and pass
your hooks, as your own would. On a conflict or a failure nothing changes, and temper update mends it.`
	cmd.Flags().BoolVar(&unjudged, "no-verify", false, "merge without the checks, and without your commit hooks")
	return cmd
}

// Approve returns the command temper approve.
func Approve(con *console.Console, sess *session.Session) *cobra.Command {
	return decisionCommand(con, "approve", "Accept work that needs review",
		session.Opening(sess.Open, tasks.Approve), record.Receipt.Words)
}

// Cancel returns the command temper cancel.
func Cancel(con *console.Console, sess *session.Session) *cobra.Command {
	return decisionCommand(con, "cancel", "Stop a running task, and keep its work",
		session.Opening(sess.Open, tasks.Cancel), record.Receipt.Words)
}

// Discard returns the command temper discard.
func Discard(con *console.Console, sess *session.Session) *cobra.Command {
	return decisionCommand(con, "discard", "Delete a task's branch, or undo its change to your files",
		session.Opening(sess.Open, tasks.Discard), func(r record.Receipt) string {
			if !r.Changed {
				return "discarded"
			}
			return "discarded; temper merge " + r.TaskID + " would still bring it back"
		})
}

// Rollback returns the command temper rollback.
func Rollback(con *console.Console, sess *session.Session) *cobra.Command {
	const short = "Give the files that a change wrote their earlier bytes again"
	return undoCommand(con, "rollback", short, "is rolled back", sess.Open, tasks.Rollback)
}

// Clean returns the command temper clean.
func Clean(con *console.Console, sess *session.Session) *cobra.Command {
	const short = "Delete the files that a change created"
	return undoCommand(con, "clean", short, "is cleaned up", sess.Project, configs.Clean)
}

func undoCommand[S any](
	con *console.Console, name, short, outcome string,
	open func(context.Context) (S, error), undo func(context.Context, S, string, bool) (record.Receipt, error),
) *cobra.Command {
	var force bool
	act := func(ctx context.Context, s S, ref string) (record.Receipt, error) { return undo(ctx, s, ref, force) }
	cmd := decisionCommand(con, name, short, session.Opening(open, act), func(record.Receipt) string { return outcome })
	cmd.Flags().BoolVar(&force, "force", false, "also over edits that were made since")
	return cmd
}
