// Package shape checks YAML values against a schema, and names the line and the likely slip.
//
// A schema is text, of which only the definitions that a file needs are parsed:
//
//	# A definition starts a line, and goes on over those that are indented.
//	Service = { ...Shared  image!: string  ports: [int | Port]  x-*: any  *: bool }
//	Port    = { mode: "host" | "ingress" }
//
// A name with ! is required, * stands for any ending, and ... takes in another definition's fields.
// The built-in types are any, null, string, int, number, bool, and text, which is any scalar.
package shape

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// A form is a parsed type. Exactly one of name, literal, item, fields and choices is set.
type form struct {
	name     string
	literal  *string
	item     *form
	fields   map[string]*form
	required []string
	choices  []*form
	// rule, if set, checks more of a value that has the type.
	rule Rule
}

type definitions map[string]func() *form

func index(sources []string) definitions {
	texts := map[string]string{}
	for _, source := range sources {
		name := ""
		for line := range strings.Lines(source) {
			if line[0] == ' ' {
				texts[name] += line
			} else if left, right, ok := strings.Cut(line, "="); ok && line[0] != '#' {
				name = strings.TrimSpace(left)
				texts[name] = right
			}
		}
	}
	all := definitions{}
	for name, text := range texts {
		all[name] = sync.OnceValue(func() *form {
			padded := strings.NewReplacer("{", " { ", "}", " } ", "[", " [ ", "]", " ] ", "|", " | ").Replace(text)
			return (&parser{all, strings.Fields(padded)}).choices()
		})
	}
	return all
}

type parser struct {
	all    definitions
	tokens []string
}

func (p *parser) next() string {
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *parser) choices() *form {
	choices := []*form{p.single()}
	for len(p.tokens) > 0 && p.tokens[0] == "|" {
		p.next()
		choices = append(choices, p.single())
	}
	if len(choices) == 1 {
		return choices[0]
	}
	return &form{choices: choices}
}

func (p *parser) single() *form {
	switch token := p.next(); token[0] {
	case '[':
		defer p.next()
		return &form{item: p.choices()}
	case '{':
		return p.fields()
	case '"':
		return &form{literal: new(strings.Trim(token, `"`))}
	default:
		return &form{name: token}
	}
}

func (p *parser) fields() *form {
	f := &form{fields: map[string]*form{}}
	for token := p.next(); token != "}"; token = p.next() {
		if name, ok := strings.CutPrefix(token, "..."); ok {
			other := p.all[name]()
			maps.Copy(f.fields, other.fields)
			f.required = slices.Concat(f.required, other.required)
			continue
		}
		name, required := strings.CutSuffix(strings.TrimSuffix(token, ":"), "!")
		f.fields[name] = p.choices()
		if required {
			f.required = append(f.required, name)
		}
	}
	return f
}

func (f *form) field(key string) *form {
	if found := f.fields[key]; found != nil {
		return found
	}
	if prefix, _, ok := strings.Cut(key, "-"); ok && f.fields[prefix+"-*"] != nil {
		return f.fields[prefix+"-*"]
	}
	return f.fields["*"]
}
