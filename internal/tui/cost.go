package tui

import (
	"fmt"
	"slices"

	"temper/internal/app/report"
	"temper/internal/style"
	"temper/internal/task"
)

// costLines is the Cost tab.
func costLines(c *report.Costs, month report.Month, width int) []string {
	if c == nil {
		return nil
	}
	lines := []string{style.Bold.Paint("BILLED, ALL PROJECTS")}
	for _, sum := range c.Summary() {
		text := "  " + style.Faint.Paint(fit(sum.Name, 13)) + sum.Words
		if sum.Name == report.MonthLine {
			text += "  " + budgetGauge(month, min(width-45, 30))
		}
		lines = append(lines, text)
	}
	return slices.Concat(lines, costChart("BY DAY", c.Daily, width), costChart("BY MODEL", c.ByModel, width))
}

// budgetGauge shows how much of the month's budget is spent.
func budgetGauge(month report.Month, width int) string {
	if month.BudgetUSD == nil || *month.BudgetUSD <= 0 {
		return style.Faint.Paint("set monthly_budget to be warned at 80%")
	}
	share := month.SpentUSD / *month.BudgetUSD
	return fmt.Sprintf("%s %.0f%%", bar(budgetStyle(month), share, width), 100*share)
}

func costChart(heading string, rows []report.CostRow, width int) []string {
	if len(rows) == 0 {
		return nil
	}
	most := 1e-9
	for _, r := range rows {
		most = max(most, r.Cost().USD)
	}
	lines := []string{"", style.Bold.Paint(heading)}
	for _, r := range rows {
		lines = append(lines, fmt.Sprintf("  %s %10s  %s %s", fit(line(r.Date+r.Model), 24), r.Cost().Short(),
			bar(style.Cyan, r.Cost().USD/most, min(width-54, 40)), style.Faint.Paint(task.Count(r.Tasks, "task"))))
	}
	return lines
}

func budgetStyle(month report.Month) style.Style {
	switch {
	case month.Over:
		return style.Red
	case month.Alert != "":
		return style.Yellow
	}
	return style.Green
}
