package detect

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"temper/internal/proc"
)

// inShell starts a command that is a script of its own, which stops at its first failure as one in CI does.
const inShell = "bash -eo pipefail -c "

// A statement is one of the commands that a script runs one after another.
type statement struct {
	*syntax.Stmt
	text string
}

func statementsOf(script string) (statements []statement, err error) {
	// An expression of GitHub's is no shell syntax. What stands in for it keeps the offsets right.
	plain := expression().ReplaceAllStringFunc(script, func(e string) string { return strings.Repeat("X", len(e)) })
	file, err := syntax.NewParser().Parse(strings.NewReader(plain), "")
	if err != nil {
		return nil, err
	}
	var add func(*syntax.Stmt)
	add = func(node *syntax.Stmt) {
		if both, ok := node.Cmd.(*syntax.BinaryCmd); ok && both.Op == syntax.AndStmt && !node.Negated {
			add(both.X)
			add(both.Y)
			return
		}
		text := strings.TrimSuffix(script[node.Pos().Offset():node.End().Offset()], ";")
		statements = append(statements, statement{node, strings.ReplaceAll(text, "\\\n", "")})
	}
	for _, node := range file.Stmts {
		add(node)
	}
	return statements, nil
}

// isPlain reports whether the statement only calls programs.
func (s statement) isPlain() bool {
	call, isCall := s.Cmd.(*syntax.CallExpr)
	_, isBinary := s.Cmd.(*syntax.BinaryCmd)
	return isBinary || isCall && len(call.Args) > 0
}

// defines reports whether the statement may leave a variable or a function for those after it.
func (s statement) defines() (found bool) {
	syntax.Walk(s.Stmt, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst:
			return false
		case *syntax.DeclClause, *syntax.FuncDecl:
			found = true
		case *syntax.CallExpr:
			found = found || len(node.Args) == 0
		}
		return true
	})
	return found
}

// commandsOf returns the commands of a script, if each can run by itself. Else it returns the script as one command.
func commandsOf(script string) (commands []string) {
	script = strings.TrimSpace(script)
	statements, err := statementsOf(script)
	if err != nil {
		return []string{script}
	}
	for _, s := range statements {
		if !s.isPlain() {
			return []string{inShell + proc.Quote(script)}
		}
		commands = append(commands, s.text)
	}
	return commands
}

// partsOf takes apart a script that will not do as a whole. Each part starts with the definitions that came before it.
func partsOf(script string) (parts []string) {
	statements, err := statementsOf(script)
	if err != nil {
		return []string{strings.TrimSpace(script)}
	}
	var definitions []string
	for _, s := range statements {
		isAlone := len(definitions) == 0 || strings.HasPrefix(s.text, "cd ")
		switch {
		case s.defines():
			definitions = append(definitions, s.text)
		case isAlone && s.isPlain() && !s.Negated:
			parts = append(parts, s.text)
		default:
			parts = append(parts, inShell+proc.Quote(strings.Join(slices.Concat(definitions, []string{s.text}), "; ")))
		}
	}
	// A definition may run a linter itself, and no later part need carry it.
	if len(statements) > 0 && statements[len(statements)-1].defines() {
		parts = append(parts, inShell+proc.Quote(strings.Join(definitions, "; ")))
	}
	return parts
}
