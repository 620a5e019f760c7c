package module

import (
	"cmp"
	"encoding/json"
	"strings"

	_ "embed"
)

//go:embed scaffold/module.dops
var dopsScaffold string

//go:embed scaffold/tool.yaml
var legacyScaffold string

// A Sketch is what a new module is about. As JSON, it is what a model is asked for.
type Sketch struct {
	Technology string   `json:"technology"`
	File       string   `json:"file"`
	Guidance   string   `json:"guidance"`
	Practices  []string `json:"practices"`
	Keywords   []string `json:"keywords"`
}

// SketchSchema is the JSON Schema of a Sketch.
const SketchSchema = `{"type":"object","additionalProperties":false,"required":["technology","file","guidance",` +
	`"practices","keywords"],
"properties":{"technology":{"type":"string"},"file":{"type":"string"},"guidance":{"type":"string"},
"practices":{"type":"array","items":{"type":"string"}},"keywords":{"type":"array","items":{"type":"string"}}}}`

// Scaffold returns the files of a new module, by their paths within a folder of modules.
func Scaffold(name, description string, s Sketch, legacy bool) map[string]string {
	quoted := func(text string) string {
		literal, _ := json.Marshal(text) // Any text can be written.
		return string(literal)
	}
	if len(s.Practices) == 0 {
		s.Practices = []string{"Say here what a good file always has."}
	}
	practices, _ := json.Marshal(s.Practices)
	fill := strings.NewReplacer(
		"$name", name, "$description", quoted(cmp.Or(description, "Writes the configuration of "+name)), "$technology",
		quoted(cmp.Or(s.Technology, name)),
		"$file", quoted(cmp.Or(s.File, "deploy/"+name+".yaml")), "$guidance",
		quoted(cmp.Or(s.Guidance, "Write one YAML file.")),
		"$practices", string(practices), "$keywords",
		strings.Join(strings.Fields(strings.Join(append([]string{name}, s.Keywords...), ", ")), " "),
	).Replace
	if legacy {
		return map[string]string{
			name + "/tool.yaml":         fill(legacyScaffold),
			name + "/input.schema.json": "{\"type\": \"object\", \"properties\": {}}\n",
		}
	}
	return map[string]string{name + ".dops": fill(dopsScaffold)}
}
