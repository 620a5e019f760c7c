package cli

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"temper/internal/markdown"
	"temper/internal/task"
)

// A document is a result for people, which is rendered as text or as Markdown.
// Nothing in it is markup: all of its strings are shown as they are.
type document struct {
	title  string
	colour colour
	fields []field
	// table's first row is its heading.
	table  [][]string
	blocks []block
	// raw stands alone, and goes to a pipe or file byte for byte.
	raw block
}

type field struct{ name, value string }

type block struct{ title, language, body string }

// add gives the document a field for each value that is not empty.
func (d *document) add(name string, values ...string) {
	for _, value := range values {
		if value != "" {
			d.fields = append(d.fields, field{name, value})
		}
	}
}

func (d *document) quote(title, language, body string) {
	if body != "" {
		d.blocks = append(d.blocks, block{title, language, strings.TrimRight(body, "\n")})
	}
}

// orElse returns the document, unless its table has only a heading.
func (d document) orElse(title string) document {
	if len(d.table) <= 1 {
		return document{title: title}
	}
	return d
}

// text renders the document for a terminal, or with piped for another program.
func (d document) text(p palette, piped bool) string {
	if d.raw.body != "" && piped && d.raw.language != "" {
		return d.raw.body
	} else if d.raw.body != "" {
		return strings.TrimRight(task.Printable(d.raw.body), "\n") + "\n"
	}
	var out strings.Builder
	if d.title != "" {
		out.WriteString(p.paint(d.colour, task.Printable(d.title)) + "\n")
	}
	width := 0
	for _, f := range d.fields {
		width = max(width, len(f.name))
	}
	for i, f := range d.fields {
		name := f.name
		if i > 0 && d.fields[i-1].name == name {
			name = ""
		}
		fmt.Fprintf(&out, "  %s  %s\n", p.paint(faint, fmt.Sprintf("%-*s", width, name)), indent(task.Printable(f.value), width+4))
	}
	if out.Len() > 0 && d.table != nil {
		out.WriteString("\n")
	}
	out.WriteString(columns(d.table, p))
	for _, b := range d.blocks {
		fmt.Fprintf(&out, "\n%s\n  %s\n", p.paint(bold, task.Printable(b.title)), indent(task.Printable(b.body), 2))
	}
	return out.String()
}

func columns(table [][]string, p palette) string {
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
			line = p.paint(faint, line)
		}
		out.WriteString(line + "\n")
	}
	return out.String()
}

// indent moves all lines but the first to the right.
func indent(text string, by int) string {
	return strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", by))
}

func (d document) markdown() string {
	var parts []string
	if d.title != "" {
		parts = append(parts, "## "+markdown.Literal(d.title))
	}
	var lines []string
	for _, f := range d.fields {
		lines = append(lines, fmt.Sprintf("- **%s:** %s", f.name, markdown.Literal(f.value)))
	}
	if len(lines) > 0 && d.table != nil {
		lines = append(lines, "")
	}
	for n, row := range d.table {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = markdown.Literal(cell)
		}
		if lines = append(lines, "| "+strings.Join(cells, " | ")+" |"); n == 0 {
			lines = append(lines, "|"+strings.Repeat("---|", len(row)))
		}
	}
	if len(lines) > 0 {
		parts = append(parts, strings.Join(lines, "\n"))
	}
	for _, b := range append(d.blocks, d.raw) {
		if b.title != "" {
			parts = append(parts, "### "+markdown.Literal(b.title))
		}
		if strings.Trim(b.body, "\n") != "" {
			parts = append(parts, markdown.Fence(b.language, b.body))
		}
	}
	return strings.Join(parts, "\n\n") + "\n"
}

// A colour is the parameters of a terminal's escape sequence.
type colour string

const (
	plain  colour = ""
	bold   colour = "1"
	faint  colour = "2"
	red    colour = "1;31"
	green  colour = "1;32"
	yellow colour = "1;33"
	cyan   colour = "36"
)

// A palette paints if it is true.
type palette bool

func (p palette) paint(c colour, text string) string {
	if !p || c == plain {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}
