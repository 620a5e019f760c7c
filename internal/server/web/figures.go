package web

import (
	"context"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/app"
	"temper/internal/app/catalog"
	"temper/internal/app/report"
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

func newSeries(name, class string) series { return series{name, class, map[string]float64{}} }

func counts(name, class string, byDate map[string]int) series {
	s := newSeries(name, class)
	for date, count := range byDate {
		s.byDate[date] = float64(count)
	}
	return s
}

// tallied ranks counts by name.
func tallied[K ~string](counts map[K]int, class func(K) string) []bar {
	return ranked(slices.Sorted(maps.Keys(counts)), counted, func(name K) (string, string, float64) {
		return spaced(string(name)), class(name), float64(counts[name])
	})
}

type overview struct {
	report.Overview
	Entries []audit.Entry
}

func (s site) overview(w http.ResponseWriter, r *http.Request) error {
	data, err := api.With(r.Context(), s.Service, func(a *app.App, ctx context.Context) (charted[overview], error) {
		o, err := a.Overview(ctx, s.AllProjects)
		if err != nil {
			return charted[overview]{}, err
		}
		days, err := a.Outcomes(ctx, s.AllProjects, chartDays)
		if err != nil {
			return charted[overview]{}, err
		}
		entries, err := a.Entries(ctx, s.AllProjects, 8)
		slices.Reverse(entries)
		return charted[overview]{
			overview{o, entries},
			daily("Tasks each day", counted, counts("verified", "good", days.Verified), counts("other", "calm", days.Other), counts("stopped short", "bad", days.FellShort)),
			map[string][]bar{
				"statuses": tallied(o.ByStatus, toneOf),
				"agents":   ranked(o.Agents, counted, func(a report.AgentUse) (string, string, float64) { return a.Agent, "live", float64(a.Count) }),
				"failures": ranked(o.Failures, counted, func(f report.FailureReason) (string, string, float64) {
					return spaced(f.Reason), "bad", float64(f.Count)
				}),
			},
		}, err
	})
	return shown(s, w, r, page[charted[overview]]{Template: "overview", Title: "Overview", Source: "/overview", Data: data}, err)
}

func (s site) security(w http.ResponseWriter, r *http.Request) error {
	return s.showSecurity(w, r, nil)
}

func (s site) showSecurity(w http.ResponseWriter, r *http.Request, failure error) error {
	figures, err := api.With(r.Context(), s.Service, (*app.App).Security)
	levels := []series{newSeries("critical", "critical"), newSeries("high", "high"), newSeries("medium", "medium"), newSeries("low", "low")}
	for _, day := range figures.Trend {
		for i, count := range []int{day.Critical, day.High, day.Medium, day.Low} {
			levels[i].byDate[day.Date] = float64(count)
		}
	}
	return shown(s, w, r, page[charted[report.Security]]{Template: "security", Title: "Security", Source: "/security", Data: charted[report.Security]{
		figures, daily("Findings, at each day's last scan", counted, levels...), map[string][]bar{"categories": tallied(figures.ByCategory, func(string) string { return "live" })},
	}}.failing(failure), err)
}

func (s site) scan(w http.ResponseWriter, r *http.Request) error {
	var report api.Scanned
	err := s.Gate.AdmitWork(r.RemoteAddr)
	if err == nil {
		report, err = s.Scan(r.Context(), api.ScanRequest{})
	}
	if err == nil && len(report.Scanned) == 0 {
		err = &task.Problem{Cause: strings.Join(report.Policy.Violations, "; "), Try: "temper scan, which says why"}
	}
	if seeOther(w, r, "/security", err) != nil {
		return s.showSecurity(w, r, err)
	}
	return nil
}

func (s site) audit(w http.ResponseWriter, r *http.Request) error {
	figures, err := s.Audit(r.Context())
	return shown(s, w, r, page[charted[report.AuditFigures]]{Template: "audit", Title: "Audit", Data: charted[report.AuditFigures]{
		figures, daily("Entries each day", counted, counts("entries", "live", figures.ByDate)), map[string][]bar{
			"actions": ranked(figures.ByCommand, counted, func(c report.CommandUse) (string, string, float64) { return c.Command, "live", float64(c.Count) }),
		},
	}}, err)
}

func (s site) agents(w http.ResponseWriter, r *http.Request) error {
	agents, err := s.Agents(r.Context())
	return shown(s, w, r, page[catalog.AgentList]{Template: "agents", Title: "Agents", Data: agents}, err)
}

type costs struct {
	report.Costs
	// MonthShare is how much of the month's budget is spent, from 0 up.
	MonthShare float64
}

func (s site) cost(w http.ResponseWriter, r *http.Request) error {
	c, err := api.With(r.Context(), s.Service, func(a *app.App, ctx context.Context) (c costs, err error) {
		if c.Costs, err = a.Costs(ctx, report.CostQuery{Limit: chartDays}); c.MonthlyBudgetUSD != nil {
			c.MonthShare = c.MonthUSD / *c.MonthlyBudgetUSD
		}
		return c, err
	})
	billed, estimated := newSeries("billed", "live"), newSeries("covered by a subscription", "calm")
	for _, day := range c.Daily {
		billed.byDate[day.Date], estimated.byDate[day.Date] = day.CostUSD, day.EstimatedUSD
	}
	return shown(s, w, r, page[charted[costs]]{Template: "cost", Title: "Cost", Source: "/cost", Data: charted[costs]{
		c, daily("Spending each day", task.Dollars, billed, estimated), map[string][]bar{
			"models": ranked(c.ByModel, task.Dollars, func(row report.CostRow) (string, string, float64) {
				return row.Model, "live", row.CostUSD + row.EstimatedUSD
			}),
			"projects": ranked(c.ByProject, task.Dollars, func(row report.CostRow) (string, string, float64) {
				return filepath.Base(row.Project), "live", row.CostUSD + row.EstimatedUSD
			}),
		},
	}}, err)
}
