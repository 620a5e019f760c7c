package scan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// merge makes one finding of those that different scanners have of one weakness, at the highest of their severities.
func merge(all []Finding) []Finding {
	type repeat struct {
		tool, name, message string
		line, offset        int
	}
	// A scanner's findings come in a row. Each is compared with the earlier scanners', and looked up among its own.
	kept, earlier, own, indexed := []Finding{}, map[string][]int{}, map[repeat]int{}, 0
	for i, f := range all {
		for ; i > 0 && f.Tool != all[i-1].Tool && indexed < len(kept); indexed++ {
			for _, name := range kept[indexed].names() {
				earlier[name] = append(earlier[name], indexed)
			}
		}
		at := len(kept)
		for _, name := range f.names() {
			if same, known := own[repeat{f.Tool, name, f.Message, f.Line, f.Offset}]; known {
				at = same
			} else if i := slices.IndexFunc(earlier[name], func(i int) bool { return kept[i].overlaps(f) }); i >= 0 {
				at = earlier[name][i]
			}
		}
		if at == len(kept) {
			kept = append(kept, f)
			for _, name := range f.names() {
				own[repeat{f.Tool, name, f.Message, f.Line, f.Offset}] = at
			}
			continue
		}
		first := &kept[at]
		if first.Tool != f.Tool && !slices.Contains(first.AlsoFoundBy, f.Tool) {
			first.AlsoFoundBy = append(first.AlsoFoundBy, f.Tool)
		}
		if f.Severity.rank() > first.Severity.rank() {
			first.Severity = f.Severity
		}
		first.CVE, first.CVSS, first.CWE = cmp.Or(first.CVE, f.CVE), max(first.CVSS, f.CVSS), cmp.Or(first.CWE, f.CWE)
		first.FixVersion = cmp.Or(first.FixVersion, f.FixVersion)
	}
	return kept
}

// names returns the keys under which the same weakness would be reported.
func (f Finding) names() []string {
	if f.Category == Secrets {
		return []string{fmt.Sprint(Secrets, f.File, ":", f.Line)}
	}
	var names []string
	for _, name := range append([]string{f.Rule, f.CVE}, f.Aliases...) {
		if name != "" {
			names = append(names, strings.ToLower(f.File+"\x00"+f.Package+"\x00"+name))
		}
	}
	return names
}

// overlaps reports whether two scanners' findings of one name can be about the same place.
// One without a line is about its whole file.
func (f Finding) overlaps(g Finding) bool {
	return f.Line == 0 || g.Line == 0 || f.Line <= max(g.Line, g.EndLine) && g.Line <= max(f.Line, f.EndLine)
}

// identify sorts findings, the worst first, and gives each its id.
func identify(findings []Finding) []Finding {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(b.Severity.rank()-a.Severity.rank(), cmp.Compare(a.File, b.File),
			a.Line-b.Line, cmp.Compare(a.Rule, b.Rule))
	})
	seen := map[string]int{}
	for i := range findings {
		f := &findings[i]
		what := fmt.Sprintf("%q %q %q %q", f.Rule, f.File, f.Package, cmp.Or(f.Subject, f.Message))
		seen[what]++
		f.ID, f.AutoFix = fmt.Sprintf("%.5x", sha256.Sum256(fmt.Append(nil, what, seen[what]))), f.FixVersion != ""
	}
	return findings
}
