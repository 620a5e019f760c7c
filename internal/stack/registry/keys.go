package registry

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"temper/internal/lazy"
)

// A Rule returns a setting's value as the sandbox may have it, or "" to leave the setting out.
type Rule func(value string) string

// Keys is an allow-list. A key within a table is written table/key, and may be a pattern with * and **.
type Keys map[string]Rule

// With adds keys that share a rule.
func (k Keys) With(rule Rule, keys ...string) Keys {
	for _, key := range keys {
		k[key] = rule
	}
	return k
}

// userInfo matches the login within an address. A bare user name is no secret to SSH.
var userInfo = lazy.Regexp(`(?i)(https?://)\S*@|(://)[^/\s]*:[^/\s]*@`)

// Plain is the rule for a setting that holds no secret. Any address in it still loses its login.
func Plain(value string) string { return userInfo().ReplaceAllString(value, "$1$2") }

// Flag is the rule for keys that are not known by name: true and false cannot be secrets.
func Flag(value string) string {
	if value == "true" || value == "false" {
		return value
	}
	return ""
}

// Drop is the rule for a key that a pattern would let through.
func Drop(string) string { return "" }

// Each applies a rule to each word of a value.
func Each(rule Rule) Rule {
	return func(value string) string {
		var kept []string
		for word := range strings.FieldsSeq(value) {
			word = rule(word)
			if word != "" {
				kept = append(kept, word)
			}
		}
		return strings.Join(kept, " ")
	}
}

// Apply returns the value that the sandbox gets for the key at a path, or "" if it is not allowed.
func (k Keys) Apply(value string, path ...string) string {
	parts := make([]string, len(path))
	for i, part := range path {
		if Plain(part) != part {
			return ""
		}
		parts[i] = url.PathEscape(part)
	}
	key := strings.Join(parts, "/")
	if rule, named := k[key]; named {
		return rule(value)
	}
	for _, pattern := range slices.Sorted(maps.Keys(k)) {
		if !doublestar.MatchUnvalidated(pattern, key) {
			continue
		}
		if kept := k[pattern](value); kept != "" {
			return kept
		}
	}
	return ""
}

// A Table is a parsed TOML or YAML file, or a table within one.
type Table = map[string]any

// Keep returns a new table with the allowed keys.
func (k Keys) Keep(table Table, path ...string) Table {
	kept := Table{}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if value, allowed := k.keep(table[key], append(slices.Clip(path), key)); allowed {
			kept[key] = value
		}
	}
	return kept
}

func (k Keys) keep(value any, path []string) (_ any, allowed bool) {
	switch value := value.(type) {
	case Table:
		kept := k.Keep(value, path...)
		return kept, len(kept) > 0
	case []any:
		var kept []any
		for _, item := range value {
			if item, allowed := k.keep(item, path); allowed {
				kept = append(kept, item)
			}
		}
		return kept, len(kept) > 0
	case string:
		kept := k.Apply(value, path...)
		return kept, kept != ""
	case bool, int, int64, float64:
		return value, k.Apply(fmt.Sprint(value), path...) != ""
	}
	return nil, false
}

// TOML returns a Translator that keeps the allowed keys. It first shows the whole file to inspect, if that is set.
func (k Keys) TOML(inspect func(Table)) Translator {
	return k.translator(toml.Unmarshal, toml.Marshal, inspect)
}

// YAML is TOML for the other format.
func (k Keys) YAML(inspect func(Table)) Translator {
	return k.translator(yaml.Unmarshal, yaml.Marshal, inspect)
}

func (k Keys) translator(parse func([]byte, any) error, write func(any) ([]byte, error), see func(Table)) Translator {
	return func(text []byte) ([]byte, error) {
		var table Table
		if err := parse(text, &table); err != nil {
			return nil, err
		}
		if see != nil {
			see(table)
		}
		return write(k.Keep(table))
	}
}

// ReadTOML returns a file that stays outside, or nothing if it cannot be parsed.
func (s *Settings) ReadTOML(path string) Table {
	var table Table
	if toml.Unmarshal(s.ReadSecret(path), &table) != nil {
		s.Unreadable = append(s.Unreadable, path)
	}
	return table
}

// Sub returns the table at a path of keys, or nil.
func Sub(table Table, path ...string) Table {
	for _, key := range path {
		table, _ = table[key].(Table)
	}
	return table
}

// Tables returns the array of tables under a key.
func Tables(table Table, key string) []Table {
	var tables []Table
	items, _ := table[key].([]any)
	for _, item := range items {
		if inner, ok := item.(Table); ok {
			tables = append(tables, inner)
		}
	}
	return tables
}

// Text returns the single value under a key as text, or "".
func Text(table Table, key string) string {
	switch value := table[key].(type) {
	case string, bool, int, int64:
		return strings.TrimSpace(fmt.Sprint(value))
	}
	return ""
}
