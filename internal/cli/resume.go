package cli

import (
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/record"
	"temper/internal/app/tasks"
	"temper/internal/task"
)

// resume returns the command for all tasks, or with a kind for runs of that kind.
func (c *cli) resume(kind task.RunKind) *cobra.Command {
	var resumption tasks.Resumption
	var list, info bool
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
			switch {
			case list && len(args) > 0:
				return refuseFlags(cmd.Flags(), "is of all tasks, and takes no id", "list")
			case info:
				u, err := c.open(cmd.Context())
				if err != nil {
					return err
				}
				return c.showReceipt(record.Show(cmd.Context(), u, taskArgument(args)))
			case list || len(args) == 0 && reflect.ValueOf(resumption).IsZero():
				err := refuseFlags(cmd.Flags(), "needs a task, such as last", "detach", "notify", "no-notify", "no-hooks")
				if err != nil {
					return err
				}
				u, err := c.open(cmd.Context())
				if err != nil {
					return err
				}
				return shown(c, listDocument)(record.List(cmd.Context(), u, record.Listing{Resumable: true, Kind: kind}))
			case c.detach:
				u, err := c.open(cmd.Context())
				if err != nil {
					return err
				}
				return c.dispatched(tasks.DetachResume(cmd.Context(), u, taskArgument(args), resumption))
			}
			outliveReaders()
			u, err := c.open(cmd.Context())
			if err != nil {
				return err
			}
			return c.conclude(tasks.Resume(cmd.Context(), u, taskArgument(args), resumption))
		},
	}
	flags := cmd.Flags()
	addCaps(flags, &resumption.Caps)
	addConfining(flags, &resumption.SandboxOptions)
	c.addTelling(flags)
	c.addDetach(flags)
	for _, name := range []string{"budget", "max-iterations", "timeout", "sandbox", "network"} {
		flags.Lookup(name).Usage, _, _ = strings.Cut(flags.Lookup(name).Usage, " (default")
	}
	flags.BoolVarP(&list, "list", "l", false, "list the tasks that can be resumed")
	flags.BoolVar(&info, "info", false, "show the task, and do not resume it")
	flags.IntVar(&from, "from-iteration", 0, "go back to the files as iteration `N` left them; 0 is the start")
	flags.StringVar(&resumption.FromStep, "from-step", "", "do the step with this `name` again, and all that build on it")
	flags.BoolVar(&resumption.Yolo, "yolo", false, "let the agent run any command from here on")
	excludes(flags, "list", flagsBut(flags, "list")...)
	excludes(flags, "info", flagsBut(flags, "info")...)
	return cmd
}
