package jenkins

import (
	"slices"
)

// A statement is a line of Groovy. If it is a plain call, as in name(args) { body }, it has a name.
type statement struct {
	tokens []token
	line   int
	name   string
	args   []argument
	// body is the closure that ends the call, or nil.
	body *token
}

// An argument has a name if it is written name: value.
type argument struct {
	name  string
	value []token
}

// statements splits a block.
func statements(block *token) []statement {
	if block == nil {
		return nil
	}
	var all []statement
	var current []token
	for i, t := range block.inner {
		if t.kind != newline {
			current = append(current, t)
		}
		ends := t.kind == newline && !continuesOnNextLine(current, block.inner[i+1:])
		if (ends || i == len(block.inner)-1) && len(current) > 0 {
			all, current = append(all, parseStatement(current)), nil
		}
	}
	return all
}

// continuesOnNextLine reports whether a statement continues after a line's end.
func continuesOnNextLine(current, next []token) bool {
	if len(current) == 0 || len(next) == 0 {
		return false
	}
	last := current[len(current)-1]
	return last.kind == symbol && !slices.Contains([]string{"++", "--", "*"}, last.value) ||
		next[0].kind == newline && !last.is(group, "{") || next[0].is(group, "{") ||
		next[0].kind == symbol && slices.Contains([]string{".", "?.", "?", "?:", ":", "&&", "||", ","}, next[0].value)
}

func parseStatement(tokens []token) statement {
	keywords := []string{
		"def", "if", "else", "for", "while", "try", "catch", "finally", "switch", "return", "throw", "import",
		"package", "new", "assert", "final", "static", "class", "void",
	}
	s := statement{tokens: tokens, line: tokens[0].line}
	first, rest := tokens[0], tokens[1:]
	if first.kind != word || slices.Contains(keywords, first.value) ||
		len(rest) > 0 && rest[0].kind == symbol && !slices.Contains([]string{"!", "-", "~"}, rest[0].value) {
		return s
	}
	if last := len(rest) - 1; last >= 0 &&
		rest[last].is(group, "{") && (last == 0 || last == 1 && rest[0].is(group, "(")) {
		s.body, rest = &rest[last], rest[:last]
	}
	if len(rest) == 1 && rest[0].is(group, "(") {
		rest = rest[0].inner
	} else if slices.ContainsFunc(rest, func(t token) bool { return t.is(symbol, "=") }) ||
		len(rest) > 1 && rest[0].is(group, "(") && rest[1].is(symbol, ".") {
		return s
	}
	s.name, s.args = first.value, arguments(rest)
	if last := len(s.args) - 1; last >= 0 &&
		s.body == nil && s.args[last].name == "" && s.args[last].is(group) && s.args[last].value[0].value == "{" {
		s.body, s.args = &s.args[last].value[0], s.args[:last]
	}
	return s
}

func arguments(tokens []token) []argument {
	var all []argument
	var current argument
	for _, t := range tokens {
		switch {
		case t.kind == newline:
		case t.is(symbol, ","):
			all, current = append(all, current), argument{}
		case t.is(symbol, ":") && len(current.value) == 1 && current.name == "":
			current = argument{name: current.value[0].value}
		default:
			current.value = append(current.value, t)
		}
	}
	if len(current.value) > 0 {
		all = append(all, current)
	}
	return all
}

// is reports whether the argument is one token of a kind.
func (a argument) is(kind kind) bool { return len(a.value) == 1 && a.value[0].kind == kind }

// literal returns the argument's text, if that is all that it is.
func (a argument) literal() (string, bool) {
	if !a.is(text) {
		return "", false
	}
	return a.value[0].value, true
}

func (a argument) isBool() bool {
	return a.is(word) && slices.Contains([]string{"true", "false"}, a.value[0].value)
}

// isBare reports whether the statement is one word, which calls nothing.
func (s statement) isBare() bool { return len(s.tokens) == 1 }

// named returns an argument by its name, or else the only one if that has none.
func (s statement) named(name string) argument {
	for _, arg := range s.args {
		if arg.name == name || arg.name == "" && len(s.args) == 1 {
			return arg
		}
	}
	return argument{}
}
