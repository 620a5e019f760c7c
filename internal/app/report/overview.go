package report

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/store"
	"temper/internal/task"
)

// sampled is how many of the newest tasks an Overview reads. All else in it comes from the tallies.
const sampled = 100

// An Overview sums up tasks and scans. A run counts as one task. Its names in JSON are DojOps', where that has them.
type Overview struct {
	TotalTasks int                 `json:"totalTasks"`
	ByStatus   map[task.Status]int `json:"byStatus"`
	Verified   int                 `json:"verifiedTasks"`
	// TotalPlans are the tasks that make config files, and TotalExecutions all that have ended and
	// wait for no approval.
	TotalPlans      int `json:"totalPlans"`
	TotalExecutions int `json:"totalExecutions"`
	// SuccessRate is the per cent of those that finished their work.
	SuccessRate float64         `json:"successRate"`
	Failures    []FailureReason `json:"failureReasons"`

	// These are of the newest tasks.
	AverageMS int64      `json:"avgExecutionTimeMs"`
	Agents    []AgentUse `json:"mostUsedAgents"`
	Recent    []Activity `json:"recentActivity"`

	TotalScans    int `json:"totalScans"`
	TotalFindings int `json:"totalFindings"`
	Critical      int `json:"criticalFindings"`
	High          int `json:"highFindings"`
	// Security is what those four come from.
	Security Security `json:"-"`
	Counts   Counts   `json:"-"`
}

// A FailureReason counts the tasks that stopped short with one status.
type FailureReason struct {
	Reason string `json:"reason"`
	Count  int    `json:"count"`
}

// An AgentUse counts one agent's tasks.
type AgentUse struct {
	Agent string `json:"agent"`
	Count int    `json:"count"`
}

// An Activity is one task in a line.
type Activity struct {
	Timestamp time.Time   `json:"timestamp"`
	Action    string      `json:"action"`
	Status    task.Status `json:"status"`
	ID        string      `json:"planId"`
}

// SumUpTasks sums up this project's tasks, or those of all. Its time does not grow with their number.
func SumUpTasks(ctx context.Context, u *scope.User, allProjects bool) (o Overview, err error) {
	o.Security, err = SumUpSecurity(ctx, u)
	if err != nil {
		return o, err
	}
	o.TotalScans, o.TotalFindings, o.Critical, o.High = o.Security.TotalScans, o.Security.TotalFindings,
		o.Security.BySeverity.Critical, o.Security.BySeverity.High
	project := u.ProjectKey(allProjects)
	if _, err := record.LiveTasks(ctx, u, project); err != nil {
		return o, err
	}
	o.Counts, err = CountTasks(ctx, u, allProjects)
	if err != nil {
		return o, err
	}
	newest, err := u.Store.Tasks(ctx, store.Query{Project: project, NoSteps: true, Limit: sampled})
	if err != nil {
		return o, err
	}
	o.count()
	o.sample(newest)
	return o, nil
}

func hasEnded(status task.Status) bool { return !status.Held() && status != task.AwaitingApproval }

func (o *Overview) count() {
	c := o.Counts
	o.TotalTasks, o.ByStatus, o.Verified, o.TotalPlans = c.Total, c.ByStatus, c.Verified, c.Configs
	o.Failures = []FailureReason{}
	finished := 0
	for _, status := range mostFirst(o.ByStatus) {
		if hasEnded(status) {
			o.TotalExecutions += o.ByStatus[status]
		}
		if status.HasResult() {
			finished += o.ByStatus[status]
		} else if stoppedUnfinished(status) {
			o.Failures = append(o.Failures, FailureReason{string(status), o.ByStatus[status]})
		}
	}
	o.SuccessRate = math.Round(1000*float64(finished)/float64(max(o.TotalExecutions, 1))) / 10
}

func (o *Overview) sample(newest []task.Task) {
	const listed = 20
	o.Agents, o.Recent = []AgentUse{}, []Activity{}
	agents, ended, elapsed := map[string]int{}, 0, time.Duration(0)
	for _, t := range newest {
		action := "run"
		if t.Run != nil {
			action = string(t.Run.Kind)
		} else if t.Spec.Config != nil {
			action = "generate"
		}
		agents[cmp.Or(t.Spec.Agent.Name, "a worker's")]++
		if hasEnded(t.Status) {
			ended, elapsed = ended+1, elapsed+t.Elapsed
		}
		o.Recent = append(o.Recent, Activity{t.Created.UTC(), action, t.Status, t.ID})
	}
	for _, agent := range mostFirst(agents) {
		o.Agents = append(o.Agents, AgentUse{agent, agents[agent]})
	}
	o.AverageMS, o.Recent = elapsed.Milliseconds()/int64(max(ended, 1)), first(o.Recent, listed)
}

// mostFirst returns the names of counts, that of the highest first.
func mostFirst[K ~string](counts map[K]int) []K {
	return slices.SortedFunc(maps.Keys(counts), func(x, y K) int {
		return cmp.Or(counts[y]-counts[x], cmp.Compare(x, y))
	})
}

// Outcomes count tasks by the date on which they were started.
type Outcomes struct{ Verified, FellShort, Other map[string]int }

// CountOutcomes counts the tasks of the last days.
func CountOutcomes(ctx context.Context, u *scope.User, allProjects bool, days int) (Outcomes, error) {
	o := Outcomes{map[string]int{}, map[string]int{}, map[string]int{}}
	counts, err := u.Store.Days(ctx, u.ProjectKey(allProjects), time.Now().AddDate(0, 0, -days))
	for _, day := range counts {
		c := countsOf(day.Tally)
		o.Verified[day.Date] += c.Verified
		o.FellShort[day.Date] += c.stoppedUnfinished()
		o.Other[day.Date] += c.Total - c.Verified - c.stoppedUnfinished()
	}
	return o, err
}

// Today is what all projects have used since midnight. Its names in JSON are DojOps', whose budget is in tokens.
type Today struct {
	Date    string  `json:"date"`
	Tokens  int64   `json:"totalTokens"`
	CostUSD float64 `json:"costUsd"`
	// BudgetUSD is daily_budget. Without one, it and PercentUsed are nil.
	BudgetUSD   *float64 `json:"budget"`
	PercentUsed *float64 `json:"percentUsed"`
}

// SpentToday returns the day's tokens and spending.
func SpentToday(ctx context.Context, p *scope.Project) (Today, error) {
	costs, err := SumCosts(ctx, p, CostQuery{Limit: 1})
	t := Today{Date: time.Now().Format(time.DateOnly), CostUSD: costs.TodayUSD, BudgetUSD: p.Settings.DailyBudget}
	if len(costs.Daily) > 0 && costs.Daily[0].Date == t.Date {
		t.Tokens = costs.Daily[0].InputTokens + costs.Daily[0].OutputTokens
	}
	if t.BudgetUSD != nil {
		t.PercentUsed = new(math.Round(1000*t.CostUSD / *t.BudgetUSD) / 10)
	}
	return t, err
}
