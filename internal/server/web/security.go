package web

import (
	"context"
	"net/http"
	"strings"

	"temper/internal/app/report"
	"temper/internal/server/api"
	"temper/internal/task"
)

func (s site) security(w http.ResponseWriter, r *http.Request) error {
	return s.showSecurity(w, r, nil)
}

// showSecurity shows the findings, below the failure of a scan or a fix if there was one.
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

func (s site) scanOrFix(w http.ResponseWriter, r *http.Request) error {
	result, err := s.slowly(r, func(ctx context.Context) (string, error) {
		if finding := r.PostForm.Get("fix"); finding != "" {
			receipt, err := s.Fix(ctx, finding)
			return "/tasks/" + receipt.TaskID, err
		}
		return "/security", s.scan(ctx)
	})
	if err != nil {
		return s.showSecurity(w, r, err)
	}
	redirect(w, r, result)
	return nil
}

// scan fails if nothing could be scanned, since such a scan is not stored and the page would show an earlier one.
func (s site) scan(ctx context.Context) error {
	found, err := s.Scan(ctx, api.ScanRequest{})
	if err != nil || len(found.Scanned) > 0 {
		return err
	}
	lines := []string{"nothing was scanned."}
	for _, gap := range found.NotScanned {
		lines = append(lines, sentence(gap.Category.Words())+": "+gap.Reason)
	}
	return &task.Problem{Cause: strings.Join(lines, "\n")}
}
