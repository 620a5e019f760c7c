package report

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/condense"
	"temper/internal/proc"
	"temper/internal/secret"
)

// maxLine bounds a line of a check's output.
const maxLine = 64 << 10

// A Parser follows one runner's output among whatever else a check prints. It sees the output of every check, in
// any language, so it must take only lines that are surely its runner's.
type Parser interface {
	// Line returns true to take the line. No other parser then sees it, and the findings do not quote it.
	Line(text string) bool
	// End is called after the last line.
	End()
}

// A Reader takes a check's output as it is written.
type Reader struct {
	proc.Lines
	*Recorder

	formats Formats
	// streams has the parsers for each label. Lines that have none are the stream "".
	streams map[string][]Parser
	keys    secret.KeyFilter
}

// NewReader returns a Reader for a check that runs under root, which is taken out of all paths.
func (fs Formats) NewReader(root string, mask func(string) string) *Reader {
	r := &Reader{formats: fs, Recorder: &Recorder{
		Report: Report{Tests: map[string]Outcome{}, Units: map[string]UnitState{}, Unnamed: map[Outcome]int{}},
		root:   root + "/", mask: mask, excerpt: condense.New(mask), seen: map[string]int{},
	}}
	r.streams = map[string][]Parser{"": r.newParsers()}
	r.Lines = proc.Lines{Each: r.read, Max: maxLine}
	return r
}

func (r *Reader) newParsers() []Parser {
	var first, last []Parser
	for _, f := range r.formats {
		switch {
		case f.Parsers == nil:
		case f.QuotesOutput:
			first = append(first, f.Parsers(r.Recorder)...)
		default:
			last = append(last, f.Parsers(r.Recorder)...)
		}
	}
	return slices.Concat(first, []Parser{&tap{Recorder: r.Recorder, formats: r.formats}}, last)
}

func (r *Reader) read(raw []byte) {
	line := r.keys.Line(r.Clean(string(raw)))
	label, text, _ := strings.Cut(line, ": ")
	if label == "" || r.streams[label] == nil {
		label, text = "", line
		r.openStream(line)
	}
	r.stream = label
	for _, parser := range r.streams[label] {
		if parser.Line(text) {
			return
		}
	}
	r.AddOutput(line)
}

func (r *Reader) openStream(line string) {
	for _, f := range r.formats {
		if f.Stream == nil {
			continue
		}
		if label, found := f.Stream(line); found && r.streams[label] == nil {
			r.streams[label] = r.newParsers()
		}
	}
}

// End is called after the check's last output, and before any of its files are read.
func (r *Reader) End() {
	r.Flush()
	for _, r.stream = range slices.Sorted(maps.Keys(r.streams)) {
		for _, parser := range r.streams[r.stream] {
			parser.End()
		}
	}
	r.stream = ""
}

// Excerpt returns at most limit bytes that explain why the check failed.
func (r *Reader) Excerpt(limit int) string { return r.excerpt.Text(limit) }

// Collect reads the reports that runners wrote to the folder given to Instrument.
func (r *Reader) Collect(dir string) error {
	// A check may have left links, which must not be followed.
	if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
		return errors.New(dir + " is no longer a folder")
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		matches := func(pattern string) bool {
			matched, _ := filepath.Match(pattern, entry.Name())
			return matched
		}
		runner, _, _ := strings.Cut(entry.Name(), ".")
		for _, f := range r.formats {
			if entry.Type().IsRegular() && slices.ContainsFunc(f.Files, matches) {
				read := func(file io.Reader) error { return f.ReadFile(r.Recorder, runner, file) }
				err = errors.Join(err, readFile(filepath.Join(dir, entry.Name()), read))
			}
		}
	}
	return err
}

// CollectJUnit reads those of the files that are JUnit reports.
func (r *Reader) CollectJUnit(paths []string) error {
	var err error
	for _, path := range paths {
		read := func(file io.Reader) error { return ReadJUnit(r.Recorder, "JUnit XML", file) }
		err = errors.Join(err, readFile(path, read))
	}
	return err
}

func readFile(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("read a test report: %w", err)
	}
	defer file.Close()
	if err := read(file); err != nil {
		return fmt.Errorf("read the test report %s: %w", path, err)
	}
	return nil
}
