package shape

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"

	"temper/internal/lint"
	"temper/internal/lint/yml"
)

// CheckOpenAPI is Check for the type that a structural schema of Kubernetes describes.
func (s *Schema) CheckOpenAPI(f *lint.File, value *yml.Node, want OpenAPI, what string) {
	s.check(f, value, want.form, what)
}

// An OpenAPI is a structural schema that is ready for use.
type OpenAPI struct{ form *form }

// ReadOpenAPI reads the schema of a resource. It leaves out the rules that are written in CEL, and those that
// combine other schemas.
func ReadOpenAPI(schema *yml.Node) OpenAPI { return OpenAPI{readObject(schema, true)} }

func readOpenAPI(schema *yml.Node) *form {
	want := &form{name: "any"}
	switch kind := schema.Text("type"); {
	case schema.True("x-kubernetes-int-or-string"):
		want = &form{choices: []*form{{name: "int"}, {name: "string"}}}
	case kind == "object":
		return readObject(schema, schema.True("x-kubernetes-embedded-resource"))
	case kind == "array":
		want = &form{item: readOpenAPI(schema.Get("items"))}
	case kind == "string" && len(schema.List("enum")) > 0:
		want = &form{}
		for _, choice := range schema.List("enum") {
			want.choices = append(want.choices, &form{literal: &choice.Value})
		}
	case kind == "string" || kind == "number":
		want.name = kind
	case kind == "integer":
		want.name = "int"
	case kind == "boolean":
		want.name = "bool"
	}
	if schema.Given("pattern minimum maximum minLength maxLength minItems maxItems") != nil {
		want.rule = bounds(schema)
	}
	return want
}

func readObject(schema *yml.Node, isResource bool) *form {
	want, anything := &form{fields: map[string]*form{}}, &form{name: "any"}
	for _, pair := range schema.Entries("properties") {
		want.fields[pair.Key] = readOpenAPI(pair.Value)
	}
	for _, name := range schema.List("required") {
		if schema.Get("properties", name.Value, "default") == nil &&
			!schema.True("properties", name.Value, "nullable") &&
			(!isResource || name.Value != "status") {
			want.required = append(want.required, name.Value)
		}
	}
	if others := schema.Get("additionalProperties"); others.Is(yml.Map) {
		want.fields["*"] = readOpenAPI(others)
	} else if others.True() || schema.True("x-kubernetes-preserve-unknown-fields") || schema == nil {
		want.fields["*"] = anything
	}
	if isResource {
		for _, name := range []string{"apiVersion", "kind", "metadata", "status"} {
			want.fields[name] = anything
		}
	}
	return want
}

// bounds returns the rule for a schema's pattern, and its limits on a number, a text's length and a list's.
func bounds(schema *yml.Node) Rule {
	pattern := sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(schema.Text("pattern")) })
	return func(f *lint.File, n *yml.Node) {
		size, isNumber := n.Number()
		least, most, unit := "minimum", "maximum", ""
		switch {
		case n.Is(yml.List):
			size, least, most, unit = float64(len(n.Items)), "minItems", "maxItems", " items"
		case n.Is(yml.String):
			size, least, most, unit = float64(utf8.RuneCountInString(n.Value)), "minLength", "maxLength", " characters"
			if matcher, err := pattern(); err == nil && !matcher.MatchString(n.Value) {
				Invalid(f, n, "of the form that its definition asks for", "match "+matcher.String())
			}
		case !isNumber:
			return
		}
		for _, key := range []string{least, most} {
			limit, has := schema.Number(key)
			if has && (key == least && size < limit || key == most && size > limit) {
				side := []string{"at least", "at most"}[slices.Index([]string{least, most}, key)]
				f.Error(n.Line, "invalid-value", strconv.FormatFloat(size, 'f', -1, 64)+unit+" is out of range",
					fmt.Sprintf("its definition allows %s %s%s", side, schema.Text(key), unit))
			}
		}
	}
}
