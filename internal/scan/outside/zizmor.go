package outside

import (
	"context"
	"path"
	"slices"
	"strings"

	"temper/internal/scan"
)

func zizmor() scan.Scanner {
	return scan.Scanner{
		Name: "zizmor", Program: "zizmor", Covers: []scan.Category{scan.IaC}, Scan: runZizmor,
		Select: func(paths []string) []string {
			return slices.DeleteFunc(scan.Matching("*.yml", "*.yaml")(paths), func(name string) bool {
				return path.Dir(name) != ".github/workflows" && !strings.HasPrefix(path.Base(name), "action.")
			})
		},
	}
}

type zizmorFinding struct {
	Ident, Desc, URL string
	Determinations   struct{ Severity string }
	Ignored          bool
	Locations        []struct {
		Symbolic struct {
			Kind, Annotation string
			Key              struct {
				Local struct {
					Path string `json:"verbatim_path"`
				}
			}
		}
		Concrete struct {
			Location struct {
				// Rows count from 0.
				Start struct{ Row int } `json:"start_point"`
			}
		}
	}
}

func runZizmor(ctx context.Context, t *scan.Target, _ []string) (result scan.Result, _ error) {
	findings, err := scan.Report[[]zizmorFinding](ctx, t, scan.Call{
		Argv: []string{"zizmor", "--offline", "--no-progress", "--no-exit-codes", "--format", "json-v1", "."},
	})
	if err != nil && strings.Contains(err.Error(), "no inputs collected") {
		return scan.Result{Idle: true}, nil
	}
	for _, f := range findings {
		for _, at := range f.Locations {
			if at.Symbolic.Kind != "Primary" || f.Ignored {
				continue
			}
			level := severity(f.Determinations.Severity)
			// It rates every action that is named by a tag as high, and nearly every workflow has one.
			if f.Ident == "unpinned-uses" {
				level = scan.Medium
			}
			result.Findings = append(result.Findings, scan.Finding{
				Severity: level, Rule: f.Ident, File: local(at.Symbolic.Key.Local.Path),
				Line: at.Concrete.Location.Start.Row + 1, Message: f.Desc + ": " + at.Symbolic.Annotation,
				Recommendation: f.URL,
			})
			break
		}
	}
	return result, err
}
