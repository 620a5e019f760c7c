package markdown

import (
	"strings"

	"temper/internal/lazy"
	"temper/internal/task"
)

var (
	// lineStart matches what makes a line a quotation, an item of a list, or one with a box to tick.
	lineStart = lazy.Regexp(`^(?:[ \t>]|[-*+] +(?:\[[ xX]\] )?|\d{1,9}[.)] )*`)
	// tableRule matches the line under the head of a table.
	tableRule = lazy.Regexp(`(?m)^[ \t>|:-]*-[ \t|:-]*$`)
)

// Rich is Prose for a text that is read for its own sake, such as an answer. It keeps headings, emphasis, tables and
// nested lists too. Mentions, links, images and HTML still do nothing.
func Rich(text string) string {
	text = task.Printable(strings.ReplaceAll(text, "\r", ""))
	return aroundFences(text, func(part string) (lines []string) {
		for paragraph := range strings.SplitAfterSeq(part, "\n\n") {
			inTable := tableRule().MatchString(paragraph)
			for line := range strings.Lines(paragraph) {
				start := lineStart().FindString(line)
				lines = append(lines, strings.TrimRight(start+defuse(line[len(start):], escapeActive, inTable), " \t"))
			}
		}
		return lines
	})
}

// escapeActive escapes what could start a link, HTML, or a span or block of code.
func escapeActive(text string) string {
	return strings.NewReplacer(`\`, `\\`, "`", "\\`", "[", `\[`, "<", `\<`, "&", `\&`, "~~~", `\~\~\~`).Replace(text)
}

var htmlComment = lazy.Regexp(`(?s)<!--.*?(?:-->|$)`)

// WithoutComments returns a text without the comments of HTML, also where those are in code.
func WithoutComments(text string) string { return htmlComment().ReplaceAllString(text, "") }
