package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"temper/internal/proc"
	"temper/schemas"
)

func TestEditTouchesNothingElse(t *testing.T) {
	for before, want := range map[string]string{
		"": "default_model = 'opus'\n\n[provider]\nname = 'ollama'\n",
		"# Mine.\n[provider] # Why.\nname = \"openai\" # Cheap.\nmodel = \"x\"\n" +
			"[git]\nenabled = true": "default_model = 'opus'\n# Mine.\n[provider] # Why.\nname = 'ollama' # Cheap.\n" +
			"[git]\nenabled = true",
		"default_model=\"a\"\nprovider.name = \"b\"\n": "default_model= 'opus'\nprovider.name = 'ollama'\n",
		"[provider]\ntemperature = 0": "default_model = 'opus'\n" +
			"[provider]\nname = 'ollama'\ntemperature = 0\n",
	} {
		file := filepath.Join(t.TempDir(), "config.toml")
		changes := Changes{"default_model": Literal("opus")}
		changes.Choose(Provider{Name: "ollama"})
		if err := WritePrivate(file, []byte(before)); err != nil {
			t.Fatal(err)
		}
		err := Edit(file, changes)
		if got, _ := os.ReadFile(file); err != nil || string(got) != want {
			t.Errorf("%q became %q, error %v", before, got, err)
		}
	}
}

func TestEachValueHasItsSource(t *testing.T) {
	l := files{"temper.toml": "yolo_mode = true\nmax_iterations = 5\n[provider]\nmodel = 'small'\n"}.load(t, ".")
	if err := l.Override(proc.Env{"DOJOPS_PROVIDER": "Ollama", "DOJOPS_TEMPERATURE": "1"},
		Provider{Temperature: new(0.0)}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []Value{
		{"max_iterations", "5", "temper.toml"}, {"yolo_mode", "false", "default"}, {"timeout", "2h", "default"},
		{"provider.name", "ollama", "$DOJOPS_PROVIDER"}, {"provider.model", "small", "temper.toml"},
		{"provider.temperature", "0", "a flag"},
	} {
		if !slices.Contains(l.Values(), want) {
			t.Errorf("no %v in %v", want, l.Values())
		}
	}
}

func TestTheSchemaHasEveryKey(t *testing.T) {
	type object struct{ Properties map[string]object }
	var schema object
	text, err := schemas.Files.ReadFile("config.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text, &schema); err != nil {
		t.Fatal(err)
	}
	var keys []string
	for section, inner := range schema.Properties {
		keys = append(keys, section)
		for name := range inner.Properties {
			keys = append(keys, section+"."+name)
		}
	}
	slices.Sort(keys)
	if !slices.Equal(keys, slices.Sorted(slices.Values(knownKeys()))) {
		t.Errorf("the schema has %v, and the settings %v", keys, knownKeys())
	}
}
