// Package scan looks for secrets, vulnerable dependencies and unsafe configuration, and puts what
// any number of scanners find into one list.
//
// A report says which categories were covered. One that no scanner got through is never taken for
// clean, and neither is a scan that a scanner left unfinished. No finding holds a whole secret.
package scan

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
)

// Severity is how bad a finding is.
type Severity string

// The severities.
const (
	Critical Severity = "CRITICAL"
	High     Severity = "HIGH"
	Medium   Severity = "MEDIUM"
	Low      Severity = "LOW"
)

func (s Severity) rank() int { return slices.Index([]Severity{Low, Medium, High, Critical}, s) }

// Category is what a scanner looks for.
type Category string

// The categories.
const (
	Secrets    Category = "SECRETS"
	Code       Category = "SECURITY"
	Dependency Category = "DEPENDENCY"
	IaC        Category = "IAC"
	License    Category = "LICENSE"
	SBOM       Category = "SBOM"
)

// A Finding is one weakness. Its names in JSON are those of DojOps' reports.
type Finding struct {
	// ID stays the same while the weakness does, wherever in its file it moves.
	ID             string   `json:"id"`
	Tool           string   `json:"tool"`
	AlsoFoundBy    []string `json:"alsoFoundBy,omitempty"`
	Severity       Severity `json:"severity"`
	Category       Category `json:"category"`
	Rule           string   `json:"rule"`
	Message        string   `json:"message"`
	File           string   `json:"file,omitempty"`
	Line           int      `json:"line,omitempty"`
	Recommendation string   `json:"recommendation,omitempty"`
	Package        string   `json:"package,omitempty"`
	CVE            string   `json:"cve,omitempty"`
	CVSS           float64  `json:"cvss,omitempty"`
	CWE            string   `json:"cwe,omitempty"`
	FixVersion     string   `json:"fixVersion,omitempty"`
	AutoFix        bool     `json:"autoFixAvailable"`
	// Aliases are other names for the rule or advisory, by which another scanner may know it.
	Aliases []string `json:"aliases,omitempty"`

	// Silenced is the reason of a comment in the file that asks for the finding to be ignored.
	Silenced string `json:"-"`
	// EndLine is where what the finding is about ends, if that is after Line.
	EndLine int `json:"-"`
	// Offset tells the finding from others like it on its line.
	Offset int `json:"-"`
	// Subject tells the finding from others of its rule in its file, where the message does not.
	Subject string `json:"-"`
}

// A Scanner is one way to look.
type Scanner struct {
	Name   string
	Covers []Category
	// Program is what it runs, or empty for one that is built in.
	Program string
	// Online is true if it fetches advisories or rules.
	Online bool
	// Select returns the files that it would look at. It is not run on none.
	Select func(paths []string) []string
	Scan   func(ctx context.Context, t *Target, paths []string) (Result, error)
}

// A Result is what one scanner came to.
type Result struct {
	Findings []Finding
	// Gaps name what it had to leave out for a fault of the project's, such as a file that does not parse.
	Gaps []string
	// Unfinished has what it gave up on.
	Unfinished []Unfinished
	// PassedOver names the kinds of file that are here, and that it has no rules for or reads only in part.
	PassedOver []string
	// Idle is true if it turned out to have nothing to look at.
	Idle bool
	SBOM []byte
}

// Unfinished is what a scanner gave up on, for a crash, a limit or a file that it may not read.
// It may hold any finding, so the scan does not pass.
type Unfinished struct {
	Tool string `json:"tool"`
	// File is empty where the whole scanner has failed.
	File   string `json:"file,omitempty"`
	Reason string `json:"reason"`
}

func (u Unfinished) String() string {
	if u.File == "" || strings.Contains(u.Reason, u.File) {
		return u.Reason
	}
	return u.File + ": " + u.Reason
}

// A Gap is a category that was asked for, and that nothing covered.
type Gap struct {
	Category Category `json:"category"`
	Reason   string   `json:"reason"`
}

// An Outcome is what all scanners came to.
type Outcome struct {
	Findings   []Finding  `json:"findings"`
	Scanned    []Category `json:"scanned"`
	NotScanned []Gap      `json:"notScanned"`
	Run        []string   `json:"scannersRun"`
	// Skipped names the scanners that had something to look at and were not run, each with the reason.
	Skipped []string `json:"scannersSkipped"`
	// PassedOver names, for each scanner, the kinds of file that it has no rules for or reads only in part.
	PassedOver []string `json:"passedOver,omitempty"`
	// Errors words the scanners' gaps, and all that is Unfinished.
	Errors     []string     `json:"errors,omitempty"`
	Unfinished []Unfinished `json:"unfinished,omitempty"`
	SBOM       []byte       `json:"-"`
}

