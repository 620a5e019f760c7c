// Package lint checks config files without running them. Each format has a package below this one.
//
// An error means that the format's own tool would reject the file, and a warning is advice.
// What cannot be judged from the files at hand is no error.
// A file whose check could not be finished has an error too, so that it never passes.
package lint

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"temper/internal/lazy"
)

// Severity says whether a finding is fatal.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// A Finding is one thing that is wrong with a file.
type Finding struct {
	Path string `json:"file"`
	Line int    `json:"line"`
	// Rule is the format's name and the kind of fault, such as kubernetes/unknown-field.
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Hint     string   `json:"hint"`
	// Broken marks a warning which says that the file will not work, unless something outside the repository helps.
	Broken bool `json:"broken,omitempty"`
}

// The rules that say that a file has not been checked to its end, after the format's name.
const (
	// RuleUnfinished is for a check that has crashed, or has run out of time.
	RuleUnfinished = "unfinished"
	ruleLimit      = "limit"
	ruleUnreadable = "unreadable"
)

// unknownFormat is that of a file whose check ended before it was recognised.
const unknownFormat = "unknown"

// Unchecked reports whether the finding says that its file has not been checked to its end.
// Any fault may hide behind it.
func (f Finding) Unchecked() bool {
	return HasSuffix(f.Rule, "/"+RuleUnfinished, "/"+ruleLimit, "/"+ruleUnreadable)
}

// String returns the finding on two lines, of which the first is in the form that editors follow.
func (f Finding) String() string {
	flat := strings.NewReplacer("\n", " ")
	return fmt.Sprintf("%s:%d: %s: %s [%s]\n    %s", flat.Replace(f.Path), f.Line, f.Severity, flat.Replace(f.Message),
		f.Rule, flat.Replace(f.Hint))
}

// A Format is one kind of config file.
type Format struct {
	Name string
	// Named reports whether a slash-separated path alone shows a file to be of this format.
	Named func(path string) bool
	// A file that no format names is of the first one that has its extension and recognises its content.
	Extensions []string
	Recognises func(*File) bool
	// Check reports what it finds to the file.
	Check func(*File)
	// CheckRendering, if set, returns the findings in what the format's own program has rendered.
	CheckRendering func(*File, Rendering) []Finding
	// Shallow says that the built-in check knows only the syntax; the format's own validator must vouch for the rest.
	Shallow bool
}

// Assumed returns the format, changed to take every file for its own.
func (f Format) Assumed() Format {
	f.Named = func(string) bool { return true }
	return f
}

// A Linted file is one that was recognised.
type Linted struct {
	Path   string `json:"path"`
	Format string `json:"format"`

	notes *notes
}

// A Report holds files and findings, in order of path and line.
type Report struct {
	Files    []Linted  `json:"files"`
	Findings []Finding `json:"findings"`
	// Gaps are what the checks could not vouch for, and Taken the other files that they read and could have rejected.
	Gaps  []Gap    `json:"-"`
	Taken []string `json:"-"`
	// Ignored are the findings that a comment in their file has silenced. They are not among Findings.
	Ignored []Ignored `json:"ignored,omitempty"`
}

// place matches the lines and columns in a message, which move with any edit.
var place = lazy.Regexp(`:\d+|\bline \d+`)

// Identity is the same for a finding before and after an edit that only moves it.
func (f Finding) Identity() string { return f.Rule + place().ReplaceAllString(f.Message, "") }

// Errors returns the findings that are errors.
func (r Report) Errors() []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Severity != Error })
}

// Add merges another report into this one. The files' ignore comments apply to the findings of both.
func (r *Report) Add(other Report) {
	r.Files, r.Findings = append(r.Files, other.Files...), append(r.Findings, other.Findings...)
	r.Gaps, r.Taken = append(r.Gaps, other.Gaps...), append(r.Taken, other.Taken...)
	r.Ignored = append(r.Ignored, other.Ignored...)
	r.takeMarks()
	slices.SortFunc(r.Files, func(a, b Linted) int { return cmp.Compare(a.Path, b.Path) })
	r.applyComments()
	slices.SortFunc(r.Findings, byPlace)
	slices.SortFunc(r.Ignored, func(a, b Ignored) int { return byPlace(a.Finding, b.Finding) })
	// Several renderings may find one fault.
	r.Findings = slices.CompactFunc(r.Findings, isSame)
	r.Ignored = slices.CompactFunc(r.Ignored, func(a, b Ignored) bool { return isSame(a.Finding, b.Finding) })
}

func byPlace(a, b Finding) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Rule, b.Rule),
		cmp.Compare(a.Message, b.Message), cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Hint, b.Hint))
}

func isSame(a, b Finding) bool {
	return a.Path == b.Path && a.Line == b.Line && a.Rule == b.Rule && a.Message == b.Message
}

// Run lints those of the paths that are of one of the formats, in parallel, and passes over the rest.
// It may read any other file as a neighbour. It fails only when the context ends.
func Run(ctx context.Context, formats []Format, files fs.FS, paths []string) (Report, error) {
	tree := &tree{FS: files, paths: paths}
	paths = slices.Compact(slices.Sorted(slices.Values(Candidates(formats, paths))))
	linted := make([]*File, len(paths))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(paths)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(paths) && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				file := &File{Path: paths[i], tree: tree}
				file.lint(formats)
				file.Text, file.lines, file.assigned, linted[i] = "", nil, nil, file
			}
		})
	}
	// A parser cannot be interrupted, so it is not waited for.
	finished, finish := context.WithCancel(ctx)
	go func() {
		workers.Wait()
		finish()
	}()
	<-finished.Done()
	if ctx.Err() != nil {
		return Report{}, context.Cause(ctx)
	}
	all := Report{Findings: tree.published}
	for _, file := range linted {
		if file.format != "" {
			all.Files, all.Findings = append(all.Files,
				Linted{file.Path, file.format, file.notes}), append(all.Findings, file.findings...)
		}
	}
	report := Report{Files: []Linted{}, Findings: []Finding{}}
	report.Add(all)
	return report, nil
}

// Candidates returns the paths that may be of one of the formats, and reads nothing.
func Candidates(formats []Format, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return !slices.ContainsFunc(formats, func(f Format) bool { return f.names(path) || f.mayHave(path) })
	})
}

func (f Format) names(path string) bool { return f.Named != nil && f.Named(path) }

func (f Format) mayHave(path string) bool { return HasSuffix(path, f.Extensions...) }
