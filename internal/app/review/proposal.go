package review

import (
	"context"
	"strings"
)

// A proposal is the source of a change to config files: its unified diff, already masked.
type proposal string

func (p proposal) list(context.Context) (files []*File, _ error) {
	var at position
	var hunks *strings.Builder
	isNew := false
	for line := range strings.Lines(string(p)) {
		name, isNewName := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "+++ b/")
		switch betweenHunks := at.left <= 0; {
		case betweenHunks && strings.HasPrefix(line, "--- "):
			isNew = line == "--- /dev/null\n"
		case betweenHunks && isNewName:
			hunks = &strings.Builder{}
			file := &File{Path: name, hunks: hunks.String}
			if isNew {
				file.Note = "new"
			}
			files = append(files, file)
		case hunks != nil:
			at.advance(line)
			hunks.WriteString(line)
		}
	}
	return files, nil
}

func (proposal) load(_ context.Context, files, _ []*File, _ Query) error {
	for _, f := range files {
		f.Sums = sumsOf(f.hunks())
	}
	return nil
}
