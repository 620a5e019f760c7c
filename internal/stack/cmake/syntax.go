package cmake

import (
	"strings"

	"temper/internal/code"
	"temper/internal/lazy"
	"temper/internal/stack"
)

var (
	beforeParams = lazy.Regexp(`(?:^| )(?P<result>const char \*|std :: string|[\w>*&]+) (?:\w+ :: )*(?P<name>\w+)$`)
	afterParams  = lazy.Regexp(`^(?: ?(?:const|noexcept|override|final))*(?: ?-> .*)?$`)
)

func syntaxes() []stack.Syntax {
	return []stack.Syntax{{
		Extensions: sources(), Lexer: "c++", Values: values,
		Functions: func(f *code.File) []code.Function {
			return f.Braced(code.Header{Before: beforeParams(), After: afterParams()})
		},
		IsPublic: func(_ *code.File, fn code.Function) bool { return !strings.Contains(fn.Header, "static ") },
		Return:   func(value string) string { return " if (1) return " + value + ";" },
		Silencers: []string{
			`(?://|/\*) *(?:NOLINT|cppcheck-suppress|[LG]COVR?_EXCL_)`,
		},
		FileSilencers: []string{`#pragma +(?:(?:GCC|clang) diagnostic ignored|warning *\( *disable).*`},
		Swallows:      []string{`catch \( \. \. \. \) \{ \}`},
		Imports:       `^# include `,
	}}
}

func values(fn code.Function) stack.Values {
	if plain, known := stack.ValuesByType(fn.Result); known {
		return plain
	}
	if fn.Result == "void" {
		return stack.Values{Empty: []string{""}}
	}
	return stack.Values{Empty: []string{"0", "{}"}}
}
