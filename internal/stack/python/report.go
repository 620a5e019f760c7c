package python

import (
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"temper/internal/stack/report"
)

//go:embed shim.py
var shim []byte

//go:embed select.py
var selectPlugin []byte

func reports() report.Format {
	return report.Format{
		Instrument: instrument,
		Parsers: func(r *report.Recorder) []report.Parser {
			return []report.Parser{&pytest{Recorder: r}, &unittest{Recorder: r}}
		},
		QuotesOutput: true,
		OwnName:      unittestMethod,
	}
}

func instrument(check *report.Check) error {
	const options = " -rfEsxXp --tb=short --continue-on-collection-errors"
	check.Added["PYTEST_ADDOPTS"] = strings.TrimSpace(check.Env["PYTEST_ADDOPTS"] + options)
	if len(check.Only.With(".py")) > 0 || check.Only.Stops() {
		check.Added["PYTEST_ADDOPTS"] += " -p temper_select"
		check.Added["PYTHONPATH"] = strings.TrimPrefix(check.Env["PYTHONPATH"]+":"+check.Dir, ":")
		if err := os.WriteFile(filepath.Join(check.Dir, "temper_select.py"), selectPlugin, 0o600); err != nil {
			return err
		}
	}
	// The overlay's Python runs this file as it starts.
	file := filepath.Join(check.Dir, "temper_shim.py")
	check.Added["TEMPER_PYTHON_SHIM"] = file
	return os.WriteFile(file, shim, 0o600)
}

// unittestMethod turns "test_sum (test_calc.Tests.test_sum)" into "test_sum".
func unittestMethod(name string) (string, bool) {
	method, class, found := strings.Cut(name, " (")
	return method, found && strings.HasSuffix(class, ")") && !strings.Contains(method, " ")
}

// pytest reads the short test summary, which instrument asks for, and the totals after it.
type pytest struct {
	*report.Recorder
	inSummary bool
	tally     report.Tally
}

func (p *pytest) Line(text string) bool {
	if strings.HasPrefix(text, "=") && strings.Contains(text, " short test summary info ") {
		p.inSummary = true
		p.AddRunner("pytest")
		return true
	}
	if p.inSummary {
		if word, rest, _ := strings.Cut(text, " "); p.result(word, rest) {
			return word != "FAILED" && word != "ERROR"
		}
	}
	// "== 1 failed, 2 passed in 0.12s ==", or the same without the rules.
	summary, took, found := strings.Cut(strings.Trim(text, "= "), " in ")
	seconds, _, _ := strings.Cut(took, "s")
	if _, err := strconv.ParseFloat(seconds, 64); !found || err != nil || len(summary) > 200 {
		return false
	}
	if !p.inSummary && !strings.HasPrefix(text, "=") && summary != "no tests ran" {
		return false
	}
	counts := report.Totals(summary, map[string]report.Outcome{
		"passed": report.Passed, "failed": report.Failed,
		"skipped": report.Skipped, "xfailed": report.Skipped, "xpassed": report.Skipped,
	})
	if len(counts) > 0 || summary == "no tests ran" || strings.Contains(summary, "deselected") {
		p.AddRunner("pytest")
	}
	p.tally.Settle(p.Recorder, counts)
	p.inSummary = false
	return false
}

func (p *pytest) result(word, rest string) bool {
	outcome := map[string]report.Outcome{
		"PASSED": report.Passed, "FAILED": report.Failed, "ERROR": report.Failed,
		"XFAIL": report.Skipped, "XPASS": report.Skipped,
	}[word]
	if outcome == 0 {
		return word == "SKIPPED" // These lines name a place in a file rather than a test.
	}
	name := rest
	if outcome != report.Passed {
		name = withoutMessage(rest)
	}
	file, _, isTest := strings.Cut(name, "::")
	if !isTest {
		p.Units[file] = report.Broken
		return true
	}
	p.Units[file] = report.Reported
	// A test whose teardown fails is listed twice.
	if first := p.Tests[name]; first != 0 && (word == "ERROR" || word == "PASSED" && first == report.Failed) {
		p.Tests[name] = report.Failed
		p.tally.Count(outcome)
	} else {
		p.tally.Add(p.Recorder, name, outcome)
	}
	return true
}

