package lint

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"
	"sync"

	"temper/internal/task"
	"temper/internal/textfile"
)

// The limits on one file.
const (
	MaxMegabytes = 16
	MaxDepth     = 200
	// maxSuggestions bounds the searches for a near name, each of which looks at every known one.
	maxSuggestions = 30
	// maxComparisons bounds findings times the secrets on their lines. Only a huge file on one line comes near it.
	maxComparisons = 10_000_000
)

// A File is being linted, and collects the findings.
type File struct {
	Path string
	// Text is UTF-8 with Unix line ends, however the file was saved.
	Text string

	tree     *tree
	format   string
	findings []Finding
	// lines are those of the text, and assigned holds the secrets of each that has a finding.
	lines    []string
	assigned map[int][]string
	// comparisons counts the secrets that were looked for in messages.
	comparisons int
	// severities holds the lesser severity of some rules, which is empty for none.
	severities map[string]Severity
	notes      *notes
}

// A tree is the files of one run, and what has been worked out from them.
type tree struct {
	fs.FS
	// paths are those that the run was given.
	paths  []string
	shared sync.Map
	// published has the findings of checks that span files.
	published  []Finding
	publishing sync.Mutex
}

func (f *File) lint(formats []Format) {
	defer func() {
		if cause := recover(); cause != nil {
			f.failOn(cause)
		}
	}()
	err := f.read()
	i := slices.IndexFunc(formats, func(format Format) bool { return format.names(f.Path) })
	if i < 0 {
		i = slices.IndexFunc(formats, func(format Format) bool {
			return format.mayHave(f.Path) && format.Recognises(f)
		})
	}
	// Only its content could have told whether a file that may not be read is of some format.
	if i < 0 && !errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
		return
	}
	f.format = unknownFormat
	if i >= 0 {
		f.format = formats[i].Name
	}
	switch {
	case errors.Is(err, errTooLarge):
		f.Refuse(1, fmt.Sprintf("the file is larger than the limit of %d MB", MaxMegabytes))
	case err != nil:
		f.Error(1, ruleUnreadable, err.Error(), "check the file's permissions")
	case strings.Contains(f.Text, "\x00"):
		f.Error(1, ruleUnreadable, "the file is not text: it holds a NUL byte", "save it as UTF-8")
	default:
		formats[i].Check(f)
		if formats[i].Shallow {
			f.MarkGap(1, f.Text, "")
		}
		f.readComments()
		if f.isJinja() {
			f.MarkTemplate()
		}
	}
}

func (f *File) failOn(recovered any) { f.Fail(fmt.Errorf("%v", recovered)) }

type readError string

func (e readError) Error() string { return string(e) }

const errTooLarge = readError("too large")

