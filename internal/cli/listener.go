package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"

	"golang.org/x/term"
)

// A pasted line break is shown as this sign, so that all that is pasted is one message.
const pastedBreak = "↵"

// listener returns the function that waits for a conversation's next message, and fails with io.EOF after the last.
// On a terminal the line can be edited, and has a history. Otherwise each line is a message.
func (c *cli) listener() func(context.Context) (string, error) {
	if c.input == nil {
		c.input = bufio.NewReader(c.In)
	}
	if !isTerminal(c.In) || !isTerminal(c.Err) || c.caller.Env["TERM"] == "dumb" {
		return func(ctx context.Context) (string, error) {
			line, err := awaited(ctx, func() (string, error) { return c.input.ReadString('\n') })
			if errors.Is(err, io.EOF) && line != "" {
				err = nil
			}
			return line, err
		}
	}
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{&keys{from: c.input}, c.Err}, "> ")
	return func(ctx context.Context) (string, error) {
		terminal := int(c.In.Fd())
		state, err := term.MakeRaw(terminal)
		if err != nil {
			return "", err
		}
		defer term.Restore(terminal, state)
		if width, height, _ := term.GetSize(terminal); width > 0 {
			_ = editor.SetSize(width, height) // It fails only where the screen cannot be written.
		}
		editor.SetBracketedPasteMode(true)
		defer editor.SetBracketedPasteMode(false)
		line, err := awaited(ctx, editor.ReadLine)
		if errors.Is(err, term.ErrPasteIndicator) {
			err = nil
		}
		return strings.ReplaceAll(line, pastedBreak, "\n"), err
	}
}

// keys hands the editor one byte at a time, so that it reads no further than its line, and keeps a paste from ending that.
type keys struct {
	from *bufio.Reader
	// recent are the last few bytes, which may be a mark of the start or the end of a paste.
	recent  string
	pasting bool
}

func (k *keys) Read(into []byte) (int, error) {
	const starts, ends = "\x1b[200~", "\x1b[201~"
	key, err := k.from.ReadByte()
	if err != nil {
		return 0, err
	}
	k.recent = k.recent[max(len(k.recent)+1-len(starts), 0):] + string([]byte{key})
	switch k.pasting = k.recent == starts || k.pasting && k.recent != ends; {
	case k.pasting && strings.HasSuffix(k.recent, "\r\n"):
		return 0, nil
	case k.pasting && (key == '\r' || key == '\n'):
		return copy(into, pastedBreak), nil
	}
	return copy(into, []byte{key}), nil
}
