package taskcmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/report"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/style"
	"temper/internal/task"
)

// Cost returns the command temper cost.
func Cost(con *console.Console, sess *session.Session) *cobra.Command {
	var query report.CostQuery
	var by string
	var reset bool
	shortcuts := map[string]string{"history": "task", "daily": "day", "monthly": "month"}
	cmd := &cobra.Command{
		Use:     "cost",
		Short:   "Show what has been spent, and what a verified task costs",
		Example: "  temper cost --daily\n  temper cost --by project\n  temper cost --history --project .",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			for name, grouping := range shortcuts {
				if cmdflag.Given(cmd.Flags(), name) {
					by = grouping
				}
			}
			if query.Limit < 0 || !slices.Contains([]string{"model", "day", "month", "task", "project"}, by) {
				return task.Invalid("--by takes model, day, month, task or project, and --limit a number from 0", "")
			}
			if reset {
				// An unset variable in a script must not turn one project into all.
				if cmd.Flags().Changed("project") && query.Project == "" {
					return task.Invalid("--project names no folder", "--project .")
				}
				u, err := sess.Open(cmd.Context())
				if err != nil {
					return err
				}
				if err := report.ResetCosts(cmd.Context(), u, query.Project); err != nil {
					return err
				}
			}
			rows := 0
			if cmd.Flags().Changed("limit") {
				rows = query.Limit
			}
			render := func(costs report.Costs) layout.Document { return costDocument(costs, by, rows) }
			p, err := sess.Project(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, render)(report.SumCosts(cmd.Context(), p, query))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&by, "by", "model", "list by model, day, month, task or project")
	for name, grouping := range shortcuts {
		flags.Bool(name, false, "the same as --by "+grouping)
	}
	flags.StringVar(&query.Project, "project", "", "count only the project in this `folder`")
	flags.StringVar(&query.Task, "task-id", "", "count only the task or run with this `id`")
	flags.IntVarP(&query.Limit, "limit", "n", 10, "list at most this many, by default of days and tasks only; 0 is all")
	flags.BoolVar(&reset, "reset", false, "start the sums from nothing: those of --project, or else all")
	cmdflag.Exclusive(flags, "by", "history", "daily", "monthly")
	cmdflag.Excludes(flags, "reset", "task-id")
	return cmd
}

// costDocument lists at most so many rows, or with 0 all that there are.
func costDocument(c report.Costs, by string, most int) layout.Document {
	d := layout.Document{Title: "Billed", Style: style.Bold}
	for _, line := range c.Summary() {
		d.Add(line.Name, line.Words)
	}
	rows := map[string][]report.CostRow{
		"model": c.ByModel, "day": c.Daily, "month": c.Monthly, "task": c.History, "project": c.ByProject,
	}[by]
	if most > 0 {
		rows = rows[:min(len(rows), most)]
	}
	if len(rows) > 0 {
		d.Table = [][]string{{strings.ToUpper(by), "BILLED", "COVERED", "TOKENS IN", "OUT", "TASKS"}}
	}
	for _, r := range rows {
		covered := ""
		if r.EstimatedUSD > 0 {
			covered = task.Cost{USD: r.EstimatedUSD, Basis: task.CostEstimate}.Short()
		}
		what := strings.Join(strings.Fields(
			strings.Join([]string{r.TaskID, r.Date, r.Model, r.Project, string(r.Status), r.Description}, " ")), " ")
		d.AddRow(what, task.Dollars(r.CostUSD), covered, fmt.Sprint(r.InputTokens), fmt.Sprint(r.OutputTokens),
			fmt.Sprint(r.Tasks))
	}
	return d
}
