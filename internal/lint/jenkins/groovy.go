package jenkins

import (
	"slices"
	"strings"
	"unicode"

	"temper/internal/lint"
)

type kind int

const (
	word kind = iota
	number
	text
	// interpolated is text with a $ to fill in.
	interpolated
	symbol
	newline
	// A group is all that stands between two brackets. Its value is the first of them.
	group
)

// A token is a piece of Groovy.
type token struct {
	kind  kind
	value string
	line  int
	inner []token
}

func (t token) is(kind kind, value string) bool { return t.kind == kind && t.value == value }

// A lexer knows enough Groovy to tell code from text and comments, and to match brackets.
type lexer struct {
	file   *lint.File
	rest   string
	line   int
	depth  int
	failed bool
}

func (l *lexer) fail(line int, message, hint string) {
	if !l.failed {
		l.file.Error(line, "syntax", message, hint)
	}
	l.failed, l.rest = true, ""
}

func (l *lexer) take(n int) string {
	taken := l.rest[:min(n, len(l.rest))]
	l.rest, l.line = l.rest[len(taken):], l.line+strings.Count(taken, "\n")
	return taken
}

func (l *lexer) takeWhile(matches func(rune) bool) string {
	return l.take(len(l.rest) - len(strings.TrimLeftFunc(l.rest, matches)))
}

func isWordRune(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r)
}

// tokens reads up to the bracket that closes opener, or to the end if that is "".
func (l *lexer) tokens(opener string) []token {
	l.depth++
	if l.depth > lint.MaxDepth {
		l.file.RefuseDepth(l.line)
		l.failed, l.rest = true, ""
	}
	defer func() { l.depth-- }()
	var all []token
	opened := l.line
	for l.rest != "" {
		t := token{kind: symbol, line: l.line}
		switch c := l.rest[0]; {
		case l.skipBlank():
			continue
		case c == '\n' || c == ';':
			t.kind, t.value = newline, l.take(1)
		case c == '(' || c == '[' || c == '{':
			t.kind, t.value = group, l.take(1)
			t.inner = l.tokens(t.value)
		case c == ')' || c == ']' || c == '}':
			if closer := l.take(1); !slices.Contains([]string{"()", "[]", "{}"}, opener+closer) {
				l.fail(t.line, "unexpected "+closer, "check that the brackets before it match")
			}
			return all
		case c == '"' || c == '\'' || strings.HasPrefix(l.rest, "$/") || c == '/' && !endsValue(all):
			t.kind, t.value = l.text()
		default:
			t.value = l.takeWhile(isWordRune)
			switch {
			case t.value == "":
				t.value = l.operator()
			case c >= '0' && c <= '9':
				t.kind = number
			default:
				t.kind = word
			}
		}
		all = append(all, t)
	}
	if opener != "" {
		l.fail(opened, "this "+opener+" is not closed", "close it")
	}
	return all
}

func (l *lexer) skipBlank() bool {
	switch {
	case strings.HasPrefix(l.rest, "//"), strings.HasPrefix(l.rest, "#!"):
		l.takeWhile(func(r rune) bool { return r != '\n' })
	case strings.HasPrefix(l.rest, "/*"):
		if end := strings.Index(l.rest[2:], "*/"); end >= 0 {
			l.take(end + len("/**/"))
		} else {
			l.fail(l.line, "this comment is not closed", "add */")
		}
	case strings.HasPrefix(l.rest, "\\\n"):
		l.take(2)
	case l.rest[0] == '#':
		l.fail(l.line, "# does not start a comment in Groovy", "use //")
	default:
		return l.takeWhile(func(r rune) bool { return r != '\n' && unicode.IsSpace(r) }) != ""
	}
	return true
}

func (l *lexer) operator() string {
	for _, long := range []string{"==~", "==", "=~", "!=", "<=", ">=", "->", "?.", "?:", "&&", "||", "++", "--"} {
		if strings.HasPrefix(l.rest, long) {
			return l.take(len(long))
		}
	}
	return l.take(1)
}

// endsValue reports whether a slash after these tokens divides, rather than starting a pattern.
func endsValue(tokens []token) bool {
	if len(tokens) == 0 {
		return false
	}
	last := tokens[len(tokens)-1]
	return last.kind != symbol && last.kind != newline &&
		(last.kind != word || !slices.Contains([]string{"return", "case", "in"}, last.value)) ||
		last.value == "++" || last.value == "--"
}

func (l *lexer) text() (kind, string) {
	opened, quote := l.line, l.rest[:1]
	if triple := strings.Repeat(quote, 3); quote != "/" && strings.HasPrefix(l.rest, triple) {
		quote = triple
	} else if quote == "$" {
		quote = "/$"
	}
	l.take(len(quote))
	kind, start := text, l.rest
	for !strings.HasPrefix(l.rest, quote) {
		switch {
		case l.rest == "", l.rest[0] == '\n' && (quote == `"` || quote == "'"):
			l.fail(opened, "this text is not closed", "close it, with three quotes if it has several lines")
			return kind, ""
		case l.rest[0] == '\\' && quote[0] != '/':
			if escape := l.take(2); len(escape) == 2 && !strings.ContainsAny(escape[1:], "btnfrsu01234567\"'\\$\n") {
				l.fail(l.line, "Groovy has no escape "+escape, "double the backslash")
			}
		case strings.HasPrefix(l.rest, `\/`) && quote == "/", strings.HasPrefix(l.rest, "$$") && quote == "/$":
			l.take(2)
		case strings.HasPrefix(l.rest, "${") && quote[0] != '\'':
			kind = interpolated
			l.take(2)
			l.tokens("{")
		case l.rest[0] == '$' && quote[0] == '"':
			kind = interpolated
			if len(l.rest) > 1 &&
				(!isWordRune(rune(l.rest[1])) || unicode.IsDigit(rune(l.rest[1])) || l.rest[1] == '$') {
				l.fail(l.line, "in double quotes, $ must start a variable",
					`write \$ for the shell, or use single quotes`)
			}
			l.take(1)
		default:
			l.take(1)
		}
	}
	value := start[:len(start)-len(l.rest)]
	l.take(len(quote))
	return kind, value
}
