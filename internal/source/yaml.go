package source

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"temper/internal/task"
)

// A node is part of a YAML file. It knows where it stands, so that an error can say.
type node struct {
	*yaml.Node
	file string
}

// keys says, for each key that a mapping may have, how its value is read.
type keys map[string]func(node) error

func parseYAML(file, text string) (node, error) {
	var document yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(plainSpaces(text)))
	err := decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		return node{}, task.Invalid(file+" is empty", "")
	}
	var more yaml.Node
	if err == nil && decoder.Decode(&more) == nil && more.Content[0].ShortTag() != "!!null" {
		return node{}, position{file, more.Line}.fault(
			errors.New("a second document starts here, and would be left out"))
	}
	if err != nil {
		found := regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`).FindStringSubmatch(err.Error())
		line, _ := strconv.Atoi(found[1])
		lines := strings.Split(text, "\n")
		line = min(max(line, 1), len(lines))
		return node{}, position{file, line}.fault(task.Invalid(
			fmt.Sprintf("not valid YAML at or after %q: %s", task.Clip(lines[line-1], 80), found[2]),
			"indent with spaces, and put text that has a colon in quotes"))
	}
	return node{file: file}.child(document.Content[0]), nil
}

func (n node) child(inner *yaml.Node) node {
	if inner.Kind == yaml.AliasNode {
		inner = inner.Alias
	}
	return node{inner, n.file}
}

func (n node) position() position { return position{n.file, n.Line} }

// A placed error already names its file and line.
type placed struct{ error }

func (p placed) Unwrap() error { return p.error }

func (n node) fault(err error) error {
	if _, ok := errors.AsType[placed](err); ok || err == nil {
		return err
	}
	return placed{n.position().fault(err)}
}

// mapping reads each key in turn.
// One that is left empty counts as left out, and one that starts with x- is free for anchors.
func (n node) mapping(known keys) error {
	return n.merge(known, map[string]bool{}, map[*yaml.Node]bool{})
}

func (n node) merge(known keys, given map[string]bool, merged map[*yaml.Node]bool) error {
	if n.Kind != yaml.MappingNode {
		return n.fault(errors.New("expected keys with values, such as name: text"))
	}
	var defaults []*yaml.Node
	own := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := n.child(pair[0]), n.child(pair[1])
		name := strings.ToLower(key.Value)
		read, isKnown := known[name]
		switch {
		case name == "<<" && value.Kind == yaml.SequenceNode:
			defaults = value.Content
		case name == "<<":
			defaults = pair[1:]
		case strings.HasPrefix(name, "x-"):
		case !isKnown:
			return key.fault(unknownKey(key.Value, slices.Collect(maps.Keys(known))))
		case own[name]:
			return key.fault(errors.New(name + " is given twice"))
		case !given[name] && value.ShortTag() != "!!null":
			if err := read(value); err != nil {
				return value.fault(named(name, err))
			}
		}
		own[name], given[name] = true, true
	}
	for _, inner := range defaults {
		if other := n.child(inner); !merged[other.Node] {
			merged[other.Node] = true
			if err := other.merge(known, given, merged); err != nil {
				return err
			}
		}
	}
	return nil
}

func named(key string, err error) error {
	if _, ok := errors.AsType[placed](err); ok {
		return err
	}
	return fmt.Errorf("%s: %w", key, err)
}

// each reads a list. One value by itself is a list of one.
func each(read func(node) error) func(node) error {
	return func(n node) error {
		if n.Kind != yaml.SequenceNode {
			return read(n)
		}
		for _, item := range n.Content {
			if err := read(n.child(item)); err != nil {
				return err
			}
		}
		return nil
	}
}

// parsed reads one value into a variable.
func parsed[T string | int | float64 | bool | task.Claim | *int | *string](
	into *T, parse func(string) (T, error),
) func(node) error {
	return func(n node) (err error) {
		if n.Kind != yaml.ScalarNode {
			return errors.New("expected one value; text that holds a colon or starts with a bracket needs quotes")
		}
		*into, err = parse(strings.TrimSpace(n.Value))
		return err
	}
}

func textInto(into *string) func(node) error {
	return parsed(into, func(text string) (string, error) { return text, nil })
}

func modelInto(into *string) func(node) error {
	return parsed(into, func(text string) (string, error) { return task.ModelName(text), nil })
}

func countInto(into *int) func(node) error {
	return parsed(into, func(text string) (int, error) { return parseCount(text, 1) })
}

func listInto(into *[]string) func(node) error {
	return each(func(n node) error {
		*into = append(*into, "")
		return textInto(&(*into)[len(*into)-1])(n)
	})
}
