package module

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"temper/internal/lazy"
)

// find returns the values at a dotted path, in which * stands for any key or item. One that is absent is nil.
func find(node *yaml.Node, dotted string) []*yaml.Node {
	if node != nil && node.Kind == yaml.DocumentNode {
		node = node.Content[0]
	}
	if dotted == "" || node == nil {
		return []*yaml.Node{node}
	}
	key, rest, _ := strings.Cut(dotted, ".")
	var found []*yaml.Node
	for i, inner := range node.Content {
		isValue := node.Kind == yaml.MappingNode && i%2 == 1
		if isValue && (key == "*" || node.Content[i-1].Value == key) ||
			node.Kind == yaml.SequenceNode && (key == "*" || key == strconv.Itoa(i)) {
			found = append(found, find(inner, rest)...)
		}
	}
	if found == nil && key != "*" {
		return []*yaml.Node{nil}
	}
	return found
}

// Violations returns the messages of the module's rules that a file of YAML or JSON breaks.
func (m Module) Violations(text string) (messages []string) {
	var document yaml.Node
	if len(m.Rules) == 0 || yaml.Unmarshal([]byte(text), &document) != nil || document.Kind == 0 {
		return nil
	}
	tags := map[string]string{
		"array": "!!seq", "object": "!!map", "string": "!!str", "boolean": "!!bool", "number": "!!int !!float",
	}
	for _, rule := range m.Rules {
		parent, key := "", rule.Path
		if dot := strings.LastIndexByte(key, '.'); dot >= 0 {
			parent, key = key[:dot], key[dot+1:]
		}
		if slices.ContainsFunc(find(&document, parent), func(holder *yaml.Node) bool {
			return slices.ContainsFunc(find(holder, key), func(value *yaml.Node) bool {
				if value == nil {
					return rule.Required && rule.RequiredUnless == "" ||
						rule.RequiredUnless != "" && !slices.ContainsFunc(find(holder, rule.RequiredUnless),
							func(n *yaml.Node) bool { return n != nil })
				}
				return tags[rule.Type] != "" && !strings.Contains(tags[rule.Type], value.ShortTag()) ||
					value.Kind == yaml.SequenceNode && len(value.Content) < rule.MinItems
			})
		}) {
			messages = append(messages, rule.Path+": "+cmp.Or(rule.Message, "this breaks a rule of the module"))
		}
	}
	return messages
}

// Render makes an output's text from the model's data. It returns "" for one that may be left out, and is.
func (o Output) Render(data string, inputs map[string]string) (string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(data), &document); err != nil || document.Kind == 0 {
		return "", errors.New("the reply is not JSON")
	}
	if o.Source == "template" {
		values := strings.NewReplacer("{{ .Values.", "{", "{{.Values.", "{", " }}", "}", "}}", "}")
		return Fill(templateBlank().ReplaceAllStringFunc(o.Content, values.Replace), inputs), nil
	}
	value := append(find(&document, o.DataPath), nil)[0]
	if value == nil || value.ShortTag() == "!!null" {
		if o.Conditional {
			return "", nil
		}
		return "", fmt.Errorf("the reply has no %s", o.DataPath)
	}
	o.arrange(value)
	var out strings.Builder
	var plain any // The encoders take data in no other form.
	err := value.Decode(&plain)
	if err != nil {
		return "", err
	}
	switch format := cmp.Or(o.Format, o.Serializer); format {
	case "yaml":
		documents, encoder := []*yaml.Node{value}, yaml.NewEncoder(&out)
		encoder.SetIndent(cmp.Or(o.Options.Indent, 2))
		if o.MultiDocument && value.Kind == yaml.SequenceNode {
			documents = value.Content
		}
		for _, one := range documents {
			if err := encoder.Encode(one); err != nil {
				return "", err
			}
		}
	case "json":
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", strings.Repeat(" ", cmp.Or(o.Options.Indent, 2)))
		err = encoder.Encode(plain)
	case "toml":
		err = toml.NewEncoder(&out).Encode(plain)
	case "ini":
		writeINI(&out, value)
	case "hcl":
		o.writeHCL(&out, value, "")
	default:
		if value.Kind == yaml.MappingNode && len(value.Content) == 2 {
			value = value.Content[1]
		}
		out.WriteString(value.Value)
		if value.Kind != yaml.ScalarNode {
			err = fmt.Errorf("%s takes one text, and the reply has more", o.Path)
		}
	}
	return out.String(), err
}

