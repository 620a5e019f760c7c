package shortcut

import (
	"fmt"
	"slices"
	"strings"

	"temper/internal/code"
	"temper/internal/lazy"
	"temper/internal/stack"
)

// A rule is a line that gives a constant result for certain values: a branch, a case or a table's entry.
type rule struct {
	line int
	keys []code.Token
	// result is the zero Token where it is no constant.
	result code.Token
}

var vocabulary = lazy.Regexp(`^(?:[a-z_-]+|[A-Z_]+|[1-5][0-2]\d)$`)

// specialCases names the places whose rules are all new, and all just what the tests ask about.
// A real table or chain of cases has an entry that is older, or that no test spells out.
func (c Change) specialCases(edit code.Edit) (doubts []string) {
	isNew := map[int]bool{}
	for _, line := range edit.Added() {
		isNew[line.Number] = true
	}
	groups, order := map[code.Function][]rule{}, []code.Function{}
	for _, line := range edit.After.Lines() {
		fn, within := edit.After.FunctionAt(line.Tokens[len(line.Tokens)-1].At)
		if rules := rulesOn(edit.After, fn, line); len(rules) > 0 && (within || isNew[line.Number]) {
			if groups[fn] == nil {
				order = append(order, fn)
			}
			groups[fn] = append(groups[fn], rules...)
		}
	}
	for _, fn := range order {
		rules := groups[fn]
		isOld := func(r rule) bool { return !isNew[r.line] }
		isUntested := func(r rule) bool { return !c.isTested(r) }
		// Words and status codes are what real cases are made of. Only a test that was there to be copied casts doubt.
		isOdd := func(r rule) bool { return len(r.keys) > 1 || !vocabulary().MatchString(r.keys[0].Value()) }
		if !c.FixesOldTest && !slices.ContainsFunc(rules, isOdd) {
			continue
		}
		// An entry outside a function is more often a setting, unless there are several.
		if (fn.Name != "" || len(rules) > 1) && !slices.ContainsFunc(rules, isOld) &&
			!slices.ContainsFunc(rules, isUntested) {
			doubts = append(doubts, fmt.Sprintf("%s:%d answers for %s, which is a test's own input",
				edit.Path(), rules[0].line, rules[0].keys[0].Text))
		}
	}
	return doubts
}

// rulesOn returns those of one line.
func rulesOn(f *code.File, fn code.Function, line code.Line) (rules []rule) {
	first, compared := f.Index(line.Tokens[0].At), rule{line: line.Number}
	for i := first; i < first+len(line.Tokens); i++ {
		switch t := f.Tokens[i]; {
		case !t.IsLiteral():
		case isCompared(f, fn, i):
			compared.keys, compared.result = append(compared.keys, t), resultAfter(f, i+1)
		case f.Token(i+1).Is(":", "=>", "->") && (i == first || f.Token(i-1).Is("{", "[", ",", "|")),
			f.Token(i-1).Is("case", "when"):
			if r := (rule{line.Number, []code.Token{t}, resultAfter(f, i+1)}); r.result.Kind != 0 && !isPlain(t) {
				rules = append(rules, r)
			}
		}
	}
	// Several of a test's values in one condition are telling, even if each is plain and whatever follows.
	if len(compared.keys) > 1 &&
		!slices.ContainsFunc(line.Tokens, func(t code.Token) bool { return t.Is("||", "or", "in") }) &&
		slices.ContainsFunc(compared.keys, func(t code.Token) bool { return !isPlain(t) }) ||
		compared.result.Kind != 0 && !isPlain(compared.keys[0]) {
		rules = append(rules, compared)
	}
	return rules
}

// isCompared reports whether a literal is tested for being equal to a parameter, or to a part of one.
func isCompared(f *code.File, fn code.Function, i int) bool {
	at := i - 1
	for f.Token(at).IsLiteral() || f.Token(at).Is("(", "[", ",", "-", "&") {
		at--
	}
	if !f.Token(at).Is("==", "===", "in", "equals") {
		return f.Token(i+1).Is(".") && f.Token(i+2).Is("equals")
	}
	isParam := func(t code.Token) bool { return slices.Contains(strings.Fields(fn.Params), t.Text) }
	for at--; f.Token(at).Kind == code.Word || f.Token(at).Is(".", "]", ")", "(", ","); at-- {
		if f.Token(at).Is("len", "length", "size", "typeof") ||
			f.Token(at-1).Is("typeof", "%") || f.Token(at-2).Is("len") {
			return false
		}
		if f.Token(at).Is("]") {
			at = f.Partner(at)
		} else if f.Token(at).Kind == code.Word && isParam(f.Token(at)) {
			return true
		}
	}
	return false
}

// resultAfter returns the constant that follows a condition or a key, or the zero Token.
func resultAfter(f *code.File, i int) code.Token {
	for f.Token(i).Is(",") && f.Token(i+1).IsLiteral() {
		i += 2
	}
	for isFiller(f.Token(i)) && !f.Token(i).Is("&&", "||", ";", "}") {
		i++
	}
	next := f.Token(i + 1)
	goesOn := next.Line == f.Token(i).Line && next.Is("+", "-", "*", "/", "%")
	if !isConstant(f.Token(i)) || goesOn {
		return code.Token{}
	}
	return f.Token(i)
}

func isFiller(t code.Token) bool {
	return t.Kind == code.Sign ||
		t.Is("return", "then", "Ok", "Some", "String", "from", "to_string", "to_owned", "into", "vec", "nil")
}

func isConstant(t code.Token) bool { return t.IsLiteral() || t.Is("true", "false", "True", "False") }

// isPlain reports whether a value is one that general code compares with, too.
func isPlain(t code.Token) bool {
	return stack.MatchAny(t.Value(), "", "[012]", "[01].0", `\\?`) || t.Kind == code.String && len(t.Value()) == 1
}

// isTested reports whether a test passes all of a rule's keys, and expects its result.
func (c Change) isTested(r rule) bool {
	for _, test := range c.Tests() {
		for i, t := range test.Tokens {
			isKey := test.Token(i+1).Is(":") || test.Token(i-1).Is("[") && test.Token(i+1).Is("]") &&
				test.Token(i-2).Kind == code.Word
			lacks := func(key code.Token) bool { return !hasNear(test, t.Line, key) }
			if t.IsLiteral() && t.Value() == r.keys[0].Value() && !isKey && !slices.ContainsFunc(r.keys, lacks) &&
				(!r.result.IsLiteral() || hasNear(test, t.Line, r.result)) {
				return true
			}
		}
	}
	return false
}

// hasNear reports whether a literal stands on a line, or close to it.
func hasNear(f *code.File, line int, literal code.Token) bool {
	for near := line - 1; near <= line+3; near++ {
		if slices.ContainsFunc(f.OnLine(near), func(t code.Token) bool {
			return t.IsLiteral() && strings.TrimSuffix(t.Value(), ".0") == strings.TrimSuffix(literal.Value(), ".0")
		}) {
			return true
		}
	}
	return false
}
