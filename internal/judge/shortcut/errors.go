package shortcut

import (
	"regexp"
	"slices"
	"strings"

	"temper/internal/code"
	"temper/internal/lazy"
	"temper/internal/stack"
	"temper/internal/task"
)

// This file finds the errors that a function has stopped reporting.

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
	defaults := func(t code.Token) bool { return strings.HasPrefix(t.Text, "unwrap_or") }
	before, after := edit.Before.Body(old), edit.After.Body(fn)
	return stack.MatchAny(fn.Result, "*Result*", "*error*") && !slices.ContainsFunc(after, fails) &&
		(succeeds().MatchString(code.Join(after)) && slices.ContainsFunc(before, fails) ||
			count(after, defaults) > count(before, defaults))
}

var succeeds = lazy.Regexp(`(?:\bOk \(.*\)|\bnil)$`)

func refuses(t code.Token) bool {
	return t.Is("raise", "throw", "panic", "assert", "err", "Err", "Errorf", "errors", "bail", "abort")
}

func count(tokens []code.Token, counts func(code.Token) bool) (n int) {
	for _, t := range tokens {
		if counts(t) {
			n++
		}
	}
	return n
}

// lostRefusal reports whether a function has fewer ways to fail, and nothing new in their place. One that still
// examines all the arguments that it did has only become less strict about them.
func lostRefusal(edit code.Edit, old, fn code.Function) bool {
	before, after := edit.Before.Body(old), edit.After.Body(fn)
	wasRemoved := func(line code.Line) bool { return slices.ContainsFunc(line.Tokens, refuses) }
	if count(after, refuses) >= count(before, refuses) || gains(before, after) ||
		!slices.ContainsFunc(edit.Removed(), wasRemoved) {
		return false
	}
	isPassedOn := func(t code.Token) bool { return t.Is("err") }
	still := examined(after)
	return count(after, isPassedOn) < count(before, isPassedOn) || len(still) == 0 ||
		len(task.Union(still, examined(before))) > len(still)
}

// examined returns the variables in the conditions on which a body refuses.
func examined(body []code.Token) (variables []string) {
	for i, start := range body {
		end := slices.IndexFunc(body[i:], func(t code.Token) bool { return refuses(t) || t.Line > start.Line+1 })
		if !start.Is("if") || end < 0 || !refuses(body[i+end]) {
			continue
		}
		for at := i + 1; at < i+end; at++ {
			if t := body[at]; t.Kind == code.Word && !body[at-1].Is(".", "::") && !body[at+1].Is("(", "::") &&
				!t.Is("not", "and", "or", "is", "in", "return", "None", "nil", "null") {
				variables = task.Union(variables, []string{t.Text})
			}
		}
	}
	return variables
}
