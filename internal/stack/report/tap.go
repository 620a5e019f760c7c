package report

import (
	"slices"
	"strings"
)

// tap reads the Test Anything Protocol, with the nested tests and the details of its version 14.
type tap struct {
	*Recorder
	formats Formats
	started bool
	// parents are the names of the suites and tests around the present line.
	parents []string
	last    *tapPoint
}

// A tapPoint is a result whose details may still follow.
type tapPoint struct {
	name    string
	outcome Outcome
	suite   bool
	details []string
}

func (t *tap) Line(text string) bool {
	if strings.HasPrefix(text, "TAP version ") || strings.HasPrefix(text, "1..") && IsNumber(text[len("1.."):]) {
		t.started = true
		t.AddRunner("TAP")
		t.End()
		return true
	}
	if !t.started {
		return false
	}
	trimmed := strings.TrimLeft(text, " ")
	depth := (len(text) - len(trimmed)) / 4
	if name, ok := strings.CutPrefix(trimmed, "# Subtest: "); ok {
		t.End()
		t.parents = append(t.parents[:min(depth, len(t.parents))], name)
		return true
	}
	rest, failed := strings.CutPrefix(trimmed, "not ")
	if rest, ok := strings.CutPrefix(rest, "ok "); ok && (t.last == nil || (len(text)-len(trimmed))%4 == 0) {
		if number, name, _ := strings.Cut(rest, " "); IsNumber(number) {
			t.End()
			t.point(strings.TrimPrefix(name, "- "), depth, failed)
			return true
		}
	}
	if t.last == nil || trimmed == text && text != "" {
		return false
	}
	t.last.suite = t.last.suite || trimmed == "type: 'suite'"
	if t.last.outcome == Failed && len(t.last.details) < 40 && trimmed != "---" && trimmed != "..." {
		t.last.details = append(t.last.details, "  "+trimmed)
	}
	return true
}

func (t *tap) point(description string, depth int, failed bool) {
	name, directive, _ := strings.Cut(description, " # ")
	t.parents = t.parents[:min(depth, len(t.parents))]
	t.last = &tapPoint{name: strings.Join(append(slices.Clone(t.parents), name), " > "), outcome: Passed}
	directive = strings.ToUpper(directive)
	if strings.HasPrefix(directive, "SKIP") || strings.HasPrefix(directive, "TODO") {
		t.last.outcome = Skipped
	} else if failed {
		t.last.outcome = Failed
	}
}

func (t *tap) End() {
	point := t.last
	t.last = nil
	if point == nil {
		return
	}
	// A suite fails with its tests, and counts only when nothing in it explains that.
	explained := slices.Contains(point.details, "  failureType: 'subtestsFailed'")
	if point.suite && (point.outcome != Failed || explained) {
		return
	}
	isFile := func(f Format) bool { return f.IsTestFile != nil && f.IsTestFile(point.name) }
	switch {
	case point.suite:
		t.Units[point.name] = BrokenUnlisted
	case slices.ContainsFunc(t.formats, isFile):
		t.AddTestFile(point.name, point.outcome)
		return
	default:
		t.Add(point.name, point.outcome)
	}
	if point.outcome == Failed {
		t.Explain("not ok: "+point.name, point.details...)
	}
}
