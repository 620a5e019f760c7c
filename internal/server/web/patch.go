package web

import (
	"cmp"
	"strconv"
	"strings"

	"temper/internal/lazy"
	"temper/internal/task"
)

// A page shows so many lines of a diff, and so many bytes of each. It says what it leaves out.
const shownLines, shownLineBytes = 3000, 4000

// A patch is a unified diff as it is shown. Masking may have changed it, so it may not apply.
type patch struct {
	Files          []*patchedFile
	Added, Removed int
	// Unshown counts the lines past the limit.
	Unshown int
}

type patchedFile struct {
	Name           string
	Added, Removed int
	Lines          []patchLine
}

type patchLine struct {
	// Class is add, del, hunk or note, and is empty for a line that stays.
	Class, Text string
	Old, New    int
}

var hunkHeading = lazy.Regexp(`^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

// A position is where in a file's diff the next line is.
type position struct {
	// before and after are its numbers in the old file and in the new one.
	before, after int
	// left counts the lines that the hunk still has, on both sides together.
	left int
}

func readPatch(text string) (p patch) {
	var file *patchedFile
	var at position
	lines := 0
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		names, isGitHeading := strings.CutPrefix(line, "diff --git ")
		betweenHunks := at.left <= 0
		isOldName := betweenHunks && strings.HasPrefix(line, "--- ")
		isNewName := betweenHunks && strings.HasPrefix(line, "+++ ")
		if isGitHeading || file == nil || isOldName && at.before+at.after > 0 {
			_, name, _ := strings.Cut(names, " b/")
			file, at = &patchedFile{Name: name}, position{}
			if lines < shownLines {
				p.Files = append(p.Files, file)
			}
		}
		switch {
		case isOldName:
			file.rename(line[len("--- "):], "a/")
		case isNewName:
			file.rename(line[len("+++ "):], "b/")
		case isGitHeading, betweenHunks && strings.HasPrefix(line, "index "):
		default:
			read := at.advance(line)
			p.count(file, read)
			lines++
			if lines <= shownLines {
				file.Lines = append(file.Lines, read)
			}
		}
	}
	p.Unshown = max(lines-shownLines, 0)
	return p
}

// rename takes the file's name from a heading, unless that is of a side on which the file is missing.
func (f *patchedFile) rename(name, prefix string) {
	if name != "/dev/null" {
		f.Name = strings.TrimSpace(strings.TrimPrefix(name, prefix))
	}
}

func (p *patch) count(file *patchedFile, line patchLine) {
	switch line.Class {
	case "add":
		file.Added++
		p.Added++
	case "del":
		file.Removed++
		p.Removed++
	}
}

// advance returns a line with its class and numbers, and moves past it.
func (at *position) advance(text string) patchLine {
	line := patchLine{Class: "note", Text: task.Clip(text, shownLineBytes)}
	switch hunk := hunkHeading().FindStringSubmatch(text); {
	case hunk != nil:
		number := func(i int) int {
			n, _ := strconv.Atoi(cmp.Or(hunk[i], "1"))
			return n
		}
		line.Class = "hunk"
		*at = position{before: number(1), after: number(3), left: number(2) + number(4)}
	case strings.HasPrefix(text, "+"):
		line.Class, line.New = "add", at.after
		at.after++
		at.left--
	case strings.HasPrefix(text, "-"):
		line.Class, line.Old = "del", at.before
		at.before++
		at.left--
	case strings.HasPrefix(text, " "):
		line.Class, line.Old, line.New = "", at.before, at.after
		at.before++
		at.after++
		at.left -= 2
	}
	return line
}
