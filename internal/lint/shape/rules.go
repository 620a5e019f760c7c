package shape

import (
	"fmt"
	"regexp"
	"strings"

	"temper/internal/lint"
	"temper/internal/lint/yml"
)

// Either joins choices into "a, b or c".
func Either(choices []string) string {
	if last := len(choices) - 1; last > 0 {
		return strings.Join(choices[:last], ", ") + " or " + choices[last]
	}
	return strings.Join(choices, "")
}

// Missing reports that a mapping lacks a field.
func Missing(f *lint.File, n *yml.Node, what, field string) {
	f.Error(n.At(), "missing-field", fmt.Sprintf("%s needs %s", what, field), "add "+field)
}

// Require reports each of the fields, which spaces separate, that is absent or empty.
func Require(f *lint.File, n *yml.Node, what, fields string) {
	for field := range strings.FieldsSeq(fields) {
		if value := n.Get(field); !n.Has(field) || value.Is(yml.List) && len(value.Items) == 0 {
			Missing(f, n, what, field)
		}
	}
}

// AtMostOne reports if a mapping has several of the fields.
func AtMostOne(f *lint.File, n *yml.Node, fields string) {
	if given := n.Given(fields); len(given) > 1 {
		f.Error(n.At(given[1]), "conflict", strings.Join(given, " and ")+" cannot be used together", "keep one of them")
	}
}

// ExactlyOne reports if a mapping has none or several of the fields.
func ExactlyOne(f *lint.File, n *yml.Node, what, fields string) {
	AtMostOne(f, n, fields)
	if len(n.Given(fields)) == 0 {
		Missing(f, n, what, Either(strings.Fields(fields)))
	}
}

// Invalid reports a value that is not what its place calls for.
func Invalid(f *lint.File, n *yml.Node, what, hint string) {
	f.Error(n.At(), "invalid-value", fmt.Sprintf("%q is not %s", n.Text(), what), hint)
}

// Matching returns a rule that scalars match a pattern.
func Matching(pattern func() *regexp.Regexp, what, hint string) Rule {
	return func(f *lint.File, n *yml.Node) {
		if n.IsScalar() && !pattern().MatchString(n.Value) {
			Invalid(f, n, what, hint)
		}
	}
}

// Between reports a number that is out of range.
func Between(f *lint.File, n *yml.Node, field string, least, most float64) {
	if number, ok := n.Number(field); ok && (number < least || number > most) {
		f.Error(n.At(field), "invalid-value", fmt.Sprintf("%s is %s, which is out of range", field, n.Text(field)),
			fmt.Sprintf("use a number from %.0f to %.0f", least, most))
	}
}

// Unique reports items of a list that share the values of the fields.
func Unique(f *lint.File, items []*yml.Node, what string, fields ...string) {
	seen := map[string]bool{}
	for _, item := range items {
		var values []string
		for _, field := range fields {
			values = append(values, item.Text(field))
		}
		key := strings.TrimSpace(item.Text() + strings.Join(values, " "))
		if key != "" && seen[key] {
			f.Error(item.Line, "duplicate", fmt.Sprintf("there is already %s %q", what, key),
				"rename or remove one of them")
		}
		seen[key] = true
	}
}

// Cycle returns names that lead round to the first of them, or nil.
func Cycle(names []string, next func(string) []string) []string {
	const open, done = 1, 2
	state := map[string]int{}
	var trail []string
	var visit func(string) []string
	visit = func(name string) []string {
		switch state[name] {
		case open:
			for trail[0] != name {
				trail = trail[1:]
			}
			return append(trail, name)
		case done:
			return nil
		}
		state[name], trail = open, append(trail, name)
		for _, other := range next(name) {
			if cycle := visit(other); cycle != nil {
				return cycle
			}
		}
		state[name], trail = done, trail[:len(trail)-1]
		return nil
	}
	for _, name := range names {
		if cycle := visit(name); cycle != nil {
			return cycle
		}
	}
	return nil
}
