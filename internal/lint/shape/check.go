package shape

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"temper/internal/lint"
	"temper/internal/lint/yml"
)

// A Rule checks what a schema cannot say about a value of one type.
type Rule func(*lint.File, *yml.Node)

// A Dialect is how one tool reads YAML.
type Dialect struct {
	// Rules are run on every value of the type that they are named for.
	Rules map[string]Rule
	// NullIsAbsent lets any value be left empty.
	NullIsAbsent bool
	// OldBools takes yes, no, on and off for truth values, and so not for strings.
	OldBools bool
	// Opaque reports a value that is not yet what the tool will see, such as a placeholder.
	Opaque func(*yml.Node) bool
}

// A Schema is a set of named types.
type Schema struct {
	Dialect
	all definitions
}

// New returns the schema that the sources define. A later definition replaces an earlier one.
func New(dialect Dialect, sources ...string) *Schema { return &Schema{dialect, index(sources)} }

// Defines reports whether there is a type of this name.
func (s *Schema) Defines(name string) bool { return s.all[name] != nil }

// Names returns the names of all types.
func (s *Schema) Names() []string { return slices.Sorted(maps.Keys(s.all)) }

// Check reports how a value departs from a type. Messages call the value what.
func (s *Schema) Check(f *lint.File, value *yml.Node, name, what string) {
	if value != nil {
		s.check(f, value, &form{name: name}, what)
	}
}

func (s *Schema) check(f *lint.File, n *yml.Node, want *form, what string) {
	switch {
	case n.Kind == yml.Null && s.NullIsAbsent:
	case s.Opaque != nil && s.Opaque(n):
		if !s.admits(n, want) || s.Rules[want.name] != nil {
			f.MarkTemplate()
		}
	case !s.admits(n, want):
		s.mismatch(f, n, want, what)
	case want.rule != nil:
		plain := *want
		plain.rule = nil
		s.check(f, n, &plain, what)
		want.rule(f, n)
	case s.Defines(want.name):
		s.check(f, n, s.all[want.name](), what)
		if rule := s.Rules[want.name]; rule != nil {
			rule(f, n)
		}
	case want.choices != nil:
		s.check(f, n, s.choose(n, want.choices), what)
	case want.item != nil:
		for _, item := range n.Items {
			s.check(f, item, want.item, "an item of "+what)
		}
	case want.fields != nil:
		s.checkFields(f, n, want, what)
	}
}

// choose picks the first choice that admits the value and knows its keys, or else the first that admits it.
func (s *Schema) choose(n *yml.Node, choices []*form) *form {
	var first *form
	for _, choice := range choices {
		if !s.admits(n, choice) {
			continue
		}
		resolved := choice
		for s.Defines(resolved.name) {
			resolved = s.all[resolved.name]()
		}
		if resolved.fields == nil ||
			!slices.ContainsFunc(n.Pairs, func(p yml.Pair) bool { return resolved.field(p.Key) == nil }) {
			return choice
		}
		first = cmp.Or(first, choice)
	}
	return first
}

func (s *Schema) checkFields(f *lint.File, n *yml.Node, want *form, what string) {
	for _, pair := range n.Pairs {
		if field := want.field(pair.Key); field != nil {
			s.check(f, pair.Value, field, pair.Key)
		} else {
			f.Error(pair.Line, "unknown-field", fmt.Sprintf("%s has no field %q", what, pair.Key),
				f.Suggest(pair.Key, maps.Keys(want.fields), "remove it, or check its indentation"))
		}
	}
	for _, name := range want.required {
		if found := n.Get(name); found == nil || found.Kind == yml.Null && s.NullIsAbsent {
			Missing(f, n, what, name)
		}
	}
}

// admits looks only at the outside of a value.
func (s *Schema) admits(n *yml.Node, want *form) bool {
	switch {
	case want.literal != nil:
		return n.IsScalar() && n.Value == *want.literal
	case want.item != nil:
		return n.Kind == yml.List
	case want.fields != nil:
		return n.Kind == yml.Map
	case want.choices != nil:
		return slices.ContainsFunc(want.choices, func(choice *form) bool { return s.admits(n, choice) })
	}
	switch want.name {
	case "any":
		return true
	case "null":
		return n.Kind == yml.Null
	case "text":
		return n.IsScalar()
	case "string":
		return s.kind(n) == yml.String
	case "bool":
		return s.kind(n) == yml.Bool
	case "number":
		return n.Kind == yml.Int || n.Kind == yml.Float
	case "int":
		number, ok := n.Number()
		return n.Kind == yml.Int || n.Kind == yml.Float && ok && number == math.Trunc(number)
	default:
		return s.admits(n, s.all[want.name]())
	}
}

func (s *Schema) kind(n *yml.Node) yml.Kind {
	if s.OldBools && n.IsOldBool() {
		return yml.Bool
	}
	return n.Kind
}

func (s *Schema) mismatch(f *lint.File, n *yml.Node, want *form, what string) {
	kinds, literals := s.describe(want)
	expected, found := Either(slices.Concat(literals, kinds)), string(n.Kind)
	rule, hint := "wrong-type", "give it "+expected
	if n.IsScalar() {
		found = n.Value
		if s.kind(n) == yml.String {
			found = strconv.Quote(n.Value)
		}
		switch {
		case len(literals) > 0:
			rule, hint = "invalid-value", f.Suggest(found, slices.Values(literals), "use one of those")
		case slices.Contains(kinds, string(yml.String)):
			hint = "put the value in quotes"
		case !n.Plain && slices.Contains(kinds, string(yml.Int)):
			hint = "write a number without quotes"
		}
	}
	f.Error(n.Line, rule, fmt.Sprintf("%s must be %s, not %s", what, expected, found), hint)
}

func (s *Schema) describe(want *form) (kinds, literals []string) {
	switch {
	case want.literal != nil && *want.literal == "":
	case want.literal != nil:
		literals = []string{strconv.Quote(*want.literal)}
	case want.item != nil:
		kinds = []string{string(yml.List)}
	case want.fields != nil:
		kinds = []string{string(yml.Map)}
	case s.Defines(want.name):
		return s.describe(s.all[want.name]())
	case want.choices == nil:
		kinds = []string{map[string]string{
			"null": "empty", "text": string(yml.String), "string": string(yml.String), "bool": string(yml.Bool),
			"number": "a number", "int": string(yml.Int),
		}[want.name]}
	}
	for _, choice := range want.choices {
		moreKinds, moreLiterals := s.describe(choice)
		kinds, literals = slices.Compact(append(kinds, moreKinds...)), append(literals, moreLiterals...)
	}
	return kinds, literals
}
