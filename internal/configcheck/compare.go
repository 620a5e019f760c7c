package configcheck

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"temper/internal/lint"
	"temper/internal/scan"
	"temper/internal/textfile"
)

// compare sorts the findings after a change by whether they are new, and by what they mean.
func (r *Result) compare(change Change, before, after lint.Report) {
	changed := map[string]bool{}
	for _, name := range change.Paths {
		changed[name] = true
	}
	wasThere := map[string]bool{}
	for _, f := range before.Findings {
		wasThere[f.Identity()] = true
	}
	isFresh := change.newAmong(after.Findings, before.Findings)
	for i, f := range after.Findings {
		isNew, isChanged := isFresh[i], changed[f.Path]
		switch {
		case isNew && f.Severity == lint.Error:
			r.Errors = append(r.Errors, f)
		case isNew && (f.Broken || f.IsDangling() && !wasThere[f.Identity()] && change.keepsLine(f)):
			r.Warnings = append(r.Warnings, f)
		case !isChanged:
		case f.Unchecked():
			r.addUnchecked(f.Path, "a linter, but "+f.Message, "")
		case f.Severity == lint.Error:
			r.Notes = append(r.Notes, "was wrong before, too: "+Words([]lint.Finding{f})[0])
		case isNew:
			r.Notes = append(r.Notes, Words([]lint.Finding{f})...)
		}
	}
	r.findSilenced(before.Ignored, after.Ignored)
}

// newAmong says of each present finding whether it is new. An old one may have moved to a new file, or be put down to
// another that is unchanged, but one that is mended excuses none in a file that is edited.
func (c Change) newAmong(present, old []lint.Finding) []bool {
	inFile, anywhere := map[string]int{}, map[string]int{}
	for _, f := range old {
		inFile[f.Path+f.Identity()]++
		anywhere[f.Identity()]++
	}
	isNew := make([]bool, len(present))
	for i, f := range present {
		inFile[f.Path+f.Identity()]--
		isNew[i] = inFile[f.Path+f.Identity()] < 0
		if !isNew[i] {
			anywhere[f.Identity()]--
		}
	}
	for i, f := range present {
		if !isNew[i] || anywhere[f.Identity()] <= 0 {
			continue
		}
		if _, err := fs.Stat(c.Before.Files, f.Path); err != nil || !slices.Contains(c.Paths, f.Path) {
			isNew[i] = false
			anywhere[f.Identity()]--
		}
	}
	return isNew
}

// findSilenced warns of the faults that only a new comment keeps out of the findings.
func (r *Result) findSilenced(before, after []lint.Ignored) {
	old := map[string]int{}
	for _, f := range before {
		old[f.Identity()]++
	}
	for _, f := range after {
		old[f.Identity()]--
		if old[f.Identity()] < 0 && (f.Severity == lint.Error || f.Broken) {
			r.Warnings = append(r.Warnings, silenced(f.Finding))
		}
	}
}

func silenced(f lint.Finding) lint.Finding {
	f.Severity, f.Message, f.Hint = lint.Warning, "a comment silences this: "+f.Message, "mend it instead"
	return f
}

// keepsLine reports whether a finding's line was there before. A reference on it then held, and no longer does.
func (c Change) keepsLine(f lint.Finding) bool {
	before, _ := textfile.ReadFS(c.Before.Files, f.Path) // A new file has no old lines.
	after, _ := textfile.ReadFS(c.After.Files, f.Path)
	lines := strings.Split(after, "\n")
	return before == after || f.Line <= len(lines) && strings.Contains("\n"+before+"\n", "\n"+lines[f.Line-1]+"\n")
}

// scan adds the scanners' new findings that are high or critical.
func (r *Result) scan(ctx context.Context, c Checker, change Change, after side) error {
	paths := slices.DeleteFunc(slices.Clone(change.Paths), func(name string) bool { return !r.Known[name] })
	if len(paths) == 0 || len(c.Scanners) == 0 {
		return nil
	}
	findIn := func(tree Tree) []scan.Finding {
		target := &scan.Target{Files: tree.Files, Paths: paths, Formats: after.Formats, Offline: true}
		found := scan.Run(ctx, c.Scanners, []scan.Category{scan.Secrets, scan.IaC}, target).Findings
		return slices.DeleteFunc(found, func(f scan.Finding) bool {
			return f.Severity != scan.High && f.Severity != scan.Critical
		})
	}
	now := findIn(change.After)
	if len(now) == 0 {
		return context.Cause(ctx)
	}
	// A change cannot accept its own findings.
	policy, err := c.Accepted(change.Before.Files)
	key := func(f scan.Finding) string { return fmt.Sprint(f.Rule, f.Message, f.Silenced != "") }
	old := map[string]int{}
	for _, f := range findIn(change.Before) {
		old[key(f)]++
	}
	for _, f := range now {
		old[key(f)]--
		isNew, isSilenced := old[key(f)] < 0, f.Silenced != ""
		f.Silenced = ""
		if standing, _ := policy.Filter([]scan.Finding{f}); !isNew || len(standing) == 0 {
			continue
		}
		warning := lint.Finding{
			Path: f.File, Line: f.Line, Rule: f.Rule, Severity: lint.Warning, Message: f.Message,
			Hint: f.Recommendation,
		}
		if isSilenced {
			warning = silenced(warning)
		}
		r.Warnings = append(r.Warnings, warning)
	}
	return err
}
