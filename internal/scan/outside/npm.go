package outside

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"temper/internal/scan"
)

type npmReport struct {
	Version         int `json:"auditReportVersion"`
	Message         string
	Vulnerabilities map[string]struct {
		// Via holds advisories, and the names of packages that bring in vulnerable ones.
		Via []json.RawMessage
	}
}

type npmAdvisory struct {
	Name, Title, URL, Severity, Range string
	CWE                               []string
	CVSS                              struct{ Score float64 }
}

func npmAudit() scan.Scanner {
	return scan.Scanner{
		Name: "npm-audit", Program: "npm", Online: true, Covers: []scan.Category{scan.Dependency},
		Select: scan.Matching("package-lock.json", "npm-shrinkwrap.json"),
		Scan: func(ctx context.Context, t *scan.Target, locks []string) (result scan.Result, _ error) {
			for _, lock := range locks {
				report, err := scan.Report[npmReport](ctx, t, scan.Call{
					Argv: []string{
						"npm", "audit", "--json", "--package-lock-only", "--ignore-scripts", "--no-update-notifier",
					},
					Dir: path.Dir(lock), Found: []int{1},
				})
				if err == nil && report.Version == 0 {
					err = errors.New(cmp.Or(report.Message, "npm gave no audit"))
				}
				if err != nil {
					return result, fmt.Errorf("%s: %w", lock, err)
				}
				for _, vulnerable := range report.Vulnerabilities {
					for _, via := range vulnerable.Via {
						var a npmAdvisory
						if json.Unmarshal(via, &a) == nil {
							result.Findings = append(result.Findings, a.finding(lock))
						}
					}
				}
			}
			return result, nil
		},
	}
}

func (a npmAdvisory) finding(lock string) scan.Finding {
	// A range such as ">=4.0.0 <4.17.21" ends where the fix begins.
	_, fixed, _ := strings.Cut(a.Range, "<")
	if strings.HasPrefix(fixed, "=") {
		fixed = ""
	}
	return scan.Finding{
		Severity: severity(a.Severity), Rule: path.Base(a.URL), File: lock, Package: a.Name,
		Message: a.Name + ": " + a.Title,
		CVSS:    a.CVSS.Score, CWE: first(a.CWE), FixVersion: fixed, Recommendation: upgrade(a.Name, fixed),
	}
}
