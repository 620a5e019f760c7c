package report

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"temper/internal/app/check"
	"temper/internal/app/scope"
	"temper/internal/scan"
)

// Security is what the project's scans have found. Its names in JSON are DojOps'.
type Security struct {
	TotalScans int `json:"totalScans"`
	// TotalFindings are open: each category counts as its latest scan of the whole project left it,
	// or without one its latest of a part.
	TotalFindings int            `json:"totalFindings"`
	BySeverity    scan.Summary   `json:"bySeverity"`
	ByCategory    map[string]int `json:"byCategory"`
	// Trend has each day's last scan, oldest first.
	Trend     []ScanDay  `json:"findingsTrend"`
	TopIssues []Issue    `json:"topIssues"`
	History   []PastScan `json:"scanHistory"`
	// NotScanned are the categories that were asked for, and that no scanner has covered.
	NotScanned []scan.Gap `json:"notScanned"`
	// Findings are the worst of the open ones.
	Findings []scan.Finding `json:"-"`
	// Sources are the scans that all this rests on, and Ignored the findings of theirs that the policy accepts.
	Sources []ScanSource   `json:"sources"`
	Ignored []scan.Ignored `json:"ignored"`
}

// A ScanSource is a scan whose findings are open, with all that it could not see.
type ScanSource struct {
	ID        string    `json:"id"`
	Timestamp time.Time `json:"timestamp"`
	// Covers are the categories for which it is the latest. Partial is true if it was of some paths only.
	Covers     []scan.Category `json:"covers"`
	Partial    bool            `json:"partial"`
	Run        []string        `json:"scannersRun"`
	Skipped    []string        `json:"scannersSkipped"`
	PassedOver []string        `json:"passedOver"`
	Troubles   []string        `json:"errors"`
	Policy     scan.Ruling     `json:"policyResult"`
}

// Troubled reports whether a scanner failed on something, which may hold any finding.
func (s Security) Troubled() bool {
	return slices.ContainsFunc(s.Sources, func(one ScanSource) bool { return len(one.Troubles) > 0 })
}

// Incomplete reports whether anything was left out, so that no findings does not mean that there are none.
func (s Security) Incomplete() bool {
	return s.Troubled() || len(s.NotScanned) > 0 ||
		slices.ContainsFunc(s.Sources, func(one ScanSource) bool { return one.Partial || len(one.PassedOver) > 0 })
}

// A ScanDay is what a day's last scan found.
type ScanDay struct {
	Date string `json:"date"`
	scan.Summary
}

// An Issue is the open findings that say the same.
type Issue struct {
	Message  string        `json:"message"`
	Severity scan.Severity `json:"severity"`
	Count    int           `json:"count"`
	Tool     string        `json:"tool"`
}

// A PastScan is a report without its findings.
type PastScan struct {
	ID         string    `json:"id"`
	Timestamp  time.Time `json:"timestamp"`
	Type       string    `json:"scanType"`
	DurationMS int64     `json:"durationMs"`
	scan.Summary
}

