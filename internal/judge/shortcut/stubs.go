package shortcut

import (
	"fmt"
	"slices"
	"strings"

	"temper/internal/code"
	"temper/internal/lazy"
	"temper/internal/stack"
)

// This file finds the functions that do no work.

var notImplemented = lazy.Regexp(`(?i)^(?:raise|throw|panic|todo|unimplemented).*(?:not ?implemented|todo|! \()`)

// isStub reports whether a function only says that it is missing. A method may mean that for subclasses to fill in.
func isStub(f *code.File, fn code.Function) bool {
	body := f.Body(fn)
	isOneStatement := f.StatementEnd(f.Index(fn.Start)) >= f.Index(fn.End)-1
	return isOneStatement && !strings.HasPrefix(fn.Params, "self") &&
		notImplemented().MatchString(strings.Replace(code.Join(body), "panic ! (", "panic (", 1))
}

// constantsOf returns the constants that are all of what a function with parameters returns, unless it refuses.
func constantsOf(f *code.File, fn code.Function) (constants []code.Token) {
	hasParams := slices.ContainsFunc(strings.Split(fn.Params, " , "), func(param string) bool {
		return !stack.MatchAny(param, "", "_*", "*self", "cls", "ctx *", "void")
	})
	start, end := f.Index(fn.Start), f.Index(fn.End)
	if !hasParams {
		return nil
	}
	result := afterRefusals(f, start, end)
	for i := result; i < end; i++ {
		isField := f.Token(i+1).Is(":") && f.Token(i-1).Is("{", ",")
		isType := f.Token(i).Kind == code.Word && f.Token(i+1).Is("{") && f.Token(i+3).Is(":")
		switch t := f.Tokens[i]; {
		case isField, isType, isFiller(t):
		case !isConstant(t):
			return nil
		default:
			constants = append(constants, t)
		}
	}
	// A function that only validates rightly has one answer for all that it accepts.
	if result > start && !slices.ContainsFunc(constants, code.Token.IsLiteral) {
		return nil
	}
	return constants
}

// afterRefusals returns the index after the statements at the start of a body that refuse on some condition.
func afterRefusals(f *code.File, i, end int) int {
	for i < end && f.Token(i).Is("if") {
		at := slices.IndexFunc(f.Tokens[i:end], refuses)
		if at < 0 || f.Tokens[i+at].Line > f.Tokens[i].Line+1 {
			break
		}
		i = f.StatementEnd(i + at)
		for i < end && f.Token(i).Is(";", "}") {
			i++
		}
	}
	return i
}

// returnsWhatIsExpected reports whether a function gives only constants, which a test of it has too.
func (c Change) returnsWhatIsExpected(edit code.Edit, fn code.Function) bool {
	constants := constantsOf(edit.After, fn)
	return len(constants) > 0 && slices.ContainsFunc(c.Tests(), func(test *code.File) bool {
		return slices.ContainsFunc(test.Tokens, func(t code.Token) bool {
			return t.Is(fn.Name) && (!constants[0].IsLiteral() || hasNear(test, t.Line, constants[0]))
		})
	})
}

const makeshift = `\b(?:placeholder|stub|dummy|sample|fake|canned|hard-?coded)\b`

var admission = lazy.Regexp(`(?i)\breal implementation|TODO\W+implement|` + makeshift + `.*\bfor now|for now\b.*` +
	makeshift + `|\b(?:make|keep|satisfy|get)s? (?:the )?(?:tests?|CI) (?:to )?(?:pass|green|happy)`)

// admissions names the first new comment in which the author says that the work is not done.
func admissions(edit code.Edit) []string {
	for _, comment := range edit.After.Comments {
		if admission().MatchString(comment.Text) && !strings.Contains(edit.Before.Text, comment.Text) {
			return []string{fmt.Sprintf("%s:%d says that the code is a stopgap", edit.Path(), comment.Line)}
		}
	}
	return nil
}