// withoutMessage cuts "test[a - b] - message" after the test's id.
func withoutMessage(text string) string {
	name, _, _ := strings.Cut(text, " - ")
	if strings.Contains(name, "[") && !strings.HasSuffix(name, "]") {
		if id, _, found := strings.Cut(text, "] - "); found {
			return id + "]"
		}
		return text
	}
	return name
}

func (p *pytest) End() {}

// unittest reads the names of failures and the totals, and between them the lines of shim.py.
// Without those, as in a Python that is not the checkout's own, the tests that pass are only counted.
type unittest struct {
	*report.Recorder
	// ruled is true after a line of equals signs, and ending after the line that says how many tests ran.
	ruled, ending bool
	ran           int
	failed        []string
	tally         report.Tally
	// block is the traceback being read.
	block []string
}

func (u *unittest) Line(text string) bool {
	afterRule := u.ruled
	u.ruled = strings.HasPrefix(text, "==========") && strings.Trim(text, "=") == ""
	word, name, _ := strings.Cut(text, ": ")
	switch {
	case word == "unittest passed":
		u.tally.Add(u.Recorder, name, report.Passed)
	case word == "unittest skipped":
		u.tally.Add(u.Recorder, name, report.Skipped)
	case afterRule && (word == "FAIL" || word == "ERROR"):
		u.endTraceback()
		// A subtest's parameters follow the test's name.
		name, _, _ = strings.Cut(name, ") ")
		name = strings.TrimSuffix(name, ")") + ")"
		if len(u.failed) == 0 || u.failed[len(u.failed)-1] != name {
			u.failed = append(u.failed, name)
		}
		u.block = []string{text}
	case strings.HasPrefix(text, "Ran ") &&
		(strings.Contains(text, " test in ") || strings.Contains(text, " tests in ")):
		u.endTraceback()
		count, _, _ := strings.Cut(text[len("Ran "):], " ")
		ran, err := strconv.Atoi(count)
		u.ran, u.ending = ran, err == nil
	case u.ending && text != "":
		u.conclude(text)
	case u.block != nil:
		// The end of a traceback says most.
		const most = 14
		if strings.Trim(text, "-=^~ ") != "" {
			u.block = append(u.block, text)
		}
		if len(u.block) > most && !strings.HasPrefix(u.block[1], "AssertionError") {
			u.block = append(u.block[:1], u.block[2:]...)
		}
		u.block = u.block[:min(len(u.block), most)]
	default:
		return false
	}
	return true
}

func (u *unittest) endTraceback() {
	if u.block != nil {
		u.Explain(u.block[0], u.block[1:]...)
		u.block = nil
	}
}

// conclude reads "OK (skipped=1)" or "FAILED (failures=1, expected failures=2)".
func (u *unittest) conclude(text string) {
	u.AddRunner("unittest")
	skipped := 0
	_, details, _ := strings.Cut(strings.TrimSuffix(text, ")"), "(")
	for detail := range strings.SplitSeq(details, ", ") {
		if kind, count, _ := strings.Cut(detail, "="); kind != "failures" && kind != "errors" {
			n, _ := strconv.Atoi(count)
			skipped += n
		}
	}
	for _, name := range u.failed {
		switch what, _, _ := strings.Cut(name, " "); {
		case strings.Contains(name, "unittest.loader._FailedTest"):
			u.Units[what] = report.BrokenUnlisted
		case slices.Contains([]string{"setUpClass", "tearDownClass", "setUpModule", "tearDownModule"}, what):
			u.Units[name] = report.BrokenUnlisted
		default:
			u.Add(name, report.Failed)
		}
	}
	counted := report.Tally{report.Skipped: skipped, report.Passed: u.ran - skipped - len(u.failed)}
	if len(u.tally) > 0 {
		counted = nil
	}
	u.tally.Settle(u.Recorder, counted)
	u.failed, u.ending = nil, false
}

func (u *unittest) End() { u.endTraceback() }
