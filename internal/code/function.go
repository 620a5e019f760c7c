package code

import (
	"regexp"
	"slices"
	"strings"
)

// A Function is one that has a name and a body. Its texts are as Join returns them.
type Function struct {
	Name string
	// Header is what stands before the parameters, and Result the type that is returned, if one is written.
	// Without Params, a special case for a test's input is not found.
	Header, Params, Result string
	// At is the offset of its name. Start and End are those of its body, without any braces.
	At, Start, End int
	// IsExpression is true if the body is a value rather than statements.
	IsExpression bool
}

// Body returns a function's tokens.
func (f *File) Body(fn Function) []Token { return f.Tokens[f.Index(fn.Start):f.Index(fn.End)] }

// FunctionAt returns the innermost function around an offset.
func (f *File) FunctionAt(offset int) (Function, bool) {
	after, _ := slices.BinarySearchFunc(f.Functions, offset+1, func(fn Function, at int) int { return fn.At - at })
	for _, fn := range slices.Backward(f.Functions[:after]) {
		if fn.At <= offset && offset <= fn.End {
			return fn, true
		}
	}
	return Function{}, false
}

// A Header describes how a function starts, in a language with braces. Each pattern is matched against joined tokens,
// and may have groups called "name" and "result".
type Header struct {
	// Before ends at the parameters, and After is all between those and the body.
	Before, After *regexp.Regexp
	// Arrow, if set, is the sign after which an expression may stand in place of the braces.
	Arrow string
}

// longestHeader bounds the tokens on either side of the parameters.
const longestHeader = 40

// Braced finds the functions of a language with braces.
func (f *File) Braced(h Header) (found []Function) {
	for i, t := range f.Tokens {
		// One parameter before an arrow needs no brackets.
		if !t.Is("(") && (t.Kind != Word || !f.Token(i+1).Is(h.Arrow)) {
			continue
		}
		open, isBody := f.bodyAfter(f.Partner(i), h.Arrow)
		if !isBody {
			continue
		}
		start := i
		for start > max(i-longestHeader, 0) && !f.Tokens[start-1].Is(";", "{", "}") {
			start--
		}
		fn := Function{Header: Join(f.Tokens[start:i]), Params: t.Text, At: f.Tokens[max(i-1, 0)].At}
		if t.Is("(") {
			fn.Params = Join(f.Tokens[i+1 : max(f.Partner(i), i+1)])
		}
		if !fn.take(h.Before, fn.Header) || !fn.take(h.After, Join(f.Tokens[f.Partner(i)+1:open])) ||
			slices.Contains(controlWords(), fn.Name) {
			continue
		}
		fn.Start, fn.End = f.Tokens[open].End(), f.Tokens[f.Partner(open)].At
		if !f.Tokens[open].Is("{") {
			fn.Start, fn.End, fn.IsExpression = f.Tokens[open].At, f.Tokens[f.valueEnd(open)-1].End(), true
		}
		if fn.Start <= fn.End {
			found = append(found, fn)
		}
	}
	return found
}

func controlWords() []string {
	return []string{
		"if", "elseif", "for", "foreach", "while", "switch", "catch", "with", "try", "synchronized", "using", "lock",
		"when", "return", "function", "async",
	}
}

// bodyAfter returns the index at which a body starts, after parameters that end at i.
func (f *File) bodyAfter(i int, arrow string) (int, bool) {
	for at := i + 1; at < min(i+longestHeader, len(f.Tokens)) && !f.Tokens[at].Is(";", ")", "]", "}"); at++ {
		// Braces after a colon or a bar are a type.
		isType := f.Tokens[at-1].Is(":", "|", "&", "<", ",")
		if f.Tokens[at].Is("{") && !isType || f.Tokens[at-1].Is(arrow) {
			return at, true
		}
		at = f.Partner(at)
	}
	return 0, false
}

// valueEnd is StatementEnd for a value, which a comma ends too.
func (f *File) valueEnd(i int) int {
	end := max(f.StatementEnd(i), i+1)
	for at := f.next(i); at < end; at = f.next(at) {
		if f.Tokens[at].Is(",") {
			return at
		}
	}
	return end
}

// take reports whether a pattern matches, and fills in what its groups hold.
func (fn *Function) take(pattern *regexp.Regexp, text string) bool {
	match := pattern.FindStringSubmatch(text)
	for i, group := range match {
		switch name := pattern.SubexpNames()[i]; {
		case name == "name" && fn.Name == "":
			fn.Name = group
		case name == "result" && group != "":
			fn.Result = strings.TrimSpace(group)
		}
	}
	return match != nil
}

// Indented finds the functions that start with "def", and whose bodies are indented.
// opener is the sign that ends their header, or "" if the line's end does.
func (f *File) Indented(opener string) (found []Function) {
	for i, t := range f.Tokens {
		if !t.Is("def") || f.Token(i-1).Is(".") || f.Token(i+1).Kind == 0 || f.Token(i+1).Is(")", "]", "}", ",") {
			continue
		}
		at := i + 1
		for f.Token(at + 1).Is(".") {
			at += 2
		}
		fn := Function{Name: f.Token(at).Text, At: f.Token(at).At, Header: f.Indent(t) + "def"}
		for ; at < len(f.Tokens) && !f.Tokens[at].Is(opener); at = f.next(at) {
			if opener == "" && (f.Tokens[at].Line > f.Tokens[at-1].Line || f.Tokens[at].Is("=", ";")) {
				break
			}
			if f.Tokens[at].Is("(") && fn.Params == "" {
				fn.Params = Join(f.Tokens[at+1 : max(f.Partner(at), at+1)])
			}
		}
		fn.IsExpression = f.Token(at).Is("=")
		if f.Token(at).Is(opener, "=", ";") {
			at++
		}
		if end := f.blockEnd(at, f.Indent(t)); end > at {
			fn.Start, fn.End = f.Tokens[at].At, f.Tokens[end-1].End()
			found = append(found, fn)
		}
	}
	return found
}

// blockEnd returns the index of the first token from i on that starts a line, and is no deeper than the indent.
func (f *File) blockEnd(i int, indent string) int {
	for ; i < len(f.Tokens); i = f.next(i) {
		t := f.Tokens[i]
		startsLine := strings.Contains(f.Text[f.Tokens[i-1].End():t.At], "\n")
		if startsLine && len(f.Indent(t)) <= len(indent) && !t.Is("rescue", "ensure") {
			break
		}
	}
	return i
}
