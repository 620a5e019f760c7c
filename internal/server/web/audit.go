package web

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"temper/internal/app/report"
	"temper/internal/app/scope"
	"temper/internal/audit"
	"temper/internal/server/api"
)

const entriesPerPage = 50

type auditData struct {
	report.AuditFigures
	Query report.AuditQuery
	Found []audit.Entry
	// Newest and Older are the addresses of other pages of the same entries, where there are such.
	Newest, Older string
}

func (d auditData) address(before int64) string {
	query := url.Values{"action": {d.Query.Action}, "task": {d.Query.Subject}, "find": {d.Query.Text}}
	if before > 0 {
		query.Set("before", strconv.FormatInt(before, 10))
	}
	return "/audit?" + query.Encode()
}

func (s site) audit(w http.ResponseWriter, r *http.Request) (err error) {
	d := auditData{Query: report.AuditQuery{
		AllProjects: true, Action: r.Form.Get("action"), Subject: r.Form.Get("task"),
		Text: strings.TrimSpace(r.Form.Get("find")), Limit: entriesPerPage + 1,
	}}
	d.Query.Before, _ = strconv.ParseInt(r.Form.Get("before"), 10, 64) // Without it, the page has the newest.
	d.AuditFigures, err = s.Audit(r.Context())
	if err != nil {
		return err
	}
	find := func(ctx context.Context, u *scope.User) ([]audit.Entry, error) {
		return report.FindEntries(ctx, u, d.Query)
	}
	d.Found, err = api.WithUser(r.Context(), s.Service, find)
	if err != nil {
		return err
	}
	if len(d.Found) > entriesPerPage {
		d.Found, d.Older = d.Found[:entriesPerPage], d.address(d.Found[entriesPerPage-1].Seq)
	}
	if d.Query.Before != 0 {
		d.Newest = d.address(0)
	}
	actions := rank(d.ByCommand, wholeNumber, func(c report.CommandUse) bar {
		return bar{Label: c.Command, Class: "live", amount: float64(c.Count)}
	})
	data := charted[auditData]{
		Figures: d,
		Chart:   dailyChart("Entries each day", wholeNumber, countSeries("entries", "live", d.ByDate)),
		Bars:    map[string][]bar{"actions": actions},
	}
	render(s, w, r, data.page("audit", "Audit", ""))
	return nil
}

// exportAudit serves the whole chain, since a part of it could not be checked. Its head says whether it is intact.
func (s site) exportAudit(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Content-Disposition", `attachment; filename="audit.jsonl"`)
	return s.download(w, r, func(ctx context.Context, u *scope.User, to io.Writer) error {
		_, err := report.ExportAudit(ctx, u, to)
		return err
	})
}
