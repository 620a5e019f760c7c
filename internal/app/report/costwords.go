package report

import (
	"fmt"

	"temper/internal/task"
)

// A CostLine is one line of a summary of costs.
type CostLine struct{ Name, Words string }

// MonthLine is the name of the line that is about this month.
const MonthLine = "This month"

// Summary puts the sums into words.
func (c Costs) Summary() []CostLine {
	month := task.Dollars(c.MonthUSD)
	if c.MonthlyBudgetUSD != nil {
		month += " of " + task.Dollars(*c.MonthlyBudgetUSD)
	}
	lines := []CostLine{
		{"Today", task.Dollars(c.TodayUSD)},
		{MonthLine, month},
		{"In all", task.Dollars(c.TotalUSD) + " for " + c.Spenders()},
	}
	if c.PerVerifiedUSD != nil {
		lines = append(lines, CostLine{"Verified", task.Dollars(*c.PerVerifiedUSD) + " each: " + c.Division()})
	}
	if c.EstimatedUSD > 0 {
		words := "subscriptions covered about " + task.Dollars(c.EstimatedUSD) + " more, at API prices"
		lines = append(lines, CostLine{"Not billed", words})
	}
	if c.UnreportedTasks > 0 {
		words := "the cost of " + task.Count(c.UnreportedTasks, "task") + ", whose agent reports none"
		lines = append(lines, CostLine{"Not known", words})
	}
	return lines
}

// Spenders says how many of the tasks have spent anything.
func (c Costs) Spenders() string {
	all := task.Count(c.TotalTasks+c.UnspentTasks, "task")
	if c.UnspentTasks == 0 {
		return all
	}
	return fmt.Sprintf("%d of %s", c.TotalTasks, all)
}

// Division says how PerVerifiedUSD comes about.
func (c Costs) Division() string {
	words := fmt.Sprintf("%s on tasks, failures too, ÷ %d verified", task.Dollars(c.OnTasksUSD), c.VerifiedTasks)
	if c.UnpricedVerified > 0 {
		words += fmt.Sprintf("; not counting %d with no cost on record", c.UnpricedVerified)
	}
	return words
}

// Cost returns what was billed and what subscriptions covered, together. With any of the latter it is an estimate.
func (r CostRow) Cost() task.Cost {
	if r.EstimatedUSD > 0 {
		return task.Cost{USD: r.CostUSD + r.EstimatedUSD, Basis: task.CostEstimate}
	}
	return task.Cost{USD: r.CostUSD, Basis: task.CostBilled}
}
