// Package browse has the tools with which a model reads and searches files. The caller decides which files it may see,
// and how they are masked.
package browse

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"temper/internal/llm"
)

// MaxResult bounds what one call shows the model, and MaxLine one line of that.
const (
	MaxResult = 24 << 10
	MaxLine   = 2000
)

// Arguments are those of both tools.
type Arguments struct {
	Path, Pattern, Glob string
	Line, Count         int
}

// Tools describes read and search.
func Tools() []llm.Tool {
	return []llm.Tool{
		{
			Name: "read", Description: "Read a text file. A long one comes in parts.",
			Input: json.RawMessage(`{"type":"object","required":["path"],"properties":{"path":{"type":"string"},` +
				`"line":{"type":"integer","description":"The line to start at, from 1"},` +
				`"count":{"type":"integer","description":"How many lines"}}}`),
		},
		{
			Name: "search",
			Description: "Find the lines that match a regular expression. Without a pattern, list the files. " +
				"Ignored files are left out.",
			Input: json.RawMessage(`{"type":"object","properties":{"pattern":{"type":"string"},` +
				`"path":{"type":"string","description":"A folder or file to search"},` +
				`"glob":{"type":"string","description":"Only files such as *.go or src/**/*.ts"}}}`),
		},
	}
}

// Read returns the part of a file's text that the arguments ask for, masked.
func Read(in Arguments, name, text string, mask func(string) string) (string, error) {
	if strings.ContainsRune(text, 0) {
		return "", fmt.Errorf("%s is not UTF-8 text", name)
	}
	var part strings.Builder
	number, first := 0, max(in.Line, 1)
	for line := range strings.Lines(mask(text)) {
		number++
		if number < first {
			continue
		}
		if part.Len() > MaxResult || in.Count > 0 && number-first == in.Count {
			return fmt.Sprintf("%s(there is more, from line %d)", part.String(), number), nil
		}
		part.WriteString(CutLine(line, MaxLine))
		if len(line) > MaxLine {
			part.WriteByte('\n')
		}
	}
	if first > max(number, 1) {
		return "", fmt.Errorf("%s ends at line %d", name, number)
	}
	return part.String(), nil
}

// Fits reports whether a file matches the glob, from the project's top or from the folder that is searched.
// A glob without a slash matches in any folder.
func (in Arguments) Fits(name, below string) bool {
	glob := in.Glob
	if !strings.Contains(glob, "/") {
		glob = "**/" + cmp.Or(glob, "*")
	}
	return doublestar.MatchUnvalidated(path.Clean(glob), below) || doublestar.MatchUnvalidated(path.Clean(glob), name)
}

// Compile returns the pattern of a search.
func (in Arguments) Compile() (*regexp.Regexp, error) { return regexp.Compile("(?m)" + in.Pattern) }

// Search lists the files, or their lines that match. It matches masked text, so that neither a match nor its absence
// gives a secret away.
func Search(
	ctx context.Context, in Arguments, names []string, textOf func(name string) string,
	mask func(name, text string) string,
) (string, error) {
	const longestMatch = 300
	pattern, err := in.Compile()
	if err != nil {
		return "", err
	}
	var found strings.Builder
	for _, name := range names {
		if in.Pattern == "" {
			found.WriteString(name + "\n")
		} else if text := textOf(name); !strings.ContainsRune(text, 0) &&
			pattern.MatchString(strings.ReplaceAll(text, "\r\n", "\n")) {
			number := 0
			for line := range strings.Lines(mask(name, text)) {
				number, line = number+1, strings.TrimRight(line, "\r\n")
				if found.Len() <= MaxResult && pattern.MatchString(line) {
					fmt.Fprintf(&found, "%s:%d:%s\n", name, number, CutLine(line, longestMatch))
				}
			}
		}
		if found.Len() > MaxResult || ctx.Err() != nil {
			return found.String() + "(there is more; narrow the search)", nil
		}
	}
	return found.String(), nil
}

// CutLine shortens a line that is already masked.
func CutLine(line string, limit int) string {
	if len(line) <= limit {
		return line
	}
	return fmt.Sprintf("%s… (%d more bytes)", line[:limit], len(line)-limit)
}
