package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
)

// parseDoobee lays a .doobee.json over the settings.
func parseDoobee(d *document, s *Settings) error {
	if e, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(d.text), new(json.RawMessage))); ok {
		return d.unreadable(d.lineAt(max(int(e.Offset)-1, 0)), e.Error(),
			"write plain JSON, with no comments and no comma before a closing bracket")
	}
	if err := readDoobee(d, s, json.NewDecoder(strings.NewReader(d.text)), ""); err != nil {
		return err
	}
	if _, given := d.given["max_iterations"]; given {
		s.MaxIterations++ // The file counts the iterations after the first.
	}
	return nil
}

// readDoobee reads the next object of a file that is known to be valid JSON.
func readDoobee(d *document, s *Settings, in *json.Decoder, prefix string) error {
	if token, _ := in.Token(); token == nil {
		return nil
	} else if token != json.Delim('{') {
		return d.fault(d.lineAt(int(in.InputOffset())),
			`an object, such as {"commands": {"verify": ["npm test"]}}, must stand here`, "")
	}
	keys := doobeeKeys()
	for in.More() {
		name, _ := in.Token()
		m := keyPosition{key: prefix + name.(string), offset: int(in.InputOffset())}
		if m.key == "commands" {
			if err := readDoobee(d, s, in, "commands."); err != nil {
				return err
			}
			continue
		}
		var value json.RawMessage
		_ = in.Decode(&value)
		switch key, known := keys[m.key]; {
		case m.key == "$schema":
		case !known:
			return d.unknownKey(m, slices.AppendSeq([]string{"commands"}, maps.Keys(keys)), func(key string) string {
				return key
			})
		case slices.Contains([]string{"null", "[]", `""`}, strings.Join(strings.Fields(string(value)), "")):
			// To Doobee, an empty value is the default.
		default:
			d.give(key, m)
			value = bytes.TrimSuffix(value, []byte(".0")) // In JSON, 3.0 is a whole number.
			if setting := s.field(key); json.Unmarshal(value, setting.Addr().Interface()) != nil {
				return d.badValue(key, mustBe(setting.Type()))
			}
		}
	}
	_, err := in.Token()
	return err
}
