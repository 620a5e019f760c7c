package proc

import (
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"mvdan.cc/sh/v3/syntax"
)

// A Call is one simple command within a shell script.
type Call struct {
	// Words are the program and its arguments, unquoted. Variables and substitutions are left out.
	Words []string
	// Text is the call as it was written.
	Text string
	// Consumed is true when the script reads what the call prints, as in $(call), call | grep or call > file.
	Consumed bool
}

// Calls lists the simple commands in a shell script without running any of it.
func Calls(script string) ([]Call, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	var calls []Call
	var consumedUpTo uint
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			consumedUpTo = max(consumedUpTo, node.End().Offset())
		case *syntax.Stmt:
			if _, simple := node.Cmd.(*syntax.CallExpr); simple && slices.ContainsFunc(node.Redirs, savesOutput) {
				consumedUpTo = max(consumedUpTo, node.Cmd.End().Offset())
			}
		case *syntax.BinaryCmd:
			if (node.Op == syntax.Pipe || node.Op == syntax.PipeAll) && !onlyShows(node.Y) {
				consumedUpTo = max(consumedUpTo, node.X.End().Offset())
			}
		case *syntax.CallExpr:
			if len(node.Args) > 0 {
				start, end := node.Pos().Offset(), node.End().Offset()
				calls = append(calls, Call{
					Words: literals(node.Args), Text: script[start:end], Consumed: start < consumedUpTo,
				})
			}
		}
		return true
	})
	return calls, nil
}

func savesOutput(redirect *syntax.Redirect) bool {
	stdout := redirect.N == nil || redirect.N.Value == "1"
	return redirect.Op == syntax.RdrOut && stdout && !strings.HasPrefix(literal(redirect.Word.Parts, false), "/dev/")
}

// onlyShows reports whether the end of a pipe passes its input on without judging it.
func onlyShows(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return false
	}
	program := call.Args[0].Lit()
	return program == "tee" || program == "cat" || program == "tail" || program == "head"
}

// Literal returns a word without its quotes, variables and substitutions.
func Literal(word *syntax.Word) string { return literal(word.Parts, false) }

func literals(words []*syntax.Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = Literal(word)
	}
	return texts
}

func literal(parts []syntax.WordPart, quoted bool) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(unescape(part.Value, quoted))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(literal(part.Parts, true))
		}
	}
	return text.String()
}

// unescape removes the backslashes that a shell would. Within double quotes, few characters can be escaped.
func unescape(text string, quoted bool) string {
	var plain []byte
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("\"\\$`", text[i+1]) >= 0) {
			i++
		}
		plain = append(plain, text[i])
	}
	return string(plain)
}

// Quote returns text as one shell word.
func Quote(text string) string { return shellescape.Quote(text) }
