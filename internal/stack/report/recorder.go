package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"temper/internal/condense"
)

// A Recorder is where parsers put what they learn: the report, and the lines that explain its failures.
type Recorder struct {
	Report

	root    string
	mask    func(string) string
	excerpt *condense.Excerpt
	// seen counts the tests of each name.
	seen map[string]int
	// stream is the label of the output that is being read; see Format.Stream.
	stream string
}

// AddRunner records that a runner has reported. Without that, the check counts as a plain script.
func (r *Recorder) AddRunner(name string) {
	if !slices.Contains(r.Runners, name) {
		r.Runners = append(r.Runners, name)
	}
}

// Add records a test. A second one of the same name is another test, so a pass never hides a failure.
func (r *Recorder) Add(name string, outcome Outcome) {
	name = r.mask(r.inStream(name))
	r.seen[name]++
	if n := r.seen[name]; n > 1 {
		name = fmt.Sprintf("%s #%d", name, n)
	}
	r.Tests[name] = outcome
}

// AddTestFile records a file that a runner lists as if it were a test, because it reported no test of its own.
func (r *Recorder) AddTestFile(name string, outcome Outcome) {
	name = r.inStream(name)
	r.Units[name] = Silent
	if outcome == Failed {
		r.Units[name] = BrokenUnlisted
	}
}

func (r *Recorder) inStream(name string) string {
	if r.stream == "" {
		return name
	}
	return r.stream + " > " + name
}

// Explain keeps a heading and the lines under it for the findings, ahead of the rest of the output.
func (r *Recorder) Explain(heading string, lines ...string) {
	r.excerpt.Pin(append([]string{heading}, lines...))
}

// ExplainFailure is Explain for a message from a report file.
func (r *Recorder) ExplainFailure(name, message string) {
	r.Explain("FAIL "+name, strings.Split(r.Clean(message), "\n")...)
}

// NewExcerpt returns an empty one, for output that belongs to one test.
func (r *Recorder) NewExcerpt() *condense.Excerpt { return condense.New(r.mask) }

// AddOutput takes a line of ordinary output, which the findings quote if it looks like an error.
func (r *Recorder) AddOutput(line string) { r.excerpt.Add(line) }

// Clean takes colours and the checkout's own path out of text. Parsers get their lines clean.
func (r *Recorder) Clean(text string) string {
	if strings.IndexByte(text, ansi.ESC) >= 0 {
		text = ansi.Strip(text)
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "file://"+r.root, ""), r.root, "")
}

// A Tally counts tests by outcome. It serves runners that end with totals, and may not name every test before.
// The zero Tally is ready for use.
type Tally map[Outcome]int

// Add records a named test, and counts it.
func (t *Tally) Add(r *Recorder, name string, outcome Outcome) {
	t.Count(outcome)
	r.Add(name, outcome)
}

// Count counts a test without recording it.
func (t *Tally) Count(outcome Outcome) {
	if *t == nil {
		*t = Tally{}
	}
	(*t)[outcome]++
}

// Settle records as unnamed the tests of the totals that were not counted, and empties the tally.
func (t *Tally) Settle(r *Recorder, totals Tally) {
	for outcome, total := range totals {
		if unnamed := total - (*t)[outcome]; unnamed > 0 {
			r.Unnamed[outcome] += unnamed
		}
	}
	*t = nil
}

// Totals reads a summary such as "3 passed, 1 failed" by the words that follow its numbers.
func Totals(summary string, meaning map[string]Outcome) Tally {
	found := Tally{}
	words := strings.FieldsFunc(summary, func(r rune) bool { return r == ' ' || r == ',' || r == ';' })
	for i := 1; i < len(words); i++ {
		if n, err := strconv.Atoi(words[i-1]); err == nil && meaning[words[i]] != 0 {
			found[meaning[words[i]]] += n
		}
	}
	return found
}

// IsNumber reports whether text is a count.
func IsNumber(text string) bool {
	_, err := strconv.ParseUint(text, 10, 32)
	return err == nil
}
