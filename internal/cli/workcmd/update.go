package workcmd

import (
	"github.com/spf13/cobra"

	"temper/internal/app/tasks"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/menu"
	"temper/internal/cli/prompt"
	"temper/internal/cli/session"
)

// Update returns the command temper update.
func Update(con *console.Console, sess *session.Session, ask *prompt.Prompter) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update [ID]",
		Short: "Move a task's work onto today's base, and have the agent mend what that breaks",
		Long: `Move a task's work onto today's base, and have the agent mend what that breaks.
The base is the tip of the branch that the task started on. The work is judged there.
The agent is called only for a conflict or a new failure.`,
		Example: "  temper update last",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			u, err := sess.Open(cmd.Context())
			if err != nil {
				return err
			}
			exit.IgnoreBrokenPipe()
			r, err := tasks.Update(cmd.Context(), u, cmdflag.TaskArgument(args))
			if err != nil {
				return err
			}
			return menu.Conclude(cmd.Context(), con, sess, ask, r)
		},
	}
	cmdflag.AddNotify(cmd.Flags(), &sess.Caller.Notify)
	return cmd
}
