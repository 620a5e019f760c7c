package source

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"temper/internal/task"
)

// A Template is a goal with blanks in it.
type Template struct {
	Name          string     `json:"name" yaml:"name"`
	Description   string     `json:"description" yaml:"description"`
	Category      string     `json:"category" yaml:"category"`
	Tags          []string   `json:"tags,omitempty" yaml:"tags,omitempty,flow"`
	Model         string     `json:"default_model,omitempty" yaml:"default_model,omitempty"`
	MaxIterations int        `json:"default_max_iterations,omitempty" yaml:"default_max_iterations,omitempty"`
	Variables     []Variable `json:"variables,omitempty" yaml:"variables,omitempty"`
	Prompt        string     `json:"prompt" yaml:"prompt"`
	// Origin is "built-in", "user" or "project".
	Origin string `json:"origin" yaml:"-"`
	File   string `json:"file,omitempty" yaml:"-"`
}

// A Variable is a blank, written {name} in the prompt.
type Variable struct {
	Name        string  `json:"name" yaml:"name"`
	Description string  `json:"description" yaml:"description"`
	Default     *string `json:"default,omitempty" yaml:"default,omitempty"`
	Required    bool    `json:"required" yaml:"required,omitempty"`
}

// ParseCategory forgives letter case, and fails on a category that there is not.
func ParseCategory(text string) (string, error) {
	known := []string{"scaffold", "refactor", "test", "fix", "docs", "custom"}
	text = strings.ToLower(text)
	if !slices.Contains(known, text) {
		return "", task.Invalid(fmt.Sprintf("there is no category %q", text), "one of "+strings.Join(known, ", "))
	}
	return text, nil
}

// ParseTemplate reads a template from the text of a file.
func ParseTemplate(file, text string) (Template, error) {
	t := Template{Category: "custom", File: file}
	root, err := parseYAML(file, text)
	if err != nil {
		return t, err
	}
	err = root.mapping(keys{
		"name": textInto(&t.Name), "description": textInto(&t.Description),
		"category": parsed(&t.Category, ParseCategory),
		"tags":     listInto(&t.Tags), "default_model": modelInto(&t.Model),
		"default_max_iterations": countInto(&t.MaxIterations),
		"prompt":                 textInto(&t.Prompt), "variables": each(t.readVariable),
	})
	if err == nil && (t.Name == "" || t.Prompt == "") {
		err = errors.New("a template needs a name and a prompt")
	}
	if err == nil {
		err = t.misspeltBlank()
	}
	return t, root.fault(err)
}

func (t *Template) readVariable(n node) error {
	var v Variable
	err := n.mapping(keys{
		"name": textInto(&v.Name), "description": textInto(&v.Description),
		"default": parsed(&v.Default, func(text string) (*string, error) { return &text, nil }),
		"required": func(n node) error {
			if n.Decode(&v.Required) != nil {
				return errors.New("expected true or false")
			}
			return nil
		},
	})
	t.Variables = append(t.Variables, v)
	if err == nil && v.Name == "" {
		return n.fault(errors.New("this variable has no name"))
	}
	return err
}

// blanks returns the names that stand in braces in a prompt, each once.
func blanks(prompt string) []string {
	var names []string
	for _, found := range regexp.MustCompile(`\{([\pL_][\pL\pN_-]*)\}`).FindAllStringSubmatch(prompt, -1) {
		names = append(names, found[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// misspeltBlank finds braces that are meant for a variable, and miss its name. Other braces are text, such as code.
func (t *Template) misspeltBlank() error {
	names := t.variableNames()
	for _, blank := range blanks(t.Prompt) {
		if nearest := task.Nearest(blank, slices.Values(names)); !slices.Contains(names, blank) &&
			task.IsSlip(blank, nearest) && !strings.Contains(t.Prompt, "{"+nearest+"}") {
			return task.Invalid(fmt.Sprintf("the prompt has {%s}, which is no variable", blank),
				"the nearest variable is "+nearest)
		}
	}
	return nil
}

func (t *Template) variableNames() []string {
	names := make([]string, len(t.Variables))
	for i, v := range t.Variables {
		names[i] = v.Name
	}
	return names
}

// Fill fills in the blanks from assignments such as "file=main.go". A value is never searched for more blanks.
func (t *Template) Fill(assignments []string) (Item, error) {
	values, names := map[string]string{}, t.variableNames()
	for _, assignment := range assignments {
		name, value, assigns := strings.Cut(assignment, "=")
		values[name] = value
		if !assigns {
			return Item{}, task.Invalid(fmt.Sprintf("--var takes a name and a value, and %q has no =", assignment),
				"--var "+name+"=…")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(names, name) {
			try := "leave --var out, as it has none"
			if len(names) > 0 {
				try = "the nearest is " + task.Nearest(name, slices.Values(names))
			}
			return Item{}, task.Invalid(fmt.Sprintf("the template %s has no variable %q", t.Name, name), try)
		}
	}
	var replacements []string
	for _, v := range t.Variables {
		value, given := values[v.Name]
		if !given && v.Default != nil {
			value = *v.Default
		} else if v.Required && strings.TrimSpace(value) == "" {
			return Item{}, task.Invalid(strings.TrimSuffix(fmt.Sprintf("the template %s needs %s: %s", t.Name, v.Name,
				v.Description), ": "), "--var "+v.Name+"=…")
		}
		replacements = append(replacements, "{"+v.Name+"}", value)
	}
	return Item{
		Goal: strings.NewReplacer(replacements...).Replace(t.Prompt), Model: t.Model, MaxIterations: t.MaxIterations,
	}, nil
}

// DraftTemplate makes a template of a file's text: one that is a template already, or else a prompt,
// whose blanks become variables.
func DraftTemplate(file, text string) (Template, error) {
	if regexp.MustCompile(`(?m)^prompt:`).MatchString(text) {
		return ParseTemplate(file, text)
	}
	t := Template{Category: "custom", Prompt: strings.TrimSpace(text)}
	if t.Prompt == "" {
		return t, task.Invalid(file+" is empty", "")
	}
	for _, name := range blanks(t.Prompt) {
		t.Variables = append(t.Variables, Variable{Name: name, Required: true})
	}
	return t, nil
}

// YAML returns the template as its file has it.
func (t *Template) YAML() ([]byte, error) { return yaml.Marshal(t) }
