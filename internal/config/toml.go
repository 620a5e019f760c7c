package config

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"temper/internal/task"
)

// parseTOML lays a TOML file over the settings.
func parseTOML(d *document, s *Settings) error {
	known, unused := knownKeys(), unusedKeys()
	for _, m := range tomlKeys(d.text) {
		key := strings.ToLower(m.key) // As the decoder matches them.
		if !slices.Contains(known, key) && !strings.HasPrefix(key, "addresses.") {
			return d.unknownKey(m, known, underSection)
		}
		d.give(key, m)
		if slices.Contains(unused, key) {
			d.ignore(key)
		}
	}

	err := toml.Unmarshal([]byte(d.text), s)
	if err == nil {
		return readSeconds(d, s)
	}
	message := strings.TrimPrefix(err.Error(), "toml: ")
	e, placed := errors.AsType[*toml.DecodeError](err)
	if !placed {
		return task.Invalid(d.name+": "+message, "")
	}
	key := strings.ToLower(strings.Join(e.Key(), "."))
	if wanted, ok := keyTypes()[key]; ok && strings.HasPrefix(message, "cannot ") {
		message = key + " " + mustBe(wanted)
	}
	line, _ := e.Position()
	return d.unreadable(line, message, "")
}

// readSeconds reads again each time that is a bare integer, which the decoder takes for nanoseconds.
func readSeconds(d *document, s *Settings) error {
	for key, kind := range keyTypes() {
		if m := d.given[key]; kind == reflect.TypeFor[Duration]() && m.integer != "" {
			if err := s.field(key).Addr().
				Interface().(*Duration).Set(strings.ReplaceAll(m.integer, "_", "")); err != nil {
				return d.fault(d.lineAt(m.offset), err.Error(), "")
			}
		}
	}
	return nil
}

// tomlKeys lists the sections and keys of a file, dotted, as far as it can be parsed.
func tomlKeys(text string) []keyPosition {
	var keys []keyPosition
	var list func(section string, node *unstable.Node) string
	list = func(section string, node *unstable.Node) string {
		var m keyPosition
		var key strings.Builder
		key.WriteString(task.Clip(section, 80)) // A huge name must not be copied for each of many keys.
		for parts := node.Key(); parts.Next(); {
			key.WriteString(string(parts.Node().Data) + ".")
			m.offset = int(parts.Node().Raw.Offset)
		}
		m.key = strings.TrimSuffix(key.String(), ".")
		if node.Kind == unstable.KeyValue && node.Value().Kind == unstable.Integer {
			m.integer = string(node.Value().Data)
		}
		m.end = int(node.Raw.Offset + node.Raw.Length)
		keys = append(keys, m)
		if node.Kind == unstable.KeyValue && node.Value().Kind == unstable.InlineTable {
			for inner := node.Value().Children(); inner.Next(); {
				list(key.String(), inner.Node())
			}
		}
		return key.String()
	}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	for section := ""; parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			list(section, node)
		} else {
			section = list("", node)
		}
	}
	return keys
}

func underSection(key string) string {
	if section, name, nested := strings.Cut(key, "."); nested {
		return name + " under [" + section + "]"
	}
	return key
}
