package jvm

import (
	"strings"

	"temper/internal/code"
	"temper/internal/lazy"
	"temper/internal/stack"
)

var (
	beforeJavaParams   = lazy.Regexp(`(?:^| )(?P<result>[\w>\]]+) (?P<name>\w+)$`)
	afterJavaParams    = lazy.Regexp(`^(?:throws .*)?$`)
	beforeKotlinParams = lazy.Regexp(`\bfun (?:.* )?(?P<name>\w+)$`)
	afterKotlinParams  = lazy.Regexp(`^(?:: (?P<result>.*?))? ?=?$`)
)

func syntaxes() []stack.Syntax {
	java := stack.Syntax{
		Extensions: []string{".java"}, Lexer: "java", Values: values,
		Functions: func(f *code.File) (methods []code.Function) {
			for _, fn := range f.Braced(code.Header{Before: beforeJavaParams(), After: afterJavaParams()}) {
				if fn.Result != "new" && fn.Result != "record" {
					methods = append(methods, fn)
				}
			}
			return methods
		},
		IsPublic:  func(_ *code.File, fn code.Function) bool { return strings.Contains(fn.Header, "public ") },
		Return:    func(value string) string { return " if (true) return " + value + ";" },
		Silencers: []string{`@(?:Suppress(?:FB)?(?:Warnings)?\([^)]*\)|Generated\b)|// *(?:NOPMD|NOSONAR)`},
		FileSilencers: []string{
			`// *(?:CHECKSTYLE[:.]OFF|spotless:off|@formatter:off)`, `@file:Suppress\([^)]*\)`,
		},
		Swallows: []string{`catch \( (?:final |\w+ : )?(?:Exception|RuntimeException|Throwable) (?:\w+ )?\) \{ \}`},
		Imports:  `^(?:import|package) `,
	}
	kotlin := java
	kotlin.Extensions, kotlin.Lexer, kotlin.IsPublic = []string{".kt"}, "kotlin", nil
	kotlin.Functions = func(f *code.File) []code.Function {
		return f.Braced(code.Header{Before: beforeKotlinParams(), After: afterKotlinParams(), Arrow: "="})
	}
	return []stack.Syntax{java, kotlin}
}

func values(fn code.Function) stack.Values {
	if plain, known := stack.ValuesByType(fn.Result); known {
		return plain
	}
	if stack.MatchAny(fn.Result, "", "void", "Unit", "public", "protected", "private") {
		return stack.Values{Empty: []string{""}}
	}
	return stack.Values{Empty: []string{"null", "0", "TODO()"}}
}
