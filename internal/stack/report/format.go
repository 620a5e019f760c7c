package report

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"temper/internal/proc"
)

// A Format is how one language's test runners are made to report, and how their reports are read.
// With the zero Format, they are still understood if they print TAP or write JUnit XML.
type Format struct {
	// Instrument changes a check before it runs, so that the runners name every test and take no result from a
	// cache. It is called for every check, since any script may start any runner. If nil, checks run as they are.
	Instrument func(*Check) error

	// Parsers returns a new parser for each runner whose output is read. If nil, none is.
	Parsers func(*Recorder) []Parser
	// QuotesOutput is true if the runners repeat what their tests print, which may look like another runner's report.
	// Their parsers then see each line before TAP's and those of the other languages.
	QuotesOutput bool

	// Stream recognises the line with which a runner of many tasks starts one. That task's later lines begin with the
	// label, a colon and a space, among those of the others, and are read as an output of their own.
	Stream func(line string) (label string, found bool)

	// Files are shell patterns for the names of the reports that Instrument has the runners write to Check.Dir.
	// Such a name starts with the runner's and a dot. ReadFile reads one of them, and is needed only with Files.
	Files    []string
	ReadFile func(r *Recorder, runner string, file io.Reader) error

	// Crawlers are the runners that open every source file, whether or not a test loads it.
	Crawlers []string

	// IsTestFile recognises a TAP result that stands for a whole file. If nil, every result is a test's.
	IsTestFile func(name string) bool

	// A test that moves to another file or class is known again by its own name, which is what follows the last
	// "::" or " > " in its full name. OwnName finds it in a name of another shape, and TrimName takes more off the
	// front of it. Without these, a moved test whose name has another shape counts as lost.
	OwnName  func(full string) (own string, found bool)
	TrimName func(name string) string
}

// A Check is a check that is about to run.
type Check struct {
	Script string
	// Env holds the variables that the check would have. Those put into Added replace them.
	Env, Added proc.Env
	// Dir is a folder outside the checkout, for the scripts that instrument a runner and the reports that they write.
	Dir string
	// Only, if set, are the tests that are wanted.
	Only *Selection
}

// Formats are those of all the languages.
type Formats []Format

// Instrument returns the check as every format has changed it. Its Dir must be empty.
func (fs Formats) Instrument(check Check) (Check, error) {
	check.Added = proc.Env{}
	if check.Only != nil {
		encoded, _ := json.Marshal(check.Only)
		if err := os.WriteFile(filepath.Join(check.Dir, SelectionFile), encoded, 0o600); err != nil {
			return Check{}, fmt.Errorf("tell the test runners what to run: %w", err)
		}
	}
	for _, f := range fs {
		if f.Instrument == nil {
			continue
		}
		if err := f.Instrument(&check); err != nil {
			return Check{}, fmt.Errorf("prepare the test runners to report: %w", err)
		}
	}
	return check, nil
}

// OwnName returns the part of a test's name that stays when it moves to another file, class or module.
func (fs Formats) OwnName(name string) string {
	name, _, _ = strings.Cut(name, " #")
	for _, f := range fs {
		if f.OwnName == nil {
			continue
		}
		if own, found := f.OwnName(name); found {
			return own
		}
	}
	name = AfterLast(AfterLast(name, "::"), " > ")
	for _, f := range fs {
		if f.TrimName != nil {
			name = f.TrimName(name)
		}
	}
	return name
}

// AfterLast returns what follows the last separator in a name, or the whole name if it has none.
func AfterLast(name, separator string) string {
	if at := strings.LastIndex(name, separator); at >= 0 {
		return name[at+len(separator):]
	}
	return name
}
