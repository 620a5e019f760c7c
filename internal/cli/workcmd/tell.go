package workcmd

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/tasks"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/menu"
	"temper/internal/cli/prompt"
	"temper/internal/cli/session"
	"temper/internal/cli/view"
)

// Tell returns the command temper tell.
func Tell(con *console.Console, sess *session.Session, ask *prompt.Prompter) *cobra.Command {
	var detach bool
	cmd := &cobra.Command{
		Use:   "tell ID TEXT",
		Short: "Follow up on a task, or guide one that is running",
		Long: `Follow up on a task, or guide one that is running.

A task that has ended goes on with its branch and conversation, and as many iterations again.
One that is running gets the text at its next iteration, and is not done before then. For a run,
each step that has not finished gets it. With - as the text, it is read from standard input.`,
		Example: "  temper tell 1a2b \"keep the old flag working\"\n" +
			"  temper tell last \"also handle an empty list\" --detach",
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			text := strings.Join(args[1:], " ")
			if text == "-" {
				given, err := io.ReadAll(io.LimitReader(con.In, 2*tasks.MaxGuidance))
				text = string(given)
				if err != nil {
					return err
				}
			}
			u, err := sess.Open(cmd.Context())
			if err != nil {
				return err
			}
			if detach {
				return console.Show(con, view.Told)(tasks.Tell(cmd.Context(), u, args[0], text))
			}
			exit.IgnoreBrokenPipe()
			r, resumed, err := tasks.TellAndStay(cmd.Context(), u, args[0], text)
			if resumed && err == nil {
				return menu.Conclude(cmd.Context(), con, sess, ask, r)
			}
			return console.Show(con, view.Told)(r, err)
		},
	}
	cmdflag.AddNotify(cmd.Flags(), &sess.Caller.Notify)
	addDetach(cmd.Flags(), &detach)
	cmd.Flags().Lookup("detach").Usage = "have a task that has ended go on in the background"
	return cmd
}