var templateBlank = lazy.Regexp(`\{\{ ?\.Values\.\w+ ?\}\}`)

// arrange gives data the look of YAML in place of JSON's, and its keys their order.
func (o Output) arrange(node *yaml.Node) {
	if !slices.Contains([]string{"yes", "no", "on", "off", "y", "n"}, strings.ToLower(node.Value)) {
		node.Style = 0
	}
	for _, inner := range node.Content {
		o.arrange(inner)
	}
	if node.Kind != yaml.MappingNode {
		return
	}
	rank := func(pair []*yaml.Node) uint { return uint(slices.Index(o.Options.KeyOrder, pair[0].Value)) }
	node.Content = slices.Concat(slices.SortedStableFunc(slices.Chunk(node.Content, 2), func(a, b []*yaml.Node) int {
		if order := cmp.Compare(rank(a), rank(b)); order != 0 || !o.Options.SortKeys {
			return order
		}
		return cmp.Compare(a[0].Value, b[0].Value)
	})...)
}

func writeINI(out *strings.Builder, node *yaml.Node) {
	for _, sections := range []bool{false, true} {
		for pair := range slices.Chunk(node.Content, 2) {
			if key, value := pair[0].Value, pair[len(pair)-1]; sections && value.Kind == yaml.MappingNode {
				fmt.Fprintf(out, "[%s]\n", key)
				writeINI(out, value)
				out.WriteString("\n")
			} else if !sections && value.Kind != yaml.MappingNode {
				for _, one := range slices.Concat(value.Content, []*yaml.Node{value}) {
					if one.Kind == yaml.ScalarNode {
						fmt.Fprintf(out, "%s=%s\n", key, strings.ReplaceAll(one.Value, "\n", " "))
					}
				}
			}
		}
	}
}

// writeHCL writes a mapping as a body.
// A mapping within it is a block, with as many labels as Terraform gives one of its name.
func (o Output) writeHCL(out *strings.Builder, node *yaml.Node, indent string) {
	var block func(head string, labels int, body *yaml.Node)
	block = func(head string, labels int, body *yaml.Node) {
		switch {
		case body.Kind == yaml.SequenceNode:
			for _, one := range body.Content {
				block(head, labels, one)
			}
		case labels > 0:
			for pair := range slices.Chunk(body.Content, 2) {
				block(head+" "+strconv.Quote(pair[0].Value), labels-1, pair[1])
			}
		default:
			out.WriteString(indent + head + " {\n")
			o.writeHCL(out, body, indent+"  ")
			out.WriteString(indent + "}\n")
		}
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0].Value, pair[len(pair)-1]
		holdsBlocks := value.Kind == yaml.MappingNode ||
			len(value.Content) > 0 && value.Content[0].Kind == yaml.MappingNode
		if holdsBlocks && !slices.Contains(append(o.Options.MapAttributes, "tags", "labels"), key) {
			block(key, map[string]int{
				"resource": 2, "data": 2, "variable": 1, "output": 1, "provider": 1, "module": 1, "  backend": 1,
			}[indent+key], value)
			continue
		}
		var plain any // JSON's values are HCL's too.
		_ = value.Decode(&plain)
		text, _ := json.Marshal(plain)
		fmt.Fprintf(out, "%s%s = %s\n", indent, key, text)
	}
}
