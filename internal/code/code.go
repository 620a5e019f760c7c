// Package code reads source files roughly: their tokens, their functions, and what a change did to them.
//
// It builds no syntax tree, and may misread unusual code. The judge uses it only to choose what to try, and a fault
// that it plants in the wrong place does not build, and is dropped.
package code

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"

	"temper/internal/lazy"
)

// A Kind is what sort of token one is.
type Kind int

// The kinds. A keyword is a Word too.
const (
	Word Kind = iota + 1
	Number
	String
	Sign
	Comment
)

// A Token is one piece of a file. At is its offset, and lines count from 1.
type Token struct {
	Kind     Kind
	Text     string
	At, Line int
}

// End returns the offset after the token.
func (t Token) End() int { return t.At + len(t.Text) }

// Is reports whether the token is a word or a sign with any of the texts.
func (t Token) Is(texts ...string) bool { return t.Kind != String && slices.Contains(texts, t.Text) }

// IsLiteral reports whether the token is a number or a string.
func (t Token) IsLiteral() bool { return t.Kind == Number || t.Kind == String }

// Value returns a literal without its quotes.
func (t Token) Value() string {
	if at := strings.IndexAny(t.Text, "\"'`"); t.Kind == String && at >= 0 {
		return strings.Trim(t.Text[at:], "\"'`")
	}
	return t.Text
}

// A File is one version of a source file.
type File struct {
	Name, Text string
	// Tokens are all but the Comments.
	Tokens, Comments []Token
	Functions        []Function
	// partner has the index of the bracket that pairs with each one.
	partner map[int]int
}

// piece matches a token within text that is neither a string nor a comment. Lexers differ in how they cut that.
var piece = lazy.Regexp(`[\pL_$][\pL\pN_$]*|\.?\d(?:[eE][-+]\d|[\w]|\.\d)*|[=!]==?|[-+*/%&|^<>:]=|&&|\|\||\+\+|--|` +
	`[-=]>|::|\*\*|<-|\?[?.]|\S`)

// Read returns a file's tokens. language is the name of its lexer.
func Read(language, name, text string) *File {
	f := &File{Name: name, Text: text, partner: map[int]int{}}
	lexer := cmp.Or(lexers.Get(cmp.Or(language, "plaintext")), lexers.Fallback)
	next, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, sameLengthUTF8(text))
	if err != nil {
		return f
	}
	start, end, line, kind := 0, 0, 1, Word
	for token := next(); token != chroma.EOF; token = next() {
		if now := kindOf(token.Type); token.Value != "" && (now != kind || kind == Comment && text[end-1] == '\n') {
			line = f.add(kind, start, end, line)
			start, kind = end, now
		}
		end = min(end+len(token.Value), len(text))
	}
	f.add(kind, start, end, line)
	f.pairBrackets()
	return f
}

// sameLengthUTF8 keeps the offsets of a file in an older encoding, which the lexer would shift.
func sameLengthUTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	plain := []byte(text)
	for i, b := range plain {
		if b >= utf8.RuneSelf {
			plain[i] = '_'
		}
	}
	return string(plain)
}

func kindOf(t chroma.TokenType) Kind {
	switch {
	case t.InSubCategory(chroma.LiteralString):
		return String
	case t.InCategory(chroma.Comment) && !t.InSubCategory(chroma.CommentPreproc):
		return Comment
	}
	return Word
}

// add takes a stretch of text that is all of one kind, or for Word all code, and returns the line on which it ends.
func (f *File) add(kind Kind, start, end, line int) int {
	text := f.Text[start:end]
	switch kind {
	case Comment:
		f.Comments = append(f.Comments, Token{Comment, strings.TrimRight(text, "\r\n"), start, line})
	case String:
		f.Tokens = append(f.Tokens, Token{String, text, start, line})
	default:
		done, here := 0, line
		for _, at := range piece().FindAllStringIndex(text, -1) {
			here, done = here+strings.Count(text[done:at[0]], "\n"), at[0]
			f.Tokens = append(f.Tokens, Token{pieceKind(text[at[0]:at[1]]), text[at[0]:at[1]], start + at[0], here})
		}
	}
	return line + strings.Count(text, "\n")
}

