package python

import (
	"path"
	"strings"

	"temper/internal/code"
	"temper/internal/lazy"
	"temper/internal/stack"
)

// distort names no built-in, since a module may have its own "list" or "type". It keeps the shape of a list or a
// dictionary, so that a test of that alone does not notice. It stops at some depth, as a value may hold itself.
const distort = `(lambda wrong, v: wrong(wrong, v, 0))(lambda wrong, v, depth: v if depth > 3` +
	` else not v if v is True or v is False` +
	` else v + 1 if v.__class__ in ((0).__class__, (0.0).__class__)` +
	` else v + "x" if v.__class__ is "".__class__` +
	` else v.__class__([wrong(wrong, x, depth + 1) for x in v]) if v.__class__ in ([].__class__, ().__class__)` +
	` else {k: wrong(wrong, v[k], depth + 1) for k in v} if v.__class__ is {}.__class__` +
	` else 97, (%s))`

// dataError matches a list of errors up to one which says that the data is not what the code takes it for.
const dataError = `(?:\w+ , )*(?:Value|Type|Key|Index|Attribute)Error`

func syntaxes() []stack.Syntax {
	return []stack.Syntax{{
		Extensions: []string{".py"}, Lexer: "python", Functions: functions,
		IsPublic: func(f *code.File, fn code.Function) bool {
			outer, _ := f.FunctionAt(fn.At - 1)
			return !strings.HasPrefix(fn.Name, "_") && outer.Name == "" && !isPrivate(f)
		},
		Exports: exports,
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
			// To try to return is to have another way.
			`try : (?:[^r]|r[^e]|re[^t]).*? except (?:\( )?` + dataError + ` [\w ,)]*: (?:pass|continue|$)(?: |$)`,
			`suppress \( ` + dataError,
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

var listed = lazy.Regexp(`__all__ (?:\+?= )[\[(] ([^\])]*)|\bclass ([A-Z]\w*)`)

// exports has the classes, the names in __all__, and what a package's own file takes from its modules.
func exports(f *code.File) []string {
	if isPrivate(f) {
		return nil
	}
	names := f.Captured(listed())
	for _, line := range f.Lines() {
		if path.Base(f.Name) == "__init__.py" && strings.HasPrefix(line.Text, "from . ") {
			_, imported, _ := strings.Cut(line.Text, " import ")
			names = append(names, code.Words(imported)...)
		}
	}
	return names
}

func isPrivate(module *code.File) bool { return stack.MatchAny(path.Base(module.Name), "_[a-z]*") }
