package prompt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"temper/internal/cli/console"
	"temper/internal/lineedit"
	"temper/internal/style"
)

// errInterrupted is Ctrl-C in the editor, where the terminal sends no signal for it.
var errInterrupted = errors.New("interrupted")

func (p *Prompter) canEdit() bool {
	return console.IsTerminal(p.con.In) && p.con.TakesEscapes(p.con.Err)
}

// lineIsWaiting reports whether a whole line was typed ahead. Such a line is read without the editor, which would
// take the answers to later questions too.
func (p *Prompter) lineIsWaiting() bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(p.con.In.Fd()), Events: unix.POLLIN}}, 0)
	return ready > 0 || p.input.Buffered() > 0
}

// edit has an answer typed behind the last line of a label, and leaves both on the screen.
func (p *Prompter) edit(ctx context.Context, label string, history []string) (string, error) {
	width, _, _ := term.GetSize(int(p.con.Err.Fd()))
	width = cmp.Or(width, 80)
	// The field does not wrap, so a question that leaves it little room goes above it.
	const leastRoom = 20
	start := strings.LastIndex(label, "\n") + 1
	above, last := label[:start], label[start:]
	if ansi.StringWidth(last) > max(width-leastRoom, len("> ")) {
		above, last = strings.TrimSuffix(label, " ")+"\n", "> "
	}
	fmt.Fprint(p.con.Err, above)

	e := &editor{
		field:   lineedit.New(last, style.Plain, width),
		history: append(slices.Clone(history), ""),
		at:      len(history),
	}
	program := tea.NewProgram(e, tea.WithInput(p.con.In), tea.WithOutput(p.con.Err),
		tea.WithEnvironment(p.con.Env.List()), tea.WithColorProfile(colorprofile.ASCII), tea.WithoutSignalHandler())
	defer context.AfterFunc(ctx, func() { program.Send(stop{context.Cause(ctx)}) })()
	if _, err := program.Run(); err != nil {
		return "", fmt.Errorf("read an answer: %w", err)
	}
	fmt.Fprintln(p.con.Err, last+e.field.Text())
	if e.err != nil {
		return "", e.err
	}
	return strings.TrimSpace(e.field.Text()), nil
}

// An editor is the Bubble Tea model of one answer.
type editor struct {
	field *lineedit.Field
	// history ends with the answer that is being written, and at is the entry in the field.
	history []string
	at      int

	done bool
	err  error
}

// stop is the message that ends an editor without an answer.
type stop struct{ cause error }

func (e *editor) Init() tea.Cmd { return nil }

func (e *editor) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if e.done {
		return e, nil
	}
	switch msg := msg.(type) {
	case stop:
		return e, e.finish(msg.cause)
	case tea.WindowSizeMsg:
		e.field.Resize(msg.Width)
	case tea.PasteMsg:
		e.field.Paste(msg.Content)
	case tea.KeyPressMsg:
		return e, e.press(msg)
	}
	return e, nil
}

func (e *editor) press(key tea.KeyPressMsg) tea.Cmd {
	switch name := key.String(); {
	case name == "enter" || name == "ctrl+j":
		return e.finish(nil)
	case name == "ctrl+c":
		return e.finish(errInterrupted)
	case name == "ctrl+d" && e.field.Text() == "":
		return e.finish(io.EOF)
	case name == "ctrl+z":
		return tea.Suspend
	case name == "up" || name == "ctrl+p":
		e.recall(e.at - 1)
	case name == "down" || name == "ctrl+n":
		e.recall(e.at + 1)
	default:
		e.field.Press(key)
	}
	return nil
}

func (e *editor) recall(at int) {
	if at >= 0 && at < len(e.history) {
		e.history[e.at], e.at = e.field.Text(), at
		e.field.SetText(e.history[at])
	}
}

func (e *editor) finish(err error) tea.Cmd {
	e.done, e.err = true, err
	return tea.Quit
}

// View is empty at the end, so that the whole answer can be printed in the place of a field that has scrolled.
func (e *editor) View() tea.View {
	var view tea.View
	if !e.done {
		view.Content, view.Cursor = e.field.View()
	}
	return view
}
