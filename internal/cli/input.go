package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"

	"temper/internal/task"
)

// maxSecret bounds a secret that comes on standard input.
const maxSecret = 64 << 10

// awaited returns what read does, unless the user stops Temper first.
func awaited(ctx context.Context, read func() (string, error)) (string, error) {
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

// line asks for one line. The end of the input is an empty answer.
func (c *cli) line(ctx context.Context, question string) (string, error) {
	if c.progress.pause(); c.input == nil {
		c.input = bufio.NewReader(c.In)
	}
	fmt.Fprint(c.Err, task.Printable(question)+" ")
	answer, err := awaited(ctx, func() (string, error) { return c.input.ReadString('\n') })
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return answer, err
}

// mayInterview fails if the questions that a flag asks for would go to a person, and none may be asked.
func (c *cli) mayInterview(flag string) error {
	if c.nonInteractive && isTerminal(c.In) {
		cause := flag + " asks questions, which --non-interactive forbids"
		return task.Invalid(cause, "give the answers on standard input, one a line")
	}
	return nil
}

// lines asks for a list, up to an empty line.
func (c *cli) lines(ctx context.Context, question string) ([]string, error) {
	var all []string
	for question += ", one a line, and then an empty line:\n-"; ; question = "-" {
		answer, err := c.line(ctx, question)
		if err != nil || answer == "" {
			return all, err
		}
		all = append(all, answer)
	}
}

// pick has the user choose by number or name. With free, a name need not be on the list.
func (c *cli) pick(ctx context.Context, what string, names, remarks []string, usual string, free bool) (string, error) {
	var table [][]string
	for i, name := range names {
		if table = append(table, []string{fmt.Sprintf("%3d", i+1), name}); remarks != nil {
			table[i] = append(table[i], remarks[i])
		}
	}
	for question := columns(table, false); ; question = "" {
		answer, err := c.line(ctx, question+what+" ["+usual+"]:")
		if n, notNumber := strconv.Atoi(answer); notNumber == nil && n >= 1 && n <= len(names) {
			answer = names[n-1]
		}
		if answer = cmp.Or(answer, usual); err != nil || free || slices.Contains(names, answer) {
			return answer, err
		}
	}
}

// hidden reads a secret: unseen from a terminal, and else all of standard input.
func (c *cli) hidden(ctx context.Context, what string) (string, error) {
	if !isTerminal(c.In) {
		text, err := awaited(ctx, func() (string, error) {
			text, err := io.ReadAll(io.LimitReader(c.In, maxSecret+1))
			return string(text), err
		})
		if len(text) > maxSecret {
			return "", task.Invalid("a secret may be at most 64 KB", "")
		}
		return text, err
	}
	if c.nonInteractive {
		return "", task.Invalid(what+" is needed, and --non-interactive forbids asking", "give it on standard input")
	}
	terminal := int(c.In.Fd())
	if state, err := term.GetState(terminal); err == nil {
		defer term.Restore(terminal, state) // Also after Ctrl-C, when the read has not returned.
	}
	c.progress.pause()
	fmt.Fprint(c.Err, what+" (not shown): ")
	defer fmt.Fprintln(c.Err)
	return awaited(ctx, func() (string, error) {
		text, err := term.ReadPassword(terminal)
		return string(text), err
	})
}
