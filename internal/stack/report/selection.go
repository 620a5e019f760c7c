package report

import (
	"slices"
	"strings"

	"temper/internal/proc"
)

// A Selection asks a check's runners for only some of their tests. A runner may always run more.
// Shims find it in Check.Dir, as SelectionFile.
type Selection struct {
	// Files are those whose tests are wanted. If there are none, all are.
	Files []TestFile `json:"files"`
	// StopAtFailure is true if one failure is all that is asked about.
	StopAtFailure bool `json:"stopAtFailure"`
}

// SelectionFile is the name of a Selection as JSON.
const SelectionFile = "selection.json"

// A TestFile is a file of the checkout, by its absolute path.
type TestFile struct {
	Path string `json:"path"`
	Text string `json:"-"`
	// Names are the Identifiers of the tests that are wanted. If there are none, all are.
	Names []string `json:"names"`
}

// With returns the files whose paths end in any of the ways. There may be no selection.
func (s *Selection) With(endings ...string) []TestFile {
	if s == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Files), func(f TestFile) bool {
		return !slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(f.Path, ending) })
	})
}

// Stops reports whether there is a selection that asks to stop at the first failure.
func (s *Selection) Stops() bool { return s != nil && s.StopAtFailure }

// Identifier returns what a test is called in its source: the name of its function, or its title.
func (fs Formats) Identifier(name string) string {
	if before, _, found := strings.Cut(name, "["); found && !strings.Contains(before, " ") {
		name = before
	}
	own := fs.OwnName(name)
	if strings.Contains(name, " > ") || strings.Contains(own, " ") && !strings.Contains(own, "(") {
		return own
	}
	if end := strings.IndexAny(own, "/( "); end > 0 {
		own = own[:end]
	}
	return AfterLast(own, ".")
}

// AddArguments gives more arguments to a script's last call, if that is the right one and has no "--" of its own.
func (c *Check) AddArguments(isCall func(words []string) bool, arguments ...string) {
	calls, _ := proc.Calls(c.Script)
	if len(calls) == 0 {
		return
	}
	if last := calls[len(calls)-1]; isCall(last.Words) && !slices.Contains(last.Words, "--") &&
		strings.HasSuffix(c.Script, last.Text) {
		for _, argument := range arguments {
			c.Script += " " + proc.Quote(argument)
		}
	}
}
