package tui

import (
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"temper/internal/task"
)

// An input is guidance for a task, as it is typed.
type input struct {
	id   string
	text []rune
	at   int
}

func (in *input) insert(text string) {
	runes := []rune(task.Printable(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)))
	in.text, in.at = slices.Insert(in.text, in.at, runes...), in.at+len(runes)
}

func (in *input) press(key tea.KeyPressMsg) {
	erase := func(from, to int) { in.text, in.at = slices.Delete(in.text, from, to), from }
	switch before, after := max(in.at-1, 0), min(in.at+1, len(in.text)); key.String() {
	case "left":
		in.at = before
	case "right":
		in.at = after
	case "home", "ctrl+a":
		in.at = 0
	case "end", "ctrl+e":
		in.at = len(in.text)
	case "backspace", "ctrl+h":
		erase(before, in.at)
	case "delete":
		erase(in.at, after)
	case "ctrl+u":
		erase(0, in.at)
	case "ctrl+w":
		for before > 0 && (!unicode.IsSpace(in.text[before-1]) || unicode.IsSpace(in.text[before])) {
			before--
		}
		erase(before, in.at)
	default:
		in.insert(key.Text)
	}
}

// view returns the line, and the column of its cursor.
func (in *input) view(width int) (string, int) {
	prompt, flat := "Tell "+in.id+": ", strings.NewReplacer("\n", "↵", "\t", " ")
	before := flat.Replace(string(in.text[max(in.at-width, 0):in.at]))
	if over := len(prompt) + ansi.StringWidth(before) - width + 1; over > 0 {
		before = ansi.TruncateLeft(before, over+2, "…")
	}
	return paint(bold, prompt) + before + flat.Replace(string(in.text[in.at:])), len(prompt) + ansi.StringWidth(before)
}
