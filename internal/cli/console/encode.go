package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"temper/internal/task"
)

func encode(data any, format string) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if format == "json-pretty" {
		encoder.SetIndent("", "  ")
	}
	err := encoder.Encode(data)
	escaped := EscapeControls(text.String())
	if err != nil || format != "yaml" {
		return []byte(escaped), err
	}
	// Going through JSON gives YAML the same names in the same order.
	var node yaml.Node
	if err := yaml.Unmarshal([]byte(escaped), &node); err != nil {
		return nil, err
	}
	unflow(&node)
	text.Reset()
	writer := yaml.NewEncoder(&text)
	writer.SetIndent(2)
	err = writer.Encode(&node)
	return text.Bytes(), err
}

// EscapeControls escapes the control characters that JSON allows as they are, and a terminal would obey.
func EscapeControls(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if task.IsControl(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func unflow(node *yaml.Node) {
	// Older parsers take a bare yes or no for a boolean.
	if node.Kind != yaml.ScalarNode || len(node.Value) > len("yes") {
		node.Style = 0
	}
	for i, child := range node.Content {
		unflow(child)
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			child.Style = 0
		}
	}
}
