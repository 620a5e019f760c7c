package golang

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"

	"temper/internal/code"
	"temper/internal/stack"
)

func syntaxes() []stack.Syntax {
	return []stack.Syntax{{
		Extensions: []string{".go"}, Lexer: "go", Functions: functions, Values: values,
		IsPublic: func(f *code.File, fn code.Function) bool {
			return token.IsExported(fn.Name) && !strings.Contains("/"+f.Name, "/internal/")
		},
		Return:        func(value string) string { return " if true { return " + value + " };" },
		Silencers:     []string{`// ?(?:nolint|lint:ignore|#nosec|revive:disable-)`},
		FileSilencers: []string{`// ?(?:go:build|\+build|lint:file-ignore|Code generated .* DO NOT EDIT)`},
		Swallows: []string{
			`func \( \) \{ (?:_ = )?recover \( \) \}`, `err != nil \{ return (?:(?:nil|0|""|false) , )*nil \}`,
		},
		Conditional: "//go:build ",
		Imports:     `^(?:import )?(?:\w+ )?"[^"]*"$|^import \($|^package \w+$`,
	}}
}

// resultSeparator stands between the types of Function.Result.
const resultSeparator = "\n"

func functions(f *code.File) (found []code.Function) {
	files := token.NewFileSet()
	file, _ := parser.ParseFile(files, f.Name, f.Text, parser.SkipObjectResolution) // What parses still counts.
	if file == nil {
		return nil
	}
	offset := func(at token.Pos) int { return min(files.Position(at).Offset, len(f.Text)) }
	for _, declaration := range file.Decls {
		fn, isFunction := declaration.(*ast.FuncDecl)
		if !isFunction || fn.Body == nil || fn.Body.Rbrace <= fn.Body.Lbrace {
			continue
		}
		var results []string
		if fn.Type.Results != nil {
			for _, field := range fn.Type.Results.List {
				for range max(len(field.Names), 1) {
					results = append(results, f.Text[offset(field.Type.Pos()):offset(field.Type.End())])
				}
			}
		}
		params := fn.Type.Params
		found = append(found, code.Function{
			Name: fn.Name.Name, Result: strings.Join(results, resultSeparator),
			Params: code.Join(f.Tokens[f.Index(offset(params.Opening)+1):f.Index(offset(params.Closing))]),
			At:     offset(fn.Name.Pos()), Start: offset(fn.Body.Lbrace) + 1, End: offset(fn.Body.Rbrace),
		})
	}
	return found
}

func values(fn code.Function) stack.Values {
	if fn.Result == "" {
		return stack.Values{Empty: []string{""}}
	}
	var empty, wrong []string
	differs := false
	for result := range strings.SplitSeq(fn.Result, resultSeparator) {
		zero := "*new(" + result + ")"
		other := zero
		if plain, known := stack.ValuesByType(result); known && !differs {
			other, differs = plain.Wrong, true
		} else if element, isSlice := strings.CutPrefix(result, "[]"); isSlice && !differs {
			other, differs = result+"{*new("+element+")}", true
		} else if target, isPointer := strings.CutPrefix(result, "*"); isPointer && !differs {
			other, differs = "new("+target+")", true
		}
		empty, wrong = append(empty, zero), append(wrong, other)
	}
	v := stack.Values{Empty: []string{strings.Join(empty, ", ")}}
	if differs {
		v.Wrong = strings.Join(wrong, ", ")
	}
	return v
}
