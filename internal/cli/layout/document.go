// Package layout turns a result into text for people: a Document as plain text or Markdown, and a model's Markdown as
// styled text. It removes control characters from all that goes to a terminal.
package layout

import (
	"fmt"
	"strings"

	"temper/internal/markdown"
	"temper/internal/style"
	"temper/internal/task"
)

// A Document is a result for people, which is rendered as text or as Markdown.
// Nothing in it is markup: all of its strings are shown as they are.
type Document struct {
	Title  string
	Style  style.Style
	Fields []Field
	// Table's first row is its heading.
	Table  [][]string
	Blocks []Block
	// Raw stands alone, and goes to a pipe or file byte for byte.
	Raw Block
}

// A Field is a named value. Fields of one name that follow each other show it once.
type Field struct{ Name, Value string }

// A Block is text that keeps its lines. Language is for the fence around it in Markdown.
type Block struct{ Title, Language, Body string }

// Add gives the document a field for each value that is not empty.
func (d *Document) Add(name string, values ...string) {
	for _, value := range values {
		if value != "" {
			d.Fields = append(d.Fields, Field{name, value})
		}
	}
}

// Quote adds a block, unless its body is empty.
func (d *Document) Quote(title, language, body string) {
	if body != "" {
		d.Blocks = append(d.Blocks, Block{title, language, strings.TrimRight(body, "\n")})
	}
}

// OrElse returns the document, unless its table has only a heading.
func (d Document) OrElse(title string) Document {
	if len(d.Table) <= 1 {
		return Document{Title: title}
	}
	return d
}

// Text renders the document for a terminal, or with piped for another program.
func (d Document) Text(p style.Painter, piped bool) string {
	if d.Raw.Body != "" && piped && d.Raw.Language != "" {
		return d.Raw.Body
	} else if d.Raw.Body != "" {
		return strings.TrimRight(task.Printable(d.Raw.Body), "\n") + "\n"
	}
	var out strings.Builder
	if d.Title != "" {
		out.WriteString(p.Paint(d.Style, task.Printable(d.Title)) + "\n")
	}
	width := 0
	for _, f := range d.Fields {
		width = max(width, len(f.Name))
	}
	for i, f := range d.Fields {
		name := f.Name
		if i > 0 && d.Fields[i-1].Name == name {
			name = ""
		}
		fmt.Fprintf(&out, "  %s  %s\n", p.Paint(style.Faint, fmt.Sprintf("%-*s", width, name)),
			Indent(task.Printable(f.Value), width+4))
	}
	if out.Len() > 0 && d.Table != nil {
		out.WriteString("\n")
	}
	out.WriteString(Columns(d.Table, p))
	for _, b := range d.Blocks {
		fmt.Fprintf(&out, "\n%s\n  %s\n", p.Paint(style.Bold, task.Printable(b.Title)),
			Indent(task.Printable(b.Body), 2))
	}
	return out.String()
}

// Markdown renders the document as Markdown, with all of its strings escaped.
func (d Document) Markdown() string {
	var parts []string
	if d.Title != "" {
		parts = append(parts, "## "+markdown.Literal(d.Title))
	}
	var lines []string
	for _, f := range d.Fields {
		lines = append(lines, fmt.Sprintf("- **%s:** %s", f.Name, markdown.Literal(f.Value)))
	}
	if len(lines) > 0 && d.Table != nil {
		lines = append(lines, "")
	}
	for n, row := range d.Table {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = markdown.Literal(cell)
		}
		lines = append(lines, "| "+strings.Join(cells, " | ")+" |")
		if n == 0 {
			lines = append(lines, "|"+strings.Repeat("---|", len(row)))
		}
	}
	if len(lines) > 0 {
		parts = append(parts, strings.Join(lines, "\n"))
	}
	for _, b := range append(d.Blocks, d.Raw) {
		if b.Title != "" {
			parts = append(parts, "### "+markdown.Literal(b.Title))
		}
		if strings.Trim(b.Body, "\n") != "" {
			parts = append(parts, markdown.Fence(b.Language, b.Body))
		}
	}
	return strings.Join(parts, "\n\n") + "\n"
}

// Raw returns a document that is only a text.
func Raw(text string) Document { return Document{Raw: Block{Body: text}} }

// Table returns a document that is a table with these headings, and no rows yet.
func Table(headings ...string) Document { return Document{Table: [][]string{headings}} }

// AddRow adds a row to the table.
func (d *Document) AddRow(cells ...string) { d.Table = append(d.Table, cells) }
