package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"temper/internal/app/advise"
	"temper/internal/app/check"
	"temper/internal/cli/layout"
	"temper/internal/scan"
	"temper/internal/style"
	"temper/internal/task"
)

// RemarkLines lists findings, and with advised their recommendations.
func RemarkLines(remarks []check.Remark, advised bool) string {
	var out strings.Builder
	for _, r := range remarks {
		place := task.Position(task.Headline(r.File, 200), r.Line)
		fmt.Fprintf(&out, "%-8s %s\n", strings.ToUpper(r.Severity),
			layout.Indent(layout.Wrap(fmt.Sprintf("%s: %s [%s]", place, r.Message, cmp.Or(r.Tool, "model"))), 9))
		if advised && r.Recommendation != "" {
			fmt.Fprintf(&out, "%-8s %s\n", "", layout.Indent(layout.Wrap(r.Recommendation), 9))
		}
	}
	return out.String()
}

// WithFix adds what came of --fix to a report.
func WithFix(d layout.Document, r *advise.FixResult) layout.Document {
	if r == nil {
		return d
	}
	if r.Change == nil {
		d.Add("Fix", "there is no grave finding that a model may mend")
	} else {
		change := Change(*r.Change)
		if r.Change.Disposition == task.Applied {
			change.Title = fmt.Sprintf(
				"%s is written; by a second scan %d fixed, %d still there, %d new, %d unconfirmed", r.Change.TaskID,
				len(r.Fixed), len(r.Remaining), len(r.New), len(r.Unconfirmed))
		}
		d.Add("Fix", change.Title)
		for _, f := range change.Fields {
			if slices.Contains([]string{"Why", "Removes", "Risk", "Cost", "Undo", "Next"}, f.Name) {
				d.Add(f.Name, f.Value)
			}
		}
		d.Quote("The change", "diff", r.Change.Diff)
	}
	if slices.ContainsFunc(r.Fixed, func(f check.Remark) bool {
		return f.Category == "secrets" || f.Tool == "temper-secrets"
	}) {
		d.Add("Note", "a secret that was in a file may still be in its history: revoke it")
	}
	d.Quote("Fixed", "", RemarkLines(r.Fixed, false))
	d.Quote("New since the fix", "", RemarkLines(r.New, false))
	d.Quote("Edited, but no scan can confirm it", "", RemarkLines(r.Unconfirmed, false))
	var skipped []string
	for _, s := range r.Skipped {
		if line := task.Headline(s.File, 200) +
			": " + s.Reason; !slices.Contains(skipped[max(len(skipped)-20, 0):], line) {
			skipped = append(skipped, line)
		}
	}
	d.Quote("Not tried", "", strings.Join(skipped, "\n"))
	return d
}

// Scan lays out a scan, and what came of --fix.
func Scan(r advise.FixedScan) layout.Document {
	s := r.Summary
	d := layout.Document{
		Title: fmt.Sprintf("%s: %d critical, %d high, %d medium, %d low", task.Count(s.Total, "finding"), s.Critical,
			s.High, s.Medium, s.Low), Style: style.Warning,
	}
	switch {
	case len(r.Scanned) == 0:
		d.Title, d.Style = "Nothing was scanned", style.Bad
	case !r.Policy.Passed:
		d.Style = style.Bad
	case s.Total == 0 && len(r.NotScanned)+len(r.PassedOver)+len(r.Errors) > 0:
		d.Title = "No findings in what could be scanned"
	case s.Total == 0:
		d.Title, d.Style = "No findings", style.Good
	}
	var scanned []string
	for _, category := range r.Scanned {
		scanned = append(scanned, category.Words())
	}
	d.Add("Scanned", strings.Join(scanned, ", "))
	d.Add("With", strings.Join(r.Run, ", "))
	troubles := slices.Clone(r.Errors)
	for _, gap := range r.NotScanned {
		troubles = slices.DeleteFunc(troubles, func(trouble string) bool {
			return strings.Contains(gap.Reason, trouble)
		})
		d.Add("Not scanned", gap.Category.Words()+" ("+gap.Reason+")")
	}
	d.Add("Passed over", r.PassedOver...)
	var skipped []string
	for _, line := range r.Skipped {
		name, _, _ := strings.Cut(line, " ")
		skipped = append(skipped, name)
	}
	if len(skipped) > 0 {
		d.Add("Skipped", strings.Join(skipped, ", ")+"; temper doctor says how to get them")
	}
	if len(troubles) > 10 {
		troubles = append(troubles[:10], fmt.Sprintf("and %d more", len(troubles)-10))
	}
	d.Add("Trouble", troubles...)
	if len(r.Ignored) > 0 {
		d.Add("Ignored", task.Count(len(r.Ignored), "finding")+", by the policy or by comments")
	}
	if !r.Policy.Passed && len(r.Scanned) > 0 {
		d.Add("Policy", r.Policy.Violations...)
	}
	if r.Bill != nil {
		d.Add("SBOM", r.Path, fmt.Sprintf("%s, SHA-256 %s", task.Count(r.Components, "package"), r.Hash))
		if r.Changed != nil && *r.Changed {
			d.Add("SBOM", "its packages have changed since the last one")
		} else if r.Changed != nil {
			d.Add("SBOM", "its packages are the same since the last one")
		}
	}
	if changes := r.Comparison; changes != nil {
		d.Add("Since", fmt.Sprintf("%s: %d new, %d resolved, %d not looked for again", changes.With, len(changes.New),
			len(changes.Resolved), len(changes.Unknown)))
		d.Quote("New", "", findingLines(changes.New))
		d.Quote("Resolved", "", findingLines(changes.Resolved))
	} else {
		d.Quote("Findings", "", findingLines(r.Findings))
	}
	return WithFix(d, r.Fix)
}

func findingLines(findings []scan.Finding) string {
	var out strings.Builder
	for _, f := range findings {
		place := task.Position(task.Headline(f.File, 200), f.Line)
		fmt.Fprintf(&out, "%-8s %s: %s [%s, %s, id %s]\n", f.Severity, place, task.Headline(f.Message, 300), f.Tool,
			cmp.Or(f.CVE, f.Rule), f.ID)
		if f.Recommendation != "" {
			fmt.Fprintf(&out, "%-8s %s\n", "", task.Headline(f.Recommendation, 300))
		}
	}
	return out.String()
}
