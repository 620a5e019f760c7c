package code

import (
	"slices"
	"strings"
)

// A declaration is a function's header, or a line that declares a type, a member of one, a constant or a variable.
type declaration struct {
	text string
	// parent is the index of the declaration that this one is a member of, or -1.
	parent int
	// key tells it from all others in its file, whatever their layout.
	key string
}

// Signatures returns the declarations that an edit adds or changes, with those that they are members of. They hold no
// body, no comment, no assigned value and no literal.
func (e Edit) Signatures() []string {
	old := map[string]bool{}
	for _, d := range e.Before.declarations() {
		old[d.key] = true
	}
	all := e.After.declarations()
	shown := make([]bool, len(all))
	for i, d := range all {
		for at := i; at >= 0 && !old[d.key]; at = all[at].parent {
			shown[at] = true
		}
	}
	var lines []string
	for i, d := range all {
		if shown[i] {
			lines = append(lines, d.text)
		}
	}
	return lines
}

// declarations leaves out every line that it cannot tell to be one. It goes by indentation to see what a line is in.
func (f *File) declarations() (all []declaration) {
	// A block is a line above with less indentation. Its owner is -1 unless the lines within it are members.
	type block struct{ indent, owner int }
	var blocks []block
	done := 0
	for _, line := range f.Lines() {
		first := line.Tokens[0]
		if first.At < done || first.IsLiteral() || first.Is("{", "}", ")", "]", "end", "@", "#") {
			continue
		}
		indent := len(f.Indent(first))
		for len(blocks) > 0 && blocks[len(blocks)-1].indent >= indent {
			blocks = blocks[:len(blocks)-1]
		}
		parent := -1
		if len(blocks) > 0 {
			parent = blocks[len(blocks)-1].owner
		}
		header, hasMembers := headerOf(line.Tokens)
		isDeclared := parent >= 0 || hasMembers || declares(line.Tokens)
		if fn, found := f.functionOn(line); found {
			header, hasMembers, isDeclared, done = f.Tokens[f.Index(first.At):f.Index(fn.Start)], false, true, fn.End
			for len(header) > 0 && header[len(header)-1].Kind == String {
				header = header[:len(header)-1] // A docstring stands before the body.
			}
		}
		isShown := isDeclared && len(header) > 0 && (parent >= 0 || len(blocks) == 0)
		owner := -1
		if isShown {
			text := withoutLiterals(header)
			d := declaration{text: f.Indent(first) + text, parent: parent, key: text}
			if parent >= 0 {
				d.key = all[parent].key + "\n" + text
			}
			if hasMembers {
				owner = len(all)
			}
			all = append(all, d)
		}
		blocks = append(blocks, block{indent, owner})
	}
	return all
}

// functionOn returns the first function whose name is on a line.
func (f *File) functionOn(line Line) (Function, bool) {
	i, _ := slices.BinarySearchFunc(f.Functions, line.Tokens[0].At, func(fn Function, at int) int { return fn.At - at })
	if i == len(f.Functions) || f.Functions[i].At > line.Tokens[len(line.Tokens)-1].At {
		return Function{}, false
	}
	return f.Functions[i], true
}

// headerOf returns a line up to the value or the body that starts on it, and whether it starts a list of members.
func headerOf(line []Token) (header []Token, hasMembers bool) {
	end := slices.IndexFunc(line, func(t Token) bool { return t.Is("=", ":=", "=>", "{") })
	if end < 0 {
		end = len(line)
	}
	// Such a word is an ordinary name in some languages, but then no other name follows it.
	at := slices.IndexFunc(line[:end], func(t Token) bool {
		return t.Is("type", "struct", "class", "interface", "enum", "trait", "impl", "record", "object", "module",
			"mod", "namespace")
	})
	isType := at >= 0 && at+1 < end && (line[at+1].Kind == Word || line[at+1].Is("<", "("))
	isGroup := len(line) == 2 && line[0].Is("const", "var") && line[1].Is("(")
	// A type that is whole on one line keeps its members, as long as they can hold no code.
	if isType && !slices.ContainsFunc(line[end:], func(t Token) bool { return t.Is("(", "=") }) {
		end = len(line)
	}
	return line[:end], isType || isGroup
}

// declares reports whether a line at the top of a file brings in a name.
func declares(line []Token) bool {
	return line[0].Is("package", "export", "pub", "public", "const", "var", "let", "val", "static") ||
		line[0].Kind == Word && len(line) > 1 && line[1].Is("=")
}

// withoutLiterals returns the tokens on one line, spaced as they are written, with "…" for each literal.
func withoutLiterals(tokens []Token) string {
	var text strings.Builder
	for i, t := range tokens {
		if i > 0 && tokens[i-1].End() < t.At {
			text.WriteByte(' ')
		}
		if t.IsLiteral() {
			t.Text = "…"
		}
		text.WriteString(t.Text)
	}
	return strings.TrimSuffix(text.String(), " {")
}