func pieceKind(text string) Kind {
	switch first := strings.TrimPrefix(text, ".") + " "; {
	case first[0] >= '0' && first[0] <= '9':
		return Number
	case first[0] >= utf8.RuneSelf ||
		first[0] == '_' || first[0] == '$' || first[0]|0x20 >= 'a' && first[0]|0x20 <= 'z':
		return Word
	}
	return Sign
}

func (f *File) pairBrackets() {
	var open []int
	for i, t := range f.Tokens {
		if t.Is("(", "[", "{") {
			open = append(open, i)
		} else if last := len(open) - 1; last >= 0 && t.Is(")", "]", "}") {
			f.partner[i], f.partner[open[last]] = open[last], i
			open = open[:last]
		}
	}
}

// Token returns the one at an index, or the zero Token beyond either end.
func (f *File) Token(i int) Token {
	if i < 0 || i >= len(f.Tokens) {
		return Token{}
	}
	return f.Tokens[i]
}

// Partner returns the index of the bracket that pairs with the one at i. For any other token it returns i.
func (f *File) Partner(i int) int {
	if partner, found := f.partner[i]; found {
		return partner
	}
	return i
}

// next returns the index after the token at i, and after all within it if it opens a bracket.
func (f *File) next(i int) int { return max(f.Partner(i), i) + 1 }

// Index returns that of the first token at or after an offset.
func (f *File) Index(offset int) int {
	i, _ := slices.BinarySearchFunc(f.Tokens, offset, func(t Token, offset int) int { return t.At - offset })
	return i
}

// OnLine returns the tokens that start on a line.
func (f *File) OnLine(line int) []Token {
	first := func(line int) int {
		i, _ := slices.BinarySearchFunc(f.Tokens, line, func(t Token, line int) int { return t.Line - line })
		return i
	}
	return f.Tokens[first(line):first(line+1)]
}

// StatementEnd returns the index after the last token of the statement that goes on at i.
func (f *File) StatementEnd(i int) int {
	for start := i; i < len(f.Tokens); i++ {
		if f.Tokens[i].Is(";", ")", "]", "}") || i > start && f.startsStatement(i) {
			break
		}
		i = f.Partner(i)
	}
	return i
}

// startsStatement reports whether a line break comes before the token, and nothing carries the statement over it.
func (f *File) startsStatement(i int) bool {
	last, t := f.Token(i-1), f.Tokens[i]
	return strings.Contains(f.Text[last.End():t.At], "\n") &&
		(last.Kind != Sign || last.Is(")", "]", "}", "++", "--", ">")) && (t.Kind != Sign || t.Is("@", "#", "(", "["))
}

// Join returns the tokens' texts with one space between each two.
func Join(tokens []Token) string {
	texts := make([]string, len(tokens))
	for i, t := range tokens {
		texts[i] = t.Text
	}
	return strings.Join(texts, " ")
}

var word = lazy.Regexp(`[\pL_$][\pL\pN_$]*`)

// Words returns those of a text.
func Words(text string) []string { return word().FindAllString(text, -1) }

// Captured returns the words in the groups of a pattern, wherever it matches the file's joined tokens.
func (f *File) Captured(pattern *regexp.Regexp) (words []string) {
	for _, match := range pattern.FindAllStringSubmatch(Join(f.Tokens), -1) {
		words = append(words, Words(strings.Join(match[1:], " "))...)
	}
	return words
}

// Indent returns the white space at the start of a token's line.
func (f *File) Indent(t Token) string {
	line := f.Text[strings.LastIndexByte(f.Text[:t.At], '\n')+1 : t.At]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
