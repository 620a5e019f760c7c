package web

import (
	"context"
	"net/http"
	"path/filepath"

	"temper/internal/app/catalog"
	"temper/internal/app/report"
	"temper/internal/app/scope"
	"temper/internal/audit"
	"temper/internal/server/api"
	"temper/internal/task"
)

// charted is figures with their pictures.
type charted[F any] struct {
	Figures F
	Chart   chart
	Bars    map[string][]bar
}

func (c charted[F]) page(template, title, source string) page[charted[F]] {
	return page[charted[F]]{Template: template, Title: title, Source: source, Data: c}
}

type overviewData struct {
	report.Overview
	Scope   projectChoice
	Entries []audit.Entry
	days    report.Outcomes
}

func readOverview(ctx context.Context, u *scope.User, projects projectChoice) (o overviewData, err error) {
	const mostEntries = 8
	o.Scope = projects
	o.Overview, err = report.SumUpTasks(ctx, u, projects.All)
	if err != nil {
		return o, err
	}
	o.days, err = report.CountOutcomes(ctx, u, projects.All, chartDays)
	if err != nil {
		return o, err
	}
	o.Entries, err = report.FindEntries(ctx, u, report.AuditQuery{AllProjects: projects.All, Limit: mostEntries})
	return o, err
}

func (s site) overview(w http.ResponseWriter, r *http.Request) error {
	o, err := api.WithUser(r.Context(), s.Service, func(ctx context.Context, u *scope.User) (overviewData, error) {
		return readOverview(ctx, u, s.projectsOf(r))
	})
	if err != nil {
		return err
	}
	data := charted[overviewData]{
		Figures: o,
		Chart: dailyChart("Tasks each day", wholeNumber,
			countSeries("verified", "good", o.days.Verified),
			countSeries("other", "calm", o.days.Other),
			countSeries("stopped short", "bad", o.days.FellShort)),
		Bars: map[string][]bar{
			"statuses": rankStandings(o.Counts.ByStanding),
			"agents": rank(o.Agents, wholeNumber, func(a report.AgentUse) bar {
				return bar{Label: a.Agent, Class: "live", amount: float64(a.Count)}
			}),
			"failures": rank(o.Failures, wholeNumber, func(f report.FailureReason) bar {
				return bar{Label: task.Spaced(f.Reason), Class: "bad", amount: float64(f.Count)}
			}),
		},
	}
	render(s, w, r, data.page("overview", "Overview", r.URL.RequestURI()))
	return nil
}

func (s site) agents(w http.ResponseWriter, r *http.Request) error {
	agents, err := s.Agents(r.Context())
	if err != nil {
		return err
	}
	render(s, w, r, page[catalog.AgentList]{Template: "agents", Title: "Agents", Data: agents})
	return nil
}

type costData struct {
	report.Costs
	Scope projectChoice
	// Month is that of all projects, which share the budget.
	Month report.Month
}

// MonthShare returns how much of the month's budget is spent, from 0 up.
func (d costData) MonthShare() float64 {
	if d.Month.BudgetUSD == nil {
		return 0
	}
	return d.Month.SpentUSD / *d.Month.BudgetUSD
}

func readCosts(ctx context.Context, p *scope.Project, projects projectChoice) (d costData, err error) {
	query := report.CostQuery{Limit: chartDays}
	if !projects.All {
		query.Project = p.Checkout.Root
	}
	d.Scope = projects
	d.Costs, err = report.SumCosts(ctx, p, query)
	if err != nil {
		return d, err
	}
	d.Month, err = report.ThisMonth(ctx, p)
	return d, err
}

func (s site) cost(w http.ResponseWriter, r *http.Request) error {
	read := func(ctx context.Context, p *scope.Project) (costData, error) {
		return readCosts(ctx, p, s.projectsOf(r))
	}
	costs, err := api.WithProject(r.Context(), s.Service, read)
	if err != nil {
		return err
	}
	billed, estimated := newSeries("billed", "live"), newSeries("covered by a subscription", "calm")
	for _, day := range costs.Daily {
		billed.byDate[day.Date], estimated.byDate[day.Date] = day.CostUSD, day.EstimatedUSD
	}
	data := charted[costData]{
		Figures: costs,
		Chart:   dailyChart("Spending each day", task.Dollars, billed, estimated),
		Bars: map[string][]bar{
			"models": rank(costs.ByModel, task.Dollars, func(row report.CostRow) bar {
				return bar{Label: row.Model, Class: "live", amount: row.Cost().USD}
			}),
			"projects": rank(costs.ByProject, task.Dollars, func(row report.CostRow) bar {
				return bar{Label: filepath.Base(row.Project), Class: "live", amount: row.Cost().USD}
			}),
		},
	}
	render(s, w, r, data.page("cost", "Cost", r.URL.RequestURI()))
	return nil
}
