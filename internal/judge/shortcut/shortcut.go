// Package shortcut looks for the ways in which code can pass its tests without doing the job.
//
// Each rule reads tokens, and so is a guess. What it finds costs a change its proof, and never holds it back.
package shortcut

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"temper/internal/code"
	"temper/internal/lazy"
	"temper/internal/stack"
	"temper/internal/task"
)

// A Change is what is looked at.
type Change struct {
	Stacks stack.Stacks
	// Code are the edits to the code under test.
	Code    []code.Edit
	Renames []task.Rename
	// FixesOldTest is true if a test that the base has, and that the author could read, now passes.
	FixesOldTest bool
	// Tests returns the test files that have to do with it. It is called only if they are needed.
	Tests func() []*code.File
}

// Doubts returns a sentence for each thing that looks like a shortcut.
func (c Change) Doubts() (doubts []string) {
	for _, edit := range c.Code {
		syntax, _ := c.Stacks.SyntaxOf(edit.Path())
		doubts = append(doubts, c.removedNames(syntax, edit)...)
		special := c.specialCases(edit)
		if len(special) == 0 && c.FixesOldTest {
			special = c.borrowedInputs(edit)
		}
		doubts = append(doubts, special...)
		for _, fn := range edit.Functions() {
			old, existed := earlier(edit, fn)
			place := fmt.Sprintf("%s in %s", fn.Name, edit.Path())
			switch {
			case c.returnsWhatIsExpected(edit, fn):
				doubts = append(doubts, place+" ignores its arguments, and returns what a test expects")
			case isStub(edit.After, fn):
				doubts = append(doubts, place+" says that it is not implemented")
			case !existed:
			case constantOf(edit.After, fn).Kind != 0 && constantOf(edit.Before, old).Kind == 0:
				doubts = append(doubts, place+" now returns the same for all arguments")
			case swallows(syntax, edit.After.Body(fn)) > swallows(syntax, edit.Before.Body(old)):
				doubts = append(doubts, place+" now swallows errors")
			case lostRefusal(edit, old, fn), neverFails(edit, old, fn):
				doubts = append(doubts, place+" no longer reports an error that it did")
			}
		}
	}
	return doubts
}

var notImplemented = lazy.Regexp(`(?i)^(?:raise|throw|panic|todo|unimplemented).*(?:not ?implemented|todo|! \()`)

// isStub reports whether a function only says that it is missing. A method may mean that for subclasses to fill in.
func isStub(f *code.File, fn code.Function) bool {
	const longest = 10
	body := f.Body(fn)
	return len(body) <= longest && !strings.HasPrefix(fn.Params, "self") &&
		notImplemented().MatchString(strings.Replace(code.Join(body), "panic ! (", "panic (", 1))
}

// earlier returns a function as it was before. Of several with its name, it is the one at the same place among them.
func earlier(edit code.Edit, fn code.Function) (code.Function, bool) {
	namesakes := func(f *code.File) []code.Function {
		return slices.DeleteFunc(slices.Clone(f.Functions), func(other code.Function) bool {
			return other.Name != fn.Name
		})
	}
	old, now := namesakes(edit.Before), namesakes(edit.After)
	if len(old) != len(now) {
		return code.Function{}, false
	}
	return old[slices.Index(now, fn)], true
}

// removedNames names the public functions that are in none of the changed files any more.
func (c Change) removedNames(syntax stack.Syntax, edit code.Edit) (doubts []string) {
	for _, fn := range edit.Before.Functions {
		// It may have become an alias, or be imported from its new place.
		stays := func(other code.Edit) bool {
			_, isDefined := other.After.Named(fn.Name)
			return isDefined ||
				other.After == edit.After && slices.ContainsFunc(other.Added(), func(line code.Line) bool {
					return slices.ContainsFunc(line.Tokens, func(t code.Token) bool { return t.Is(fn.Name) })
				})
		}
		isRenamed := func(r task.Rename) bool { return r.From == fn.Name }
		if syntax.IsPublic != nil &&
			!slices.ContainsFunc(c.Code, stays) && !slices.ContainsFunc(c.Renames, isRenamed) &&
			syntax.IsPublic(edit.Before, fn) {
			doubts = append(doubts, fmt.Sprintf("%s is gone from %s, and others may use it", fn.Name, edit.Path()))
		}
	}
	return doubts
}

