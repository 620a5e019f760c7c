package forge

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// A description is the part of GitHub's OpenAPI description that the server needs. Schemas are compiled on first use.
type description struct {
	operations map[*route]operation
	components struct {
		Schemas    map[string]json.RawMessage
		Parameters map[string]part
		Responses  map[string]part
	}
	compiled sync.Map
}

type operation struct {
	Parameters  []part
	RequestBody *part
	Responses   map[string]part
}

// A part is a parameter, a request body or a response, or a reference to one.
type part struct {
	Ref      string `json:"$ref"`
	Name, In string
	Required bool
	Schema   json.RawMessage
	Content  map[string]part
}

func (p part) in(components map[string]part) part {
	if p.Ref != "" {
		return components[path.Base(p.Ref)]
	}
	return p
}

func (p part) bodySchema() json.RawMessage { return p.Content["application/json"].Schema }

// descriptions has a loader for each path, as reading 13 MB for every test would take longer than the tests.
var descriptions sync.Map //nolint:gochecknoglobals // A cache of constants.

func describe(file string) *description {
	load, _ := descriptions.LoadOrStore(file, sync.OnceValue(func() *description {
		d := &description{operations: map[*route]operation{}}
		document := struct {
			Paths      map[string]map[string]json.RawMessage
			Components any
		}{Components: &d.components}
		check(json.Unmarshal(must(os.ReadFile(file)), &document))
		for _, r := range routes() {
			var op operation
			if err := json.Unmarshal(document.Paths[r.path][strings.ToLower(r.method)], &op); err != nil {
				check(fmt.Errorf("%s does not describe %s %s", file, r.method, r.path))
			}
			d.operations[r] = op
		}
		return d
	}))
	return load.(func() *description)()
}

// compare returns how a request and its reply differ from the description.
func (d *description) compare(r *route, c *call) (mismatches []string) {
	op := d.operations[r]
	note := func(what string, err error) {
		if err != nil {
			mismatches = append(mismatches, fmt.Sprintf("%s: %.1000v", what, err))
		}
	}
	parameters := each(op.Parameters, func(p part) part { return p.in(d.components.Parameters) })
	for name := range c.request.URL.Query() {
		if i := slices.IndexFunc(parameters, func(p part) bool { return p.In == "query" && p.Name == name }); i < 0 {
			mismatches = append(mismatches, "unknown parameter "+name)
		} else if value := c.query(name); d.validate(parameters[i].Schema, must(json.Marshal(value))) != nil {
			// It is no string, but may be a number.
			note("parameter "+name, d.validate(parameters[i].Schema, []byte(value)))
		}
	}

	if body := op.RequestBody; body != nil && (len(c.body) > 0 || body.Required) {
		sent := c.body
		if strings.HasSuffix(r.path, "{issue_number}/labels") && bytes.HasPrefix(sent, []byte("[")) {
			sent = fmt.Appendf(nil, `{"labels":%s}`, sent) // The description allows a bare array in its prose only.
		}
		note("request", d.validate(body.bodySchema(), sent))
		var schema struct{ Properties map[string]json.RawMessage }
		var fields map[string]json.RawMessage
		_, _ = json.Unmarshal(body.bodySchema(), &schema), json.Unmarshal(c.body, &fields) // Either may have no fields.
		for name := range fields {
			if schema.Properties != nil && schema.Properties[name] == nil {
				mismatches = append(mismatches, "unknown field "+name)
			}
		}
	}

	// The description lists only some of the errors that each operation can give.
	response, listed := op.Responses[strconv.Itoa(c.out.status)]
	if schema := response.in(d.components.Responses).bodySchema(); schema != nil {
		note("reply", d.validate(schema, c.out.Bytes()))
	} else if !listed && c.out.status < 400 {
		mismatches = append(mismatches, fmt.Sprint("unknown status ", c.out.status))
	}
	return mismatches
}

func (d *description) validate(schema json.RawMessage, data []byte) error {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return fmt.Errorf("%.100q is not of the described type", data)
	}
	compile, _ := d.compiled.LoadOrStore(string(schema), sync.OnceValue(func() *jsonschema.Resolved {
		definitions := object{}
		root := object{"allOf": []object{d.translate(schema, definitions)}, "$defs": definitions}
		var compiled jsonschema.Schema
		check(json.Unmarshal(must(json.Marshal(root)), &compiled))
		return must(compiled.Resolve(nil))
	}))
	return compile.(func() *jsonschema.Resolved)().Validate(value)
}

// translate turns a schema of OpenAPI 3.0 into JSON Schema, and adds those that it refers to to the definitions.
func (d *description) translate(raw json.RawMessage, definitions object) object {
	var keywords map[string]json.RawMessage
	check(json.Unmarshal(raw, &keywords))
	nested := func(raw json.RawMessage) object { return d.translate(raw, definitions) }
	schema := object{}
	for keyword, value := range keywords {
		switch keyword {
		case "$ref":
			name := path.Base(must(strconv.Unquote(string(value))))
			if definitions[name] == nil {
				definitions[name] = true // Ends a cycle.
				definitions[name] = nested(d.components.Schemas[name])
			}
			schema[keyword] = "#/$defs/" + name
		case "properties":
			var properties map[string]json.RawMessage
			check(json.Unmarshal(value, &properties))
			translated := object{}
			for name, property := range properties {
				translated[name] = nested(property)
			}
			schema[keyword] = translated
		case "allOf", "anyOf", "oneOf":
			var options []json.RawMessage
			check(json.Unmarshal(value, &options))
			schema[keyword] = each(options, nested)
		case "items", "additionalProperties":
			schema[keyword] = value
			if value[0] == '{' {
				schema[keyword] = nested(value)
			}
		case "type", "enum", "required", "pattern", "minimum", "maximum", "minLength", "maxLength", "minItems",
			"maxItems":
			schema[keyword] = value
		}
	}
	if string(keywords["nullable"]) == "true" {
		return object{"if": object{"type": "null"}, "else": schema}
	}
	return schema
}
