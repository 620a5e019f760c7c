package llm

import (
	"encoding/json"
	"slices"
	"strings"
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
