package detect

import (
	"errors"
	"iter"
	"maps"

	"go.yaml.in/yaml/v3"
)

// variables are values by name.
type variables map[string]string

func (v variables) with(others variables) variables {
	all := variables{}
	maps.Copy(all, v)
	maps.Copy(all, others)
	return all
}

// decode reports whether the text is YAML. What has another shape than expected stays empty.
func decode[T any](text string, into *T) bool {
	err := yaml.Unmarshal([]byte(text), into)
	return err == nil || errors.As(err, new(*yaml.TypeError))
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// pairs returns the entries of a mapping, in order. Any other node has none.
func pairs(node *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		node := resolved(node)
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			if !yield(node.Content[i].Value, resolved(node.Content[i+1])) {
				return
			}
		}
	}
}

// scalars returns a scalar's text, or those of a list and of the lists directly within it.
func scalars(node *yaml.Node) (texts []string) {
	for _, item := range items(node) {
		for _, inner := range items(item) {
			if inner := resolved(inner); inner.Kind == yaml.ScalarNode && inner.Value != "" {
				texts = append(texts, inner.Value)
			}
		}
	}
	return texts
}

func items(node *yaml.Node) []*yaml.Node {
	if node := resolved(node); node.Kind == yaml.SequenceNode && node.Tag != "!reference" {
		return node.Content
	}
	return []*yaml.Node{node}
}
