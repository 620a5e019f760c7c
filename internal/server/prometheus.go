package server

import (
	"context"
	"maps"
	"net/http"
	"slices"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"temper/internal/app/report"
	"temper/internal/app/scope"
	"temper/internal/server/api"
	"temper/internal/task"
	"temper/internal/version"
)

// metrics serves Prometheus' text format. All figures are read from the store, so they cover every process and
// outlast a restart.
func (s *Server) metrics(service *api.Service) http.Handler {
	gather := func(ctx context.Context, p *scope.Project) ([]*dto.MetricFamily, error) {
		return s.gather(ctx, service, p)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := s.Gate.Admit(r); err != nil {
			api.Fail(w, err)
			return
		}
		families, err := api.WithProject(r.Context(), service, gather)
		if err != nil {
			api.Fail(w, err)
			return
		}
		w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
		for _, family := range families {
			_, _ = expfmt.MetricFamilyToText(w, family) // It fails only once the scraper has left.
		}
	})
}

func (s *Server) gather(ctx context.Context, service *api.Service, p *scope.Project) ([]*dto.MetricFamily, error) {
	overview, err := report.SumUpTasks(ctx, p.User, service.AllProjects)
	if err != nil {
		return nil, err
	}
	costs, err := report.SumCosts(ctx, p, report.CostQuery{Limit: 1})
	if err != nil {
		return nil, err
	}
	audit, err := service.RecentAudit(ctx)
	if err != nil {
		return nil, err
	}
	active, pending, err := s.countJobs(ctx)
	if err != nil {
		return nil, err
	}
	statuses := map[string]float64{string(task.Running): 0}
	for status, count := range overview.ByStatus {
		statuses[string(status)] = float64(count)
	}
	open := overview.Security.BySeverity
	return []*dto.MetricFamily{
		gauges("temper_build_info", "The version that runs.", "version", map[string]float64{version.Current(): 1}),
		gauges("temper_tasks", "Tasks, by how they stand.", "status", statuses),
		gauge("temper_tasks_verified", "Tasks that completed on the judge's word alone.", float64(overview.Verified)),
		gauge("temper_tasks_waiting", "Tasks that wait for a person.", float64(overview.Counts.NeedsYou)),
		gauges("temper_billed_dollars", "What models were billed, for all projects.", "period", map[string]float64{
			"day": costs.TodayUSD, "month": costs.MonthUSD, "all": costs.TotalUSD,
		}),
		gauges("temper_findings", "Open findings of the latest scans.", "severity", map[string]float64{
			"critical": float64(open.Critical), "high": float64(open.High),
			"medium": float64(open.Medium), "low": float64(open.Low),
		}),
		gauges("temper_jobs", "The queue's unfinished jobs.", "state", map[string]float64{
			"active": float64(active), "pending": float64(pending),
		}),
		gauge("temper_audit_entries", "Entries of the audit chain.", float64(audit.Entries)),
		gauge("temper_audit_faults", "Stretches of the audit chain that are not as they were written.",
			float64(len(audit.Integrity.Faults))),
	}, nil
}

func gauge(name, help string, value float64) *dto.MetricFamily {
	metrics := []*dto.Metric{{Gauge: &dto.Gauge{Value: &value}}}
	return &dto.MetricFamily{Name: &name, Help: &help, Type: dto.MetricType_GAUGE.Enum(), Metric: metrics}
}

// gauges returns a gauge with one label, and a number for each value of that label.
func gauges(name, help, label string, values map[string]float64) *dto.MetricFamily {
	family := &dto.MetricFamily{Name: &name, Help: &help, Type: dto.MetricType_GAUGE.Enum()}
	for _, which := range slices.Sorted(maps.Keys(values)) {
		family.Metric = append(family.Metric, &dto.Metric{
			Label: []*dto.LabelPair{{Name: &label, Value: &which}},
			Gauge: &dto.Gauge{Value: new(values[which])},
		})
	}
	return family
}
