package tui

import (
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"temper/internal/task"
)

// A style is the parameters of an escape sequence. The terminal's own 16 colours suit its background, so it is never asked for that.
type style string

const (
	plain   style = "0"
	bold    style = "1"
	faint   style = "2"
	current style = "1;7"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	magenta style = "35"
	cyan    style = "36"
)

func paint(s style, text string) string {
	if text == "" {
		return ""
	}
	return "\x1b[" + string(s) + "m" + text + ansi.ResetStyle
}

// clean returns text that a terminal only shows.
func clean(text string) string { return strings.ReplaceAll(task.Printable(text), "\t", "    ") }

// line is clean on one line.
func line(text string) string { return strings.Join(strings.Fields(clean(task.Clip(text, 4000))), " ") }

func truncate(text string, width int) string { return ansi.Truncate(text, max(width, 0), "…") }

// fit cuts or pads text to a number of cells.
func fit(text string, width int) string {
	text = truncate(text, width)
	return text + strings.Repeat(" ", max(width-ansi.StringWidth(text), 0))
}

// spread puts two texts at the ends of a line. The right one gives way.
func spread(left, right string, width int) string {
	if room := width - ansi.StringWidth(right); room > ansi.StringWidth(left) {
		return fit(left, room) + right
	}
	return left
}

// wrap breaks text into lines, each painted by itself so that any can be the first on the screen.
func wrap(s style, text string, width int) []string {
	lines := strings.Split(ansi.Wrap(text, max(width, 2), ""), "\n")
	for i := range lines {
		lines[i] = paint(s, lines[i])
	}
	return lines
}

// choices shows names, with one of them picked. The brackets say so without colour too.
func choices(picked int, names ...string) (text string) {
	for i, name := range names {
		if i == picked {
			text += paint(current, "["+name+"]")
		} else {
			text += " " + name + " "
		}
	}
	return text
}

func bar(s style, part float64, width int) string {
	width = max(width, 0)
	full := min(max(int(part*float64(width)+0.5), 0), width)
	return paint(s, strings.Repeat("━", full)) + paint(faint, strings.Repeat("─", width-full))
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

// tokens shortens a large number.
func tokens(n int64) string {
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

// A pager shows a part of many lines.
type pager struct {
	top int
	// following keeps it at the end.
	following bool
	// place says which lines were last shown, unless that was all of them.
	place string
}

func (p *pager) scroll(by int) { p.top += by }

func (p *pager) show(lines []string, height int) []string {
	height = max(height, 0)
	last := max(len(lines)-height, 0)
	if p.top, p.place = min(max(p.top, 0), last), ""; p.following {
		p.top = last
	}
	end := min(p.top+height, len(lines))
	if last > 0 {
		p.place = fmt.Sprintf("%d-%d of %d", p.top+1, end, len(lines))
	}
	return lines[p.top:end:end]
}
