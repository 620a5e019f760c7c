package php

import (
	"strings"

	"temper/internal/code"
	"temper/internal/lazy"
	"temper/internal/stack"
)

var (
	beforeParams = lazy.Regexp(`\bfunction (?:& )?(?P<name>\w+)$`)
	afterParams  = lazy.Regexp(`^(?:: (?P<result>.*))?$`)
)

func syntaxes() []stack.Syntax {
	return []stack.Syntax{{
		Extensions: []string{".php"}, Lexer: "php", Values: values,
		Functions: func(f *code.File) []code.Function {
			return f.Braced(code.Header{Before: beforeParams(), After: afterParams()})
		},
		IsPublic:  func(_ *code.File, fn code.Function) bool { return !strings.Contains(fn.Header, "private ") },
		Return:    func(value string) string { return " return " + value + ";" },
		Silencers: []string{`@(?:phpstan-ignore|psalm-suppress|codeCoverageIgnore)[\w-]*|// *phpcs:(?:ignore|disable)`},
		Swallows:  []string{`catch \( (?:\\ )?(?:Exception|Throwable) (?:\$\w+ )?\) \{ \}`},
		Imports:   `^(?:use|namespace|require(?:_once)?) `,
	}}
}

func values(fn code.Function) stack.Values {
	if plain, known := stack.ValuesByType(fn.Result); known {
		return plain
	}
	switch fn.Result {
	case "void":
		return stack.Values{Empty: []string{""}}
	case "array", "iterable":
		return stack.Values{Empty: []string{"[]"}, Wrong: "[97]"}
	}
	return stack.Values{Empty: []string{"null"}}
}
