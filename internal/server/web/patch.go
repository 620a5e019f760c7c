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

// A patch is a unified diff as it is shown. Masking may have changed it, so it need not be one that applies.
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

func readPatch(text string) (p patch) {
	var file *patchedFile
	// left counts the lines that the hunk still has, on both sides together.
	var before, after, left, shown int
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		named, isGit := strings.CutPrefix(line, "diff --git ")
		isName := left <= 0 && (strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ "))
		if isGit || file == nil || isName && line[0] == '-' && before+after > 0 {
			_, name, _ := strings.Cut(named, " b/")
			file, before, after, left = &patchedFile{Name: name}, 0, 0, 0
			if shown < shownLines {
				p.Files = append(p.Files, file)
			}
		}
		one := patchLine{Class: "note", Text: task.Clip(line, shownLineBytes)}
		switch hunk := hunkHeading().FindStringSubmatch(line); {
		case isName && line[4:] != "/dev/null":
			file.Name = strings.TrimSpace(strings.TrimPrefix(line[4:], map[byte]string{'-': "a/", '+': "b/"}[line[0]]))
			continue
		case isGit || isName || left <= 0 && strings.HasPrefix(line, "index "):
			continue
		case hunk != nil:
			number := func(i int) int {
				n, _ := strconv.Atoi(cmp.Or(hunk[i], "1"))
				return n
			}
			one.Class, before, after, left = "hunk", number(1), number(3), number(2)+number(4)
		case strings.HasPrefix(line, "+"):
			one.Class, one.New, after, left, file.Added, p.Added = "add", after, after+1, left-1, file.Added+1, p.Added+1
		case strings.HasPrefix(line, "-"):
			one.Class, one.Old, before, left, file.Removed, p.Removed = "del", before, before+1, left-1, file.Removed+1, p.Removed+1
		case strings.HasPrefix(line, " "):
			one.Class, one.Old, one.New, before, after, left = "", before, after, before+1, after+1, left-2
		}
		if shown++; shown <= shownLines {
			file.Lines = append(file.Lines, one)
		}
	}
	p.Unshown = max(shown-shownLines, 0)
	return p
}