// Wanted returns the scanners that cover any of the categories, and have files to look at.
func Wanted(scanners []Scanner, categories []Category, paths []string) []Scanner {
	return slices.DeleteFunc(slices.Clone(scanners), func(s Scanner) bool {
		return !slices.ContainsFunc(s.Covers, func(c Category) bool { return slices.Contains(categories, c) }) ||
			len(s.Select(paths)) == 0
	})
}

// Run runs the scanners side by side. Of findings that are the same, the first scanner's is kept.
func Run(ctx context.Context, scanners []Scanner, categories []Category, t *Target) Outcome {
	defer t.close()
	scanners = Wanted(scanners, categories, t.Paths)
	results, failures, skipped := make([]Result, len(scanners)), make([]error, len(scanners)), make([]string,
		len(scanners))
	var running sync.WaitGroup
	for i, s := range scanners {
		if _, installed := t.Env.LookPath(s.Program); s.Program != "" && !installed {
			skipped[i] = "is not installed"
			if s.Program != s.Name {
				skipped[i] = "needs " + s.Program + ", which is not installed"
			}
		} else if s.Online && t.Offline {
			skipped[i] = "needs the network"
		} else {
			running.Go(func() { results[i], failures[i] = s.Scan(ctx, t, s.Select(t.Paths)) })
		}
	}
	running.Wait()

	o := Outcome{Scanned: []Category{}, NotScanned: []Gap{}, Run: []string{}, Skipped: []string{}}
	// What went wrong for a scanner that ran says more than which others are lacking.
	covered, troubles, lacking := map[Category]bool{}, map[Category][]string{}, map[Category][]string{}
	var all []Finding
	for i, s := range scanners {
		excuse, excuses := "", troubles
		if skipped[i] != "" {
			excuse, excuses = s.Name+" "+skipped[i], lacking
			o.Skipped = append(o.Skipped, excuse)
		} else {
			if s.Program != "" {
				t.noteLeftOut(s, &results[i])
			}
			all = append(all, s.ownFindings(results[i].Findings, categories)...)
			excuse = o.record(s.Name, results[i], failures[i])
			if excuse == "" && results[i].Idle {
				continue
			}
		}
		for _, category := range s.Covers {
			covered[category], excuses[category] = covered[category] || excuse == "", append(excuses[category], excuse)
		}
	}
	for _, category := range categories {
		if covered[category] {
			o.Scanned = append(o.Scanned, category)
		} else {
			reason := cmp.Or(strings.Join(troubles[category], "; "), strings.Join(lacking[category], "; "))
			o.NotScanned = append(o.NotScanned, Gap{
				category, cmp.Or(reason, "there are no such files here that a scanner knows"),
			})
		}
	}
	o.Findings = identify(merge(all))
	return o
}

// ownFindings returns the scanner's findings of the categories, with its name on them.
func (s Scanner) ownFindings(findings []Finding, categories []Category) (claimed []Finding) {
	for _, f := range findings {
		f.Tool, f.Category = s.Name, cmp.Or(f.Category, s.Covers[0])
		if slices.Contains(categories, f.Category) {
			claimed = append(claimed, f)
		}
	}
	return claimed
}

// record takes in all that a scanner came to but its findings.
// If trouble kept it from covering anything, it says which.
func (o *Outcome) record(tool string, result Result, failure error) (excuse string) {
	if failure != nil {
		result.Unfinished = append(result.Unfinished, Unfinished{Reason: failure.Error()})
	}
	var troubles []string
	for _, u := range result.Unfinished {
		u.Tool = tool
		o.Unfinished, troubles = append(o.Unfinished, u), append(troubles, tool+": "+u.String())
	}
	for _, gap := range result.Gaps {
		troubles = append(troubles, tool+": "+gap)
	}
	o.Errors = append(o.Errors, troubles...)
	if len(result.PassedOver) > 0 {
		o.PassedOver = append(o.PassedOver, tool+": "+strings.Join(result.PassedOver, "; "))
	}
	switch {
	case failure != nil:
		return tool + " failed"
	case !result.Idle:
		o.Run, o.SBOM = append(o.Run, tool), append(o.SBOM, result.SBOM...)
	case len(troubles) > 0:
		return troubles[0]
	}
	return ""
}
