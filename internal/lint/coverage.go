package lint

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// A Gap is a part of a file that the built-in checks cannot vouch for.
type Gap struct {
	Path string
	// Part is a digest. It is the same before and after a change that leaves the part alone.
	Part string
	// Needs says what would check the part. It is empty where the format's own program would.
	Needs string
}

// gap is the severity of the findings that become Gaps, and taken that of those that fill a report's Taken.
const (
	gap   Severity = "gap"
	taken Severity = "taken"
)

// MarkGap records that a part of the file, which starts at a line and has this text, has not been checked.
func (f *File) MarkGap(line int, text, needs string) {
	f.findings = append(f.findings, Finding{
		Path: f.Path, Line: line, Severity: gap, Message: needs, Hint: fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))),
	})
}

// MarkTaken records that the check has taken another file in, and could have rejected it.
func (f *File) MarkTaken(name string) {
	f.findings = append(f.findings, Finding{Path: name, Severity: taken})
}

// IsFault reports whether the finding is an error or a warning, and no mark.
func (f Finding) IsFault() bool { return f.Severity != gap && f.Severity != taken }

// takeMarks moves the marks out of the findings.
func (r *Report) takeMarks() {
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
		switch f.Severity {
		case gap:
			r.Gaps = append(r.Gaps, Gap{f.Path, f.Hint, f.Message})
		case taken:
			r.Taken = append(r.Taken, f.Path)
		}
		return !f.IsFault()
	})
}
