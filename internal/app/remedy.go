package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"temper/internal/deliver/files"
	"temper/internal/devops"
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

// Fixing says how findings are to be fixed.
type Fixing struct {
	BudgetUSD float64
	// DryRun shows the change and writes nothing, and Force lets --yes write one of HIGH risk.
	DryRun, Force bool
}

// A Remedy is what came of trying to fix findings.
type Remedy struct {
	// Change is the task that made the edits. There is none where no finding could be taken on.
	Change *Receipt `json:"change,omitempty"`
	// Fixed are those that a second scan no longer finds, Remaining those that it does, and New what only it finds.
	Fixed     []Remark `json:"fixed"`
	Remaining []Remark `json:"remaining"`
	New       []Remark `json:"new"`
	// Unconfirmed are in files that were edited, and no second scan can tell whether they are gone.
	Unconfirmed []Remark  `json:"unconfirmed"`
	Skipped     []Skipped `json:"skipped"`
}

// A Skipped finding is one that the model was not asked to fix.
type Skipped struct {
	Remark
	Reason string `json:"reason"`
}

// written reports whether the user's files have changed.
func (r *Remedy) written() bool { return r.Change != nil && r.Change.Fate == task.Applied }

// remedy has the loop for config files edit the files that the findings name, and no others. It returns the places of those that it took on.
func (a *App) remedy(ctx context.Context, findings []Remark, how Fixing) (r *Remedy, tried []int, err error) {
	r = &Remedy{Fixed: []Remark{}, Remaining: []Remark{}, New: []Remark{}, Unconfirmed: []Remark{}, Skipped: []Skipped{}}
	root, err := os.OpenRoot(a.project.Root)
	if err != nil {
		return r, nil, err
	}
	defer root.Close()
	var paths, lines []string
	obstacles, room := map[string]string{}, maxShownBytes
	for i, f := range findings {
		if !isGrave(f.Severity) {
			continue
		}
		why, known := obstacles[f.File]
		if !known && len(paths) < maxFixedFiles && len(tried) < maxFixed {
			why = a.obstacle(root, f.File, &room)
			obstacles[f.File] = why
		} else if !known || why == "" && len(tried) == maxFixed {
			why = leftForNext
		}
		if why != "" {
			r.Skipped = append(r.Skipped, Skipped{f, why})
			continue
		}
		tried, paths = append(tried, i), union(paths, []string{f.File})
		lines = append(lines, fmt.Sprintf("- %s: %s. %s", task.Position(f.File, f.Line), task.Headline(f.Message, 400), task.Headline(f.Recommendation, 400)))
	}
	if len(tried) == 0 {
		return r, nil, nil
	}
	goal, err := brief("remedy", map[string]string{"count": task.Count(len(tried), "finding"), "files": task.Some(paths, 3), "findings": strings.Join(lines, "\n")})
	if err != nil {
		return r, nil, err
	}
	g := Generation{Prompt: goal, BudgetUSD: how.BudgetUSD, Writing: Writing{DryRun: how.DryRun, Force: how.Force, AnyPath: true}}
	t, shelf, err := a.draftConfig(ctx, g)
	if err != nil {
		return r, nil, err
	}
	t.Spec.Config.Module, t.Spec.Config.Files = module.Fix, paths
	receipt, err := a.produce(ctx, &draft{task: t}, shelf, &g.Writing)
	if r.Change = &receipt; err == nil && !r.written() {
		for _, i := range tried {
			r.Remaining = append(r.Remaining, findings[i])
		}
	}
	return r, tried, err
}

const leftForNext = "one fix takes only so much; run it again"

