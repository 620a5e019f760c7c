// Package style colours text for a terminal, with Lip Gloss.
//
// It uses only the terminal's own 16 colours. Those suit its background, so the terminal is never asked anything.
package style

import (
	"image/color"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"temper/internal/task"
)

// A Style is any of the attributes below, with at most one of the colours. They are combined with |.
type Style uint

// Plain leaves text as it is.
const Plain Style = 0

// The attributes, and then the colours.
const (
	Bold Style = 1 << iota
	Faint
	Reverse

	Red
	Green
	Yellow
	Magenta
	Cyan
)

// The styles of a headline that tells how something went.
const (
	Good    = Bold | Green
	Warning = Bold | Yellow
	Bad     = Bold | Red
)

// OfTone returns the colour of a tone.
func OfTone(tone task.Tone) Style {
	switch tone {
	case task.ToneLive:
		return Cyan
	case task.ToneWait:
		return Yellow
	case task.ToneGood:
		return Green
	case task.ToneBad:
		return Red
	}
	return Plain
}

// Colour returns the style's colour, which may be the terminal's usual one.
func (s Style) Colour() color.Color {
	switch {
	case s&Red != 0:
		return lipgloss.Red
	case s&Green != 0:
		return lipgloss.Green
	case s&Yellow != 0:
		return lipgloss.Yellow
	case s&Magenta != 0:
		return lipgloss.Magenta
	case s&Cyan != 0:
		return lipgloss.Cyan
	}
	return lipgloss.NoColor{}
}

// Lipgloss returns the style for a component that takes one.
func (s Style) Lipgloss() lipgloss.Style {
	return lipgloss.NewStyle().Foreground(s.Colour()).
		Bold(s&Bold != 0).Faint(s&Faint != 0).Reverse(s&Reverse != 0).
		TabWidth(lipgloss.NoTabConversion)
}

// Paint returns the text in this style, and otherwise as it is. It removes nothing: text that is a user's or a
// model's must have been through task.Printable.
func (s Style) Paint(text string) string {
	if s == Plain || text == "" {
		return text
	}
	// Given several lines at once, Lip Gloss would pad them to one width.
	lines, style := strings.Split(text, "\n"), s.Lipgloss()
	for i, line := range lines {
		if line != "" {
			// Lip Gloss ends with the short form of the reset. Programs that read Temper's output know the long one.
			lines[i] = strings.TrimSuffix(style.Render(line), ansi.ResetStyle) + "\x1b[0m"
		}
	}
	return strings.Join(lines, "\n")
}

// A Painter paints if it is true, and otherwise leaves text plain.
type Painter bool

// Paint is Style.Paint for a stream that may take no colour.
func (p Painter) Paint(s Style, text string) string {
	if !p {
		return text
	}
	return s.Paint(text)
}
