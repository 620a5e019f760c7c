package advise

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"temper/internal/app/ask"
	"temper/internal/app/check"
	"temper/internal/app/configs"
	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/devops"
	"temper/internal/devops/files"
	"temper/internal/devops/module"
	"temper/internal/scan"
	"temper/internal/stack"
	"temper/internal/task"
)

// One fix takes on at most so many findings and files. The next one takes the rest.
const (
	maxFixed      = 60
	maxFixedFiles = 16
)

// FixOptions says how findings are to be fixed.
type FixOptions struct {
	BudgetUSD float64
	// DryRun shows the change and writes nothing, and Force lets --yes write one of HIGH risk.
	DryRun, Force bool
}

// A FixResult is what came of trying to fix findings.
type FixResult struct {
	// Change is the task that made the edits. There is none where no finding could be taken on.
	Change *record.Receipt `json:"change,omitempty"`
	// Fixed are those that a second scan no longer finds, Remaining those that it does, and New what only it finds.
	Fixed     []check.Remark `json:"fixed"`
	Remaining []check.Remark `json:"remaining"`
	New       []check.Remark `json:"new"`
	// Unconfirmed are in files that were edited, and no second scan can tell whether they are gone.
	Unconfirmed []check.Remark `json:"unconfirmed"`
	Skipped     []Skipped      `json:"skipped"`
}

// A Skipped finding is one that the model was not asked to fix.
type Skipped struct {
	check.Remark
	Reason string `json:"reason"`
}

// written reports whether the user's files have changed.
func (r *FixResult) written() bool { return r.Change != nil && r.Change.Disposition == task.Applied }

// fixFindings has the loop for config files edit the files that the findings name, and no others.
// It returns the places of those that it took on.
func fixFindings(
	ctx context.Context, p *scope.Project, findings []check.Remark, how FixOptions,
) (r *FixResult, tried []int, err error) {
	r = &FixResult{
		Fixed: []check.Remark{}, Remaining: []check.Remark{}, New: []check.Remark{}, Unconfirmed: []check.Remark{},
		Skipped: []Skipped{},
	}
	root, err := os.OpenRoot(p.Checkout.Root)
	if err != nil {
		return r, nil, err
	}
	defer root.Close()
	var paths, lines []string
	obstacles, room := map[string]string{}, check.MaxShownBytes
	for i, f := range findings {
		if !check.IsSevere(f.Severity) {
			continue
		}
		why, known := obstacles[f.File]
		if !known && len(paths) < maxFixedFiles && len(tried) < maxFixed {
			why = whyUnfixable(p, root, f.File, &room)
			obstacles[f.File] = why
		} else if !known || why == "" && len(tried) == maxFixed {
			why = leftForNext
		}
		if why != "" {
			r.Skipped = append(r.Skipped, Skipped{f, why})
			continue
		}
		tried, paths = append(tried, i), task.Union(paths, []string{f.File})
		lines = append(lines, fmt.Sprintf("- %s: %s. %s", task.Position(f.File, f.Line), task.Headline(f.Message, 400),
			task.Headline(f.Recommendation, 400)))
	}
	if len(tried) == 0 {
		return r, nil, nil
	}
	goal, err := ask.Brief("remedy", map[string]string{
		"count": task.Count(len(tried), "finding"), "files": task.Some(paths, 3), "findings": strings.Join(lines, "\n"),
	})
	if err != nil {
		return r, nil, err
	}
	apply := configs.ApplyOptions{DryRun: how.DryRun, Force: how.Force}
	receipt, err := configs.FixFiles(ctx, p,
		configs.Generation{Prompt: goal, BudgetUSD: how.BudgetUSD, ApplyOptions: apply}, paths)
	r.Change = &receipt
	if err == nil && !r.written() {
		for _, i := range tried {
			r.Remaining = append(r.Remaining, findings[i])
		}
	}
	return r, tried, err
}

const leftForNext = "one fix takes only so much; run it again"

// whyUnfixable returns why a model may not edit a file, or else takes the file's size from the room that is left.
func whyUnfixable(p *scope.Project, root *os.Root, name string, room *int) string {
	if stack.MatchAny(path.Base(name), "*.lock", "*-lock.*", "*.lock.*", "*.lockfile", "go.sum",
		"npm-shrinkwrap.json") {
		return "a lock file is its package manager's to write"
	}
	if err := (devops.Policy{Policy: p.Settings.Policy, AnyPath: true}).Check(name, 0, module.Module{},
		false); err != nil {
		return err.Error()
	}
	switch text, hash, err := files.Read(root, name); {
	case err != nil || hash == "" || strings.Contains(text, "\x00"):
		return "it is not in a plain text file"
	case len(text) > min(check.MaxShownBytes, p.Settings.Policy.MaxBytes):
		return "the file is too large for a model"
	case len(text) > *room:
		return leftForNext
	default:
		*room -= len(text)
		return ""
	}
}

