package ruby

import (
	"temper/internal/code"
	"temper/internal/stack"
)

func syntaxes() []stack.Syntax {
	return []stack.Syntax{{
		Extensions: []string{".rb"}, Lexer: "ruby",
		Functions: func(f *code.File) []code.Function { return f.Indented("") },
		IsPublic:  func(*code.File, code.Function) bool { return true },
		Return:    func(value string) string { return "return " + value },
		Values:    func(code.Function) stack.Values { return stack.Values{Empty: []string{"nil"}} },
		Silencers: []string{`# *(?:(?:rubocop|standard):(?:disable|todo)|:nocov:|steep:ignore)`},
		Swallows:  []string{`rescue (?:(?:StandardError|Exception) )?(?:=> \w+ )?(?:nil )?end\b`},
		Imports:   `^require(?:_relative)? `,
	}}
}
