package scan_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"temper/internal/scan"
)

func finds(name string, covers scan.Category, err error, findings ...scan.Finding) scan.Scanner {
	return scan.Scanner{
		Name: name, Covers: []scan.Category{covers}, Select: scan.All,
		Scan: func(context.Context, *scan.Target, []string) (scan.Result, error) {
			return scan.Result{Findings: findings}, err
		},
	}
}

func run(t *testing.T, scanners ...scan.Scanner) scan.Outcome {
	t.Helper()
	return scan.Run(t.Context(), scanners, []scan.Category{scan.IaC, scan.Dependency},
		&scan.Target{Paths: []string{"f"}})
}

func TestOneWeaknessIsOneFinding(t *testing.T) {
	o := run(t,
		finds("a", scan.IaC, nil, scan.Finding{
			Rule: "open", Aliases: []string{"X1"}, File: "f", Line: 5, Severity: scan.High,
		}),
		finds("b", scan.IaC, nil, scan.Finding{Rule: "X1", File: "f", Line: 3, EndLine: 8, Severity: scan.Medium},
			scan.Finding{Rule: "X1", File: "f", Line: 20, Severity: scan.Low}),
		finds("c", scan.Dependency, nil, scan.Finding{
			Rule: "GHSA-1", File: "lock", Package: "p", Severity: scan.Medium,
		}),
		finds("d", scan.Dependency, nil, scan.Finding{
			Rule: "CVE-1", CVE: "CVE-1", Aliases: []string{"ghsa-1"}, File: "lock", Package: "p",
			Severity: scan.Critical,
		}),
	)
	var got []string
	for _, f := range o.Findings {
		got = append(got, fmt.Sprint(f.Severity, " ", f.Tool, f.AlsoFoundBy, f.CVE))
	}
	if want := "CRITICAL c[d]CVE-1, HIGH a[b], LOW b[]"; strings.Join(got, ", ") != want {
		t.Errorf("%q, want %s", got, want)
	}
}

func TestAFailedScannerCoversAndResolvesNothing(t *testing.T) {
	weak := scan.Finding{Rule: "r", File: "f", Line: 1}
	before := run(t, finds("a", scan.IaC, nil, weak, scan.Finding{Rule: "mended"}),
		finds("b", scan.Dependency, nil, scan.Finding{Rule: "old"}))
	weak.Line = 9
	now := run(t, finds("a", scan.IaC, nil, weak), finds("b", scan.Dependency, errors.New("no database")))
	c := now.Compare(before.Findings)
	if fmt.Sprint(now.NotScanned) != "[{DEPENDENCY b failed}]" || len(c.New) != 0 || len(c.Resolved) != 1 ||
		len(c.Unknown) != 1 || len(now.Unfinished) != 1 {
		t.Errorf("%v, %+v", now.NotScanned, c)
	}
}

func TestPolicy(t *testing.T) {
	findings := []scan.Finding{
		{ID: "1", Severity: scan.Critical, CVE: "CVE-1"}, {ID: "2", Severity: scan.High},
		{ID: "3", Severity: scan.High},
	}
	for text, want := range map[string]string{
		"": "CRITICAL",
		"ignore: [{id: cve-1, reason: not reachable}]":                               "HIGH",
		"thresholds: {high: 2}\nignore: [{id: '1', reason: not reachable}]":          "",
		"thresholds: {high: 2}\nignore: [{id: '1', reason: r, expires: 2020-01-01}]": "CRITICAL",
		"ignore: [{id: '1'}]":    `p.yaml: each ignore needs an id and a reason, and "1" lacks one`,
		"thresholds:\n  hihg: 1": "p.yaml: line 2: field hihg not found",
	} {
		policy, err := scan.ParsePolicy("p.yaml", text)
		standing, _ := policy.Filter(findings)
		_, ruling := policy.Evaluate(standing)
		got := string(ruling.Worst)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q: %q, want %q", text, got, want)
		}
	}
}
