package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/task"
)

func (c *cli) list() *cobra.Command {
	var listing record.Listing
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List this project's tasks, newest first",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if listing.Limit < 0 {
				return task.Invalid("--limit cannot be below 0", "")
			}
			if cmd.Flags().Changed("limit") || c.output.format != "text" {
				u, err := c.open(cmd.Context())
				if err != nil {
					return err
				}
				return shown(c, listDocument)(record.List(cmd.Context(), u, listing))
			}
			const page = 50
			listing.Limit = page + 1
			u, err := c.open(cmd.Context())
			if err != nil {
				return err
			}
			receipts, err := record.List(cmd.Context(), u, listing)
			if err = shown(c, listDocument)(receipts[:min(len(receipts), page)], err); err == nil && len(receipts) > page {
				fmt.Fprintf(c.Err, "These are the newest %d. --limit 0 lists all.\n", page)
			}
			return err
		},
	}
	cmd.Flags().BoolVarP(&listing.AllProjects, "all", "a", false, "list the tasks of every project")
	cmd.Flags().IntVarP(&listing.Limit, "limit", "n", 0, "list at most this many; 0 is all (default 50 as text, and else all)")
	return cmd
}

func (c *cli) show() *cobra.Command {
	return &cobra.Command{
		Use:   "show [ID]",
		Short: "Show a task's receipt: what was checked, what that proves and what it cost",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			u, err := c.open(cmd.Context())
			if err != nil {
				return err
			}
			return c.showReceipt(record.Show(cmd.Context(), u, taskArgument(args)))
		},
	}
}

func (c *cli) showReceipt(r record.Receipt, err error) error {
	if err != nil {
		return err
	}
	return reportAs(c, r, showDocument(r))
}

func showDocument(r record.Receipt) document {
	doc := receiptDocument(r)
	if !r.ReadOnly {
		doc.quote("The agent's last message", "", r.Output)
	}
	return doc
}

func (c *cli) diff() *cobra.Command {
	var stat bool
	cmd := &cobra.Command{
		Use:   "diff [ID]",
		Short: "Show a task's change, with secrets masked",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			u, err := c.open(cmd.Context())
			if err != nil {
				return err
			}
			diff, err := record.DiffOf(cmd.Context(), u, taskArgument(args), stat)
			if err != nil {
				return err
			}
			return reportAs(c, diff, document{raw: block{language: "diff", body: diff.Patch}})
		},
	}
	cmd.Flags().BoolVar(&stat, "stat", false, "show only which files changed, and by how much")
	return cmd
}

func (c *cli) logs() *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use:   "logs [ID]",
		Short: "Show all that a task has done",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if follow && (c.output.file != "" || c.output.format != "text" && c.output.format != "json") {
				return task.Invalid("--follow writes text, or one JSON event a line, to standard output", "leave out --output, or use --format json")
			}
			events := []task.Event{}
			var lines strings.Builder
			u, err := c.open(cmd.Context())
			if err != nil {
				return err
			}
			err = record.Logs(cmd.Context(), u, taskArgument(args), follow, func(event task.Event) error {
				line, shown := eventLine(event, max(c.detail(), verbose), false)
				line = event.Time.Format(time.TimeOnly) + " " + indent(line, len(time.TimeOnly)+1) + "\n"
				if !shown {
					line = ""
				}
				if follow {
					return reportAs(c, event, document{raw: block{body: line}})
				}
				events = append(events, event)
				lines.WriteString(line)
				return nil
			})
			if err != nil || follow {
				return err
			}
			return reportAs(c, events, document{raw: block{body: lines.String()}})
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep showing events until the task ends")
	return cmd
}

func (c *cli) verify() *cobra.Command {
	var audit coding.VerifyRequest
	cmd := &cobra.Command{
		Use:   "verify [REF]",
		Short: "Judge a branch or your working tree, with no agent",
		Long: `Judge a branch or your working tree by the same rules as a task's work, with no agent.

Settings and checks come from the base. It exits 0 when the change is verified, 3 when it
passes only with its own changes to the tests, and 2 when it fails or nothing tests it.
For a model's opinion of the DevOps set-up, use temper check.`,
		Example: "  temper verify\n  temper verify --base origin/main feature",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			audit.Ref = strings.Join(args, "")
			u, err := c.open(cmd.Context())
			if err != nil {
				return err
			}
			v, err := coding.Verify(cmd.Context(), u, audit)
			if err != nil {
				return err
			}
			c.exit = standingExit(v.Status)
			d := document{title: string(v.Status), colour: cmp.Or(map[coding.VerifyStatus]colour{coding.VerifyVerified: green, coding.VerifyFailed: red}[v.Status], yellow)}
			if d.add("Why", v.Reason); v.Verified {
				d.add("Proof", proofWords(v.Proof))
			}
			addChecks(&d, v.Evidence)
			d.add("Base", short(v.Base))
			d.add("Tree", short(v.Tree))
			d.add("Note", v.Notes...)
			addFindings(&d, v.Evidence)
			return reportAs(c, v, d)
		},
	}
	cmd.Flags().StringVar(&audit.Base, "base", "", "judge the change since it forked from this `ref` (default origin/HEAD, else main or master)")
	addChecking(cmd.Flags(), &audit.CheckOptions)
	return cmd
}
