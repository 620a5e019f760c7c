package tui

import (
	"fmt"
	"strings"
	"time"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"temper/internal/style"
	"temper/internal/task"
)

// clean returns text without anything that a terminal would obey.
func clean(text string) string { return strings.ReplaceAll(task.Printable(text), "\t", "    ") }

// line is clean on one line.
func line(text string) string { return strings.Join(strings.Fields(clean(task.Clip(text, 4000))), " ") }

func truncate(text string, width int) string { return ansi.Truncate(text, max(width, 0), "…") }

// fit cuts or pads text to a number of cells.
func fit(text string, width int) string {
	return lipgloss.PlaceHorizontal(width, lipgloss.Left, truncate(text, width))
}

// spread puts two texts at the ends of a line. The right one gives way.
func spread(left, right string, width int) string {
	if room := width - ansi.StringWidth(right); room > ansi.StringWidth(left) {
		return fit(left, room) + right
	}
	return left
}

// wrap breaks text into lines, each painted by itself so that any can be the first on the screen.
func wrap(s style.Style, text string, width int) []string {
	lines := strings.Split(ansi.Wrap(text, max(width, 2), ""), "\n")
	for i := range lines {
		lines[i] = s.Paint(lines[i])
	}
	return lines
}

// hang puts a head before the first line, and as much space before each of the others.
func hang(head string, lines []string) []string {
	space := strings.Repeat(" ", ansi.StringWidth(head))
	for i := range lines {
		lines[i] = head + lines[i]
		head = space
	}
	return lines
}

// choices shows names, with one of them picked. The brackets say so without colour too.
func choices(picked int, names ...string) (text string) {
	for i, name := range names {
		if i == picked {
			text += (style.Bold | style.Reverse).Paint("[" + name + "]")
		} else {
			text += " " + name + " "
		}
	}
	return text
}

// bar draws a share, from 0 to 1.
func bar(s style.Style, part float64, width int) string {
	width = max(width, 0)
	full := min(max(int(part*float64(width)+0.5), 0), width)
	return s.Paint(strings.Repeat("━", full)) + style.Faint.Paint(strings.Repeat("─", width-full))
}

// age says in three cells or so how long ago something was.
func age(since time.Time) string {
	switch d := max(time.Since(since), 0); {
	case d < time.Minute:
		return fmt.Sprint(int(d.Seconds()), "s")
	case d < time.Hour:
		return fmt.Sprint(int(d.Minutes()), "m")
	case d < 48*time.Hour:
		return fmt.Sprint(int(d.Hours()), "h")
	default:
		return fmt.Sprint(int(d.Hours()/24), "d")
	}
}

// shortCount shortens a large number.
func shortCount(n int64) string {
	switch f := float64(n); {
	case n >= 1e9:
		return fmt.Sprintf("%.1fB", f/1e9)
	case n >= 1e6:
		return fmt.Sprintf("%.1fM", f/1e6)
	case n >= 1e3:
		return fmt.Sprintf("%.1fk", f/1e3)
	}
	return fmt.Sprint(n)
}
