package web

import (
	"context"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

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
	Entries []audit.Entry
	days    report.Outcomes
}

func (s site) readOverview(ctx context.Context, u *scope.User) (o overviewData, err error) {
	const mostEntries = 8
	o.Overview, err = report.SumUpTasks(ctx, u, s.AllProjects)
	if err != nil {
		return o, err
	}
	o.days, err = report.CountOutcomes(ctx, u, s.AllProjects, chartDays)
	if err != nil {
		return o, err
	}
	o.Entries, err = report.Entries(ctx, u, s.AllProjects, mostEntries)
	slices.Reverse(o.Entries)
	return o, err
}

func (s site) overview(w http.ResponseWriter, r *http.Request) error {
	o, err := api.WithUser(r.Context(), s.Service, s.readOverview)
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
			"statuses": rankCounts(o.ByStatus, func(status task.Status) string {
				return string(task.Standing{Status: status}.Tone())
			}),
			"agents": rank(o.Agents, wholeNumber, func(a report.AgentUse) bar {
				return bar{Label: a.Agent, Class: "live", amount: float64(a.Count)}
			}),
			"failures": rank(o.Failures, wholeNumber, func(f report.FailureReason) bar {
				return bar{Label: task.Spaced(f.Reason), Class: "bad", amount: float64(f.Count)}
			}),
		},
	}
	render(s, w, r, data.page("overview", "Overview", "/overview"))
	return nil
}

func (s site) security(w http.ResponseWriter, r *http.Request) error {
	return s.showSecurity(w, r, nil)
}

// showSecurity shows the findings, below the failure of a scan if there was one.
func (s site) showSecurity(w http.ResponseWriter, r *http.Request, failure error) error {
	figures, err := api.WithUser(r.Context(), s.Service, report.SumUpSecurity)
	if err != nil {
		return err
	}
	var levels []series
	for _, name := range []string{"critical", "high", "medium", "low"} {
		levels = append(levels, newSeries(name, name))
	}
	for _, day := range figures.Trend {
		for i, count := range []int{day.Critical, day.High, day.Medium, day.Low} {
			levels[i].byDate[day.Date] = float64(count)
		}
	}
	data := charted[report.Security]{
		Figures: figures,
		Chart:   dailyChart("Findings, at each day's last scan", wholeNumber, levels...),
		Bars:    map[string][]bar{"categories": rankCounts(figures.ByCategory, func(string) string { return "live" })},
	}
	render(s, w, r, data.page("security", "Security", "/security").withError(failure))
	return nil
}

func (s site) scan(w http.ResponseWriter, r *http.Request) error {
	if err := s.Gate.AdmitWork(r.RemoteAddr); err != nil {
		return s.showSecurity(w, r, err)
	}
	found, err := s.Scan(r.Context(), api.ScanRequest{})
	if err == nil && len(found.Scanned) == 0 {
		err = &task.Problem{Cause: strings.Join(found.Policy.Violations, "; "), Try: "temper scan, which says why"}
	}
	if err != nil {
		return s.showSecurity(w, r, err)
	}
	redirect(w, r, "/security")
	return nil
}

func (s site) audit(w http.ResponseWriter, r *http.Request) error {
	figures, err := s.Audit(r.Context())
	if err != nil {
		return err
	}
	actions := rank(figures.ByCommand, wholeNumber, func(c report.CommandUse) bar {
		return bar{Label: c.Command, Class: "live", amount: float64(c.Count)}
	})
	data := charted[report.AuditFigures]{
		Figures: figures,
		Chart:   dailyChart("Entries each day", wholeNumber, countSeries("entries", "live", figures.ByDate)),
		Bars:    map[string][]bar{"actions": actions},
	}
	render(s, w, r, data.page("audit", "Audit", ""))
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
	// MonthShare is how much of the month's budget is spent, from 0 up.
	MonthShare float64
}

func (s site) cost(w http.ResponseWriter, r *http.Request) error {
	costs, err := s.Costs(r.Context(), chartDays)
	if err != nil {
		return err
	}
	figures := costData{Costs: costs}
	if costs.MonthlyBudgetUSD != nil {
		figures.MonthShare = costs.MonthUSD / *costs.MonthlyBudgetUSD
	}
	billed, estimated := newSeries("billed", "live"), newSeries("covered by a subscription", "calm")
	for _, day := range costs.Daily {
		billed.byDate[day.Date], estimated.byDate[day.Date] = day.CostUSD, day.EstimatedUSD
	}
	data := charted[costData]{
		Figures: figures,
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
	render(s, w, r, data.page("cost", "Cost", "/cost"))
	return nil
}
