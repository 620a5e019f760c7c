package llm

import (
	"encoding/json"

	"github.com/tidwall/gjson"
)

// Strings returns the texts in a list.
func Strings(list gjson.Result) (all []string) {
	for _, item := range list.Array() {
		all = append(all, item.Str)
	}
	return all
}

// Quoted returns a text as JSON.
func Quoted(text string) json.RawMessage {
	quoted, _ := json.Marshal(text) // Any text can be written.
	return quoted
}
