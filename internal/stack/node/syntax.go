package node

import (
	"regexp"
	"slices"
	"strings"

	"temper/internal/code"
	"temper/internal/lazy"
	"temper/internal/stack"
)

// distort keeps the shape of a list or a record, so that a test of that alone does not notice. It stops at some depth,
// as a value may hold itself.
const distort = `(function wrong(v, depth = 0) { return depth > 3 ? v : typeof v === "boolean" ? !v` +
	` : typeof v === "number" ? v + 1 : typeof v === "string" ? v + "x"` +
	` : Array.isArray(v) ? v.map((x) => wrong(x, depth + 1)) : v && v.constructor === Object` +
	` ? Object.fromEntries(Object.keys(v).map((k) => [k, wrong(v[k], depth + 1)])) : 97 })((%s))`

func syntaxes() []stack.Syntax {
	javaScript := stack.Syntax{
		Extensions: []string{".js", ".mjs", ".cjs"}, Lexer: "javascript", IsPublic: isExported,
		Exports: func(f *code.File) []string { return f.Captured(exported()) },
		Functions: func(f *code.File) []code.Function {
			return f.Braced(code.Header{Before: beforeParams(), After: afterParams(), Arrow: "=>"})
		},
		// A type checker must not see that the rest cannot be reached.
		Return:  func(value string) string { return " if (Math.PI) return " + value + ";" },
		Values:  func(code.Function) stack.Values { return stack.Values{Empty: []string{"undefined"}} },
		Distort: distort,
		Silencers: []string{
			`(?://|/\*) *(?:@ts-(?:ignore|expect-error)|(?:eslint|oxlint)-disable-(?:next-)?line|biome-ignore|` +
				`prettier-ignore|deno-lint-ignore |(?:istanbul|c8|v8|node:coverage) ignore (?:next|if|else))`,
		},
		FileSilencers: []string{
			`(?://|/\*) *(?:@ts-nocheck|(?:eslint|oxlint)-disable(?:[ *]|$)|deno-lint-ignore-file|` +
				`(?:istanbul|c8|v8) ignore (?:file|start)|node:coverage disable)`,
		},
		Swallows: []string{
			`catch (?:\( [\w :]* \) )?\{ (?:(?:continue|return) (?:; )?)?\}`,
			// A promise that is copied with a catch still has its own error.
			`(?:\)|(?:^|[^=] )\b\w+) \. catch \( \(? ?\w* ?\)? => (?:\{ \}|undefined) \)`,
		},
		Imports: `^import |^\} from |= require \( [^(]* \)(?: ;)?$`,
	}
	withJSX := javaScript
	withJSX.Extensions, withJSX.Lexer = []string{".jsx"}, "react"
	typeScript := javaScript
	typeScript.Extensions, typeScript.Lexer = []string{".ts", ".mts", ".cts", ".tsx"}, "typescript"
	typeScript.Silencers = append(slices.Clip(javaScript.Silencers),
		` as (?:(?:unknown|any) as [\w.<>\[\]]+|any\b|never\b)`, `(?P<before>[\w)\]])!(?P<after>[.;,)\[])`)
	typeScript.Values = func(code.Function) stack.Values { return stack.Values{Empty: []string{"undefined as never"}} }
	typed := strings.Replace(distort, "(v, depth = 0)", "(v: any, depth = 0): any", 1)
	typeScript.Distort = "(" + typed + " as never)"
	return []stack.Syntax{javaScript, withJSX, typeScript}
}

var (
	beforeParams = lazy.Regexp(`(?:function (?:\* )?(?P<name>[\w$]+)|` +
		`(?P<name>[\w$]+) (?:: [^=]* )?[=:](?: async)?(?: function(?: \*)?)?|(?P<name>default)(?: ` +
		`async)?(?: function)?|` +
		`(?:^|, |\) |[#*] |\b(?:static|async|get|set|public|private|protected|override) ` +
		`)(?P<name>[\w$]+))(?: < .* >)?$`)
	exported = lazy.Regexp(`(?:exports =|export(?: type)?) \{ ([\w$ ,]*)\}|exports \. (\w+) =|` +
		`export (?:const|let|class|enum) ([\w$]+)`)
	afterParams = lazy.Regexp(`^(?:: (?P<result>.*?))? ?(?:=>)?$`)
)

func isExported(f *code.File, fn code.Function) bool {
	listed := regexp.MustCompile(`(?:exports *=|export) *\{[^}]*\b` + regexp.QuoteMeta(fn.Name) + `\b`)
	return strings.Contains(f.Source(f.Token(f.Index(fn.At))), "export") || listed.MatchString(f.Text)
}
