package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"temper/internal/code"
	"temper/internal/stack"
)

func syntaxes() []stack.Syntax {
	return []stack.Syntax{{
		Extensions: []string{".sh", ".bash"}, Lexer: "bash", Functions: functions, NoOperators: true,
		Return:    func(string) string { return " return 0;" },
		Values:    func(code.Function) stack.Values { return stack.Values{Empty: []string{""}} },
		Silencers: []string{`# *shellcheck +disable`},
	}}
}

func functions(f *code.File) (found []code.Function) {
	file, err := syntax.NewParser().Parse(strings.NewReader(f.Text), "")
	if err != nil {
		return nil
	}
	for node := range syntax.Preorder(file) {
		fn, isFunction := node.(*syntax.FuncDecl)
		if !isFunction || fn.Name == nil {
			continue
		}
		if body, isBlock := fn.Body.Cmd.(*syntax.Block); isBlock {
			found = append(found, code.Function{
				Name: fn.Name.Value, At: int(fn.Name.Pos().Offset()),
				Start: int(body.Lbrace.Offset()) + 1, End: int(body.Rbrace.Offset()),
			})
		}
	}
	return found
}
