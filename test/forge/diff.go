package forge

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A hunk is a stretch of a diff.
type hunk struct {
	path, text  string
	left, right span
}

type span struct{ first, count int }

func (s span) has(line int) bool { return s.first <= line && line < s.first+s.count }

func (h *hunk) has(side string, line int) bool {
	if side == "LEFT" {
		return h.left.has(line)
	}
	return h.right.has(line)
}

var hunkHeader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)
})

func (r *Repo) hunks(args ...string) (hunks []*hunk) {
	diff := must(r.hub.git(r.Dir, "", append([]string{"diff", "--find-renames", "--no-prefix"}, args...)...))
	for file := range strings.SplitSeq(diff, "\ndiff --git ") {
		var path string
		var current *hunk
		for line := range strings.Lines(file) {
			if match := hunkHeader().FindStringSubmatch(line); match != nil {
				number := func(i int) int { return must(strconv.Atoi(cmp.Or(match[i], "1"))) }
				current = &hunk{path: path, left: span{number(1), number(2)}, right: span{number(3), number(4)}}
				hunks = append(hunks, current)
			}
			if current != nil {
				current.text += line
			} else if (strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")) &&
				line[4:] != "/dev/null\n" {
				path = strings.TrimRight(line[4:], "\t\n")
				if unquoted, err := strconv.Unquote(path); err == nil {
					path = unquoted
				}
			}
		}
	}
	return hunks
}
