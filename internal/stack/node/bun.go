package node

import (
	"strings"

	"temper/internal/lazy"
	"temper/internal/stack/report"
)

var (
	// bunResult matches a test's line, with the marks for a pipe or those for a terminal.
	bunResult = lazy.Regexp(`^(\((?:pass|fail|skip|todo)\)|[✓✗»✎]) (.*?)(?: \[[\d.]+m?s\])?$`)
	bunFile   = lazy.Regexp(`^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$`)
	bunTotal  = lazy.Regexp(`^ *\d+ (?:pass|fail|skip|todo|errors?)$`)
	bunRecap  = lazy.Regexp(`^\d+ tests? (?:failed|skipped|todo):$`)
)

// bunTest reads `bun test`, from its banner to its totals.
type bunTest struct {
	*report.Recorder
	// recapping is true while tests are being listed a second time.
	running, recapping bool
	file               string
	// since are the lines since the last result. A failure's reason comes before its line.
	since  []string
	totals string
	tally  report.Tally
}

func (b *bunTest) Line(text string) bool {
	if strings.HasPrefix(text, "bun test v") {
		*b = bunTest{Recorder: b.Recorder, running: true}
		b.AddRunner("bun test")
	}
	if !b.running {
		return false
	}
	result, file := bunResult().FindStringSubmatch(text), bunFile().FindStringSubmatch(text)
	switch {
	case result != nil && !b.recapping:
		b.result(result[1], b.file+" > "+result[2])
	case file != nil:
		b.file, b.since = file[1], nil
	case text == "# Unhandled error between tests":
		b.Units[b.file] = report.BrokenUnlisted
	case bunRecap().MatchString(text):
		b.recapping = true
	case bunTotal().MatchString(text):
		b.totals += " " + text
	case strings.HasPrefix(text, "Ran ") && b.totals != "":
		// Bun counts a file that does not load among the failed tests, and always names those.
		b.tally.Settle(b.Recorder, report.Totals(b.totals, map[string]report.Outcome{
			"pass": report.Passed, "skip": report.Skipped, "todo": report.Skipped,
		}))
		b.running = false
	case result == nil:
		const most = 20
		b.since = append(b.since[max(len(b.since)-most, 0):], text)
		return false
	}
	return true
}

func (b *bunTest) result(mark, name string) {
	outcome := report.Skipped
	switch mark {
	case "(pass)", "✓":
		outcome = report.Passed
	case "(fail)", "✗":
		outcome = report.Failed
		b.Explain("FAIL "+name, b.since...)
	}
	b.tally.Add(b.Recorder, name, outcome)
	b.since = nil
}

func (b *bunTest) End() {}
