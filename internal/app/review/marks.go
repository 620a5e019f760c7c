package review

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"temper/internal/lazy"
	"temper/internal/task"
)

// A Mark is something that the judge knows of a file or of a line.
type Mark struct {
	// Label names its kind, and Output is what a check printed, if that bears on it.
	Label, Text, Output string
	// Line is zero where the judge names none. With Original it counts in the file as it was before.
	Line     int
	Original bool
	// subject, if set, is a name that the line has.
	subject string
}

const secretLabel = "Secret"

// mark gives the files their marks. Lines are named only if the verdict is on the very tree that is shown, and
// those of the original files only if the diff is from the base.
func mark(files []*File, v *task.Verdict, isShown, fromBase bool) {
	byPath := map[string]*File{}
	for _, f := range files {
		byPath[f.Path] = f
	}
	add := func(name string, m Mark) {
		if !isShown || m.Original && !fromBase {
			m.Line = 0
		}
		if f := byPath[name]; f != nil {
			f.Marks = append(f.Marks, m)
		}
	}
	for _, u := range v.Unchecked {
		add(u.File, Mark{Label: "Unchecked", Text: "no check would notice if this file broke: it needs " + u.Needs})
	}
	for _, warning := range v.Warnings {
		for _, f := range files {
			if line, _ := placeIn(warning, f.Path); line > 0 && strings.HasPrefix(warning, f.Path+":") {
				add(f.Path, Mark{Label: "Warning", Text: warning, Line: line})
			}
		}
	}
	if v.Mutants != nil {
		for _, fault := range v.Mutants.Survivors {
			add(fault.File, Mark{Label: "No test notices", Text: fault.Change, Line: fault.Line})
		}
	}
	for _, leak := range v.Secrets {
		add(leak.File, Mark{Label: secretLabel, Text: "this holds " + leak.What, Line: leak.Line})
	}
	for _, doubt := range v.Doubts {
		subject, _, _ := strings.Cut(doubt, " ")
		for _, f := range files {
			if line, named := placeIn(doubt, f.Path); named {
				add(f.Path, Mark{Label: "Doubt", Text: doubt, Line: line, subject: subject})
			}
		}
	}
	if v.Outcome == task.Review || v.Doubtful {
		markHeldBack(files, v, add)
	}
}

// markHeldBack marks the files for which the work needs a review. What the checks printed goes to the lines that it
// names, or else to the first of those files.
func markHeldBack(files []*File, v *task.Verdict, add func(string, Mark)) {
	var unplaced []string
	output := v.Findings
	for _, f := range files {
		if slices.ContainsFunc(v.Secrets, func(l task.Leak) bool { return l.File == f.Path }) {
			continue
		}
		m := Mark{Label: "Needs review", Text: v.Reason, Output: v.Findings}
		line, named := placeIn(v.Reason, f.Path)
		if line == 0 && f.IsGuard && f.change.Old.Exists() {
			// The failure is that of the original test, and runners often leave out its folder.
			line, _ = placeIn(v.Findings, path.Base(f.Path))
			m.Original = true
		}
		if line > 0 {
			m.Line, output = line, ""
			add(f.Path, m)
		} else if named {
			unplaced = append(unplaced, f.Path)
		}
	}
	for _, name := range unplaced {
		add(name, Mark{Label: "Needs review", Text: v.Reason, Output: output})
		output = ""
	}
}

var (
	withinName = lazy.Regexp(`[\w.-]$`)
	afterName  = lazy.Regexp(`^(?:(?::|", line )(\d+)|$|[^\w./-]|\.(?:\s|$))`)
)

// placeIn reports whether a text names a file, and returns the first line of it that it names, or zero.
func placeIn(text, file string) (line int, named bool) {
	for from := 0; line == 0; {
		at := strings.Index(text[from:], file)
		if at < 0 {
			break
		}
		start := from + at
		from = start + len(file)
		after := afterName().FindStringSubmatch(text[from:])
		if after != nil && !withinName().MatchString(text[max(start-1, 0):start]) {
			line, _ = strconv.Atoi(after[1])
			named = named || start == 0 || text[start-1] != '/'
		}
	}
	return line, named
}

// placeMarks moves each mark to its line, if that is shown.
func (f *File) placeMarks() {
	f.Marks = slices.DeleteFunc(f.Marks, func(m Mark) bool {
		at := slices.IndexFunc(f.Lines, m.isOn)
		if at >= 0 {
			f.Lines[at].Marks = append(f.Lines[at].Marks, m)
		}
		return at >= 0
	})
}

func (m Mark) isOn(line Line) bool {
	switch {
	case m.Line == 0:
		return m.subject != "" && line.Kind != Remark && strings.Contains(line.Text, m.subject+"(")
	case m.Original:
		return line.Old == m.Line
	}
	return line.New == m.Line
}

// MarkCount counts the file's marks, on its lines too.
func (f *File) MarkCount() int {
	count := len(f.Marks)
	for _, line := range f.Lines {
		count += len(line.Marks)
	}
	return count
}
