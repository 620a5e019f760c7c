// Package shell checks the syntax of sh and Bash scripts. It runs nothing.
package shell

import (
	"errors"
	"io"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"temper/internal/lazy"
	"temper/internal/lint"
)

var (
	interpreter = lazy.Regexp(`^#![^\n]*\b(ba|da|a)?sh\b`)
	// placeholder matches the marks of Jinja, Go's templates, ERB, Terraform and Autoconf.
	placeholder = lazy.Regexp(`\{\{[-\s]|\{%|<%|%\{|\$\$\{|@[A-Z_]+@`)
	// unbalanced matches the faults at which every shell stops. For others, the parser is stricter than Bash, which
	// reads arithmetic and expansions only when it comes to them.
	unbalanced = lazy.Regexp("without closing quote|without matching `[({]` with|must end with|can only be used|" +
		"must be followed by (`(then|do|in)`|a statement)|can only immediately follow")
)

// Format returns the format of shell scripts.
func Format() lint.Format {
	return lint.Format{
		Name: "shell", Extensions: []string{".sh", ".bash"}, Check: check, Shallow: true,
		Recognises: func(f *lint.File) bool {
			// An installer may carry an archive after its last line.
			return (!strings.HasPrefix(f.Text, "#!") || interpreter().MatchString(f.Text)) &&
				!strings.Contains(f.Text, "\x00")
		},
	}
}

func check(f *lint.File) {
	_, err := Parse(f.Text)
	fault, isFault := errors.AsType[syntax.ParseError](err)
	switch {
	case err == nil:
	case errors.Is(err, errTooDeep):
		f.RefuseDepth(1)
	case placeholder().MatchString(f.Text):
		f.MarkTemplate()
	case isFault && unbalanced().MatchString(fault.Text):
		f.Error(int(fault.Pos.Line()), "syntax", fault.Text, "close what is open, or quote it")
	case isFault:
		f.WarnBroken(int(fault.Pos.Line()), "syntax", fault.Text, "see whether the shell takes this line")
	}
}

// Parse reads a script as Bash does, unless it nests too deeply.
func Parse(script string) (*syntax.File, error) {
	return syntax.NewParser().Parse(depthGuard{strings.NewReader(script)}, "")
}

var errTooDeep = errors.New("the script nests too deeply")

// A depthGuard stops the parser, which recurses and reads a little at a time, once its calls go too deep.
// Counting brackets would not do, since a script has many that never close.
type depthGuard struct{ io.Reader }

func (g depthGuard) Read(p []byte) (int, error) {
	const callsForALevel = 25
	if runtime.Callers(callsForALevel*lint.MaxDepth, make([]uintptr, 1)) > 0 {
		return 0, errTooDeep
	}
	return g.Reader.Read(p)
}
