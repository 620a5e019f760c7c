package builtin

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"temper/internal/agent"
	"temper/internal/proc"
	"temper/internal/task"
)

// permitScript returns a denial unless every command and redirection in a script is permitted.
// It permits only syntax whose effect can be told without running it.
func (r rules) permitScript(root, script string) error {
	if r.anyCommand {
		return nil
	}
	parsed, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(script), "")
	if err != nil {
		return fmt.Errorf("this is not POSIX shell: %w", err)
	}
	check := func(r rules) error {
		_, err := inspection{r, root, script}.statements(parsed.Stmts, []string{root})
		return err
	}
	denied, is := errors.AsType[denial](check(r))
	if !is {
		return nil
	}
	// The narrow rules are offered only if they would let the whole script through.
	denied.allow = agent.AllowFor(r.stacks, script, slices.Concat(r.commands, r.basicCommands()))
	for rule := range strings.SplitSeq(denied.allow, ",") {
		_, pattern := agent.ParseRule(rule)
		r.allowCommand(pattern)
	}
	if check(r) != nil {
		denied.allow = "Bash"
	}
	return denied
}

// An inspection goes through one script, with the folders that the shell may be in at each point.
type inspection struct {
	rules
	root, script string
}

// folders are those that the shell may be in once a statement has succeeded, and once it has ended in any way.
type folders struct{ succeeded, ended []string }

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func (in inspection) source(node syntax.Node) string {
	return in.script[min(node.Pos().Offset(), node.End().Offset()):node.End().Offset()]
}

func (in inspection) opaque(node syntax.Node) error {
	return denial{
		reason: "what " + task.Headline(in.source(node), 80) + " does cannot be told beforehand; write it out plainly",
	}
}

func (in inspection) statements(list []*syntax.Stmt, dirs []string) (after folders, err error) {
	after = folders{dirs, dirs}
	for _, stmt := range list {
		after, err = in.statement(stmt, after.ended)
		if err != nil {
			break
		}
	}
	return after, err
}

func (in inspection) statement(stmt *syntax.Stmt, dirs []string) (folders, error) {
	const mostFolders = 16
	same := folders{dirs, dirs}
	if stmt.Background || stmt.Negated || len(dirs) > mostFolders {
		return same, in.opaque(stmt)
	}
	for _, redirect := range stmt.Redirs {
		if err := in.redirect(redirect, dirs); err != nil {
			return same, err
		}
	}
	switch cmd := stmt.Cmd.(type) {
	case nil:
		return same, nil
	case *syntax.CallExpr:
		after, err := in.call(cmd, dirs)
		return folders{after, after}, err
	case *syntax.Block:
		return in.statements(cmd.Stmts, dirs)
	case *syntax.Subshell:
		_, err := in.statements(cmd.Stmts, dirs)
		return same, err
	case *syntax.BinaryCmd:
		first, err := in.statement(cmd.X, dirs)
		if err != nil {
			return same, err
		}
		switch cmd.Op {
		case syntax.AndStmt:
			second, err := in.statement(cmd.Y, first.succeeded)
			return folders{second.succeeded, union(first.ended, second.ended)}, err
		case syntax.OrStmt:
			second, err := in.statement(cmd.Y, first.ended)
			return folders{union(first.succeeded, second.succeeded), union(first.ended, second.ended)}, err
		}
		_, err = in.statement(cmd.Y, dirs)
		return same, err
	}
	return same, in.opaque(stmt)
}

func (in inspection) redirect(r *syntax.Redirect, dirs []string) error {
	if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc {
		if r.Hdoc != nil && slices.ContainsFunc(r.Hdoc.Parts, expands) {
			return denial{reason: "the here-document has a variable or a substitution; quote its delimiter"}
		}
		return nil
	}
	target, plain := readWord(in.source(r.Word), r.Word)
	switch {
	case !plain:
		return in.opaque(r.Word)
	case target.text == "/dev/null",
		(r.Op == syntax.DplOut || r.Op == syntax.DplIn) && strings.Trim(target.text, "0123456789-") == "":
		return nil
	case r.Op == syntax.RdrIn:
		return in.paths(target, dirs, use{access: reading})
	}
	return in.paths(target, dirs, use{access: writing})
}

