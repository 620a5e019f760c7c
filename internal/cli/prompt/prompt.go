// Package prompt asks the user questions, on standard error.
//
// On a terminal an answer is typed into a field that can be edited. From a pipe or a file, each line is an answer.
package prompt

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/task"
)

// maxSecret bounds a secret that comes on standard input.
const maxSecret = 64 << 10

// A Prompter asks one question at a time.
type Prompter struct {
	con            *console.Console
	input          *bufio.Reader
	nonInteractive bool
	// messages are those that Message has returned, oldest first.
	messages []string
}

// New returns a prompter that reads the console's standard input.
func New(con *console.Console) *Prompter { return &Prompter{con: con, input: bufio.NewReader(con.In)} }

// AddFlags adds --non-interactive.
func (p *Prompter) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&p.nonInteractive, "non-interactive", false, "never ask a question")
}

// Attended reports whether a person is there, and may be asked.
func (p *Prompter) Attended() bool {
	return !p.nonInteractive && console.IsTerminal(p.con.In) && console.IsTerminal(p.con.Err)
}

// MayInterview fails if the questions that a flag asks for would go to a person, and none may be asked.
func (p *Prompter) MayInterview(flag string) error {
	if p.nonInteractive && console.IsTerminal(p.con.In) {
		cause := flag + " asks questions, which --non-interactive forbids"
		return task.Invalid(cause, "give the answers on standard input, one a line")
	}
	return nil
}

// Confirm asks a question whose answer is no unless the user says yes.
func (p *Prompter) Confirm(ctx context.Context, question string) bool {
	answer, _ := p.Line(ctx, question+" [y/N]")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

// Line asks for one line. The end of the input is an empty answer.
func (p *Prompter) Line(ctx context.Context, question string) (string, error) {
	answer, err := p.read(ctx, task.Printable(question)+" ", nil)
	switch {
	case errors.Is(err, io.EOF):
		return "", nil
	case errors.Is(err, errInterrupted):
		return "", interrupt(ctx)
	}
	return answer, err
}

// Lines asks for a list, up to an empty line. Each line of a paste is an item.
func (p *Prompter) Lines(ctx context.Context, question string) ([]string, error) {
	var all []string
	for question += ", one a line, and then an empty line:\n-"; ; question = "-" {
		answer, err := p.Line(ctx, question)
		if err != nil || answer == "" {
			return all, err
		}
		all = append(all, strings.FieldsFunc(answer, func(r rune) bool { return r == '\n' })...)
	}
}

// Pick has the user choose by number or name. With free, a name need not be on the list.
func (p *Prompter) Pick(
	ctx context.Context, what string, names, remarks []string, usual string, free bool,
) (string, error) {
	var table [][]string
	for i, name := range names {
		row := []string{fmt.Sprintf("%3d", i+1), name}
		if remarks != nil {
			row = append(row, remarks[i])
		}
		table = append(table, row)
	}
	for list := layout.Columns(table, false); ; list = "" {
		answer, err := p.Line(ctx, list+what+" ["+usual+"]:")
		if n, notNumber := strconv.Atoi(answer); notNumber == nil && n >= 1 && n <= len(names) {
			answer = names[n-1]
		}
		answer = cmp.Or(answer, usual)
		if err != nil || free || slices.Contains(names, answer) {
			return answer, err
		}
	}
}

// Message waits for a conversation's next message, and fails with io.EOF after the last, or on Ctrl-C.
// On a terminal, the arrow keys bring earlier messages back.
func (p *Prompter) Message(ctx context.Context) (string, error) {
	label := ""
	if p.canEdit() {
		label = "> "
	}
	message, err := p.read(ctx, label, p.messages)
	if errors.Is(err, errInterrupted) {
		return "", io.EOF
	}
	if message != "" {
		p.messages = append(p.messages, message)
	}
	return message, err
}

// Secret reads a secret: unseen from a terminal, and else all of standard input.
func (p *Prompter) Secret(ctx context.Context, what string) (string, error) {
	if !console.IsTerminal(p.con.In) {
		text, err := await(ctx, func() (string, error) {
			text, err := io.ReadAll(io.LimitReader(p.con.In, maxSecret+1))
			return string(text), err
		})
		if len(text) > maxSecret {
			return "", task.Invalid("a secret may be at most 64 KB", "")
		}
		return text, err
	}
	if p.nonInteractive {
		return "", task.Invalid(what+" is needed, and --non-interactive forbids asking", "give it on standard input")
	}
	terminal := int(p.con.In.Fd())
	if state, err := term.GetState(terminal); err == nil {
		defer term.Restore(terminal, state) // Also after Ctrl-C, when the read has not returned.
	}
	p.con.Progress.Pause()
	fmt.Fprint(p.con.Err, what+" (not shown): ")
	defer fmt.Fprintln(p.con.Err)
	return await(ctx, func() (string, error) {
		text, err := term.ReadPassword(terminal)
		return string(text), err
	})
}

// read shows a label and returns the answer. It fails with io.EOF if the input ends before there is any.
func (p *Prompter) read(ctx context.Context, label string, history []string) (string, error) {
	p.con.Progress.Pause()
	if p.canEdit() && !p.lineIsWaiting() {
		return p.edit(ctx, label, history)
	}
	fmt.Fprint(p.con.Err, label)
	line, err := await(ctx, func() (string, error) { return p.input.ReadString('\n') })
	if errors.Is(err, io.EOF) && line != "" {
		return line, nil
	}
	return line, err
}

// await returns what read does, trimmed, unless ctx ends first.
func await(ctx context.Context, read func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return strings.TrimSpace(text), err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// interrupt sends the process the signal that Ctrl-C usually does, and waits for that to end ctx.
func interrupt(ctx context.Context) error {
	if err := syscall.Kill(os.Getpid(), syscall.SIGINT); err != nil {
		return fmt.Errorf("stop on Ctrl-C: %w", err)
	}
	<-ctx.Done()
	return context.Cause(ctx)
}
