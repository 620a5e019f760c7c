package scan

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"temper/internal/task"
)

// A Policy says which findings a project lives with. Its zero value accepts nothing that is high or critical.
type Policy struct {
	// Thresholds are how many findings of each severity may stand.
	Thresholds struct{ Critical, High uint }
	Ignore     []Ignore
}

// An Ignore accepts the findings with one id, advisory or rule.
type Ignore struct {
	ID, Reason string
	// Expires, if set, is the last day on which it holds.
	Expires time.Time
}

// ParsePolicy reads a policy from the text of a file.
func ParsePolicy(file, text string) (p Policy, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&p); err != nil && !errors.Is(err, io.EOF) {
		plain := regexp.MustCompile(`yaml: (unmarshal errors:\s*)?| in(to)? (type |uint|\[\]|scan\.|struct|time\.).*`).
			ReplaceAllString(err.Error(), "")
		return p, task.Invalid(file+": "+plain,
			"a policy has thresholds (critical, high) and a list ignore (id, reason, expires)")
	}
	for _, ignore := range p.Ignore {
		if ignore.ID == "" || strings.TrimSpace(ignore.Reason) == "" {
			return p, task.Invalid(fmt.Sprintf("%s: each ignore needs an id and a reason, and %q lacks one", file,
				ignore.ID+ignore.Reason), "")
		}
	}
	return p, nil
}

// An Ignored finding is one that the policy accepts, or that a comment silences.
type Ignored struct {
	Finding
	Reason string `json:"reason"`
}

// A Summary counts findings.
type Summary struct {
	Total    int `json:"total"`
	Critical int `json:"critical"`
	High     int `json:"high"`
	Medium   int `json:"medium"`
	Low      int `json:"low"`
}

// A Ruling is what a policy makes of findings.
type Ruling struct {
	Passed     bool     `json:"passed"`
	Violations []string `json:"violations"`
	// Worst is the highest severity that is over its threshold.
	Worst Severity `json:"worst,omitempty"`
}

// Filter separates the findings that stand from those that are ignored today.
func (p Policy) Filter(findings []Finding) (standing []Finding, ignored []Ignored) {
	reasons := map[string]string{}
	for _, ignore := range p.Ignore {
		if ignore.Expires.IsZero() || time.Now().Format(time.DateOnly) <= ignore.Expires.Format(time.DateOnly) {
			reasons[strings.ToLower(ignore.ID)] = ignore.Reason
		}
	}
	standing = slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool {
		for _, name := range append([]string{f.ID, f.CVE, f.Rule}, f.Aliases...) {
			if reason, accepted := reasons[strings.ToLower(name)]; accepted {
				ignored = append(ignored, Ignored{f, reason})
				return true
			}
		}
		if f.Silenced != "" {
			ignored = append(ignored, Ignored{f, f.Silenced})
		}
		return f.Silenced != ""
	})
	return standing, ignored
}

// Evaluate counts the findings that stand, and holds them to the thresholds.
func (p Policy) Evaluate(findings []Finding) (Summary, Ruling) {
	counts := map[Severity]int{}
	for _, f := range findings {
		counts[f.Severity]++
	}
	ruling := Ruling{Passed: true, Violations: []string{}}
	for _, limit := range []struct {
		Severity
		most uint
	}{{High, p.Thresholds.High}, {Critical, p.Thresholds.Critical}} {
		if found := counts[limit.Severity]; uint(found) > limit.most {
			ruling.Passed, ruling.Worst = false, limit.Severity
			ruling.Violations = append(ruling.Violations, fmt.Sprintf("%s, where %d may stand",
				task.Count(found, strings.ToLower(string(limit.Severity))+" finding"), limit.most))
		}
	}
	return Summary{len(findings), counts[Critical], counts[High], counts[Medium], counts[Low]}, ruling
}

// A Comparison is how a scan differs from an earlier one.
type Comparison struct {
	With     string    `json:"with"`
	New      []Finding `json:"new"`
	Resolved []Finding `json:"resolved"`
	// Unknown are earlier findings that were not looked for this time.
	Unknown []Finding `json:"unknown,omitempty"`
}

// Compare tells what is new since the earlier findings, and what of those is gone.
func (o Outcome) Compare(earlier []Finding) Comparison {
	c, before, now := Comparison{New: []Finding{}, Resolved: []Finding{}}, map[string]bool{}, map[string]bool{}
	for _, f := range earlier {
		before[f.ID] = true
	}
	for _, f := range o.Findings {
		now[f.ID] = true
		if !before[f.ID] {
			c.New = append(c.New, f)
		}
	}
	for _, f := range earlier {
		switch {
		case now[f.ID]:
		case o.missed(f):
			c.Unknown = append(c.Unknown, f)
		default:
			c.Resolved = append(c.Resolved, f)
		}
	}
	return c
}

// missed reports whether the finding's scanner did not run, or did not get through its file.
func (o Outcome) missed(f Finding) bool {
	skipped := func(line string) bool { return strings.HasPrefix(line, f.Tool+" ") }
	troubled := func(line string) bool {
		trouble, own := strings.CutPrefix(line, f.Tool+": ")
		return own && (!slices.Contains(o.Run, f.Tool) || strings.Contains(trouble, f.File))
	}
	return slices.ContainsFunc(o.Skipped, skipped) || slices.ContainsFunc(o.Errors, troubled)
}
