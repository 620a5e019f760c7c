package tui

import (
	"fmt"

	"temper/internal/app/report"
	"temper/internal/task"
)

// costLines is the Cost tab.
func costLines(c *report.Costs, month report.Month, width int) []string {
	if c == nil {
		return nil
	}
	lines := []string{paint(bold, "BILLED, ALL PROJECTS")}
	add := func(name, value string) { lines = append(lines, "  "+paint(faint, fit(name, 13))+value) }
	add("Today", task.Dollars(c.TodayUSD))
	if budget := month.BudgetUSD; budget != nil && *budget > 0 {
		part := month.SpentUSD / *budget
		add("This month", fmt.Sprintf("%s of %s  %s %.0f%%", task.Dollars(month.SpentUSD), task.Dollars(*budget), bar(budgetStyle(month), part, min(width-45, 30)), 100*part))
	} else {
		add("This month", task.Dollars(c.MonthUSD)+paint(faint, "  set monthly_budget to be warned at 80%"))
	}
	if add("In all", task.Dollars(c.TotalUSD)+" for "+task.Count(c.TotalTasks, "task")); c.PerVerifiedUSD != nil {
		add("Verified", fmt.Sprintf("%s, at %s each with the failures counted in", task.Count(c.VerifiedTasks, "task"), task.Dollars(*c.PerVerifiedUSD)))
	}
	if c.EstimatedUSD > 0 {
		add("Not billed", "subscriptions covered about "+task.Dollars(c.EstimatedUSD)+" more")
	}
	if c.UnreportedTasks > 0 {
		add("Not known", "the cost of "+task.Count(c.UnreportedTasks, "task")+", whose agent reports none")
	}
	chart := func(heading string, rows []report.CostRow) {
		most := 1e-9
		for _, r := range rows {
			most = max(most, r.CostUSD+r.EstimatedUSD)
		}
		for i, r := range rows {
			if i == 0 {
				lines = append(lines, "", paint(bold, heading))
			}
			amount := task.Dollars(r.CostUSD)
			if r.EstimatedUSD > 0 {
				amount = "~" + task.Dollars(r.CostUSD+r.EstimatedUSD)
			}
			lines = append(lines, fmt.Sprintf("  %s %10s  %s %s", fit(line(r.Date+r.Model), 24), amount,
				bar(cyan, (r.CostUSD+r.EstimatedUSD)/most, min(width-54, 40)), paint(faint, task.Count(r.Tasks, "task"))))
		}
	}
	chart("BY DAY", c.Daily)
	chart("BY MODEL", c.ByModel)
	return lines
}

func budgetStyle(month report.Month) style {
	switch {
	case month.Over:
		return red
	case month.Alert != "":
		return yellow
	}
	return green
}
