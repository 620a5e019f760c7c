package git

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// DiffWithRenames is Diff, with one change for a file that has moved. Its Old entry has the earlier path.
func (r Repo) DiffWithRenames(ctx context.Context, from, to string) ([]Change, error) {
	// The limit keeps git from comparing thousands of files with each other. It still finds those that are the same.
	fields, err := r.List(ctx,
		"diff-tree", "-r", "-z", "--raw", "--find-renames", "-l200", "--ignore-submodules=none", from, to)
	if err != nil {
		return nil, err
	}
	var changes []Change
	for ; len(fields) >= 2; fields = fields[2:] {
		// ":oldmode newmode oldid newid status", then the path, or for a rename both.
		meta, before := strings.Fields(fields[0][1:]), fields[1]
		if meta[4][0] == 'R' {
			fields = fields[1:]
		}
		changes = append(changes, Change{
			Path: fields[1], Old: Entry{before, meta[0], meta[2]}, New: Entry{fields[1], meta[1], meta[3]},
		})
	}
	return changes, nil
}

// BothPaths returns the paths that the changes have, before and after.
func BothPaths(changes []Change) []string {
	var paths []string
	for _, change := range changes {
		paths = append(paths, change.Old.Path, change.New.Path)
	}
	return slices.Compact(paths)
}

// Hunks are the bodies of patches, by the ids that they lead from and to. An id is empty where there is no file.
type Hunks map[[2]string]string

// Hunks returns those of some changes between two trees, with so many lines of context. It takes all files for text.
func (r Repo) Hunks(ctx context.Context, from, to string, around int, changes []Change) (Hunks, error) {
	hunks := Hunks{}
	if len(changes) == 0 {
		return hunks, nil
	}
	patch, err := r.Raw(ctx, "", append([]string{
		"diff-tree", "-r", "--find-renames", "--ignore-submodules=none", "--text", "--full-index",
		"--unified=" + strconv.Itoa(around), from, to, "--",
	}, BothPaths(changes)...)...)
	// Each line of a file has a sign in front, so none can pass for a heading.
	for section := range strings.SplitSeq(patch, "\ndiff --git ") {
		heading, body, hasBody := strings.Cut(section, "\n@@ ")
		_, index, _ := strings.Cut(heading, "\nindex ")
		if fields := strings.Fields(index); len(fields) > 0 {
			before, after, _ := strings.Cut(fields[0], "..")
			text := ""
			if hasBody {
				text = "@@ " + strings.TrimSuffix(body, "\n") + "\n"
			}
			hunks[[2]string{idOrNone(before), idOrNone(after)}] = text
		}
	}
	return hunks, err
}

func idOrNone(id string) string {
	if strings.Trim(id, "0") == "" {
		return ""
	}
	return id
}

// Of returns a change's hunks, and whether they are known. Among other files, git may have paired a rename otherwise.
func (h Hunks) Of(change Change) (string, bool) {
	before, after := idOrNone(change.Old.ID), idOrNone(change.New.ID)
	if text, known := h[[2]string{before, after}]; known || before == after {
		return text, true
	}
	// A file that becomes a link is taken out, and put in again.
	removed, wasRemoved := h[[2]string{before, ""}]
	added, wasAdded := h[[2]string{"", after}]
	return removed + added, wasRemoved && wasAdded
}
