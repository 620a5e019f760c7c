package source

import (
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"temper/internal/lazy"
)

var (
	listMarker = lazy.Regexp(`^\s*(?:[-*+]|\d+[.)])\s+$`)
	tickBox    = lazy.Regexp(`^\[[ xX]\]\s*`)
	codeSpan   = lazy.Regexp("^[^`$(\"']*(?:``(.+)``|`([^`]+)`)")
	pairLine   = lazy.Regexp(
		`^(?:[-*+]\s+|\d+[.)]\s+)?(\*\*|__|\x60)?([A-Za-z][\w -]{0,40}?)(?:\*\*|__|\x60)?:(?:\*\*|__)?(?:\s+(.*))?$`)
	listItem   = lazy.Regexp(`^(?:[-*+]|\d+[.)])\s`)
	markup     = lazy.Regexp(`(?s)<!--.*?-->|\x60\x60\x60\w*`)
	decoration = lazy.Regexp(`^(?:[-*+]|\d+[.)])\s+|\s+#.*$|\s+\(.*\)$`)
)

// A section is a heading with all that follows it up to the next one. What precedes the first heading has level 0.
type section struct {
	position
	level       int
	title, body string
	// bodyLine is the line on which the body starts.
	bodyLine int
}

func (s section) String() string {
	if s.level == 0 {
		return s.body
	}
	return strings.TrimSpace(strings.Repeat("#", s.level) + " " + s.title + "\n\n" + s.body)
}

func parseMarkdown(source string) ast.Node {
	return goldmark.DefaultParser().Parse(text.NewReader([]byte(source)))
}

// sections splits a document at its headings. One within a code block, list or quote splits nothing.
func sections(file, source string) []section {
	all, from := []section{{position: position{file, 1}, bodyLine: 1}}, 0
	line, counted := 1, 0
	for node := parseMarkdown(source).FirstChild(); node != nil; node = node.NextSibling() {
		heading, ok := node.(*ast.Heading)
		if !ok || heading.Lines().Len() == 0 {
			continue
		}
		first, last := heading.Lines().At(0), heading.Lines().At(heading.Lines().Len()-1)
		start := strings.LastIndexByte(source[:first.Start], '\n') + 1
		all[len(all)-1].fill(source[from:start])
		from = afterLine(source, last.Start)
		if !strings.Contains(source[start:first.Start], "#") {
			from = afterLine(source, from) // Its underline.
		}
		line, counted = line+strings.Count(source[counted:start], "\n"), start
		all = append(all, section{
			position: position{file, line}, level: heading.Level,
			title:    strings.TrimSpace(source[first.Start:last.Stop]),
			bodyLine: line + strings.Count(source[start:from], "\n"),
		})
	}
	all[len(all)-1].fill(source[from:])
	return all
}

func (s *section) fill(text string) {
	s.body = trimLines(text)
	s.bodyLine += strings.Count(strings.TrimSuffix(strings.TrimRight(text, " \t\n"), s.body), "\n")
}

func afterLine(source string, offset int) int {
	if end := strings.IndexByte(source[offset:], '\n'); end >= 0 {
		return offset + end + 1
	}
	return len(source)
}

// trimLines removes the blank lines around text, and keeps its first line's indentation.
func trimLines(text string) string {
	start := len(text) - len(strings.TrimLeft(text, " \t\n"))
	return strings.TrimRight(text[strings.LastIndexByte(text[:start], '\n')+1:], " \t\n")
}

// A list is a section's body as a series of things, however it was written.
type list struct {
	// items are those of its lists, each on one line; code are the commands in its code blocks; prose
	// is its other lines.
	items, code, prose []string
	// plain is the body with every item marked by a dash.
	plain string
}

