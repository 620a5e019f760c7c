package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/admin"
	"temper/internal/app/report"
	"temper/internal/task"
)

func (c *cli) cost() *cobra.Command {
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
				if given(cmd.Flags(), name) {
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
				u, err := c.open(cmd.Context())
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
			render := func(costs report.Costs) document { return costDocument(costs, by, rows) }
			p, err := c.project(cmd.Context())
			if err != nil {
				return err
			}
			return shown(c, render)(report.SumCosts(cmd.Context(), p, query))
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
	exclusive(flags, "by", "history", "daily", "monthly")
	excludes(flags, "reset", "task-id")
	return cmd
}

// costDocument lists at most so many rows, or with 0 all that there are.
func costDocument(c report.Costs, by string, most int) document {
	d := document{title: "Billed", colour: bold}
	month := task.Dollars(c.MonthUSD)
	if c.MonthlyBudgetUSD != nil {
		month += " of " + task.Dollars(*c.MonthlyBudgetUSD)
	}
	d.add("Today", task.Dollars(c.TodayUSD))
	d.add("This month", month)
	if d.add("In all", task.Dollars(c.TotalUSD)+" for "+task.Count(c.TotalTasks, "task")); c.PerVerifiedUSD != nil {
		d.add("Verified", fmt.Sprintf("%s, at %s each with the failures counted in", task.Count(c.VerifiedTasks, "task"), task.Dollars(*c.PerVerifiedUSD)))
	}
	if c.EstimatedUSD > 0 {
		d.add("Not billed", "subscriptions covered about "+task.Dollars(c.EstimatedUSD)+" more, at API prices")
	}
	if c.UnreportedTasks > 0 {
		d.add("Not known", "the cost of "+task.Count(c.UnreportedTasks, "task")+", whose agent reports none")
	}
	rows := map[string][]report.CostRow{"model": c.ByModel, "day": c.Daily, "month": c.Monthly, "task": c.History, "project": c.ByProject}[by]
	if most > 0 {
		rows = rows[:min(len(rows), most)]
	}
	if len(rows) > 0 {
		d.table = [][]string{{strings.ToUpper(by), "BILLED", "COVERED", "TOKENS IN", "OUT", "TASKS"}}
	}
	for _, r := range rows {
		covered := ""
		if r.EstimatedUSD > 0 {
			covered = "~" + task.Dollars(r.EstimatedUSD)
		}
		what := strings.Join(strings.Fields(strings.Join([]string{r.TaskID, r.Date, r.Model, r.Project, string(r.Status), r.Description}, " ")), " ")
		d.table = append(d.table, []string{what, task.Dollars(r.CostUSD), covered, fmt.Sprint(r.InputTokens), fmt.Sprint(r.OutputTokens), fmt.Sprint(r.Tasks)})
	}
	return d
}

func (c *cli) price() *cobra.Command {
	var update bool
	var from string
	cmd := &cobra.Command{
		Use:     "price",
		Short:   "Show what models cost",
		Example: "  temper price --model sonnet\n  temper price --provider openai",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if update || from != "" {
				u, err := c.open(cmd.Context())
				if err != nil {
					return err
				}
				if err := admin.UpdatePrices(cmd.Context(), u, from); err != nil {
					return err
				}
			}
			p, err := c.peekProject(cmd.Context())
			if err != nil {
				return err
			}
			return shown(c, func(p admin.Prices) document {
				d := document{title: "US dollars per million tokens, as of " + p.UpdatedAt, table: [][]string{{"MODEL", "ALIAS", "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE"}}}
				for _, m := range p.Models {
					d.table = append(d.table, []string{
						m.Model, strings.Join(m.Aliases, ", "), task.Dollars(m.Input), task.Dollars(m.Output), task.Dollars(m.CacheRead), task.Dollars(m.CacheWrite),
					})
				}
				return d
			})(admin.ListPrices(p))
		},
	}
	cmd.Flags().BoolVar(&update, "update", false, "first fetch the current prices from LiteLLM's public list")
	cmd.Flags().StringVar(&from, "from", "", "update from this `file or URL` instead, which has that list's form")
	cmd.Flags().StringVarP(&c.caller.Provider.Model, "model", "m", "", "only this `model`")
	cmd.Flags().StringVar(&c.caller.Provider.Name, "provider", "", "only the models of the provider with this `name`")
	return cmd
}
