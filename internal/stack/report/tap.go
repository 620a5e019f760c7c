package report

import (
	"cmp"
	"slices"
	"strings"

	"temper/internal/lazy"
)

// tapResult matches a result, which must have a number or a dash to be told from other lines that start with "ok".
var tapResult = lazy.Regexp(`^(not )?ok (?:(?:\d+ )?(- )|\d+(?: |$))(.*)$`)

var tapPlan = lazy.Regexp(`^1\.\.\d+(?: *#.*)?$`)

// tap reads the Test Anything Protocol, with the nested tests and the details of its version 14.
type tap struct {
	*Recorder
	formats Formats
	started bool
	// early are the results before any version or plan. They are TAP only if a plan follows.
	early []string
	// heading is the last comment. Under tape it names a test, whose assertions are the results.
	heading                string
	hasVersion, awaitsPlan bool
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
	if strings.HasPrefix(text, "TAP version ") || tapPlan().MatchString(text) {
		t.start(text)
		return true
	}
	if !t.started {
		if tapResult().MatchString(text) {
			t.early = append(t.early, text)
		}
		return false
	}
	trimmed := strings.TrimLeft(text, " ")
	depth := (len(text) - len(trimmed)) / 4
	if name, ok := strings.CutPrefix(trimmed, "# Subtest: "); ok {
		t.endPoint()
		t.parents = append(t.parents[:min(depth, len(t.parents))], name)
		return true
	}
	if heading, ok := strings.CutPrefix(text, "# "); ok && t.hasVersion {
		t.heading = heading + ": "
	}
	result := tapResult().FindStringSubmatch(trimmed)
	if result != nil && (t.last == nil || (len(text)-len(trimmed))%4 == 0) {
		t.endPoint()
		failed, dashed, name := result[1] != "", result[2] != "", result[3]
		if !dashed {
			name = t.heading + name
		}
		// A test without a name is known by its number.
		if name == "" || strings.HasPrefix(name, "# ") {
			number := strings.Fields(strings.TrimPrefix(trimmed, "not "))[1]
			name = "test " + number + " " + name
		}
		t.point(name, depth, failed)
		return true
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

// start takes a version or a plan.
func (t *tap) start(text string) {
	t.started = true
	t.AddRunner("TAP")
	isVersion := strings.HasPrefix(text, "TAP")
	if isVersion {
		t.End()
		t.hasVersion, t.heading, t.early = true, "", nil
	}
	t.awaitsPlan = isVersion
	for _, line := range t.early {
		t.Line(line)
	}
	t.early = nil
	t.endPoint()
}

func (t *tap) point(description string, depth int, failed bool) {
	name, directive, _ := strings.Cut(" "+description, " # ")
	name = strings.TrimSpace(name)
	t.parents = t.parents[:min(depth, len(t.parents))]
	t.last = &tapPoint{name: strings.Join(append(slices.Clone(t.parents), name), " > "), outcome: Passed}
	directive = strings.ToUpper(directive)
	if strings.HasPrefix(directive, "SKIP") || strings.HasPrefix(directive, "TODO") {
		t.last.outcome = Skipped
	} else if failed {
		t.last.outcome = Failed
	}
}

// End counts a run that has broken off as a failure. An exception does that to tape.
func (t *tap) End() {
	t.endPoint()
	if t.awaitsPlan {
		t.awaitsPlan = false
		t.Unnamed[Failed]++
		t.Explain("the run ended early, after " + strings.TrimSuffix(cmp.Or(t.heading, "its start"), ": "))
	}
}

func (t *tap) endPoint() {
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
