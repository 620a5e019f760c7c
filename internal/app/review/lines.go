package review

import (
	"cmp"
	"strconv"
	"strings"

	"temper/internal/lazy"
	"temper/internal/task"
)

// longestLine is the most bytes that are shown of one line.
const longestLine = 4000

// A Line is one of a file's diff.
type Line struct {
	Kind LineKind
	// Text is without the sign in front.
	Text string
	// Old and New are its numbers, and zero on a side that does not have it.
	Old, New int
	Marks    []Mark
}

// A LineKind says what has happened to a line. The pages use its values as CSS classes.
type LineKind string

// The kinds. A heading starts a hunk, and a remark is git's or the masker's.
const (
	Kept    LineKind = ""
	Added   LineKind = "add"
	Removed LineKind = "del"
	Heading LineKind = "hunk"
	Remark  LineKind = "note"
)

var hunkHeading = lazy.Regexp(`^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

// A position is where in a file's diff the next line is.
type position struct {
	// before and after are its numbers in the old file and in the new one.
	before, after int
	// left counts the lines that the hunk still has, on both sides together.
	left int
}

func sumsOf(hunks string) *Sums {
	return &Sums{Added: strings.Count(hunks, "\n+"), Removed: strings.Count(hunks, "\n-")}
}

// readHunks returns the first lines of one file's hunks, and counts the others.
func readHunks(hunks string) (lines []Line, unshown int) {
	var at position
	for text := range strings.Lines(hunks) {
		if len(lines) == mostLines {
			return lines, strings.Count(hunks, "\n") - mostLines
		}
		lines = append(lines, at.advance(text))
	}
	return lines, 0
}

// advance returns a line with its kind and numbers, and moves past it.
func (at *position) advance(text string) Line {
	rest := strings.TrimSuffix(strings.TrimSuffix(text[1:], "\n"), "\r")
	line := Line{Kind: Remark, Text: task.Clip(rest, longestLine)}
	switch text[0] {
	case '+':
		line.Kind, line.New = Added, at.after
		at.after++
		at.left--
	case '-':
		line.Kind, line.Old = Removed, at.before
		at.before++
		at.left--
	case ' ':
		line.Kind, line.Old, line.New = Kept, at.before, at.after
		at.before++
		at.after++
		at.left -= 2
	}
	if hunk := hunkHeading().FindStringSubmatch(text); hunk != nil {
		number := func(i int) int {
			n, _ := strconv.Atoi(cmp.Or(hunk[i], "1"))
			return n
		}
		line.Kind, line.Text = Heading, "@"+line.Text
		*at = position{before: number(1), after: number(3), left: number(2) + number(4)}
	}
	return line
}
