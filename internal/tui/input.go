package tui

import (
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"temper/internal/style"
	"temper/internal/task"
)

// The input is one line, so these signs stand for pasted line breaks and tabs until the text is sent.
const lineBreakSign, tabSign = "↵", "⇥"

// An input is guidance for a task, as it is typed.
type input struct {
	id    string
	field textinput.Model
}

func newInput(id string, width int) *input {
	field := textinput.New()
	field.Prompt = "Tell " + id + ": "
	field.SetStyles(textinput.Styles{
		Focused: textinput.StyleState{Prompt: style.Bold.Lipgloss()},
		Cursor:  textinput.CursorStyle{Blink: true},
	})
	field.SetVirtualCursor(false)
	// The terminal pastes by itself. This key would start a program to read the clipboard.
	field.KeyMap.Paste.SetEnabled(false)
	field.Focus()
	in := &input{id: id, field: field}
	in.resize(width)
	return in
}

// resize leaves a cell for the cursor. A longer text scrolls.
func (in *input) resize(width int) {
	in.field.SetWidth(max(width-len(in.field.Prompt)-1, 1))
	in.field.SetCursor(in.field.Position())
}

func (in *input) press(key tea.KeyPressMsg) {
	key.Text = task.Printable(key.Text)
	in.field, _ = in.field.Update(key)
}

func (in *input) paste(text string) {
	signs := strings.NewReplacer("\r\n", lineBreakSign, "\r", lineBreakSign, "\n", lineBreakSign, "\t", tabSign)
	in.field, _ = in.field.Update(tea.PasteMsg{Content: task.Printable(signs.Replace(text))})
}

// text returns what is to be sent.
func (in *input) text() string {
	return strings.NewReplacer(lineBreakSign, "\n", tabSign, "\t").Replace(in.field.Value())
}
