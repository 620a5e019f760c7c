package lint

import (
	"path"
	"strings"
)

// notes are what the built-in checks learnt of a file that bears on what others say of it.
type notes struct {
	template bool
	// secrets holds the values that no message may quote, by line.
	secrets map[int][]string
	vouched map[int]bool
	whole   string
	// comments holds the ignore comments, by the line that each is for.
	comments map[int][]comment
}

// MarkPartOf records the folder that the format's own program is to be given for this file.
func (f *File) MarkPartOf(dir string) { f.note().whole = dir }

// PartOf returns the folder that the format's own program is to be given for this file, or "".
func (l Linted) PartOf() string {
	if l.notes == nil {
		return ""
	}
	return l.notes.whole
}

func (f *File) note() *notes {
	if f.notes == nil {
		f.notes = &notes{}
	}
	return f.notes
}

// MarkTemplate records that something has to fill the file in before its own program can read it.
func (f *File) MarkTemplate() { f.note().template = true }

// IsTemplate reports whether something has to fill the file in before its own program can read it.
func (l Linted) IsTemplate() bool { return l.notes != nil && l.notes.template }

// isJinja reports whether the file has Jinja's marks, and lies where a role keeps its templates.
func (f *File) isJinja() bool {
	role, _, found := strings.Cut(f.Path, "/templates/")
	return found && (path.Base(path.Dir(role)) == "roles" || f.Exists(path.Join(role, "tasks"))) &&
		(strings.Contains(f.Text, "{{") || strings.Contains(f.Text, "{%"))
}

// MarkValid records that a line is surely valid, though an older program may not know it.
func (f *File) MarkValid(line int) {
	if f.note().vouched == nil {
		f.notes.vouched = map[int]bool{}
	}
	f.notes.vouched[line] = true
}

// IsMarkedValid reports whether the built-in checks know a line to be valid.
func (l Linted) IsMarkedValid(line int) bool { return l.notes != nil && l.notes.vouched[line] }
