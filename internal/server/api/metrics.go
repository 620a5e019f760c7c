package api

import (
	"context"
	"sync/atomic"
	"time"

	"temper/internal/app"
	"temper/internal/app/report"
)

// Metrics are all figures at once.
type Metrics struct {
	Overview    report.Overview     `json:"overview"`
	Security    report.Security     `json:"security"`
	Audit       report.AuditFigures `json:"audit"`
	GeneratedAt time.Time           `json:"generatedAt"`
}

// A chain of more than longChain entries takes too long to check for each request for all figures.
// The last check is then given, with its time, and renewed behind the reply once it is older than staleChain.
const (
	longChain  = 2000
	staleChain = 30 * time.Second
)

type chainWatch struct {
	last     atomic.Pointer[report.AuditFigures]
	renewing atomic.Bool
}

// Audit checks the whole audit chain now.
func (s *Service) Audit(ctx context.Context) (report.AuditFigures, error) {
	figures, err := With(ctx, s, (*app.App).AuditFigures)
	if err == nil {
		s.chain.last.Store(&figures)
	}
	return figures, err
}

// RecentAudit is Audit, but for a long chain it may give the last check.
func (s *Service) RecentAudit(ctx context.Context) (report.AuditFigures, error) {
	last := s.chain.last.Load()
	if last == nil || last.Entries <= longChain {
		return s.Audit(ctx)
	}
	if time.Since(last.CheckedAt) > staleChain && !s.chain.renewing.Swap(true) {
		go func() {
			defer s.chain.renewing.Store(false)
			if _, err := s.Audit(s.Life); err != nil {
				// The next request checks it, and says what is wrong.
				s.chain.last.Store(nil)
			}
		}()
	}
	return *last, nil
}

func (r router) metrics() {
	get(r, endpoint{id: "metrics", route: "GET /metrics", summary: "Read the overview, security and audit figures at once"}, func(a *app.App, ctx context.Context) (Metrics, error) {
		overview, err := a.Overview(ctx, r.AllProjects)
		if err != nil {
			return Metrics{}, err
		}
		audit, err := r.RecentAudit(ctx)
		return Metrics{overview, overview.Security, audit, time.Now().UTC()}, err
	})
	get(r, endpoint{id: "overviewMetrics", route: "GET /metrics/overview", summary: "Sum up tasks and scans"}, func(a *app.App, ctx context.Context) (report.Overview, error) {
		return a.Overview(ctx, r.AllProjects)
	})
	get(r, endpoint{id: "securityMetrics", route: "GET /metrics/security", summary: "Sum up the open findings, and their trend"}, (*app.App).Security)
	serve(r, endpoint{id: "auditMetrics", route: "GET /metrics/audit", summary: "Check the whole audit chain, and sum it up"}, func(ctx context.Context, _ *nothing) (report.AuditFigures, error) {
		return r.Audit(ctx)
	})
	get(r, endpoint{id: "tokenMetrics", route: "GET /metrics/tokens", summary: "Read today's tokens and spending"}, (*app.App).Today)
	get(r, endpoint{id: "costMetrics", route: "GET /metrics/cost", summary: "Read spending by day, month, model, project and task"}, func(a *app.App, ctx context.Context) (report.Costs, error) {
		return a.Costs(ctx, report.CostQuery{Limit: 30})
	})
}
