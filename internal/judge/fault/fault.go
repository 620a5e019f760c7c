// Package fault thinks up faults to plant in changed code. Tests that are worth having fail when one is there.
package fault

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"temper/internal/code"
	"temper/internal/lazy"
	"temper/internal/stack"
	"temper/internal/task"
)

// A Kind is how coarse a fault is.
type Kind int

// The kinds, in the order in which they are worth trying.
const (
	// Emptied has a function do nothing.
	Emptied Kind = iota + 1
	// WrongResult has it return something else that looks real.
	WrongResult
	// WrongLine changes one operator or constant.
	WrongLine
)

// A Fault is one way to break a file.
type Fault struct {
	task.Fault
	Kind Kind
	// Function is the one that it is in. Outside any, it is the zero Function.
	Function code.Function
	// InNew is true for a fault to a whole function that the change adds.
	InNew bool
	// ways are the edits that make the fault in text, of which any one will do.
	text string
	ways [][]splice
}

// A splice puts other text in place of some bytes.
type splice struct {
	start, end int
	text       string
}

// Texts returns the ways to write the file with the fault. The first that builds counts.
func (f Fault) Texts() (texts []string) {
	for _, splices := range f.ways {
		var text strings.Builder
		done := 0
		for _, s := range splices {
			text.WriteString(f.text[done:s.start] + s.text)
			done = s.end
		}
		texts = append(texts, text.String()+f.text[done:])
	}
	return texts
}

// In returns the faults for an edit: two for each function that it touches, and one for each new line.
func In(syntax stack.Syntax, edit code.Edit) (faults []Fault) {
	for _, fn := range edit.Functions() {
		_, isOld := edit.Before.Named(fn.Name)
		faults = append(faults, ofFunction(syntax, edit.After, fn, !isOld)...)
	}
	return append(faults, OfLines(syntax, edit.After, edit.Added())...)
}

// OfFunction returns the faults that break a function as a whole.
func OfFunction(syntax stack.Syntax, f *code.File, fn code.Function) []Fault {
	return ofFunction(syntax, f, fn, false)
}

// ofFunction leaves the constant results of a new function alone if it has others: tests must reach what it computes.
func ofFunction(syntax stack.Syntax, f *code.File, fn code.Function, isNew bool) []Fault {
	if doesNothing(f.Body(fn)) {
		return nil
	}
	describe := func(kind Kind, change string, ways ...[]splice) Fault {
		place := task.Fault{File: f.Name, Line: f.Token(f.Index(fn.At)).Line, Change: fn.Name + " " + change}
		return Fault{Fault: place, Kind: kind, Function: fn, InNew: isNew, text: f.Text, ways: ways}
	}
	values := syntax.Values(fn)
	var emptied [][]splice
	for _, value := range values.Empty {
		emptied = append(emptied, returning(syntax, f, fn, value))
	}
	faults := []Fault{describe(Emptied, "does nothing", emptied...)}
	wrong := distorted(syntax, f, fn)
	computed := slices.DeleteFunc(slices.Clone(wrong), func(s splice) bool {
		return !slices.ContainsFunc(f.Tokens[f.Index(s.start):f.Index(s.end)], func(t code.Token) bool {
			return t.Kind == code.Word && !t.Is("true", "false", "null", "undefined", "True", "False", "None")
		})
	})
	if isNew && len(computed) > 0 {
		wrong = computed
	}
	if len(wrong) > 0 {
		return append(faults, describe(WrongResult, "returns a wrong value", wrong))
	} else if values.Wrong != "" {
		return append(faults, describe(WrongResult, "returns a wrong value", returning(syntax, f, fn, values.Wrong)))
	}
	return faults
}

func doesNothing(body []code.Token) bool {
	return !slices.ContainsFunc(body, func(t code.Token) bool {
		return t.Kind != code.String && !t.Is("pass", ".", "return", ";", "nil", "null", "None")
	}) && !slices.ContainsFunc(body[min(1, len(body)):], code.Token.IsLiteral)
}

// returning makes a function return a value at once.
func returning(syntax stack.Syntax, f *code.File, fn code.Function, value string) []splice {
	if fn.IsExpression {
		return []splice{{fn.Start, fn.End, value}}
	}
	statement := syntax.Return(value)
	// Where the body starts with its first token, and not after a brace, the layout matters.
	if first := f.Token(f.Index(fn.Start)); f.Text[fn.Start-1] != '{' {
		separator := "; "
		if indent := f.Indent(first); strings.HasSuffix(f.Text[:fn.Start], "\n"+indent) {
			separator = "\n" + indent
		}
		statement += separator
	}
	return []splice{{fn.Start, fn.Start, statement}}
}