// read fills in the text, or for a file that is too large, enough of it to recognise.
func (f *File) read() error {
	info, err := fs.Stat(f.tree.FS, f.Path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fs.ErrNotExist
	}
	file, err := f.tree.Open(f.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info.Size() > MaxMegabytes<<20 {
		f.Text, _ = textfile.Decode(f.Path, io.LimitReader(file, 64<<10), 1)
		return errTooLarge
	}
	f.Text, err = textfile.Decode(f.Path, file, MaxMegabytes)
	return err
}

// Tail returns the file's name after that of its folder, in lower case. The folders above say nothing about a file.
func (f *File) Tail() string {
	return strings.ToLower(path.Join(path.Base(path.Dir(f.Path)), path.Base(f.Path)))
}

// FS returns the files that this one stands among.
func (f *File) FS() fs.FS { return f.tree.FS }

// Neighbour reads another file, or returns nil. What is reported to that file goes nowhere.
func (f *File) Neighbour(path string) *File {
	other := &File{Path: path, tree: f.tree}
	if other.read() != nil {
		return nil
	}
	return other
}

// Exists reports whether there is a file or folder at a path.
func (f *File) Exists(path string) bool {
	return Shared(f, "exists "+path, func() bool {
		_, err := fs.Stat(f.tree.FS, path)
		return err == nil
	})
}

// Shared works something out once for all the files of a run, such as what a folder declares.
func Shared[T any](f *File, key string, compute func() T) T {
	once, _ := f.tree.shared.LoadOrStore(key, sync.OnceValue(compute))
	return once.(func() T)()
}

// Error reports something that the real tool would reject.
func (f *File) Error(line int, rule, message, hint string) {
	f.Report(Error, line, rule, message, hint)
}

// Warn gives advice.
func (f *File) Warn(line int, rule, message, hint string) {
	f.Report(Warning, line, rule, message, hint)
}

// WarnBroken reports something that the real tool accepts and that will not work, such as a reference that leads
// nowhere. It is only a warning, since what is missing may live elsewhere, but a change that adds one is sent back.
func (f *File) WarnBroken(line int, rule, message, hint string) {
	before := len(f.findings)
	f.Warn(line, rule, message, hint)
	if len(f.findings) > before {
		f.findings[before].Broken = true
	}
}

// Doubt runs a check, and reports as WarnBroken does those of its errors that may not hold.
func (f *File) Doubt(check func(), mayNotHold func(Finding) bool) {
	before := len(f.findings)
	check()
	for i := before; i < len(f.findings); i++ {
		if found := &f.findings[i]; found.Severity == Error && !found.Unchecked() && mayNotHold(*found) {
			found.Severity, found.Broken = Warning, true
		}
	}
}

// Refuse reports that the file is past a limit, which the message states.
func (f *File) Refuse(line int, message string) {
	f.Error(line, ruleLimit, message, "split or simplify the file")
}

// Fail reports that the check itself has gone wrong. The file has not been checked, and so does not pass.
func (f *File) Fail(cause error) {
	f.format = cmp.Or(f.format, unknownFormat)
	message := mask("Temper failed while checking this file: "+cause.Error(), f.secrets())
	f.add(Error, 1, RuleUnfinished, message, "report this as a fault in Temper")
}

// RefuseDepth reports that the file nests too deeply.
func (f *File) RefuseDepth(line int) {
	f.Refuse(line, fmt.Sprintf("nesting is deeper than the limit of %d levels", MaxDepth))
}

// Downgrade makes warnings of what the rules, which spaces separate, find from here on.
func (f *File) Downgrade(rules string) { f.setSeverity(rules, Warning) }

// Suppress drops what the rules find from here on.
func (f *File) Suppress(rules string) { f.setSeverity(rules, "") }

func (f *File) setSeverity(rules string, severity Severity) {
	if f.severities == nil {
		f.severities = map[string]Severity{}
	}
	for rule := range strings.FieldsSeq(rules) {
		f.severities[rule] = severity
	}
}

// Report adds a finding. However many there are, none is dropped.
func (f *File) Report(severity Severity, line int, rule, message, hint string) {
	if lesser, ok := f.severities[rule]; ok {
		severity = lesser
		if severity == "" {
			return
		}
	}
	if f.comparisons > maxComparisons {
		return
	}
	line = max(line, 1)
	secrets := f.secretsAt(line)
	f.add(severity, line, rule, mask(message, secrets), mask(hint, secrets))
	f.comparisons += len(secrets)
	if f.comparisons > maxComparisons {
		f.add(Error, line, ruleLimit, "this line is past the limit of findings and secrets on one line", "split it")
	}
}

func (f *File) add(severity Severity, line int, rule, message, hint string) {
	f.findings = append(f.findings, Finding{
		Path: f.Path, Line: line, Rule: f.format + "/" + rule, Severity: severity,
		Message: task.Clip(message, 600), Hint: task.Clip(hint, 600),
	})
}

// Suggest returns a hint that names what a mistyped name surely means, or else the fallback.
func (f *File) Suggest(typed string, known iter.Seq[string], fallback string) string {
	if len(f.findings) > maxSuggestions {
		return fallback
	}
	if nearest := task.Nearest(typed, known); nearest != "" && task.IsSlip(typed, nearest) {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return fallback
}

// TooDeep refuses text, which starts at a line, if its brackets nest past the limit.
// It guards parsers that recurse.
func (f *File) TooDeep(line int, text string) bool {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '(', '[', '{':
			// The bracket of a terminal's colour code is never closed.
			if text[i] == '[' && HasSuffix(text[:i], `\033`, `\e`, `\x1b`, "\x1b") {
				continue
			}
			depth++
			if depth > MaxDepth {
				f.RefuseDepth(line + strings.Count(text[:i], "\n"))
				return true
			}
		case ')', ']', '}':
			depth = max(depth-1, 0)
		}
	}
	return false
}

// HasSuffix reports whether text ends in any of the suffixes.
func HasSuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}