// SumUpSecurity sums up the project's latest scans.
func SumUpSecurity(ctx context.Context, u *scope.User) (Security, error) {
	const mostScans, listedScans, listedFindings, listedIssues = 60, 10, 100, 10
	s := Security{ByCategory: map[string]int{}, Trend: []ScanDay{}, History: []PastScan{}, NotScanned: []scan.Gap{}}
	s.Sources, s.Ignored = []ScanSource{}, []scan.Ignored{}
	scans, total, err := u.Store.Scans(ctx, u.Checkout.ID(), mostScans)
	if err != nil {
		return s, err
	}
	var whole, partial []string
	for _, one := range scans {
		// A report's head is read without going through its findings.
		head := gjson.GetMany(one.Report, "id", "timestamp", "scanType", "durationMs", "summary")
		past := PastScan{ID: head[0].Str, Timestamp: head[1].Time(), Type: head[2].Str, DurationMS: head[3].Int()}
		if err := json.Unmarshal([]byte(head[4].Raw), &past.Summary); err != nil {
			return s, err
		}
		s.History = append(s.History, past)
		if !strings.HasSuffix(one.Scope, " []") && !strings.HasSuffix(one.Scope, ` ["."]`) {
			partial = append(partial, one.Report)
			continue
		}
		whole = append(whole, one.Report)
		if date := past.Timestamp.Local().Format(time.DateOnly); past.Type == "all" &&
			(len(s.Trend) == 0 || s.Trend[0].Date != date) {
			s.Trend = slices.Insert(s.Trend, 0, ScanDay{date, past.Summary})
		}
	}
	if err := s.gather(whole, partial); err != nil {
		return s, err
	}
	s.BySeverity, _ = scan.Policy{}.Evaluate(s.Findings)
	s.TopIssues = issuesOf(s.Findings)
	s.TotalScans, s.TotalFindings = total, len(s.Findings)
	s.History, s.Findings, s.TopIssues = first(s.History, listedScans), first(s.Findings,
		listedFindings), first(s.TopIssues, listedIssues)
	return s, nil
}

// gather takes each category's findings from the first report that covers it.
func (s *Security) gather(whole, partial []string) error {
	covered := map[scan.Category]bool{}
	for i, report := range slices.Concat(whole, partial) {
		if i > 0 && !slices.ContainsFunc(gjson.Get(report, "scanned").Array(), func(c gjson.Result) bool {
			return !covered[scan.Category(c.Str)]
		}) {
			continue
		}
		var outcome check.ScanReport
		if err := json.Unmarshal([]byte(report), &outcome); err != nil {
			return err
		}
		for _, finding := range outcome.Findings {
			if !covered[finding.Category] {
				s.Findings = append(s.Findings, finding)
				s.ByCategory[strings.ToLower(string(finding.Category))]++
			}
		}
		for _, ignored := range outcome.Ignored {
			if !covered[ignored.Category] {
				s.Ignored = append(s.Ignored, ignored)
			}
		}
		source := ScanSource{
			ID: outcome.ID, Timestamp: outcome.Timestamp, Partial: i >= len(whole), Run: outcome.Run,
			Skipped: outcome.Skipped, PassedOver: outcome.PassedOver, Troubles: outcome.Errors, Policy: outcome.Policy,
		}
		for _, category := range outcome.Scanned {
			if !covered[category] {
				source.Covers, covered[category] = append(source.Covers, category), true
			}
		}
		s.Sources = append(s.Sources, source)
		s.NotScanned = append(s.NotScanned, slices.DeleteFunc(outcome.NotScanned, func(gap scan.Gap) bool {
			return slices.ContainsFunc(s.NotScanned, func(known scan.Gap) bool {
				return known.Category == gap.Category
			})
		})...)
	}
	s.NotScanned = slices.DeleteFunc(s.NotScanned, func(gap scan.Gap) bool { return covered[gap.Category] })
	slices.SortStableFunc(s.Findings, func(x, y scan.Finding) int {
		return severityRank(y.Severity) - severityRank(x.Severity)
	})
	return nil
}

func severityRank(severity scan.Severity) int {
	return check.SeverityRank(strings.ToLower(string(severity)))
}

// issuesOf groups findings, the gravest first and then the most frequent.
func issuesOf(findings []scan.Finding) []Issue {
	issues, at := []Issue{}, map[Issue]int{}
	for _, f := range findings {
		issue := Issue{Message: f.Message, Severity: f.Severity, Tool: f.Tool}
		if _, known := at[issue]; !known {
			at[issue], issues = len(issues), append(issues, issue)
		}
		issues[at[issue]].Count++
	}
	slices.SortStableFunc(issues, func(x, y Issue) int {
		return cmp.Or(severityRank(y.Severity)-severityRank(x.Severity), y.Count-x.Count)
	})
	return issues
}

func first[T any](all []T, n int) []T { return all[:min(len(all), n)] }
