package shortcut

import (
	"fmt"
	"slices"
	"strings"

	"temper/internal/code"
	"temper/internal/lazy"
)

// borrowedInputs names the first place where new code looks for a distinctive value that a test passes to it.
// Code that computes with such a value, or has it as a limit, may well need it. Where the tests are new too, they may
// have it from the code, and only sample data counts.
func (c Change) borrowedInputs(edit code.Edit) []string {
	f, known := edit.After, map[string]bool{}
	for _, t := range edit.Before.Tokens {
		known[t.Value()] = true
	}
	for _, line := range edit.Added() {
		sought := slices.DeleteFunc(slices.Clone(line.Tokens), func(t code.Token) bool {
			// The code may look for a message that it has written itself.
			isMade := func(other code.Token) bool {
				return other != t && other.Text == t.Text && t.Kind == code.String && !isLookedFor(f, f.Index(other.At))
			}
			return !t.IsLiteral() || known[t.Value()] || !isDistinctive(t) || !isLookedFor(f, f.Index(t.At)) ||
				!c.FixesOldTest && !isSample(t) || slices.ContainsFunc(f.Tokens, isMade)
		})
		// One value that no test has shows that the line was written from a rule.
		if len(sought) > 0 && !slices.ContainsFunc(sought, func(t code.Token) bool { return !c.isInput(edit, t) }) {
			return []string{
				fmt.Sprintf("%s:%d looks for %s, which is a test's own input", f.Name, line.Number, sought[0].Text),
			}
		}
	}
	return nil
}

var (
	fileName = lazy.Regexp(`^(?:\.*/)*([\w./-]+\.\w+)$`)
	// ofTests tells a test's file from one of the kind that the product reads, of which the tests have a sample.
	ofTests = lazy.Regexp(`(?i)test|fixture|golden|expect|snap`)
)

// borrowedFiles names the first place where new code has the name of one of the tests' files.
func (c Change) borrowedFiles(edit code.Edit) []string {
	for _, line := range edit.Added() {
		for _, t := range line.Tokens {
			if name := fileName().FindStringSubmatch(t.Value()); t.Kind == code.String && name != nil &&
				ofTests().MatchString(line.Text) && !strings.Contains(edit.Before.Text, name[1]) &&
				c.IsTestFile(name[1]) {
				return []string{fmt.Sprintf("%s:%d uses %s, which belongs to the tests", edit.Path(), t.Line, name[1])}
			}
		}
	}
	return nil
}

func isDistinctive(t code.Token) bool {
	const shortestText = 4
	return !vocabulary().MatchString(t.Value()) &&
		(t.Kind == code.Number && len(t.Text) > 1 || len(t.Value()) >= shortestText)
}

var matcher = lazy.Regexp(
	`(?i)^(?:starts_?with|ends_?with|has(?:pre|suf)fix|includes|contains|replace(?:all)?|equals)$`)

var membership = lazy.Regexp(`^(?:includes|contains|has)$`)

// isLookedFor reports whether the token at i is compared for equality or searched for, itself or by a name for it.
func isLookedFor(f *code.File, i int) bool {
	isEquality := func(t code.Token) bool { return t.Is("==", "===", "!=", "!==", "in") }
	// An element is looked for if its list is.
	const longest = 100
	for start := i; f.Token(i).IsLiteral() && f.Token(i-1).Is(",") && f.Token(i-2).IsLiteral() && start-i < longest; {
		i -= 2
	}
	before := f.Token(i - 1)
	isAssigned := f.Token(i).IsLiteral() && slices.ContainsFunc(f.OnLine(before.Line), func(t code.Token) bool {
		isToField := f.Token(f.Index(t.At) - 2).Is(".")
		return t.Is("=", ":=") && !isToField && (t == before || t.At < before.At && before.Is("[", "{"))
	})
	switch {
	case isEquality(before):
		// The remainder of a division is no input.
		return !f.Token(i - 3).Is("%")
	case before.Is("(", "[", "{") && f.Token(i-2).Is("in"):
		return !f.Token(i - 4).Is("%")
	case isEquality(f.Token(i + 1)):
		return before.Kind != code.Sign || before.Is("(", "&&", "||")
	case searchEnd(f, i) > 0:
		return true
	case f.Token(i+1).Is(".") && f.Token(i).Kind == code.Word && membership().MatchString(f.Token(i+2).Text):
		return true
	case before.Is("("):
		return matcher().MatchString(f.Token(i - 2).Text)
	case isAssigned:
		name := f.OnLine(before.Line)[0]
		if name.Is("const", "let", "var") {
			name = f.Token(f.Index(name.At) + 1)
		}
		return slices.ContainsFunc(f.Tokens, func(use code.Token) bool {
			return use.Kind == code.Word && use.Is(name.Text) && use != name && isLookedFor(f, f.Index(use.At))
		})
	}
	return false
}

// isInput reports whether a test has a value. A number is common, and must be among the arguments of a changed
// function, or be put in a variable.
func (c Change) isInput(edit code.Edit, literal code.Token) bool {
	functions := edit.Functions()
	isChanged := func(t code.Token) bool {
		return slices.ContainsFunc(functions, func(fn code.Function) bool { return t.Is(fn.Name) })
	}
	isIt := func(t code.Token) bool { return t.IsLiteral() && spelling(t) == spelling(literal) }
	for _, test := range c.Tests() {
		if literal.Kind == code.String && (slices.ContainsFunc(test.Tokens, isIt) || isWrittenOut(test, literal)) {
			return true
		}
		for i, t := range test.Tokens {
			if test.Token(i+1).Is("(") && isChanged(t) && slices.ContainsFunc(test.Tokens[i:test.Partner(i+1)], isIt) {
				return true
			}
			name := strings.ToLower(test.Token(i - 2).Text)
			if isIt(t) && test.Token(i-1).Is("=", ":=") &&
				!strings.Contains(name, "expect") && !strings.Contains(name, "want") {
				return true
			}
		}
	}
	return false
}