// settle sorts the findings that were taken on by whether a second look still has them. Findings are alike wherever
// they move in their file, and of several alike, as many remain as the second look has. One that is gone is unconfirmed
// where that look could not judge it, or has a new one that may be the same weakness in other words.
func (r *FixResult) settle(before []check.Remark, tried []int, after []check.Remark, judged func(check.Remark) bool) {
	key := func(f check.Remark) check.Remark { return check.Remark{File: f.File, Message: f.Message, Tool: f.Tool} }
	had, has := map[check.Remark]int{}, map[check.Remark]int{}
	for _, f := range before {
		had[key(f)]++
	}
	for _, f := range after {
		has[key(f)]++
		if has[key(f)] > had[key(f)] {
			r.New = append(r.New, f)
		}
	}
	for _, i := range tried {
		f := before[i]
		has[key(f)]--
		switch {
		case has[key(f)] >= 0 || !slices.Contains(r.Change.Files, f.File):
			r.Remaining = append(r.Remaining, f)
		case judged(f) && !slices.ContainsFunc(r.New, func(g check.Remark) bool {
			return g.File == f.File && g.Category == f.Category
		}):
			r.Fixed = append(r.Fixed, f)
		default:
			r.Unconfirmed = append(r.Unconfirmed, f)
		}
	}
}

// fixChecked mends a check's grave findings, and has the tools look again.
func fixChecked(ctx context.Context, p *scope.Project, result *ConfigCheck, how FixOptions) (err error) {
	var tried []int
	result.Remedy, tried, err = fixFindings(ctx, p, result.Findings, how)
	if err != nil || !result.Remedy.written() {
		return err
	}
	e, err := check.Examine(ctx, p.User, nil)
	if err != nil {
		return err
	}
	after := toCheckSeverity(e.Remarks)
	// A file that is no longer known for what it was has not been looked at.
	result.Remedy.settle(result.Findings, tried, after, func(f check.Remark) bool {
		return f.Tool != "" && slices.Contains(e.Paths, f.File)
	})
	result.Findings = slices.DeleteFunc(result.Findings, func(f check.Remark) bool { return f.Tool != "" })
	result.applyToolFindings(p, e, result.Checked, after)
	return nil
}

// A FixedScan is a scan's report, with what came of fixing its findings.
type FixedScan struct {
	check.ScanReport
	Fix *FixResult `json:"fix,omitempty"`
}

// FixScan scans, has the model mend the high and critical findings, and scans again. The report is the last scan's.
func FixScan(ctx context.Context, p *scope.Project, r check.ScanRequest, how FixOptions) (FixedScan, error) {
	report, err := check.Scan(ctx, p, r)
	if err != nil {
		return FixedScan{ScanReport: report}, err
	}
	before := asRemarks(report.Findings)
	remedy, tried, err := fixFindings(ctx, p, before, how)
	if err == nil && remedy.written() {
		report, err = check.Scan(ctx, p, r)
		if err == nil {
			remedy.settle(before, tried, asRemarks(report.Findings), func(f check.Remark) bool {
				failed := func(line string) bool {
					return strings.HasPrefix(line, f.Tool+": ") && strings.Contains(line, f.File)
				}
				return slices.Contains(report.Run, f.Tool) && !slices.ContainsFunc(report.Errors, failed)
			})
		}
	}
	return FixedScan{ScanReport: report, Fix: remedy}, err
}

func asRemarks(findings []scan.Finding) (remarks []check.Remark) {
	for _, f := range findings {
		advice := f.Recommendation
		if f.FixVersion != "" {
			advice = cmp.Or(advice, "upgrade "+f.Package+" to "+f.FixVersion)
		}
		remarks = append(remarks, check.Remark{
			File: f.File, Line: f.Line, Severity: strings.ToLower(string(f.Severity)),
			Category: strings.ToLower(string(f.Category)), Message: f.Message, Recommendation: advice, Tool: f.Tool,
		})
	}
	return remarks
}
