package workcmd

import (
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/record"
	"temper/internal/app/tasks"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/session"
	"temper/internal/cli/view"
	"temper/internal/task"
)

// Resume returns the command temper resume. With a kind, it lists only runs of that kind.
func Resume(con *console.Console, sess *session.Session, kind task.RunKind) *cobra.Command {
	var resumption tasks.Resumption
	var list, info, detach bool
	var from int
	cmd := &cobra.Command{
		Use:   "resume [ID]",
		Short: "Go on with a task or a run that stopped",
		Long: `Go on with a task that stopped, with its work, budget, permissions and conversation.
A run repeats no step that has landed, and a workflow takes in the edits to its file.

Limits count from the task's start, so raise one that was reached. With no id, the tasks
that can be resumed are listed.`,
		Example: "  temper resume last\n  temper resume 1a2b --budget 40",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("from-iteration") {
				resumption.FromIteration = &from
			}
			listing := list || !info && len(args) == 0 && reflect.ValueOf(resumption).IsZero()
			if list && len(args) > 0 {
				return cmdflag.Refuse(cmd.Flags(), "is of all tasks, and takes no id", "list")
			}
			if listing {
				const reason = "needs a task, such as last"
				if err := cmdflag.Refuse(cmd.Flags(), reason, "detach", "notify", "no-notify", "no-hooks"); err != nil {
					return err
				}
			}
			u, err := sess.Open(cmd.Context())
			if err != nil {
				return err
			}
			switch {
			case info:
				return console.Show(con, view.ReceiptInFull)(record.Show(cmd.Context(), u, cmdflag.TaskArgument(args)))
			case listing:
				resumable := record.Listing{Resumable: true, Kind: kind}
				return console.Show(con, view.List)(record.List(cmd.Context(), u, resumable))
			case detach:
				r, err := tasks.DetachResume(cmd.Context(), u, cmdflag.TaskArgument(args), resumption)
				if err != nil {
					return err
				}
				return reportDetached(con, r)
			}
			exit.IgnoreBrokenPipe()
			r, err := tasks.Resume(cmd.Context(), u, cmdflag.TaskArgument(args), resumption)
			if err != nil {
				return err
			}
			return view.Conclude(con, r)
		},
	}
	flags := cmd.Flags()
	cmdflag.AddCaps(flags, &resumption.Caps)
	cmdflag.AddSandbox(flags, &resumption.SandboxOptions)
	cmdflag.AddNotify(flags, &sess.Caller.Notify)
	addDetach(flags, &detach)
	for _, name := range []string{"budget", "max-iterations", "timeout", "sandbox", "network"} {
		flags.Lookup(name).Usage, _, _ = strings.Cut(flags.Lookup(name).Usage, " (default")
	}
	flags.BoolVarP(&list, "list", "l", false, "list the tasks that can be resumed")
	flags.BoolVar(&info, "info", false, "show the task, and do not resume it")
	flags.IntVar(&from, "from-iteration", 0, "go back to the files as iteration `N` left them; 0 is the start")
	flags.StringVar(&resumption.FromStep, "from-step", "",
		"do the step with this `name` again, and all that build on it")
	flags.BoolVar(&resumption.Yolo, "yolo", false, "let the agent run any command from here on")
	cmdflag.Excludes(flags, "list", cmdflag.NamesBut(flags, "list")...)
	cmdflag.Excludes(flags, "info", cmdflag.NamesBut(flags, "info")...)
	return cmd
}
