package skills

import (
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"

	"temper/internal/lazy"
)

var frontMatter = lazy.Regexp(`(?s)^\s*---[ \t]*\r?\n(.*?)\r?\n---[ \t]*(?:\r?\n|$)`)

// describingKeys say what a skill or a subagent is for, or narrow what it may do.
func describingKeys() []string {
	return []string{
		"name", "description", "when_to_use", "argument-hint", "arguments", "paths", "user-invocable",
		"disable-model-invocation", "model", "effort", "maxTurns", "context", "agent", "skills", "tools",
		"disallowedTools", "disallowed-tools",
	}
}

// describedOnly returns a Markdown file with new front matter, which has only the describingKeys of its own.
// A file without any gets some too, so that nothing in its text can be taken for it.
func describedOnly(text string) string {
	var fields map[string]yaml.Node
	if match := frontMatter().FindStringSubmatch(text); match != nil {
		fields, text = parse(match[1]), text[len(match[0]):]
	}
	var head strings.Builder
	for _, key := range describingKeys() {
		if value := oneLine(fields[key]); value != "" {
			head.WriteString(key + ": " + value + "\n")
		}
	}
	return "---\n" + head.String() + "\n---\n" + text
}

// parse also reads what the agents accept and YAML does not, such as a description with a colon in it.
func parse(head string) (fields map[string]yaml.Node) {
	if yaml.Unmarshal([]byte(head), &fields) == nil {
		return fields
	}
	// An entry is a line with the lines that are indented or listed under it.
	var entries []string
	for line := range strings.Lines(head) {
		if len(entries) == 0 || !strings.ContainsAny(line[:1], " \t-\r\n") {
			entries = append(entries, "")
		}
		entries[len(entries)-1] += line
	}
	fields = map[string]yaml.Node{}
	for _, entry := range entries {
		if key, value, _ := strings.Cut(entry, ":"); yaml.Unmarshal([]byte(entry), &fields) != nil {
			fields[key] = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.TrimSpace(value)}
		}
	}
	return fields
}

var plainValue = lazy.Regexp(`^(true|false|\d+)$`)

// oneLine writes a value, or a list of them, as YAML. It is empty for anything else.
func oneLine(value yaml.Node) string {
	switch {
	case value.Kind == yaml.SequenceNode:
		var items []string
		for _, item := range value.Content {
			if text := oneLine(*item); text != "" {
				items = append(items, text)
			}
		}
		return "[" + strings.Join(items, ", ") + "]"
	case value.Kind != yaml.ScalarNode || value.Tag == "!!null":
		return ""
	case value.Tag != "!!str" && plainValue().MatchString(value.Value):
		return value.Value
	}
	quoted, _ := json.Marshal(value.Value) // A string always encodes.
	// An agent may take three hyphens anywhere for the end of the front matter.
	return strings.ReplaceAll(string(quoted), "---", `--\u002d`)
}
