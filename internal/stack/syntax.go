package stack

import (
	"path"
	"regexp"
	"slices"

	"temper/internal/code"
)

// A Syntax is how the judge reads one language's code, to plant faults in it and to look for shortcuts.
// A language without one gets neither, and its proofs rest on a test that fails without the change.
type Syntax struct {
	// Extensions are those of its files, tests included, and Lexer is its name in github.com/alecthomas/chroma.
	Extensions []string
	Lexer      string
	// Functions finds those of a file; see code.File.Braced and Indented. If nil, only lines get faults.
	Functions func(*code.File) []code.Function
	// IsPublic reports whether other files may use a function. If nil, removing one raises no doubt.
	IsPublic func(*code.File, code.Function) bool
	// Exports, if set, returns the other names that a file offers: its types and values, and what it passes on.
	Exports func(*code.File) []string

	// Return makes the statement that returns a value at once, or nothing for "". It is put before a body, which
	// stays, so that no import or variable becomes unused.
	Return func(value string) string
	// Values returns what a function may be made to return. It must be set with Functions.
	Values func(code.Function) Values
	// Distort, for a language whose functions do not say what they return, is a format with one %s for an expression.
	// It gives a wrong value of the same type.
	Distort string
	// NoOperators is true if signs such as > are not for comparing.
	NoOperators bool

	// Silencers are regular expressions for the comments and attributes that turn a check off for their own line or
	// the next, and FileSilencers for those that do so for the rest of the file. Groups called "before" and "after"
	// hold code that is no part of one.
	Silencers, FileSilencers []string
	// Swallows are regular expressions for joined tokens that catch every error and do nothing.
	// A call that only logs is left out of those tokens.
	Swallows []string
	// Conditional is text that shows a file to be built only for some systems. Tools open it just to read that.
	Conditional string
	// Imports is a regular expression for the joined tokens of a line that only imports.
	Imports string
}

// Values are what a function is made to return, to see whether tests notice.
type Values struct {
	// Empty are the ways to return nothing of use. The first that builds counts.
	Empty []string
	// Wrong is a value that looks real, or "" if the type has none that is easy to write.
	Wrong string
}

// ValuesByType returns the Values for a plain type of a language like C, by the words that languages use for it.
func ValuesByType(result string) (_ Values, known bool) {
	switch {
	case MatchAny(result, "[bB]ool", "[bB]oolean"):
		return Values{Empty: []string{"false"}, Wrong: "true"}, true
	case MatchAny(result, "[sS]tring", "std :: string", "const char [*]", "& str", "& ' * str"):
		return Values{Empty: []string{`""`}, Wrong: `"wrong"`}, true
	case MatchAny(result, "f32", "f64", "[dD]ouble"):
		return Values{Empty: []string{"0.0"}, Wrong: "97.0"}, true
	case MatchAny(result, "[iI]nt", "Integer", "int[0-9]*", "uint*", "[iu][0-9]*", "[iu]size", "size_t", "long", "Long",
		"short", "unsigned*", "float*", "byte", "rune"):
		return Values{Empty: []string{"0"}, Wrong: "97"}, true
	}
	return Values{}, false
}

// SyntaxOf returns that of a file.
func (ss Stacks) SyntaxOf(file string) (_ Syntax, known bool) {
	for _, syntax := range collect(ss, func(s Stack) []Syntax { return s.Syntaxes }) {
		if slices.Contains(syntax.Extensions, path.Ext(file)) {
			return syntax, true
		}
	}
	return Syntax{}, false
}

// IsImport reports whether a line only imports.
func (s Syntax) IsImport(line code.Line) bool {
	matched, _ := regexp.MatchString(s.Imports, line.Text)
	return s.Imports != "" && matched
}

// Read returns a file's tokens and functions.
func (s Syntax) Read(name, text string) *code.File {
	f := code.Read(s.Lexer, name, text)
	if s.Functions != nil {
		f.Functions = s.Functions(f)
	}
	return f
}
