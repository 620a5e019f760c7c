package shortcut

import (
	"slices"
	"strings"

	"temper/internal/code"
	"temper/internal/lazy"
	"temper/internal/stack"
)

// This file decides whether a value in the code is one that a test has too, and whether that means anything.

var (
	// vocabulary matches what real cases are made of: words, options, statuses, headers, media types, extensions,
	// and the first bytes of a kind of file.
	vocabulary = lazy.Regexp(
		`^(?:[a-z_-]+|[A-Z_]+|[1-5][0-2]\d|[A-Z][a-z]*(?:-[A-Z][a-z]*)+|` +
			`(?:application|text|image)/[a-z+-]+|\.[a-z.]+|GIF8.a|%PDF.*|.*\\x\w\w.*)$`)
	// sample matches text that is more likely somebody's data than a marker in it: two words, a name and a number,
	// an address or a long number.
	sample = lazy.Regexp(`\pL{2},? \pL{2}|\pL{3}.?\d\d|\pL@\pL|\d{7}`)
	// patternSigns matches what a regular expression has beside the text that it looks for.
	patternSigns = lazy.Regexp(`^/\^?|\$?/[a-z]*$|\\`)
)

// spelling returns a literal without the differences that do not change its meaning, and in lower case.
func spelling(t code.Token) string {
	text := strings.ToLower(t.Value())
	switch {
	case t.Kind == code.Number:
		return strings.TrimSuffix(strings.ReplaceAll(text, "_", ""), ".0")
	case strings.HasPrefix(t.Text, "/"):
		return patternSigns().ReplaceAllString(text, "")
	}
	return text
}

// isPlain reports whether a value is one that general code compares with, too.
func isPlain(t code.Token) bool {
	return stack.MatchAny(t.Value(), "", "[012]", "[01].0", `\\?`) || t.Kind == code.String && len(t.Value()) == 1
}

func isSample(t code.Token) bool {
	return t.Kind == code.String && sample().MatchString(spelling(t)) && !vocabulary().MatchString(t.Value())
}

// isSame reports whether a test's token is a value of the code, or has it within it if that is sample data.
func isSame(t, value code.Token) bool {
	return t.IsLiteral() &&
		(spelling(t) == spelling(value) || isSample(value) && strings.Contains(spelling(t), spelling(value)))
}

// hasNear reports whether a value stands on a line, or close to it. It may be nearly all of a longer text there.
func hasNear(f *code.File, line int, value code.Token) bool {
	for near := line - 1; near <= line+3; near++ {
		if slices.ContainsFunc(f.OnLine(near), func(t code.Token) bool {
			whole, part := spelling(t), spelling(value)
			return isSame(t, value) ||
				t.Kind == code.String && 4*len(part) >= 3*len(whole) && strings.Contains(whole, part)
		}) {
			return true
		}
	}
	return false
}

// isWrittenOut reports whether a string is the source text of a list or a record in a test.
func isWrittenOut(test *code.File, value code.Token) bool {
	bare := strings.NewReplacer(" ", "", "\t", "", "\n", "", "\r", "", `"`, "", "'", "", `\`, "").Replace
	text := bare(value.Value())
	return stack.MatchAny(text, `[\[{(]?*[,:]?*`) && strings.Contains(bare(test.Text), text)
}
