package rust

import (
	"strings"

	"temper/internal/lazy"
	"temper/internal/stack"
)

var (
	testAttribute = lazy.Regexp(`^#\s*\[\s*(?:cfg\s*\(\s*(?:all\s*\(\s*)?test\b|(?:\w+::)*(?:test|rstest|test_case)\b)`)
	testFunction  = lazy.Regexp(`#\[(?:\w+::)*test\b[^{]*?\bfn\s+(\w+)`)
	// literal matches a comment, a string or a character.
	literal = lazy.Regexp(`(?s)//[^\n]*|/\*.*?\*/|\br###".*?"###|\br##".*?"##|\bb?r#".*?"#|\bb?r"[^"]*"|` +
		`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.[^']*)'`)
	fencedExample = lazy.Regexp("(?m)^[ \t]*//[/!] *```(.*)\n(?:[ \t]*//[/!].*\n)*?[ \t]*//[/!] *```.*\n")
)

// testItems finds the items that are compiled only for tests, each with all of its attributes.
func testItems(text string) []stack.Span {
	if !strings.Contains(text, "test") {
		return nil
	}
	code := blankLiterals(text)
	var spans []stack.Span
	depth, attributesFrom := 0, -1
	for at := 0; at < len(code); at++ {
		switch c := code[at]; {
		case c == '#' && !strings.HasPrefix(code[at:], "#!"):
			if attributesFrom < 0 {
				attributesFrom = at
			}
			end := endOf(code, at, "]")
			if testAttribute().MatchString(code[at:end]) {
				end = endOf(code, end, "};")
				start := withDocComment(text, attributesFrom)
				spans = append(spans, stack.Span{Start: start, End: end, Movable: depth == 0})
				attributesFrom = -1
			}
			at = end - 1
		case c == '{':
			depth, attributesFrom = depth+1, -1
		case c == '}':
			depth, attributesFrom = depth-1, -1
		case c > ' ':
			attributesFrom = -1
		}
	}
	return spans
}

// withDocComment returns where the doc comment of the item at a position starts. It would not compile without the item.
func withDocComment(text string, at int) int {
	for {
		above := strings.TrimRight(text[:at], " \t\r\n")
		line := strings.TrimLeft(above[strings.LastIndexByte(above, '\n')+1:], " \t")
		if !strings.HasPrefix(line, "///") {
			return at
		}
		at = len(above) - len(line)
	}
}

// endOf returns the position after the first of the closers that is outside all brackets.
func endOf(code string, from int, closers string) int {
	depth := 0
	for at := from; at < len(code); at++ {
		switch code[at] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
		if depth < 0 {
			return at
		}
		if depth == 0 && strings.IndexByte(closers, code[at]) >= 0 {
			// The braces of `use a::{b, c};` do not end it.
			if strings.HasPrefix(code[at:], "};") {
				at++
			}
			return at + 1
		}
	}
	return len(code)
}

// blankLiterals turns comments and literals into spaces, so that brackets in them are not taken for code.
func blankLiterals(text string) string {
	return literal().ReplaceAllStringFunc(text, func(found string) string { return strings.Repeat(" ", len(found)) })
}

// doctests finds the fenced examples in doc comments that Cargo runs.
func doctests(text string) []stack.Span {
	var spans []stack.Span
	for _, at := range fencedExample().FindAllStringSubmatchIndex(text, -1) {
		language := strings.TrimSpace(text[at[2]:at[3]])
		isRust := stack.MatchAny(language, "", "rust*", "should_panic*", "no_run*", "compile_fail*", "edition*")
		if isRust && !strings.Contains(language, "ignore") {
			spans = append(spans, stack.Span{Start: at[0], End: at[1], Portable: true})
		}
	}
	return spans
}

// testNames returns the names of the test functions in a file.
func testNames(file, text string) []string {
	if !strings.HasSuffix(file, ".rs") {
		return nil
	}
	var names []string
	for _, match := range testFunction().FindAllStringSubmatch(blankLiterals(text), -1) {
		names = append(names, match[1])
	}
	return names
}