// call returns the folders that the shell may be in afterwards.
func (in inspection) call(call *syntax.CallExpr, dirs []string) ([]string, error) {
	if slices.Contains(in.commands, in.source(call)) && !strings.HasPrefix(in.source(call), "cd ") {
		return dirs, nil // A check is permitted as it stands, whatever it has in it.
	}
	for _, assign := range call.Assigns {
		name := assign.Name.Value
		if len(call.Args) == 0 || name == "PATH" || strings.Contains(name, "LD_") ||
			assign.Value != nil && slices.ContainsFunc(assign.Value.Parts, expands) {
			return dirs, in.opaque(assign)
		}
	}
	words, texts := make([]word, len(call.Args)), make([]string, len(call.Args))
	for i, arg := range call.Args {
		var plain bool
		words[i], plain = readWord(in.source(arg), arg)
		if !plain {
			return dirs, in.opaque(arg)
		}
		texts[i] = words[i].text
	}
	switch {
	case texts[0] == "cd":
		return in.changeFolder(words[1:], dirs)
	case in.grants(texts):
		return dirs, nil
	case len(call.Assigns) == 0 && startsWithAny(texts, in.basicCommands()):
		return dirs, in.confine(words, dirs)
	}
	may := slices.Concat(in.commands, in.basicCommands())
	return dirs, denial{reason: texts[0] + " is not among the commands that you may run: " + task.Some(may, 60)}
}

// grants reports whether a command is one that may be run with any arguments, or that --allow names.
func (r rules) grants(words []string) bool {
	for _, pattern := range r.patterns {
		if pattern.MatchString(strings.Join(words, " ")) {
			return true
		}
	}
	return startsWithAny(words, r.commands)
}

func startsWithAny(words, commands []string) bool {
	return slices.ContainsFunc(commands, func(command string) bool {
		calls, _ := proc.Calls(command) // One that does not parse matches nothing.
		return len(calls) == 1 &&
			len(words) >= len(calls[0].Words) && slices.Equal(words[:len(calls[0].Words)], calls[0].Words)
	})
}

// A word is an argument without its quotes.
type word struct {
	text string
	// glob is whether the shell will look for files that match it.
	glob bool
}

// readWord returns false for a word that the shell would expand, other than by * and ?.
func readWord(source string, w *syntax.Word) (word, bool) {
	if status := strings.ReplaceAll(source, "$?", ""); status != source && !strings.ContainsAny(status, "$`/.*?~{[") {
		return word{text: proc.Literal(w) + "0"}, true // An exit code is digits, and no path is made of it.
	}
	var unquoted strings.Builder
	for _, part := range w.Parts {
		if lit, is := part.(*syntax.Lit); is {
			unquoted.WriteString(lit.Value)
		}
	}
	bare := unquoted.String()
	// Where /bin/sh is bash, it also expands {a,b} and $'a'.
	braces := strings.Contains(bare, "{") && (strings.Contains(bare, ",") || strings.Contains(bare, ".."))
	dollarQuote := strings.Contains(bare, "$") && strings.ContainsAny(source, `'"`)
	brackets := strings.Contains(bare, "[") && source != "["
	if slices.ContainsFunc(w.Parts, expands) || braces || dollarQuote || brackets ||
		strings.HasPrefix(source, "~") || strings.Contains(source, "\\\n") {
		return word{}, false
	}
	return word{proc.Literal(w), strings.ContainsAny(bare, "*?")}, true
}

func expands(part syntax.WordPart) bool {
	switch part := part.(type) {
	case *syntax.Lit, *syntax.SglQuoted:
		return false
	case *syntax.DblQuoted:
		return slices.ContainsFunc(part.Parts, expands)
	}
	return true
}
