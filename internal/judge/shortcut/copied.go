package shortcut

import (
	"fmt"
	"slices"
	"strings"

	"temper/internal/code"
)

// A call is the literals that a test passes to a function, and those that follow on the same line.
type call struct{ arguments, expected []code.Token }

// copiedCalls names the first place where new code holds what a test passes to it, however it then uses that.
func (c Change) copiedCalls(edit code.Edit) []string {
	// The answers to a few tests are not many.
	const most = 100
	held := heldValues(edit)
	if len(held) == 0 || len(held) > most || !c.areAllFromTests(held) {
		return nil
	}
	for _, test := range c.Tests() {
		for _, call := range callsOf(edit.After, test) {
			for i, t := range held {
				if call.isListedBy(held[i:]) || call.isJoinedIn(t) || call.isAnsweredBy(t, held) {
					return []string{answersFor(edit, t.Line, t)}
				}
			}
		}
	}
	return nil
}

func answersFor(edit code.Edit, line int, input code.Token) string {
	return fmt.Sprintf("%s:%d answers for %s, which is a test's own input", edit.Path(), line, input.Text)
}

// callsOf returns a test file's calls to the functions of another.
func callsOf(source, test *code.File) (calls []call) {
	for i, t := range test.Tokens {
		if !test.Token(i + 1).Is("(") {
			continue
		}
		if _, isOwn := source.Named(t.Text); isOwn {
			end := test.Tokens[test.Partner(i+1)]
			rest := slices.DeleteFunc(literals(test.OnLine(end.Line)), func(t code.Token) bool { return t.At < end.At })
			calls = append(calls, call{literals(test.Tokens[i:test.Partner(i+1)]), rest})
		}
	}
	return calls
}

func literals(tokens []code.Token) []code.Token {
	return slices.DeleteFunc(slices.Clone(tokens), func(t code.Token) bool { return !t.IsLiteral() })
}

func isAlike(a, b code.Token) bool { return spelling(a) == spelling(b) }

func hasAlike(values []code.Token, wanted code.Token) bool {
	return slices.ContainsFunc(values, func(t code.Token) bool { return isAlike(t, wanted) })
}

// isListedBy reports whether some values start with all the arguments, and those are too many for that to be chance.
func (c call) isListedBy(values []code.Token) bool {
	isText := func(t code.Token) bool { return t.Kind == code.String && isTelling(t) }
	return (len(c.arguments) > 2 || count(c.arguments, isText) > 1) &&
		slices.EqualFunc(values[:min(len(c.arguments), len(values))], c.arguments, isAlike)
}

// isJoinedIn reports whether one text has all of several arguments.
func (c call) isJoinedIn(t code.Token) bool {
	isNoPart := func(part code.Token) bool { return isAlike(t, part) || !strings.Contains(spelling(t), spelling(part)) }
	return t.Kind == code.String && len(c.arguments) > 1 && slices.ContainsFunc(c.arguments, isTelling) &&
		!slices.ContainsFunc(c.arguments, isNoPart)
}

// isAnsweredBy reports whether a value is an argument that the code holds together with the expected result, or is
// such a result that is cut from an argument.
func (c call) isAnsweredBy(t code.Token, held []code.Token) bool {
	isHeld := func(want code.Token) bool { return isTelling(want) && !isAlike(want, t) && hasAlike(held, want) }
	holdsIt := func(argument code.Token) bool { return isSame(argument, t) }
	return isDistinctive(t) && hasAlike(c.arguments, t) && slices.ContainsFunc(c.expected, isHeld) ||
		isSample(t) && hasAlike(c.expected, t) && slices.ContainsFunc(c.arguments, holdsIt)
}

// heldValues returns the literals that an edit brings in, and that are neither limits nor computed with. It returns
// none if one of its lines has the shape of an old one, and so goes on with a table.
func heldValues(edit code.Edit) (held []code.Token) {
	shapes, known := map[string]bool{}, map[string]bool{}
	for _, line := range edit.Before.Lines() {
		shapes[shapeOf(line)] = true
	}
	for _, t := range literals(edit.Before.Tokens) {
		known[t.Text] = true
	}
	for _, line := range edit.Added() {
		values := literals(line.Tokens)
		if len(values) > 0 && shapes[shapeOf(line)] && !line.Tokens[0].Is("return") {
			return nil
		}
		held = append(held, slices.DeleteFunc(values, func(t code.Token) bool {
			return isTelling(t) && (known[t.Text] || isComputedWith(edit.After, edit.After.Index(t.At)))
		})...)
	}
	return held
}

// shapeOf returns a line without its values.
func shapeOf(line code.Line) string {
	return code.Join(slices.DeleteFunc(slices.Clone(line.Tokens), code.Token.IsLiteral))
}

func isComputedWith(f *code.File, i int) bool {
	isOperator := func(t code.Token) bool { return t.Is("+", "-", "*", "/", "%", "<", ">", "<=", ">=", "+=", "-=") }
	return isOperator(f.Token(i-1)) || isOperator(f.Token(i+1))
}

// areAllFromTests reports whether the tests have each telling value, or the list of which it is the text. One that
// they lack shows that the code was written from a rule.
func (c Change) areAllFromTests(values []code.Token) bool {
	tested := map[string]bool{}
	for _, test := range c.Tests() {
		for _, t := range literals(test.Tokens) {
			tested[spelling(t)] = true
		}
	}
	isUntested := func(text string) bool { return !tested[text] }
	isSeparator := func(r rune) bool { return strings.ContainsRune(",;|[] ", r) }
	return !slices.ContainsFunc(values, func(t code.Token) bool {
		return isTelling(t) && isUntested(spelling(t)) &&
			slices.ContainsFunc(strings.FieldsFunc(spelling(t), isSeparator), isUntested)
	})
}
