package rust

import (
	"cmp"
	"path"
	"strings"

	"temper/internal/stack/report"
)

// buildUnit is the unit that is Broken when Cargo could not compile the tests.
const buildUnit = "cargo build"

func reports() report.Format {
	return report.Format{
		Instrument: func(check *report.Check) error {
			if !strings.Contains(check.Script, "--no-fail-fast") {
				check.Script = strings.ReplaceAll(check.Script, "cargo test", "cargo test --no-fail-fast")
			}
			return nil
		},
		Parsers: func(r *report.Recorder) []report.Parser { return []report.Parser{&cargo{Recorder: r}} },
		// A doctest is named like "src/lib.rs - sum".
		TrimName: func(name string) string { return report.AfterLast(name, ".rs - ") },
	}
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
