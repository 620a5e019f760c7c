// Package console owns all that a command writes: its result in the chosen format, its progress, its errors and its
// exit code.
//
// Standard output carries the result alone. Everything else goes to standard error.
package console

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"temper/internal/cli/cmdflag"
	"temper/internal/cli/layout"
	"temper/internal/proc"
	"temper/internal/style"
	"temper/internal/task"
)

// Streams are the process's standard streams.
type Streams struct{ In, Out, Err *os.File }

// A Console is where one command reports.
type Console struct {
	Streams
	// Env is the environment, which says what the terminal can do.
	Env      proc.Env
	Output   Output
	Progress *Progress
	// Exit is the exit code of a command that returns no error.
	Exit int

	mask                           func(string) string
	verbose, debug, quiet, noColor bool
}

// New returns a console whose error messages go through mask.
func New(streams Streams, env proc.Env, mask func(string) string) *Console {
	return &Console{Streams: streams, Env: env, Progress: &Progress{out: streams.Err}, mask: mask}
}

// AddFlags adds the flags that say how much is shown, and whether in colour.
func (c *Console) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVarP(&c.quiet, "quiet", "q", false, "show no progress")
	flags.BoolVarP(&c.verbose, "verbose", "v", false, "also show prompts, and the agent's messages in full")
	flags.BoolVar(&c.debug, "debug", false, "show every event")
	flags.BoolVar(&c.noColor, "no-color", false, "use no colour")
	cmdflag.Excludes(flags, "quiet", "verbose", "debug")
}

// Start applies those flags to the progress, once they have been parsed, and starts its clock.
func (c *Console) Start() {
	c.Progress.detail, c.Progress.painter, c.Progress.started = c.Detail(), c.Painter(c.Err), time.Now()
}

// Detail returns how much the flags ask to be shown.
func (c *Console) Detail() Detail {
	switch {
	case c.debug:
		return Debug
	case c.verbose:
		return Verbose
	case c.quiet:
		return Silent
	}
	return unset
}

// Complain shows an error and what to try, with secrets masked.
func (c *Console) Complain(cause, try string) {
	text := "temper: " + strings.TrimSpace(cause) + "\n"
	if try != "" {
		text += "Try: " + try + "\n"
	}
	fmt.Fprint(c.Err, task.Printable(c.mask(text)))
}

// Painter returns a painter that paints only if the stream gets colour.
func (c *Console) Painter(stream *os.File) style.Painter {
	return style.Painter(c.TakesEscapes(stream) && !c.noColor && c.Env["NO_COLOR"] == "")
}

// TakesEscapes reports whether a stream is a terminal that obeys escape sequences.
func (c *Console) TakesEscapes(stream *os.File) bool {
	return IsTerminal(stream) && c.Env["TERM"] != "dumb"
}

// IsWatched reports whether the result goes as text to a terminal that has this process in its foreground.
func (c *Console) IsWatched() bool {
	group, err := unix.IoctlGetInt(int(c.Out.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp() && c.Output.IsDefault() && !c.quiet
}

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream *os.File) bool { return term.IsTerminal(int(stream.Fd())) }

// Report writes a result: the data itself for programs, and the document for people.
func (c *Console) Report(data any, doc layout.Document) error {
	c.Progress.Close()
	var text []byte
	var err error
	switch c.Output.Format {
	case "text":
		onScreen := c.Output.File == "" && IsTerminal(c.Out)
		text = []byte(doc.Text(c.Painter(c.Out) && style.Painter(onScreen), !onScreen))
	case "markdown":
		text = []byte(doc.Markdown())
	default:
		text, err = encode(data, c.Output.Format)
		if err != nil {
			return err
		}
	}
	if c.Output.File != "" {
		err = os.WriteFile(c.Output.File, text, 0o644)
		if err == nil {
			return nil
		}
	}
	// A result that its file cannot take is not lost.
	_, writeErr := c.Out.Write(text)
	return errors.Join(err, writeErr)
}

// Show returns a function that reports what an operation returned, unless that is an error.
func Show[R any](c *Console, render func(R) layout.Document) func(R, error) error {
	return func(data R, err error) error {
		if err != nil {
			return err
		}
		return c.Report(data, render(data))
	}
}
