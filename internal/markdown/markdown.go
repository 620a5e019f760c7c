// Package markdown keeps text from being taken for markup, on its way out and on its way in.
package markdown

import (
	"html"
	"strings"

	"temper/internal/lazy"
	"temper/internal/task"
)

// Literal returns Markdown that shows the text as it is, on one line.
func Literal(text string) string { return escape(oneLine(text)) }

func oneLine(text string) string { return strings.Join(strings.Fields(task.Printable(text)), " ") }

func escape(text string) string {
	var out strings.Builder
	runes := []rune(text)
	for i, r := range runes {
		withinWord := r == '_' && i > 0 && i < len(runes)-1 && isWordRune(runes[i-1]) && isWordRune(runes[i+1])
		if strings.ContainsRune("\\`*_[]<>|&~", r) && !withinWord {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

func isWordRune(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// Code returns the text as code within a line.
func Code(text string) string {
	text, ticks := oneLine(text), "`"
	for strings.Contains(text, ticks) {
		ticks += "`"
	}
	if len(ticks) > 1 || text == "" {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// Fence returns the text as a block of code.
func Fence(language, text string) string {
	text, fence := strings.TrimRight(task.Printable(text), "\n"), "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + language + "\n" + text + "\n" + fence
}

// Folded returns Markdown that is shown once its title is clicked.
func Folded(title, body string) string {
	return "<details><summary>" + html.EscapeString(oneLine(title)) + "</summary>\n\n" + body + "\n\n</details>"
}

var (
	fenced = lazy.Regexp("(?ms)^ *```+ *([\\w+-]*)[^\n`]*\n(.*?)^ *```+ *$")
	// live is a span of code, or a word that GitHub would act on: a mention, a reference to an issue, or a link.
	live = lazy.Regexp(
		"`+([^`]+)`+|(?i:(?:[a-z]*://|www\\.)[^\\s`]*[^\\s`.,;:)]|[\\w./-]*[@#]\\w(?:[\\w./-]*\\w)?|\\bGH-\\d+)")
	// bold is emphasis, which is dropped rather than shown as asterisks.
	bold = lazy.Regexp(`\*\*(\w[^*\n]*)\*\*`)
)

// Line is Literal for GitHub.
// It keeps spans of code, and makes one of whatever would notify someone, close an issue or link.
func Line(text string) string { return defuse(text, escape, false) }

// defuse is Line, with a way to escape the text around the spans. In a table, a bar would end even one of those.
func defuse(text string, escape func(string) string, inTable bool) string {
	text = oneLine(text)
	var out strings.Builder
	done := 0
	for _, at := range live().FindAllStringSubmatchIndex(text, -1) {
		code := text[at[0]:at[1]]
		if at[2] >= 0 {
			code = text[at[2]:at[3]]
		}
		out.WriteString(escape(text[done:at[0]]))
		if done == at[0] && done > 0 {
			out.WriteByte(' ') // Two spans that touch would not end where they should.
		}
		if inTable {
			code = strings.ReplaceAll(code, "|", "¦")
		}
		out.WriteString(Code(code))
		done = at[1]
	}
	return out.String() + escape(text[done:])
}

// Prose is Line for a model's paragraphs. It keeps lists and blocks of code too.
func Prose(text string) string {
	return aroundFences(text, func(part string) (lines []string) {
		for line := range strings.Lines(part) {
			line = strings.TrimSpace(bold().ReplaceAllString(line, "$1"))
			if item, ok := strings.CutPrefix(line, "* "); ok {
				line = "- " + item
			}
			lines = append(lines, Line(line))
		}
		return lines
	})
}

// aroundFences keeps a text's blocks of code, and has plain make the lines for what is between them.
func aroundFences(text string, plain func(part string) []string) string {
	var lines []string
	done := 0
	for _, at := range fenced().FindAllStringSubmatchIndex(text, -1) {
		// A suggestion would offer to commit what nobody has checked.
		block := Fence(strings.TrimPrefix(text[at[2]:at[3]], "suggestion"), text[at[4]:at[5]])
		lines, done = append(append(lines, plain(text[done:at[0]])...), "", block), at[1]
	}
	return strings.TrimSpace(strings.Join(append(lines, plain(text[done:])...), "\n"))
}
