package builtin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"temper/internal/agent/browse"
	"temper/internal/proc"
	"temper/internal/secret"
)

// commandTime is less than the silence after which the loop would end the whole turn.
const commandTime = 10 * time.Minute

func (s *session) run(ctx context.Context, in arguments) (string, error) {
	switch {
	case strings.TrimSpace(in.Command) == "":
		return "", errors.New("command is missing")
	case s.history.Masked && strings.Contains(in.Command, secret.Hidden):
		return "", errMask
	}
	if err := s.agent.rules.permitScript(s.Root, in.Command); err != nil {
		return "", err
	}
	tooLong := fmt.Errorf("stopped after %.0f minutes", commandTime.Minutes())
	ctx, stop := context.WithTimeoutCause(ctx, commandTime, tooLong)
	defer stop()
	out := &output{mask: s.mask, tail: proc.Tail{Max: maxResult * 2 / 3}}
	lines := &proc.Lines{Max: 1 << 20, Each: out.add}
	exit, err := s.shell.Exec(ctx, proc.Command{Argv: proc.Script(in.Command), Stdout: lines})
	lines.Flush()
	s.history.Masked = s.history.Masked || out.hidKey
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return fmt.Sprintf("%sexit code %d", out, exit), nil
}

// An output keeps the first and the last lines of any amount. It cuts no line before that is masked.
type output struct {
	mask   func(string) string
	keys   secret.KeyFilter
	hidKey bool
	head   strings.Builder
	tail   proc.Tail
	// past counts the bytes that came after the head.
	past int
}

func (o *output) add(raw []byte) {
	plain := ansi.Strip(string(raw))
	line := o.keys.Line(plain)
	o.hidKey = o.hidKey || line != plain
	if len(line) > maxLine {
		line = browse.CutLine(o.mask(line), maxLine)
	}
	if o.head.Len() < maxResult/3 {
		o.head.WriteString(line + "\n")
		return
	}
	written, _ := fmt.Fprintln(&o.tail, line) // A Tail takes every write.
	o.past += written
}

func (o *output) String() string {
	switch tail := o.tail.String(); {
	case o.past > o.tail.Max:
		return fmt.Sprintf("%s(%d bytes left out)\n%s\n", o.head.String(), o.past-len(tail), tail)
	case o.past > 0:
		return o.head.String() + tail + "\n"
	}
	return o.head.String()
}
