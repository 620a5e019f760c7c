package layout

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"temper/internal/style"
	"temper/internal/task"
)

// Wrap breaks long lines for people to read, and only at spaces: a flag or an address stays whole.
func Wrap(text string) string {
	const width = 110
	var out strings.Builder
	for line := range strings.Lines(strings.TrimSpace(text)) {
		column := 0
		for word := range strings.SplitSeq(line, " ") {
			if column > 0 && column+len(word) >= width {
				out.WriteByte('\n')
				column = 0
			} else if column > 0 || word == "" {
				out.WriteByte(' ')
			}
			out.WriteString(word)
			column += len(word) + min(column, 1)
		}
	}
	return out.String()
}

// Bullets returns a list with a dash before each item.
func Bullets(items []string) string {
	var text strings.Builder
	for _, item := range items {
		text.WriteString("- " + Indent(Wrap(item), 2) + "\n")
	}
	return text.String()
}

// Columns aligns a table, whose first row is its heading.
func Columns(table [][]string, p style.Painter) string {
	widths := map[int]int{}
	for _, row := range table {
		for i, cell := range row {
			widths[i] = max(widths[i], ansi.StringWidth(task.Printable(cell)))
		}
	}
	var out strings.Builder
	for n, row := range table {
		var cells strings.Builder
		for i, cell := range row {
			cell = task.Printable(cell)
			cells.WriteString(cell + strings.Repeat(" ", widths[i]+2-ansi.StringWidth(cell)))
		}
		line := strings.TrimRight(cells.String(), " ")
		if n == 0 {
			line = p.Paint(style.Faint, line)
		}
		out.WriteString(line + "\n")
	}
	return out.String()
}

// Indent moves all lines but the first to the right.
func Indent(text string, by int) string {
	return strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", by))
}

// ShortID returns as much of a hash as people need.
func ShortID(id string) string { return id[:min(len(id), 12)] }

// Star returns the mark of a table's row that is in use, or nothing for any other.
func Star(inUse bool) string {
	if inUse {
		return "*"
	}
	return ""
}
