package impact

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"temper/internal/lazy"
)

// A patch is one file's part of a diff.
type patch struct {
	name string
	// action is what happens to the file as a whole.
	action Action
	// lines are those of its hunks, with the headings.
	lines []string
}

var (
	hunkHeading = lazy.Regexp(`^@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@`)
	// liveObject matches the names of the files that kubectl diff compares: group, version, kind, namespace and name.
	liveObject = lazy.Regexp(`(?:^|/)(?:LIVE|MERGED)-[^/]*/(?:.*?\.)??v\d\w*\.([A-Z]\w*)\.([^./]*)\.(.+)$`)
)

// readUnified reads a diff of git's, diff's or kubectl's.
func (i *Impact) readUnified(lines []string) bool {
	patches := split(lines)
	if len(patches) == 0 {
		return false
	}
	i.Format = "diff"
	var files []patch
	for _, p := range patches {
		if object := liveObject().FindStringSubmatch(p.name); object != nil {
			i.Format, i.Changes = kubernetes, append(i.Changes, Change{
				Resource: objectName(object[1], object[2], object[3]), Action: p.action, kind: object[1],
				detail: strings.Join(p.lines, "\n"),
			})
		} else {
			files = append(files, p)
		}
	}
	i.Changes = append(i.Changes, declaredChanges(files)...)
	return true
}

// readFragment reads lines with + and - before them, and no heading.
func (i *Impact) readFragment(lines []string) bool {
	changes := declaredChanges([]patch{{name: "the text", action: Update, lines: lines}})
	// Without a resource in them, they may as well be a list.
	if slices.ContainsFunc(changes, func(c Change) bool { return c.kind != "" }) {
		i.Format, i.Changes = "diff", changes
	}
	return i.Format != Unknown
}

// split returns a diff's files.
// A hunk's heading says how long it is, so that a removed "-- line" is not taken for a file's name.
func split(lines []string) (patches []patch) {
	var oldLeft, newLeft int
	// named is true from git's heading for a file up to its first hunk.
	named := false
	for n, line := range lines {
		last := len(patches) - 1
		starts := strings.HasPrefix(line, "--- ") && n+1 < len(lines) && strings.HasPrefix(lines[n+1], "+++ ")
		// People shorten diffs by hand, and leave the lengths as they were.
		certain := starts && n+2 < len(lines) && strings.HasPrefix(lines[n+2], "@@")
		switch sign := line[:min(len(line), 1)]; {
		case strings.HasPrefix(line, "diff --git "):
			_, name, _ := strings.Cut(strings.ReplaceAll(line, `"`, ""), " b/")
			patches, named, oldLeft, newLeft = append(patches, patch{
				name: cmp.Or(name, path.Base(line)), action: Update,
			}), true, 0, 0
		case certain || starts && oldLeft <= 0 && newLeft <= 0:
			from, to := fileName(line, "a/"), fileName(lines[n+1], "b/")
			if !named {
				patches, last = append(patches, patch{}), last+1
			}
			patches[last], named, oldLeft, newLeft = (patch{name: cmp.Or(to, from), action: Update}), false, 0, 0
			if from == "" {
				patches[last].action = Create
			} else if to == "" {
				patches[last].action = Delete
			}
		case last < 0, strings.HasPrefix(line, "+++ ") && len(patches[last].lines) == 0:
		case named && strings.HasPrefix(line, "new file mode"):
			patches[last].action = Create
		case named && strings.HasPrefix(line, "deleted file mode"):
			patches[last].action = Delete
		case strings.HasPrefix(line, "@@"):
			if found := hunkHeading().FindStringSubmatch(line); found != nil {
				oldLeft, _ = strconv.Atoi(cmp.Or(found[2], "1"))
				newLeft, _ = strconv.Atoi(cmp.Or(found[4], "1"))
				// Where git names the file, an empty side may be only that of a diff without context.
				if object := liveObject().MatchString(patches[last].name); object && found[1] == "0" && oldLeft == 0 {
					patches[last].action = Create
				} else if object && found[3] == "0" && newLeft == 0 {
					patches[last].action = Delete
				}
			}
			patches[last].lines = append(patches[last].lines, line)
		case !named && strings.Trim(sign, "+- ") == "":
			patches[last].lines = append(patches[last].lines, line)
			if sign != "+" {
				oldLeft--
			}
			if sign != "-" {
				newLeft--
			}
		}
	}
	return patches
}

// fileName returns the name in a line that starts with --- or +++, or "" for no file.
func fileName(line, prefix string) string {
	name, _, _ := strings.Cut(line[len("--- "):], "\t")
	name = strings.Trim(name, `" `)
	if name == "/dev/null" {
		return ""
	}
	return strings.TrimPrefix(name, prefix)
}
