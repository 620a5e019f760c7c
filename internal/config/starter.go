package config

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"temper/internal/task"
	"temper/internal/textfile"
)

// A Starter is a new temper.toml.
type Starter struct {
	Text string
	// Carried names the other tools' files whose settings are in it, and Left what of those is not.
	Carried, Left []string
}

const starterText = `# Temper's settings for this project. temper config show lists them all.

# Dollars for one run.
# budget_limit = 20

[verify]
# What must pass before work is called verified. Without this, Temper detects it each time.

[workspace]
# Set-up commands, and under copy the ignored files that the checks need, such as .env.
`

// Detected is what a new temper.toml is to say of the checks.
type Detected struct {
	Checks []string
	// AsComment has the checks only shown. A linter that is named must pass, and is never left out.
	AsComment bool
}

// Start returns a temper.toml for the project's top, with the checks that were detected.
// What the project has told Doodoori, Doobee or DojOps comes first.
func Start(project fs.FS, found Detected) (Starter, error) {
	s, checks := Starter{Text: starterText}, found.Checks
	if found.AsComment {
		const heading = "detects it each time.\n"
		var comment strings.Builder
		comment.WriteString("# checks = [\n")
		for _, check := range checks {
			comment.WriteString("#   " + literalOf(reflect.ValueOf(check)) + ",\n")
		}
		s.Text, checks = strings.Replace(s.Text, heading, heading+comment.String()+"# ]\n", 1), nil
	}
	var l Loaded
	l.Settings = Defaults()
	if err := l.readProject(func(name string) (io.ReadCloser, error) {
		if name == "temper.toml" {
			return nil, fs.ErrNotExist
		}
		return project.Open(name)
	}, "."); err != nil {
		return s, err
	}
	changes := Changes{}
	if key := "verify.checks"; len(checks) > 0 && l.format(key) == "" {
		changes[key] = literalOf(reflect.ValueOf(checks))
	}
	for _, from := range l.layers {
		s.Carried = append(s.Carried, from.name)
		if from.name == doodooriFile {
			// Every key of it means the same here, so it is kept with its comments.
			s.Text, _ = textfile.ReadFS(project, doodooriFile)
			continue
		}
		for _, key := range from.keys {
			if _, known := keyTypes()[key]; known {
				changes[key] = literalOf(l.field(key))
			}
		}
		s.Left = append(s.Left, from.unused...)
	}
	if err := s.fromDojOps(project, changes); err != nil {
		return s, err
	}
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		s.Text = edit(s.Text, key, changes[key])
	}
	return s, parseTOML(&document{name: "the new temper.toml", text: s.Text}, new(Defaults()))
}

func (s *Starter) fromDojOps(project fs.FS, changes Changes) error {
	text, err := textfile.ReadFS(project, dojopsFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var file struct {
		DefaultProvider, DefaultModel, OllamaHost string
		DefaultTemperature                        *float64
		Tokens                                    map[string]string
	}
	if err == nil {
		err = json.Unmarshal([]byte(text), &file)
	}
	if err != nil {
		return task.Invalid(dojopsFile+": "+err.Error(), "")
	}
	changes.Choose(Provider{Name: file.DefaultProvider, Model: file.DefaultModel, Temperature: file.DefaultTemperature})
	changes["addresses.ollama"], s.Carried = Literal(file.OllamaHost), append(s.Carried, dojopsFile)
	if len(file.Tokens) > 0 {
		s.Left = append(s.Left, "tokens, which belong in temper auth login")
	}
	return nil
}

// literalOf returns a setting's value as TOML has it.
func literalOf(value reflect.Value) string {
	if duration, isTime := reflect.TypeAssert[Duration](value); isTime {
		return Literal(duration.String())
	}
	var line strings.Builder
	holder := reflect.MakeMap(reflect.MapOf(reflect.TypeFor[string](), value.Type()))
	holder.SetMapIndex(reflect.ValueOf("k"), value)
	long := value.Kind() == reflect.Slice && value.Len() > 1
	// Every setting can be written.
	_ = toml.NewEncoder(&line).SetTablesInline(true).SetArraysMultiline(long).Encode(holder.Interface())
	return strings.TrimSpace(strings.TrimPrefix(line.String(), "k = "))
}
