package outside

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/scan"
	"temper/internal/task"
	"temper/internal/textfile"
)

type pipReport struct {
	Dependencies []struct {
		Name, Version string
		SkipReason    string `json:"skip_reason"`
		Vulns         []struct {
			ID, Description string
			Aliases         []string
			FixVersions     []string `json:"fix_versions"`
		}
	}
}

var requirement = lazy.Regexp(`(?m)^([A-Za-z0-9][\w.-]*)(?:\[.*?\])?[ \t]*(?:==[ \t]*([\w.!+-]+)(?:[\s;]|$))?`)

// pipAudit is given only pinned requirements. To resolve others it would install them, which runs their code.
func pipAudit() scan.Scanner {
	return scan.Scanner{
		Name: "pip-audit", Program: "pip-audit", Online: true, Covers: []scan.Category{scan.Dependency},
		Select: scan.Matching("*requirements*.txt"),
		Scan: func(ctx context.Context, t *scan.Target, files []string) (scan.Result, error) {
			result := scan.Result{Idle: true}
			for _, file := range files {
				if err := auditRequirements(ctx, t, file, &result); err != nil {
					return result, fmt.Errorf("%s: %w", file, err)
				}
			}
			return result, nil
		},
	}
}

func auditRequirements(ctx context.Context, t *scan.Target, file string, result *scan.Result) error {
	text, err := textfile.ReadFS(t.Files, file)
	if err != nil {
		return err
	}
	var pins, loose []string
	for _, found := range requirement().FindAllStringSubmatch(text, -1) {
		if found[2] == "" {
			loose = append(loose, found[1])
		} else {
			pins = append(pins, found[1]+"=="+found[2])
		}
	}
	if len(loose) > 0 {
		result.Gaps = append(result.Gaps, file+": not audited, for want of a pinned version: "+task.Some(loose, 5))
	}
	if len(pins) == 0 {
		return nil
	}
	report, err := scan.Report[pipReport](ctx, t, scan.Call{
		Argv: []string{
			"pip-audit", "--requirement", "/dev/stdin", "--no-deps", "--disable-pip", "--format", "json",
			"--progress-spinner", "off",
		},
		Stdin: strings.Join(pins, "\n"), Found: []int{1},
	})
	for _, d := range report.Dependencies {
		result.Idle = result.Idle && d.SkipReason != ""
		if d.SkipReason != "" {
			result.Gaps = append(result.Gaps, file+": "+d.SkipReason)
		}
		for _, v := range d.Vulns {
			names := append([]string{v.ID}, v.Aliases...)
			result.Findings = append(result.Findings, scan.Finding{
				// The advisories that pip-audit reads carry no severity.
				Severity: scan.High, Rule: v.ID, Aliases: v.Aliases, File: file, Package: d.Name,
				Message: d.Name + " " + d.Version + ": " + task.Headline(v.Description, 200),
				CVE: first(slices.DeleteFunc(names, func(name string) bool {
					return !strings.HasPrefix(name, "CVE-")
				})),
				FixVersion: first(v.FixVersions), Recommendation: upgrade(d.Name, first(v.FixVersions)),
			})
		}
	}
	return err
}
