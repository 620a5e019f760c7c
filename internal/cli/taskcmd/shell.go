package taskcmd

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"temper/internal/app/tryout"
	"temper/internal/attach"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/session"
	"temper/internal/task"
)

// Shell returns the command temper shell.
func Shell(con *console.Console, sess *session.Session) *cobra.Command {
	var r tryout.Request
	cmd := &cobra.Command{
		Use:   "shell [ID] [-- COMMAND...]",
		Short: "Try a task's result: open a shell in it, or run one command there",
		Long: `Try a task's result: open a shell in it, or run one command there.

It has its dependencies and its services, in the task's sandbox. A port that something listens on
there is forwarded to 127.0.0.1. The exit code is the command's.

Edits can be kept as a commit on the task's branch. Those that are not are saved as a patch.`,
		Example:     "  temper shell\n  temper shell 1a2b -- npm run dev\n  temper shell 1a2b --keep -- npm run format",
		Annotations: map[string]string{console.NoResult: "text"},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, r.Command = args[:dash], args[dash:]
			}
			if len(args) > 1 {
				return task.Invalid("shell takes one id, and a command only after --", "temper shell last -- npm test")
			}
			con.Exit, err = runShell(cmd.Context(), con, sess, cmdflag.TaskArgument(args), r)
			return err
		},
	}
	cmd.Flags().BoolVar(&r.Keep, "keep", false, "commit the edits to the task's branch, without asking")
	cmdflag.AddSandbox(cmd.Flags(), &r.Sandbox)
	return cmd
}

// OpenShell opens the user's shell in a task's result, as temper shell ID does, and returns when they have left it.
// It closes the progress, and leaves the console's exit code alone.
func OpenShell(ctx context.Context, con *console.Console, sess *session.Session, id string) error {
	_, err := runShell(ctx, con, sess, id, tryout.Request{})
	return err
}

func runShell(
	ctx context.Context, con *console.Console, sess *session.Session, ref string, r tryout.Request,
) (int, error) {
	u, err := sess.Open(ctx)
	if err != nil {
		return 0, err
	}
	exit.IgnoreBrokenPipe() // The edits are saved also if whatever reads the output has gone.
	lineEnd := "\n"
	if console.IsTerminal(con.Err) {
		lineEnd = "\r\n"
	}
	r.Streams, r.Begin = attach.Streams(con.Streams), con.Progress.Close
	r.Say = func(text string) { fmt.Fprint(con.Err, "temper: "+task.Printable(text)+lineEnd) }
	return tryout.Shell(ctx, u, ref, r)
}
