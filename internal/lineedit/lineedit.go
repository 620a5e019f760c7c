// Package lineedit is the one-line text field that the dashboard and the command line's questions share.
//
// It is Bubbles' text input, changed so that pasted line breaks and tabs survive.
package lineedit

import (
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"temper/internal/style"
	"temper/internal/task"
)

// A field is one line, so these signs stand for line breaks and tabs in it.
const lineBreakSign, tabSign = "↵", "⇥"

// A Field is a text as it is typed. It holds nothing that a terminal would obey.
type Field struct{ input textinput.Model }

// New returns an empty field behind a prompt, for a terminal of this width.
func New(prompt string, promptStyle style.Style, width int) *Field {
	input := textinput.New()
	input.Prompt = prompt
	input.SetStyles(textinput.Styles{
		Focused: textinput.StyleState{Prompt: promptStyle.Lipgloss()},
		Cursor:  textinput.CursorStyle{Blink: true},
	})
	input.SetVirtualCursor(false)
	// The terminal pastes by itself. This key would start a program to read the clipboard.
	input.KeyMap.Paste.SetEnabled(false)
	input.Focus()
	f := &Field{input: input}
	f.Resize(width)
	return f
}

// Resize fits the field into a width, with a cell for the cursor. A longer text scrolls.
func (f *Field) Resize(width int) {
	f.input.SetWidth(max(width-ansi.StringWidth(f.input.Prompt)-1, 1))
	f.input.SetCursor(f.input.Position())
}

// Press types a key, or edits with it.
func (f *Field) Press(key tea.KeyPressMsg) {
	key.Text = task.Printable(key.Text)
	f.input, _ = f.input.Update(key)
}

// Paste inserts a text at the cursor.
func (f *Field) Paste(text string) {
	signs := strings.NewReplacer("\r\n", lineBreakSign, "\r", lineBreakSign, "\n", lineBreakSign, "\t", tabSign)
	f.input, _ = f.input.Update(tea.PasteMsg{Content: task.Printable(signs.Replace(text))})
}

// SetText replaces the text, and puts the cursor at its end.
func (f *Field) SetText(text string) {
	f.input.Reset()
	f.Paste(text)
}

// Text returns the text, with its line breaks and tabs.
func (f *Field) Text() string {
	return strings.NewReplacer(lineBreakSign, "\n", tabSign, "\t").Replace(f.input.Value())
}

// View returns the line to draw, and the cursor's place in it.
func (f *Field) View() (string, *tea.Cursor) { return f.input.View(), f.input.Cursor() }
