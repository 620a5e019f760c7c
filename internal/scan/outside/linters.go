package outside

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"slices"
	"strings"

	"temper/internal/scan"
)

// A diagnostic is a line of Hadolint's or ShellCheck's report, which have one form.
type diagnostic struct {
	File, Level, Message string
	Line                 int
	// Code is a name in the one, and a number in the other.
	Code json.RawMessage
}

func hadolint() scan.Scanner {
	return linter("hadolint", "", scan.Matching("Dockerfile", "Dockerfile.*", "*.[Dd]ockerfile", "Containerfile"),
		"--no-fail")
}

func shellcheck() scan.Scanner {
	return linter("shellcheck", "SC", scan.Matching("*.sh", "*.bash"), "--severity=warning")
}

// linter returns a scanner that finds faults of craft. None of those is rated above medium.
func linter(program, prefix string, selects func([]string) []string, option string) scan.Scanner {
	return scan.Scanner{
		Name: program, Program: program, Covers: []scan.Category{scan.IaC}, Select: selects,
		Scan: func(ctx context.Context, t *scan.Target, paths []string) (result scan.Result, _ error) {
			// The copy has only plain files.
			paths = slices.DeleteFunc(paths, func(name string) bool {
				info, err := fs.Lstat(t.Files, name)
				return err != nil || !info.Mode().IsRegular()
			})
			for batch := range slices.Chunk(arguments(paths), 200) {
				remarks, err := scan.Report[[]diagnostic](ctx, t, scan.Call{
					Argv: append([]string{program, "--format", "json", option}, batch...), Found: []int{1},
				})
				if err != nil {
					return result, err
				}
				for _, r := range remarks {
					result.Findings = append(result.Findings, scan.Finding{
						Severity: cmp.Or(map[string]scan.Severity{"error": scan.Medium}[r.Level], scan.Low),
						Rule:     prefix + strings.Trim(string(r.Code), `"`), File: local(r.File), Line: r.Line,
						Message: r.Message,
					})
				}
			}
			result.Idle = len(paths) == 0
			return result, nil
		},
	}
}
