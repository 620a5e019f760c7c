package rust

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"temper/internal/stack"
	"temper/internal/stack/report"
	"temper/internal/task"
)

// buildUnit is the unit that is Broken when Cargo could not compile the tests.
const buildUnit = "cargo build"

func reports() report.Format {
	return report.Format{
		Instrument: instrument,
		Parsers:    func(r *report.Recorder) []report.Parser { return []report.Parser{&cargo{Recorder: r}} },
		// A doctest is named like "src/lib.rs - sum".
		TrimName: func(name string) string { return report.AfterLast(name, ".rs - ") },
	}
}

func instrument(check *report.Check) error {
	if !strings.Contains(check.Script, "--no-fail-fast") && !check.Only.Stops() {
		check.Script = strings.ReplaceAll(check.Script, "cargo test", "cargo test --no-fail-fast")
	}
	var names, targets []string
	for _, file := range check.Only.With(".rs") {
		declared := testNames(file.Path, file.Text)
		if len(file.Names) > 0 {
			declared = file.Names
		}
		// A doctest, or a test that a macro makes, has no function to go by.
		if len(declared) == 0 || slices.ContainsFunc(declared, func(name string) bool {
			return !strings.Contains(file.Text, "fn "+name)
		}) {
			return nil
		}
		names, targets = append(names, declared...), task.Union(targets, []string{targetOf(file.Path)})
	}
	if slices.Contains(targets, "--tests") {
		targets = []string{"--tests"}
	}
	isTest := func(words []string) bool {
		namesTargets := func(word string) bool {
			return stack.MatchAny(word, "--lib", "--doc", "--test*", "--bin*", "--all-targets")
		}
		return len(words) > 1 && words[0] == "cargo" && words[1] == "test" && !slices.ContainsFunc(words, namesTargets)
	}
	if len(names) > 0 {
		check.AddArguments(isTest, slices.Concat(targets, []string{"--"}, names)...)
	}
	return nil
}

// targetOf returns the option that builds the tests in a file. Each of those under tests is a program of its own,
// unless the manifest says otherwise.
func targetOf(file string) string {
	dir := path.Dir(file)
	settings, _ := os.ReadFile(path.Join(path.Dir(dir), manifest))
	if path.Base(dir) != "tests" || len(settings) == 0 || strings.Contains(string(settings), "[[test]]") {
		return "--tests"
	}
	return "--test=" + strings.TrimSuffix(path.Base(file), ".rs")
}

// cargo reads Rust's test harness, one test binary after another.
type cargo struct {
	*report.Recorder
	binary  string
	running bool
	tally   report.Tally
}

func (c *cargo) Line(text string) bool {
	word, rest, _ := strings.Cut(strings.TrimLeft(text, " "), " ")
	switch {
	case word == "Running" && strings.Contains(rest, "/deps/"):
		// "tests/api.rs (target/debug/deps/api-1a2b)"
		c.End()
		c.binary, _, _ = strings.Cut(path.Base(rest), "-")
	case word == "Doc-tests":
		c.End()
		c.binary = rest
	case word == "running" && isTestCount(rest):
		c.End()
		c.running = true
	case strings.HasPrefix(text, "error: could not compile "):
		c.AddRunner("cargo test")
		c.Units[buildUnit] = report.BrokenUnlisted
		return false
	case !c.running || word != "test":
		return false
	case strings.HasPrefix(rest, "result: "):
		c.AddRunner("cargo test")
		c.tally.Settle(c.Recorder, report.Totals(rest, map[string]report.Outcome{
			"passed": report.Passed, "failed": report.Failed, "ignored": report.Skipped,
		}))
		c.running = false
	default:
		name, result, _ := strings.Cut(rest, " ... ")
		result, _, _ = strings.Cut(result, ",")
		// A doctest is named by its line, which any edit above it changes.
		name, _, _ = strings.Cut(name, " (line ")
		outcomes := map[string]report.Outcome{"ok": report.Passed, "FAILED": report.Failed, "ignored": report.Skipped}
		if outcome := outcomes[result]; outcome != 0 {
			c.tally.Add(c.Recorder, strings.TrimPrefix(c.binary+"::"+name, "::"), outcome)
		}
	}
	return true
}

func isTestCount(text string) bool {
	return text == "1 test" || strings.HasSuffix(text, " tests") && report.IsNumber(strings.Fields(text)[0])
}

func (c *cargo) End() {
	if c.running {
		name := cmp.Or(c.binary, "the test binary") + " exited before its tests had finished"
		c.AddRunner("cargo test")
		c.Add(name, report.Failed)
		c.Explain(name)
	}
	c.running, c.tally = false, nil
}