// obstacle returns why a model may not edit a file, or else takes the file's size from the room that is left.
func (a *App) obstacle(root *os.Root, name string, room *int) string {
	if stack.Fits(path.Base(name), "*.lock", "*-lock.*", "*.lock.*", "*.lockfile", "go.sum", "npm-shrinkwrap.json") {
		return "a lock file is its package manager's to write"
	}
	if err := (devops.Policy{Policy: a.loaded.Policy, AnyPath: true}).Check(name, 0, module.Module{}, false); err != nil {
		return err.Error()
	}
	switch text, hash, err := files.Read(root, name); {
	case err != nil || hash == "" || strings.Contains(text, "\x00"):
		return "it is not in a plain text file"
	case len(text) > min(maxShownBytes, a.loaded.Policy.MaxBytes):
		return "the file is too large for a model"
	case len(text) > *room:
		return leftForNext
	default:
		*room -= len(text)
		return ""
	}
}

// settle sorts the findings that were taken on by whether a second look still has them. Findings are alike wherever they move
// in their file, and of several alike, as many remain as the second look has. One that is gone is unconfirmed where that
// look could not judge it, or has a new one that may be the same weakness in other words.
func (r *Remedy) settle(before []Remark, tried []int, after []Remark, judged func(Remark) bool) {
	key := func(f Remark) Remark { return Remark{File: f.File, Message: f.Message, Tool: f.Tool} }
	had, has := map[Remark]int{}, map[Remark]int{}
	for _, f := range before {
		had[key(f)]++
	}
	for _, f := range after {
		if has[key(f)]++; has[key(f)] > had[key(f)] {
			r.New = append(r.New, f)
		}
	}
	for _, i := range tried {
		f := before[i]
		switch has[key(f)]--; {
		case has[key(f)] >= 0 || !slices.Contains(r.Change.Files, f.File):
			r.Remaining = append(r.Remaining, f)
		case judged(f) && !slices.ContainsFunc(r.New, func(g Remark) bool { return g.File == f.File && g.Category == f.Category }):
			r.Fixed = append(r.Fixed, f)
		default:
			r.Unconfirmed = append(r.Unconfirmed, f)
		}
	}
}

// fixChecked mends a check's grave findings, and has the tools look again.
func (a *App) fixChecked(ctx context.Context, check *ConfigCheck, how Fixing) (err error) {
	var tried []int
	if check.Remedy, tried, err = a.remedy(ctx, check.Findings, how); err != nil || !check.Remedy.written() {
		return err
	}
	e, err := a.examine(ctx, nil)
	if err != nil {
		return err
	}
	after := inCheckWords(e.remarks)
	// A file that is no longer known for what it was has not been looked at.
	check.Remedy.settle(check.Findings, tried, after, func(f Remark) bool { return f.Tool != "" && slices.Contains(e.paths, f.File) })
	check.Findings = slices.DeleteFunc(check.Findings, func(f Remark) bool { return f.Tool != "" })
	check.ground(a, e, check.Checked, after)
	return nil
}

// FixScan scans, has the model mend the high and critical findings, and scans again. The report is the last scan's.
func (a *App) FixScan(ctx context.Context, r ScanRequest, how Fixing) (ScanReport, error) {
	report, err := a.Scan(ctx, r)
	if err != nil {
		return report, err
	}
	before := asRemarks(report.Findings)
	remedy, tried, err := a.remedy(ctx, before, how)
	if err == nil && remedy.written() {
		if report, err = a.Scan(ctx, r); err == nil {
			remedy.settle(before, tried, asRemarks(report.Findings), func(f Remark) bool {
				failed := func(line string) bool { return strings.HasPrefix(line, f.Tool+": ") && strings.Contains(line, f.File) }
				return slices.Contains(report.Run, f.Tool) && !slices.ContainsFunc(report.Errors, failed)
			})
		}
	}
	report.Remedy = remedy
	return report, err
}

func asRemarks(findings []scan.Finding) (remarks []Remark) {
	for _, f := range findings {
		advice := f.Recommendation
		if f.FixVersion != "" {
			advice = cmp.Or(advice, "upgrade "+f.Package+" to "+f.FixVersion)
		}
		remarks = append(remarks, Remark{f.File, f.Line, strings.ToLower(string(f.Severity)), strings.ToLower(string(f.Category)), f.Message, advice, f.Tool})
	}
	return remarks
}
