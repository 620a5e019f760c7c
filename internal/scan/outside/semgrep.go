package outside

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/scan"
	"temper/internal/task"
)

type semgrepReport struct {
	Paths  struct{ Scanned []string }
	Errors []struct {
		// Type is a text, or a list that starts with one.
		Type json.RawMessage
		Path string
	}
	Results []struct {
		Rule       string `json:"check_id"`
		Path       string
		Start, End struct{ Line int }
		Extra      struct {
			Message, Severity string
			// Metadata's cwe is one text or a list.
			Metadata struct{ CWE json.RawMessage }
		}
	}
}

var (
	weakness = lazy.Regexp(`CWE-\d+`)
	// gaveUp matches the errors that are Semgrep's own. Its others are files that do not parse.
	gaveUp = lazy.Regexp(`(?i)time ?out|out ?of ?memory|stack ?overflow|too ?many ?matches|` +
		`fatal error|internal matching error`)
)

// semgrepCommand lifts the limits past which Semgrep leaves out a file, or a rule, in silence.
const semgrepCommand = "semgrep scan --json --quiet --metrics off --disable-version-check --no-git-ignore " +
	"--max-target-bytes 0 --timeout 60"

// semgrep takes the project's own rules where it has some, and else fetches the default ones.
func semgrep() scan.Scanner {
	return scan.Scanner{
		Name: "semgrep", Program: "semgrep", Online: true, Covers: []scan.Category{scan.Code}, Select: scan.All,
		Scan: func(ctx context.Context, t *scan.Target, paths []string) (result scan.Result, _ error) {
			rules := "p/default"
			for _, name := range paths {
				if top, _, _ := strings.Cut(name, "/"); top == ".semgrep.yml" ||
					top == ".semgrep.yaml" || top == ".semgrep" {
					rules = top
				}
			}
			report, err := scan.Report[semgrepReport](ctx, t, scan.Call{
				Argv: strings.Fields(semgrepCommand + " --config " + rules + " ."),
			})
			for _, r := range report.Results {
				result.Findings = append(result.Findings, scan.Finding{
					Severity: severity(r.Extra.Severity), Rule: r.Rule, File: local(r.Path), Line: r.Start.Line,
					EndLine: r.End.Line,
					Message: task.Headline(r.Extra.Message, 300), CWE: string(weakness().Find(r.Extra.Metadata.CWE)),
				})
			}
			for _, e := range report.Errors {
				if kind := gaveUp().Find(e.Type); kind != nil {
					left := scan.Unfinished{File: local(e.Path), Reason: string(kind)}
					result.Unfinished = append(result.Unfinished, left)
				} else if e.Path != "" {
					result.Gaps = append(result.Gaps, local(e.Path)+" could not be parsed whole")
				}
			}
			result.Gaps = slices.Compact(result.Gaps)
			result.Idle = len(report.Paths.Scanned) == 0
			return result, err
		},
	}
}
