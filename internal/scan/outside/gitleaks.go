package outside

import (
	"context"

	"temper/internal/scan"
)

func gitleaks() scan.Scanner {
	type leak struct {
		RuleID, File string
		StartLine    int
	}
	return scan.Scanner{
		Name: "gitleaks", Program: "gitleaks", Covers: []scan.Category{scan.Secrets}, Select: scan.All,
		Scan: func(ctx context.Context, t *scan.Target, _ []string) (result scan.Result, err error) {
			leaks, err := scan.Report[[]leak](ctx, t, scan.Call{
				Argv: []string{
					"gitleaks", "dir", ".", "--no-banner", "--redact", "--exit-code", "0", "--report-format", "json",
					"--report-path", "-",
				},
			})
			for _, l := range leaks {
				result.Findings = append(result.Findings, secret(l.RuleID, l.File, l.StartLine, scan.High))
			}
			return result, err
		},
	}
}

// secret takes from a report only where a secret is, and of which kind.
func secret(rule, file string, line int, severity scan.Severity) scan.Finding {
	return scan.Finding{
		Category: scan.Secrets, Severity: severity, Rule: rule, File: local(file), Line: line, CWE: "CWE-798",
		Message: "a secret of the kind " + rule, Recommendation: "revoke it, and take it out of the file",
	}
}