// distorted makes each value wrong that a function returns.
func distorted(syntax stack.Syntax, f *code.File, fn code.Function) (splices []splice) {
	if syntax.Distort == "" {
		return nil
	}
	done := 0
	distort := func(start, end int) {
		splices = append(splices, splice{start, end, fmt.Sprintf(syntax.Distort, f.Text[start:end])})
		done = end
	}
	if fn.IsExpression {
		distort(fn.Start, fn.End)
	}
	for i := f.Index(fn.Start); i < f.Index(fn.End); i++ {
		t := f.Tokens[i]
		if !t.Is("return") || t.At < done {
			continue
		}
		if inner, _ := f.FunctionAt(t.At); inner == fn {
			if end := f.StatementEnd(i); end > i+1 && f.Tokens[i+1].Line == t.Line {
				distort(f.Tokens[i+1].At, f.Tokens[end-1].End())
			}
		}
	}
	return splices
}

// dull matches a line on which a fault would teach nothing: it logs, words an error, waits or makes room.
var dull = lazy.Regexp(`(?i)^(?:_?_?(?:log|logger|logging|slog|console|warnings|print\w*|eprint\w*|debug|trace|info|` +
	`warn|raise|throw|panic|assert\w*|debug_assert\w*|import|from|use)\b|[@#])|\b(?:sleep|timeout|capacity|errorf)|` +
	`\bmake \(|version`)

// OfLines returns at most one fault for each of the lines.
func OfLines(syntax stack.Syntax, f *code.File, lines []code.Line) (faults []Fault) {
	for _, line := range lines {
		if syntax.NoOperators || dull().MatchString(line.Text) {
			continue
		}
		t, other := swap(f, line)
		if other == "" {
			continue
		}
		fn, _ := f.FunctionAt(t.At)
		change := fmt.Sprintf("%s in place of %s, in `%s`",
			cmp.Or(strings.TrimSpace(other), "nothing"), t.Text, task.Clip(f.Source(t), 80))
		faults = append(faults, Fault{
			Fault: task.Fault{File: f.Name, Line: t.Line, Change: change}, Kind: WrongLine, Function: fn,
			text: f.Text, ways: [][]splice{{{t.At, t.End(), other}}},
		})
	}
	return faults
}

// opposites are pairs of a token and what takes its place, with the most telling first.
// A comparison is turned round, since moving its boundary often changes nothing.
func opposites() [][2]string {
	return [][2]string{
		{"==", "!="}, {"!=", "=="}, {"===", "!=="}, {"!==", "==="}, {"<=", ">"}, {">=", "<"}, {"<", ">="}, {">", "<="},
		{"&&", "||"}, {"||", "&&"}, {"and", "or"}, {"or", "and"}, {"not", " "}, {"is", "is not"}, {"!", " "},
		{"+", "-"}, {"-", "+"}, {"*", "/"}, {"/", "*"}, {"%", "*"}, {"+=", "-="}, {"-=", "+="},
		{"true", "false"}, {"false", "true"}, {"True", "False"}, {"False", "True"},
	}
}

// swap chooses the token of a line to replace, and its replacement.
func swap(f *code.File, line code.Line) (chosen code.Token, other string) {
	for _, pair := range opposites() {
		for _, t := range line.Tokens {
			if t.Is(pair[0]) && (t.Kind == code.Word || t.Is("!") && isNegation(f, t) || !t.Is("!") && isBinary(f, t)) {
				return t, pair[1]
			}
		}
	}
	for _, t := range line.Tokens {
		if n, err := strconv.Atoi(t.Text); err == nil && t.Kind == code.Number && !f.Token(f.Index(t.At)-1).Is(".") {
			return t, strconv.Itoa(n + 1)
		}
	}
	return chosen, ""
}

// isNegation tells a ! before a value from one after a macro's name, or after a value that is said not to be null.
func isNegation(f *code.File, t code.Token) bool {
	return f.Token(f.Index(t.At)-1).Is("(", "=", "if", "return", "while")
}

// isBinary tells an operator from the same sign in a type, and leaves the joining of strings alone.
func isBinary(f *code.File, t code.Token) bool {
	i := f.Index(t.At)
	left, right := f.Token(i-1), f.Token(i+1)
	isSpaced := left.End() < t.At && t.End() < cmp.Or(right.At, t.End())
	hasOperand := left.Kind != code.Sign && !left.Is("return") || left.Is(")", "]")
	if t.Is("+", "+=", "%") && (left.Kind == code.String || right.Kind == code.String) {
		return false
	}
	return hasOperand && (isSpaced || len(t.Text) > 1 || t.Is("+", "-", "/", "%") && left.End() == t.At)
}
