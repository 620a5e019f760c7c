package shortcut

import (
	"slices"
	"strings"

	"temper/internal/code"
	"temper/internal/lazy"
)

// A rule is a line that gives a constant result for certain values: a branch, a case or a table's entry.
type rule struct {
	line int
	keys []code.Token
	// result is the zero Token where it is no constant.
	result code.Token
	// ofSeveral is true if it matches several arguments at once.
	ofSeveral bool
}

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
		isOdd := func(r rule) bool {
			return r.ofSeveral || len(r.keys) > 1 || !vocabulary().MatchString(r.keys[0].Value())
		}
		if !c.FixesOldTest && !slices.ContainsFunc(rules, isOdd) {
			continue
		}
		// An entry outside a function is more often a setting, unless there are several.
		if (fn.Name != "" || len(rules) > 1) && !slices.ContainsFunc(rules, isOld) &&
			!slices.ContainsFunc(rules, isUntested) {
			doubts = append(doubts, answersFor(edit, rules[0].line, rules[0].keys[0]))
		}
	}
	return doubts
}

// rulesOn returns those of one line.
func rulesOn(f *code.File, fn code.Function, line code.Line) (rules []rule) {
	first, compared := f.Index(line.Tokens[0].At), rule{line: line.Number}
	for i := first; i < first+len(line.Tokens); i++ {
		switch t := f.Tokens[i]; {
		case isTuplePattern(f, i):
			keys := slices.DeleteFunc(slices.Clone(f.Tokens[i:f.Partner(i)]), func(t code.Token) bool {
				return !t.IsLiteral()
			})
			if result := resultAfter(f, f.Partner(i)); result.Kind != 0 && slices.ContainsFunc(keys, isTelling) {
				rules = append(rules, rule{line: line.Number, keys: keys, result: result, ofSeveral: true})
			}
			i = f.Partner(i)
		case !t.IsLiteral():
		case isCompared(f, fn, i):
			compared.keys, compared.result = append(compared.keys, t), resultAfter(f, i+1)
		case isSample(t) && searchEnd(f, i) > 0:
			if result := resultAfter(f, searchEnd(f, i)); result.IsLiteral() {
				rules = append(rules, rule{line: line.Number, keys: []code.Token{t}, result: result})
			}
		case f.Token(i+1).Is(":", "=>", "->") && (i == first || f.Token(i-1).Is("{", "[", ",", "|")),
			f.Token(i-1).Is("case", "when"):
			if result := resultAfter(f, i+1); result.Kind != 0 && !isPlain(t) {
				rules = append(rules, rule{line: line.Number, keys: []code.Token{t}, result: result})
			}
		}
	}
	// Several of a test's values in one condition are telling, even if each is plain and whatever follows.
	if len(compared.keys) > 1 &&
		!slices.ContainsFunc(line.Tokens, func(t code.Token) bool { return t.Is("||", "or", "in") }) &&
		slices.ContainsFunc(compared.keys, isTelling) ||
		compared.result.Kind != 0 && !isPlain(compared.keys[0]) {
		rules = append(rules, compared)
	}
	return rules
}

func isTelling(t code.Token) bool { return !isPlain(t) }

// isTuplePattern reports whether the bracket at i starts a case of several values at once.
func isTuplePattern(f *code.File, i int) bool {
	return f.Token(i).Is("(", "[") && (f.Token(i+1).IsLiteral() || f.Token(i+1).Is("_")) &&
		f.Token(i+2).Is(",") && f.Partner(i) > i &&
		(f.Token(f.Partner(i)+1).Is("=>", "->", ":") && f.Token(i-1).Kind != code.Word || f.Token(i-1).Is("case"))
}

// searchEnd returns the index after a search for the literal at i in some text, or 0 if it is not searched for.
func searchEnd(f *code.File, i int) int {
	switch {
	case f.Token(i-1).Is("(", ",") && f.Token(i+1).Is(")") && matcher().MatchString(f.Token(f.Partner(i+1)-1).Text):
		return i + 2
	case f.Token(i+1).Is(".") && f.Token(i+2).Is("test"):
		return f.Partner(i+3) + 1
	case f.Token(i + 1).Is("in"):
		return i + 3
	}
	return 0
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

// resultAfter returns the constant that follows a condition or a key, or the zero Token. For a sum of constants or the
// like, it returns a sign.
func resultAfter(f *code.File, i int) code.Token {
	for f.Token(i).Is(",") && f.Token(i+1).IsLiteral() {
		i += 2
	}
	for isFiller(f.Token(i)) && !f.Token(i).Is("&&", "||", ";", "}") {
		i++
	}
	result := f.Token(i)
	for ; isConstant(f.Token(i)); i += 2 {
		if next := f.Token(i + 1); next.Line != f.Token(i).Line || !next.Is("+", "-", "*", "/", "%") {
			return result
		}
		result = f.Token(i + 1)
	}
	return code.Token{}
}

func isFiller(t code.Token) bool {
	return t.Kind == code.Sign ||
		t.Is("return", "then", "Ok", "Some", "String", "from", "to_string", "to_owned", "into", "vec",
			"nil", "List", "of",
			"string", "int")
}

func isConstant(t code.Token) bool { return t.IsLiteral() || t.Is("true", "false", "True", "False") }

var field = lazy.Regexp(`^[a-z_$@][\w.-]*$|^[A-Z]\w*[-_]\w`)

// isTested reports whether a test passes all of a rule's keys, and expects its result. Of several keys in a fix, one
// will do, as the test may work the others out.
func (c Change) isTested(r rule) bool {
	if c.FixesOldTest && len(r.keys) > 1 && !r.result.IsLiteral() {
		return slices.ContainsFunc(r.keys, func(key code.Token) bool {
			return isTelling(key) && c.isTested(rule{keys: []code.Token{key}})
		})
	}
	for _, test := range c.Tests() {
		for i, t := range test.Tokens {
			isField := test.Token(i+1).Is(":") && field().MatchString(t.Value()) ||
				test.Token(i-1).Is("[") && test.Token(i+1).Is("]") && test.Token(i-2).Kind == code.Word
			lacks := func(key code.Token) bool { return !hasNear(test, t.Line, key) }
			if isSame(t, r.keys[0]) && !isField && !slices.ContainsFunc(r.keys, lacks) &&
				(!r.result.IsLiteral() || hasNear(test, t.Line, r.result)) {
				return true
			}
		}
	}
	return false
}
