package python

import (
	"strings"

	"temper/internal/code"
	"temper/internal/stack"
)

// distort names no built-in, since a module may have its own "list" or "type".
const distort = `(lambda v: not v if v is True or v is False` +
	` else v + 1 if v.__class__ in ((0).__class__, (0.0).__class__)` +
	` else v + "x" if v.__class__ is "".__class__` +
	` else v + v[:1] if v.__class__ in ([].__class__, ().__class__) and v` +
	` else {k: 97 for k in v or "x"} if v.__class__ is {}.__class__` +
	` else 97)((%s))`

func syntaxes() []stack.Syntax {
	return []stack.Syntax{{
		Extensions: []string{".py"}, Lexer: "python", Functions: functions,
		IsPublic: func(f *code.File, fn code.Function) bool {
			outer, _ := f.FunctionAt(fn.At - 1)
			return !strings.HasPrefix(fn.Name, "_") && outer.Name == ""
		},
		// A generator stays one, as its yield is still there. Only a bare return is allowed in every kind.
		Return:  func(string) string { return "return" },
		Values:  func(code.Function) stack.Values { return stack.Values{Empty: []string{""}} },
		Distort: distort,
		Silencers: []string{
			`(?i)# *(?:noqa|type: *ignore|pyright: *ignore|ty: *ignore|pylint: *disable|pragma:? *no ` +
				`*(?:cover|branch)|` +
				`nosec|fmt: *skip|isort: *skip)`,
		},
		FileSilencers: []string{
			`# *(?:(?:ruff|flake8): *noqa|mypy: *(?:ignore-errors|disable)|pylint: *skip-file|fmt: *off|pyright: \w+=)`,
		},
		Swallows: []string{
			`except (?:(?:Base)?Exception (?:as \w+ )?)?: ` +
				`(?:pass|continue|\. \. \.|return(?: None| \{ \}| \[ \]|$)|$)(?: |$)`,
			`suppress \( (?:Base)?Exception \)`,
		},
		Imports: `^(?:from [\w. ]+ )?import `,
	}}
}

// functions starts each body after its docstring, which tests and tools may read.
func functions(f *code.File) []code.Function {
	found := f.Indented(":")
	for i, fn := range found {
		body := f.Body(fn)
		if len(body) > 1 && body[0].Kind == code.String && body[1].Line > body[0].Line {
			found[i].Start = body[1].At
		}
	}
	return found
}
