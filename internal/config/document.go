package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"temper/internal/task"
)

// A document is one settings file while it is read. It words what is wrong, with the file and line.
type document struct {
	name, text string
	// given has each key that the file sets, by its dotted name in Settings.
	given map[string]keyPosition
	// unused are the keys that are accepted, and have no effect.
	unused []string
}

// A keyPosition is a key as a file spells it, and the offset at which it stands.
type keyPosition struct {
	key    string
	offset int
	// end is where the key's value ends, in a TOML file.
	end int
	// integer is the key's value as written, if that is a TOML integer.
	integer string
}

func (d *document) give(key string, m keyPosition) {
	if d.given == nil {
		d.given = map[string]keyPosition{}
	}
	d.given[key] = m
}

func (d *document) ignore(key string) {
	if !slices.Contains(d.unused, key) {
		d.unused = append(d.unused, key)
	}
}

func (d *document) lineAt(offset int) int { return 1 + strings.Count(d.text[:offset], "\n") }

func (d *document) fault(line int, message, try string) error {
	return task.Invalid(fmt.Sprintf("%s:%d: %s", d.name, line, message), try)
}

// unreadable words a parser's error. The cause may be a character that looks right and is not.
func (d *document) unreadable(line int, message, try string) error {
	if lines := strings.Split(d.text, "\n"); line <= len(lines) &&
		strings.ContainsAny(lines[line-1], "\u00a0\u3000“”‘’") {
		try = "type the line again: it has a no-break space or a curly quote, as pasted text often does"
	}
	return d.fault(line, message, try)
}

func (d *document) badValue(key, fault string) error {
	m := d.given[key]
	return d.fault(d.lineAt(m.offset), m.key+" "+fault, "")
}

// unknownKey returns an error that names the nearest known key, worded by spell.
func (d *document) unknownKey(m keyPosition, known []string, spell func(string) string) error {
	key := task.Clip(m.key, 80)
	leaf := func(key string) string { return key[strings.LastIndexByte(key, '.')+1:] }
	distance := func(known string) int {
		// A key in the wrong section is as near as one with a typo.
		return min(levenshtein.ComputeDistance(key, known), 1+levenshtein.ComputeDistance(leaf(key), leaf(known)))
	}
	nearest := slices.MinFunc(slices.Sorted(slices.Values(known)), func(a, b string) int {
		return distance(a) - distance(b)
	})
	return d.fault(d.lineAt(m.offset), "unknown key "+key, "the nearest known key is "+spell(nearest))
}

// keyTypes returns every key and section of Settings, dotted, with its type.
func keyTypes() map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	for field := range reflect.TypeFor[Settings]().Fields() {
		name := field.Tag.Get("toml")
		keys[name] = field.Type
		if field.Type.Kind() == reflect.Struct {
			for inner := range field.Type.Fields() {
				keys[name+"."+inner.Tag.Get("toml")] = inner.Type
			}
		}
	}
	delete(keys, "provider.-")
	return keys
}

// field returns the setting with the dotted key.
func (s *Settings) field(key string) reflect.Value {
	value := reflect.ValueOf(s).Elem()
	for name := range strings.SplitSeq(key, ".") {
		for field, inner := range value.Fields() {
			if field.Tag.Get("toml") == name {
				value = inner
				break
			}
		}
	}
	return value
}

// knownKeys returns every key and section that a TOML file may have.
func knownKeys() []string { return slices.AppendSeq(unusedKeys(), maps.Keys(keyTypes())) }

// mustBe says what a value of the type looks like, without the names of Go's types.
func mustBe(wanted reflect.Type) string {
	if wanted.Kind() == reflect.Pointer {
		wanted = wanted.Elem()
	}
	return "must be " + map[reflect.Kind]string{
		reflect.String: "text in quotes", reflect.Int: "a whole number",
		reflect.Int64:   `a length of time, such as "15m"`,
		reflect.Float64: "a number", reflect.Map: "a section of text values", reflect.Bool: "true or false",
		reflect.Slice: `a list of text, such as ["a", "b"]`, reflect.Struct: "a section",
	}[wanted.Kind()]
}
