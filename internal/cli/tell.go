package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/record"
	"temper/internal/app/tasks"
)

func (c *cli) tell() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tell ID TEXT",
		Short: "Guide a running task, or answer a blocked one and resume it",
		Long: `Guide a running task, or answer a blocked one and resume it.

The agent gets the text at its next iteration, and the task is not done before then. For a run,
each step that has not finished gets it. With - as the text, it is read from standard input.`,
		Example: "  temper tell 1a2b \"keep the old flag working\"\n  temper tell last \"use the staging database\" --detach",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			text := strings.Join(args[1:], " ")
			if text == "-" {
				given, err := io.ReadAll(io.LimitReader(c.In, 2*tasks.MaxGuidance))
				if text = string(given); err != nil {
					return err
				}
			}
			if c.detach {
				u, err := c.open(cmd.Context())
				if err != nil {
					return err
				}
				return shown(c, toldDocument)(tasks.Tell(cmd.Context(), u, args[0], text))
			}
			outliveReaders()
			u, err := c.open(cmd.Context())
			if err != nil {
				return err
			}
			r, resumed, err := tasks.TellAndStay(cmd.Context(), u, args[0], text)
			if resumed {
				return c.conclude(r, err)
			}
			return shown(c, toldDocument)(r, err)
		},
	}
	c.addTelling(cmd.Flags())
	c.addDetach(cmd.Flags())
	cmd.Flags().Lookup("detach").Usage = "resume a blocked task in the background"
	return cmd
}

func toldDocument(r record.Receipt) document {
	d := document{title: r.TaskID + " has been told", colour: bold}
	if d.add("Note", r.Notes[max(len(r.Notes)-1, 0):]...); r.Status.Held() {
		d.add("Follow", nextStep(r))
	}
	return d
}
