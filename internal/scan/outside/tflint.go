package outside

import (
	"cmp"
	"context"
	"os"
	"strings"

	"temper/internal/proc"
	"temper/internal/scan"
)

// tflint runs with its bundled rules alone, since a project's settings could name plugins to run.
func tflint() scan.Scanner {
	return scan.Scanner{
		Name: "tflint", Program: "tflint", Covers: []scan.Category{scan.IaC}, Select: scan.Matching("*.tf"),
		Scan: func(ctx context.Context, t *scan.Target, _ []string) (result scan.Result, _ error) {
			type remark struct {
				Rule    struct{ Name, Severity, Link string }
				Message string
				Range   struct {
					Filename string
					Start    struct{ Line int }
				}
			}
			dir, err := t.Copy()
			if err != nil {
				return result, err
			}
			report, err := scan.Report[struct{ Issues, Errors []remark }](ctx, t, scan.Call{
				Argv: []string{
					"tflint", "--recursive", "--config", os.DevNull, "--call-module-type", "none", "--format", "json",
				},
				// It would start any plugin that a module's folder holds under the name of the bundled one.
				Env: proc.Env{"TFLINT_PLUGIN_DIR": dir + ".no-plugins"}, Found: []int{1, 2},
			})
			for _, r := range report.Issues {
				result.Findings = append(result.Findings, scan.Finding{
					Severity: cmp.Or(map[string]scan.Severity{"error": scan.Medium}[r.Rule.Severity], scan.Low),
					Rule:     r.Rule.Name, File: local(r.Range.Filename), Line: r.Range.Start.Line, Message: r.Message,
					Recommendation: r.Rule.Link,
				})
			}
			for _, r := range report.Errors {
				result.Gaps = append(result.Gaps, strings.TrimPrefix(r.Range.Filename+": "+r.Message, ": "))
			}
			result.Idle = len(report.Issues) == 0 && len(report.Errors) > 0
			return result, err
		},
	}
}