func parseList(body string) list {
	var l list
	var plain strings.Builder
	source, copied := []byte(body), 0
	_ = ast.Walk(parseMarkdown(body), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering || node.Type() != ast.TypeBlock || node.Lines().Len() == 0 {
			return ast.WalkContinue, nil
		}
		content := string(node.Lines().Value(source))
		switch inItem := node.Parent().Kind() == ast.KindListItem; {
		case node.Kind() == ast.KindFencedCodeBlock || node.Kind() == ast.KindCodeBlock:
			l.code = append(l.code, lines(strings.ReplaceAll(content, "\\\n", " "))...)
		case node.Kind() == ast.KindHTMLBlock:
		case inItem && node.PreviousSibling() == nil:
			item := tickBox().ReplaceAllString(content, "")
			l.items = append(l.items, strings.Join(lines(item), " "))
			start := node.Lines().At(0).Start
			if lineStart := strings.LastIndexByte(body[:start], '\n') +
				1; node.Parent().Parent().Parent().Kind() == ast.KindDocument &&
				listMarker().MatchString(body[lineStart:start]) {
				plain.WriteString(body[copied:lineStart] + "- ")
				copied = start
			}
		case !inItem:
			l.prose = append(l.prose, lines(content)...)
		}
		return ast.WalkSkipChildren, nil
	})
	l.plain = plain.String() + body[copied:]
	return l
}

// lines returns those that are not blank, trimmed.
func lines(text string) []string {
	var kept []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" {
			kept = append(kept, line)
		}
	}
	return kept
}

// entries returns the items, or where there are none the lines.
func (l list) entries() []string {
	if len(l.items) > 0 {
		return l.items
	}
	return l.prose
}

// commands returns what is to be run. Where an entry has a code span, that is the command, and the rest a remark.
func (l list) commands() []string {
	var commands []string
	entries := l.items
	if len(l.code) == 0 {
		entries = l.entries()
	}
	for _, entry := range entries {
		if found := codeSpan().FindStringSubmatch(entry); found != nil {
			entry = strings.TrimSpace(found[1] + found[2])
		}
		commands = append(commands, entry)
	}
	for _, line := range l.code {
		if !strings.HasPrefix(line, "#") {
			commands = append(commands, strings.TrimPrefix(line, "$ "))
		}
	}
	return commands
}

// pairs splits a body into its "key: value" lines, which may be list items with bold keys, each with
// what is indented or listed below it. A pair is a section of level 0 with a title; all else has no title.
func pairs(s section) []section {
	var all []section
	var bodies [][]string
	fenced, listing := false, false
	for n, line := range strings.Split(dedent(s.body), "\n") {
		found := pairLine().FindStringSubmatch(line)
		continues := fenced || strings.TrimLeft(line, " \t") != line ||
			line == "" || listing && found == nil && listItem().MatchString(line)
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			fenced, continues = !fenced, true
		}
		if !continues || len(all) == 0 {
			all, bodies, listing = append(all, section{
				position: position{s.file, s.bodyLine + n},
			}), append(bodies, nil), false
			if found != nil {
				all[len(all)-1].title, listing = found[2], found[3] == ""
			}
		}
		bodies[len(all)-1] = append(bodies[len(all)-1], line)
	}
	for i := range all {
		all[i].body = trimLines(strings.Join(bodies[i], "\n"))
	}
	return all
}

// value returns what follows the key in one of pairs' sections.
func (s section) value() string {
	first, rest, _ := strings.Cut(s.body, "\n")
	_, first, _ = strings.Cut(first, ":")
	first = strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(first, "**"), "__"))
	if first == "|" || first == ">" {
		first = ""
	}
	return strings.TrimSpace(first + "\n" + dedent(rest))
}

// dedent moves all lines to the left by as much as the first is indented.
func dedent(text string) string {
	text = trimLines(text)
	indent := text[:len(text)-len(strings.TrimLeft(text, " \t"))]
	return strings.ReplaceAll("\n"+text, "\n"+indent, "\n")[1:]
}

// scalar returns a setting's value without the list marker, quotes or remark that people put around it.
func scalar(text string) string {
	text = markup().ReplaceAllString(text, "")
	text, _, _ = strings.Cut(strings.TrimSpace(text), "\n")
	text = decoration().ReplaceAllString(text, "")
	return strings.Trim(text, "`*\"' \t")
}
