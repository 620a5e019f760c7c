// Package taskcmd has the commands that show stored tasks, their cost and history, and that decide on their work.
package taskcmd

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"temper/internal/app/record"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/cli/view"
	"temper/internal/task"
)

// List returns the command temper list.
func List(con *console.Console, sess *session.Session) *cobra.Command {
	var listing record.Listing
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List this project's tasks, newest first",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if listing.Limit < 0 {
				return task.Invalid("--limit cannot be below 0", "")
			}
			u, err := sess.Open(cmd.Context())
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("limit") || con.Output.Format != "text" {
				return console.Show(con, view.List)(record.List(cmd.Context(), u, listing))
			}
			const page = 50
			listing.Limit = page + 1
			receipts, err := record.List(cmd.Context(), u, listing)
			err = console.Show(con, view.List)(receipts[:min(len(receipts), page)], err)
			if err == nil && len(receipts) > page {
				fmt.Fprintf(con.Err, "These are the newest %d. --limit 0 lists all.\n", page)
			}
			return err
		},
	}
	cmd.Flags().BoolVarP(&listing.AllProjects, "all", "a", false, "list the tasks of every project")
	cmd.Flags().IntVarP(&listing.Limit, "limit", "n", 0,
		"list at most this many; 0 is all (default 50 as text, and else all)")
	return cmd
}

// Show returns the command temper show.
func Show(con *console.Console, sess *session.Session) *cobra.Command {
	return &cobra.Command{
		Use:   "show [ID]",
		Short: "Show a task's receipt: what was checked, what that proves and what it cost",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			u, err := sess.Open(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, view.ReceiptInFull)(record.Show(cmd.Context(), u, cmdflag.TaskArgument(args)))
		},
	}
}

// Diff returns the command temper diff.
func Diff(con *console.Console, sess *session.Session) *cobra.Command {
	var stat, followUp bool
	cmd := &cobra.Command{
		Use:   "diff [ID]",
		Short: "Show a task's change, with secrets masked",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			u, err := sess.Open(cmd.Context())
			if err != nil {
				return err
			}
			diffOf := record.DiffOf
			if followUp {
				diffOf = record.DiffOfFollowUp
			}
			return console.Show(con, view.Diff)(diffOf(cmd.Context(), u, cmdflag.TaskArgument(args), stat))
		},
	}
	cmd.Flags().BoolVar(&stat, "stat", false, "show only which files changed, and by how much")
	cmd.Flags().BoolVar(&followUp, "follow-up", false, "show only what the last follow-up changed")
	return cmd
}

// Logs returns the command temper logs.
func Logs(con *console.Console, sess *session.Session) *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use:   "logs [ID]",
		Short: "Show all that a task has done",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if follow && (con.Output.File != "" || con.Output.Format != "text" && con.Output.Format != "json") {
				return task.Invalid("--follow writes text, or one JSON event a line, to standard output",
					"leave out --output, or use --format json")
			}
			u, err := sess.Open(cmd.Context())
			if err != nil {
				return err
			}
			events := func(each func(task.Event) error) error {
				return record.Logs(cmd.Context(), u, cmdflag.TaskArgument(args), follow, each)
			}
			lines := func(event task.Event) string {
				line, shown := console.EventLine(event, max(con.Detail(), console.Verbose), false)
				if !shown {
					return ""
				}
				return event.Time.Format(time.TimeOnly) + " " + layout.Indent(line, len(time.TimeOnly)+1) + "\n"
			}
			if follow {
				return events(func(event task.Event) error { return con.Report(event, layout.Raw(lines(event))) })
			}
			return console.ReportAll(con, events, lines)
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep showing events until the task ends")
	return cmd
}
