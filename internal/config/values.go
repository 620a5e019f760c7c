package config

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"temper/internal/notify"
	"temper/internal/proc"
	"temper/internal/task"
)

// A layer is a file, a variable or a flag, with the keys that it gave and the settings as it left them.
type layer struct {
	name         string
	keys, unused []string
	settings     Settings
}

// Override lays the environment over the files, and then what flags have chosen. Call it once trust is settled.
func (l *Loaded) Override(env proc.Env, flags Provider) error {
	var fromEnv Provider
	names := map[string]string{}
	for key, candidates := range variables() {
		if at := slices.IndexFunc(candidates, func(name string) bool { return env[name] != "" }); at >= 0 {
			names[key] = candidates[at]
		}
	}
	fromEnv.Name, fromEnv.Model = env[names["provider.name"]], env[names["provider.model"]]
	if name, set := names["provider.temperature"]; set {
		var err error
		fromEnv.Temperature, err = ParseTemperature(env[name])
		if err != nil {
			return task.Invalid(fmt.Sprintf("%s is %q, and %v", name, env[name], err), "")
		}
	}
	l.Provider = l.Provider.Under(fromEnv)
	for key, name := range names {
		l.layers = append(l.layers, layer{name: "$" + name, keys: []string{key}, settings: l.Settings})
	}
	l.Effort = cmp.Or(flags.Effort, l.Effort)
	l.Provider = l.Provider.Under(flags).Under(Provider{Effort: l.Effort})
	for key, given := range map[string]bool{
		"provider.name": flags.Name != "", "provider.model": flags.Model != "",
		"provider.temperature": flags.Temperature != nil, "effort": flags.Effort != "",
	} {
		if given {
			l.layers = append(l.layers, layer{name: "a flag", keys: []string{key}, settings: l.Settings})
		}
	}
	return nil
}

// A Value is one setting as it stands, and where it came from.
type Value struct {
	Key string `json:"key"`
	// Value is empty for a setting that has none.
	Value  string `json:"value"`
	Source string `json:"source"`
}

// Values returns every setting, by key.
func (l *Loaded) Values() []Value {
	var values []Value
	keys := keyTypes()
	for name := range l.Addresses {
		keys["addresses."+name] = reflect.TypeFor[string]()
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if kind := keys[key].Kind(); kind == reflect.Struct || kind == reflect.Map {
			continue
		}
		value := Value{Key: key, Value: l.format(key), Source: "default"}
		for _, from := range l.layers {
			// A value that was held back for want of trust is not the one that stands.
			if slices.Contains(from.keys, key) && from.settings.format(key) == value.Value {
				value.Source = from.name
			}
		}
		// The path of a webhook is what lets anyone post to it.
		if strings.HasPrefix(key, "notifications.") && IsAddress(value.Value) {
			value.Value = notify.Target{Address: value.Value}.Host() + "/…"
		}
		values = append(values, value)
	}
	return values
}

func (s Settings) format(key string) string {
	if name, isAddress := strings.CutPrefix(key, "addresses."); isAddress {
		return s.Addresses[name]
	}
	switch value := reflect.Indirect(s.field(key)); {
	case !value.IsValid(), value.IsZero() && value.Kind() != reflect.Bool && value.Kind() != reflect.Float64:
		return ""
	case value.Kind() == reflect.Slice:
		return fmt.Sprintf("%q", value)
	default:
		return fmt.Sprint(value)
	}
}
