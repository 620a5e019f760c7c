package cli

import (
	"context"

	"github.com/spf13/cobra"

	"temper/internal/app/admin"
	"temper/internal/app/record"
	"temper/internal/app/tasks"
)

// decision returns a command that does one thing to one task, and says so in a line.
func (c *cli) decision(name, short string, act func(context.Context, string) (record.Receipt, error), outcome func(record.Receipt) string) *cobra.Command {
	return &cobra.Command{
		Use:   name + " [ID]",
		Short: short,
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := act(cmd.Context(), taskArgument(args))
			if err != nil {
				return err
			}
			if r.Change != nil && (name == "approve" || name == "merge") {
				return c.conclude(r, nil)
			}
			d := document{title: r.TaskID + " " + outcome(r)}
			d.add("Next", nextStep(r))
			return reportAs(c, r, d)
		},
	}
}

func (c *cli) merge() *cobra.Command {
	return c.decision("merge", "Bring a task's work into your checkout; on a conflict nothing changes", opening(c.open, tasks.Merge), func(r record.Receipt) string {
		if r.Branch == "" {
			return "is in your files"
		}
		return "merged: " + r.Branch
	})
}

func (c *cli) approve() *cobra.Command {
	return c.decision("approve", "Accept work that needs review", opening(c.open, tasks.Approve), record.Receipt.Words)
}

func (c *cli) cancel() *cobra.Command {
	return c.decision("cancel", "Stop a running task, and keep its work", opening(c.open, tasks.Cancel), record.Receipt.Words)
}

func (c *cli) discard() *cobra.Command {
	return c.decision("discard", "Delete a task's branch, or undo its change to your files", opening(c.open, tasks.Discard), func(r record.Receipt) string {
		if !r.Changed {
			return "discarded"
		}
		return "discarded; temper merge " + r.TaskID + " would still bring it back"
	})
}

func (c *cli) trust() *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Accept this project's settings that loosen permissions or limits",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if revoke {
				u, err := c.open(cmd.Context())
				if err != nil {
					return err
				}
				if err := admin.Distrust(cmd.Context(), u); err != nil {
					return err
				}
				return reportAs(c, admin.Trusted{Settings: []string{}}, document{title: "This project's settings are no longer trusted."})
			}
			u, err := c.open(cmd.Context())
			if err != nil {
				return err
			}
			trusted, err := admin.Trust(cmd.Context(), u)
			if err != nil {
				return err
			}
			d := document{title: "This project is trusted. Nothing in its settings needs trust."}
			if len(trusted.Settings) > 0 {
				d.title = "These settings are trusted until they change:"
				d.add(trusted.File, trusted.Settings...)
			}
			return reportAs(c, trusted, d)
		},
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take back all trust in this project")
	return cmd
}
