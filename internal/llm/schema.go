package llm

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// These are JSON Schemas, in the strict form that every service takes. Those below build larger ones from them.
const (
	Text    = `{"type":"string"}`
	Number  = `{"type":"number"}`
	Integer = `{"type":"integer"}`
	Texts   = `{"type":"array","items":` + Text + `}`
)

// OneOf returns the schema of a text that is one of the choices.
func OneOf(choices ...string) string {
	listed, _ := json.Marshal(choices) // Any text can be written.
	return `{"type":"string","enum":` + string(listed) + `}`
}

// List returns the schema of an array.
func List(item string) string { return `{"type":"array","items":` + item + `}` }

// Object returns the schema of an object, whose fields are given as name, schema, name, schema.
func Object(fields ...string) string {
	var names, properties []string
	for field := range slices.Chunk(fields, 2) {
		names, properties = append(names, `"`+field[0]+`"`), append(properties, `"`+field[0]+`":`+field[1])
	}
	return `{"type":"object","additionalProperties":false,"required":[` +
		strings.Join(names, ",") + `],"properties":{` + strings.Join(properties, ",") + `}}`
}

// isStrict reports whether both OpenAI and Anthropic can bind a model to a schema: it describes an object, each object
// requires all of its properties and allows no others, and it has only keywords that both know.
func isStrict(schema json.RawMessage) bool {
	root := gjson.ParseBytes(schema)
	return root.Get("type").Str == "object" && !root.Get("anyOf").Exists() && isStrictValue(root)
}

func isStrictValue(schema gjson.Result) bool {
	known := []string{
		"type", "properties", "required", "additionalProperties", "items", "anyOf", "enum", "description", "title",
	}
	for keyword := range schema.Map() {
		if !slices.Contains(known, keyword) {
			return false
		}
	}
	types, inner := Strings(schema.Get("type")), schema.Get("anyOf").Array()
	if len(types)+len(inner) == 0 {
		return false
	}
	if slices.Contains(types, "array") {
		inner = append(inner, schema.Get("items"))
	}
	if slices.Contains(types, "object") {
		properties, required := schema.Get("properties").Map(), Strings(schema.Get("required"))
		slices.Sort(required)
		if schema.Get("additionalProperties").Type != gjson.False || len(properties) == 0 ||
			!slices.Equal(required, slices.Sorted(maps.Keys(properties))) {
			return false
		}
		inner = slices.AppendSeq(inner, maps.Values(properties))
	}
	return !slices.ContainsFunc(inner, func(one gjson.Result) bool { return !isStrictValue(one) })
}

// withoutFence takes off the Markdown in which a model that is not bound to a schema may wrap its JSON.
func withoutFence(text string) string {
	inside, opened := strings.CutPrefix(strings.TrimSpace(text), "```")
	inside, closed := strings.CutSuffix(inside, "```")
	if !opened || !closed {
		return text
	}
	return strings.TrimSpace(strings.TrimPrefix(inside, "json"))
}
