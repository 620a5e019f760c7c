package api

import (
	"context"
	"sync/atomic"
	"time"

	"temper/internal/app/report"
	"temper/internal/app/scope"
)

// Metrics are all figures at once.
type Metrics struct {
	Overview    report.Overview     `json:"overview"`
	Security    report.Security     `json:"security"`
	Audit       report.AuditFigures `json:"audit"`
	GeneratedAt time.Time           `json:"generatedAt"`
}

// A chain of more than longChain entries takes too long to check for each request for all figures.
// The last check is then given, with its time, and renewed in the background once it is older than staleChain.
const (
	longChain  = 2000
	staleChain = 30 * time.Second
)

// An auditCache has the last check of the audit chain.
type auditCache struct {
	last     atomic.Pointer[report.AuditFigures]
	renewing atomic.Bool
}

// Audit checks the whole audit chain now.
func (s *Service) Audit(ctx context.Context) (report.AuditFigures, error) {
	figures, err := WithUser(ctx, s, report.SumUpAudit)
	if err == nil {
		s.audit.last.Store(&figures)
	}
	return figures, err
}

// RecentAudit is Audit, but for a long chain it may give the last check.
func (s *Service) RecentAudit(ctx context.Context) (report.AuditFigures, error) {
	last := s.audit.last.Load()
	if last == nil || last.Entries <= longChain {
		return s.Audit(ctx)
	}
	if time.Since(last.CheckedAt) > staleChain && !s.audit.renewing.Swap(true) {
		go func() {
			defer s.audit.renewing.Store(false)
			if _, err := s.Audit(s.Lifetime); err != nil {
				// On an error, the next request checks the chain again and reports it.
				s.audit.last.Store(nil)
			}
		}()
	}
	return *last, nil
}

func (s *Service) overview(ctx context.Context) (report.Overview, error) {
	return WithUser(ctx, s, func(ctx context.Context, u *scope.User) (report.Overview, error) {
		return report.SumUpTasks(ctx, u, s.AllProjects)
	})
}

func (s *Service) allMetrics(ctx context.Context) (Metrics, error) {
	overview, err := s.overview(ctx)
	if err != nil {
		return Metrics{}, err
	}
	audit, err := s.RecentAudit(ctx)
	return Metrics{Overview: overview, Security: overview.Security, Audit: audit, GeneratedAt: time.Now().UTC()}, err
}

// costs sums up the spending of all projects.
func (s *Service) costs(ctx context.Context) (report.Costs, error) {
	return WithProject(ctx, s, func(ctx context.Context, p *scope.Project) (report.Costs, error) {
		return report.SumCosts(ctx, p, report.CostQuery{Limit: 30})
	})
}

func (r router) addMetrics() {
	get(r, endpoint{
		id: "metrics", route: "GET /metrics", summary: "Read the overview, security and audit figures at once",
	}, r.allMetrics)
	get(r, endpoint{
		id: "overviewMetrics", route: "GET /metrics/overview", summary: "Sum up tasks and scans",
	}, r.overview)
	get(r, endpoint{
		id: "securityMetrics", route: "GET /metrics/security", summary: "Sum up the open findings, and their trend",
	}, func(ctx context.Context) (report.Security, error) {
		return WithUser(ctx, r.Service, report.SumUpSecurity)
	})
	get(r, endpoint{
		id: "auditMetrics", route: "GET /metrics/audit", summary: "Check the whole audit chain, and sum it up",
	}, r.Audit)
	get(r, endpoint{
		id: "tokenMetrics", route: "GET /metrics/tokens", summary: "Read today's tokens and spending",
	}, func(ctx context.Context) (report.Today, error) { return WithProject(ctx, r.Service, report.SpentToday) })
	get(r, endpoint{
		id: "costMetrics", route: "GET /metrics/cost", summary: "Read spending by day, month, model, project and task",
	}, r.costs)
}