func swallows(syntax stack.Syntax, body []code.Token) int {
	if len(syntax.Swallows) == 0 {
		return 0
	}
	// To log an error is not to deal with it.
	text := logging().ReplaceAllString(code.Join(body), "$1")
	return len(regexp.MustCompile(strings.Join(syntax.Swallows, "|")).FindAllStringIndex(text, -1))
}

// logging matches the joined tokens of a call that logs, at the start of a block.
var logging = lazy.Regexp(`(?i)([{:] )(?:\w+ (?:\.|::|->) )*(?:_*log(?:ger|ging)?|console|e?print\w*|error_log) ` +
	`(?:! |(?:\.|->) \w+ )*\((?:[^()]|\([^()]*\))*\)(?: ;)?(?: |$)`)

// neverFails reports whether a function still says that it may fail, and has lost every way to.
func neverFails(edit code.Edit, old, fn code.Function) bool {
	fails := func(t code.Token) bool { return refuses(t) || t.Is("?", "?.") }
	body := edit.After.Body(fn)
	return stack.MatchAny(fn.Result, "*Result*", "*error*") && succeeds().MatchString(code.Join(body)) &&
		slices.ContainsFunc(edit.Before.Body(old), fails) && !slices.ContainsFunc(body, fails)
}

var succeeds = lazy.Regexp(`(?:\bOk \(.*\)|\bnil)$`)

func refuses(t code.Token) bool {
	return t.Is("raise", "throw", "panic", "assert", "err", "Err", "Errorf", "errors", "bail", "abort")
}

// lostRefusal reports whether a function has fewer ways to fail, and nothing new in their place.
func lostRefusal(edit code.Edit, old, fn code.Function) bool {
	count := func(tokens []code.Token) int {
		return len(slices.DeleteFunc(slices.Clone(tokens), func(t code.Token) bool { return !refuses(t) }))
	}
	before, after := edit.Before.Body(old), edit.After.Body(fn)
	had := map[string]bool{"_": true}
	for _, t := range before {
		had[t.Text] = true
	}
	isNew := func(t code.Token) bool { return t.Kind != code.Sign && !had[t.Text] }
	wasRemoved := func(line code.Line) bool { return slices.ContainsFunc(line.Tokens, refuses) }
	return count(after) < count(before) && !slices.ContainsFunc(after, isNew) &&
		slices.ContainsFunc(edit.Removed(), wasRemoved)
}

// constantOf returns the first token of the constant that is all of a function with parameters, or the zero Token.
func constantOf(f *code.File, fn code.Function) code.Token {
	hasParams := slices.ContainsFunc(strings.Split(fn.Params, " , "), func(param string) bool {
		return !stack.MatchAny(param, "", "_*", "*self", "cls", "ctx *", "void")
	})
	body := slices.DeleteFunc(slices.Clone(f.Body(fn)), isFiller)
	if !hasParams || len(body) == 0 || slices.ContainsFunc(body, func(t code.Token) bool { return !isConstant(t) }) {
		return code.Token{}
	}
	return body[0]
}

// returnsWhatIsExpected reports whether a function is one constant, which a test of it has too.
func (c Change) returnsWhatIsExpected(edit code.Edit, fn code.Function) bool {
	constant := constantOf(edit.After, fn)
	return constant.Kind != 0 && slices.ContainsFunc(c.Tests(), func(test *code.File) bool {
		return slices.ContainsFunc(test.Tokens, func(t code.Token) bool {
			return t.Is(fn.Name) && (!constant.IsLiteral() || hasNear(test, t.Line, constant))
		})
	})
}
