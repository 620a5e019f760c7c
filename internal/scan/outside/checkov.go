package outside

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"temper/internal/proc"
	"temper/internal/scan"
)

type checkovReport struct {
	Summary struct{ Passed, Failed int }
	Results struct {
		Failed []struct {
			ID                            string `json:"check_id"`
			Name                          string `json:"check_name"`
			File                          string `json:"file_path"`
			Lines                         [2]int `json:"file_line_range"`
			Resource, Severity, Guideline string
		} `json:"failed_checks"`
		Unread []string `json:"parsing_errors"`
	}
}

// checkovReports are one for each kind of file. Where there is only one, it comes without a list.
type checkovReports []checkovReport

func (all *checkovReports) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	return json.Unmarshal(text, (*[]checkovReport)(all))
}

func checkov() scan.Scanner {
	// The frameworks for Helm and Kustomize would run those programs, which fetch what a project names.
	const command = "checkov --directory . --output json --compact --soft-fail --skip-download --framework " +
		"terraform cloudformation kubernetes dockerfile github_actions gitlab_ci ansible arm bicep"
	return scan.Scanner{
		Name: "checkov", Program: "checkov", Covers: []scan.Category{scan.IaC},
		Select: scan.Matching("*.tf", "*.y*ml", "*Dockerfile*", "*.bicep", "*.template"),
		Scan: func(ctx context.Context, t *scan.Target, _ []string) (scan.Result, error) {
			reports, err := scan.Report[checkovReports](ctx, t, scan.Call{
				Argv: strings.Fields(command), Env: proc.Env{"CKV_SKIP_PACKAGE_UPDATE_CHECK": "true"},
			})
			result := scan.Result{Idle: true}
			for _, report := range reports {
				result.Idle = result.Idle && report.Summary.Passed+report.Summary.Failed == 0
				for _, file := range report.Results.Unread {
					result.Gaps = append(result.Gaps, path.Base(file)+" could not be parsed")
				}
				for _, c := range report.Results.Failed {
					result.Findings = append(result.Findings, scan.Finding{
						Severity: severity(c.Severity), Rule: c.ID, File: local(c.File), Line: c.Lines[0],
						EndLine: c.Lines[1],
						Message: c.Resource + ": " + c.Name, Recommendation: c.Guideline,
					})
				}
			}
			return result, err
		},
	}
}
