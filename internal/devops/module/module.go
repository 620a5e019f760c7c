// Package module reads the modules that say how one kind of config is written: .dops files of
// version 1 and 2, and folders with a tool.yaml. It runs nothing.
package module

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"temper/internal/lazy"
	"temper/internal/task"
)

// A Module is what Temper makes of any of the three forms.
type Module struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	// Origin is "built-in", "user", "hub" or "project".
	Origin string `json:"origin"`
	File   string `json:"file,omitempty"`
	// Digest is the SHA-256 of all that defines it.
	Digest   string   `json:"sha256"`
	Keywords []string `json:"keywords"`
	Risk     string   `json:"risk,omitempty"`
	Outputs  []Output `json:"files"`
	// Detect finds existing files to show the model, and Scope bounds what it may write.
	Detect   []string `json:"detect,omitempty"`
	Scope    []string `json:"scope"`
	Verifier Verifier `json:"verifier,omitzero"`

	Prompt, UpdatePrompt string            `json:"-"`
	Rules                []Rule            `json:"-"`
	Libraries            []DocSource       `json:"-"`
	Inputs               map[string]string `json:"-"`
	// Schema, if set, is that of the data that the model returns in place of files.
	Schema json.RawMessage `json:"-"`
	// Deterministic asks for a temperature of 0.
	Deterministic bool `json:"-"`
}

// An Output is a file that a module writes. All but Path and Conditional are for one that is made from data.
type Output struct {
	Path          string `json:"path"`
	Conditional   bool   `json:"conditional,omitempty"`
	Format        string `json:"-"`
	Serializer    string `json:"-"`
	Source        string `json:"-"`
	Content       string `json:"-"`
	DataPath      string `json:"-" yaml:"dataPath"`
	MultiDocument bool   `json:"-" yaml:"multiDocument"`
	Options       struct {
		KeyOrder      []string `yaml:"keyOrder"`
		SortKeys      bool     `yaml:"sortKeys"`
		MapAttributes []string `yaml:"mapAttributes"`
		Indent        int
		// Lines are never folded, and no alias is ever written.
		LineWidth int  `yaml:"lineWidth"`
		NoRefs    bool `yaml:"noRefs"`
	} `json:"-"`
}

// A Verifier is programs that check a module's files, with && between them.
type Verifier struct {
	Command   string `json:"command"`
	Parser    string `json:"-"`
	TimeoutMS int    `json:"-" yaml:"timeout"`
	Cwd       string `json:"-"`
}

// A Rule is something that must hold in a module's first file, at a dotted path in which * stands for any key or item.
type Rule struct {
	Path, Message, Type string
	Required            bool
	MinItems            int    `yaml:"minItems"`
	RequiredUnless      string `yaml:"requiredUnless"`
}

// A DocSource is documentation to fetch.
type DocSource struct{ Name, Query string }

// frontMatter has every key of a .dops file, so that a misspelt one is an error.
// A yaml.Node only describes, and changes nothing.
type frontMatter struct {
	Dops, Kind string
	Meta       struct {
		Name, Version, Description, Author, License, Repository, Icon string
		Tags                                                          []string
	}
	Context struct {
		Technology     string
		FileFormat     string      `yaml:"fileFormat"`
		OutputGuidance string      `yaml:"outputGuidance"`
		BestPractices  []string    `yaml:"bestPractices"`
		Libraries      []DocSource `yaml:"context7Libraries"`
	}
	Input     struct{ Fields map[string]yaml.Node }
	Output    yaml.Node
	Files     []Output
	Detection struct {
		Paths      []string
		UpdateMode *bool `yaml:"updateMode"`
	}
	Verification struct {
		Structural []Rule
		Binary     Verifier
		Severity   yaml.Node
	}
	Permissions struct {
		Filesystem, Network string
		ChildProcess        string `yaml:"child_process"`
	}
	Scope     struct{ Write []string }
	Risk      struct{ Level, Rationale string }
	Execution struct {
		Mode                      string
		Deterministic, Idempotent bool
	}
	Update, Capabilities, Dependencies yaml.Node
}

var (
	parts      = lazy.Regexp(`(?s)^\s*(---[ \t]*\n.*?\n)---[ \t]*(?:\n|$)(.*)`)
	heading    = lazy.Regexp(`(?m)^## +(.+?) *$`)
	moduleName = lazy.Regexp(`^[a-z][a-z0-9-]{0,63}$`)
	needsShell = lazy.Regexp(`^(python3 -m py_compile|pwsh -NoProfile) |\|\| true$`)
	goType     = lazy.Regexp(`yaml: (unmarshal errors:\s*)?| in(to)? (type )?(struct|module\.|\[\]|map\[).*`)
)

func decode[T frontMatter | manifest](text string, into *T) error {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(into); err != nil {
		return errors.New(goType().ReplaceAllString(err.Error(), ""))
	}
	return nil
}

// Parse reads a .dops file.
func Parse(file, text string) (Module, error) {
	m, err := parse(text)
	return m.checked(file, text, err)
}

func parse(text string) (m Module, err error) {
	found := parts().FindStringSubmatch(text)
	if found == nil {
		return m, errors.New("it does not start with settings between two --- lines")
	}
	var f frontMatter
	if err := decode(found[1], &f); err != nil {
		return m, err
	}
	sections, bodies := map[string]string{}, heading().Split(found[2], -1)
	for i, title := range heading().FindAllStringSubmatch(found[2], -1) {
		sections[strings.ToLower(title[1])] = strings.TrimSpace(bodies[i+1])
	}
	var practices strings.Builder
	for i, practice := range f.Context.BestPractices {
		fmt.Fprintf(&practices, "%d. %s\n", i+1, practice)
	}
	m = Module{
		Name: f.Meta.Name, Version: f.Meta.Version, Description: f.Meta.Description,
		Risk: strings.ToUpper(f.Risk.Level), Outputs: f.Files, Scope: f.Scope.Write,
		Rules: f.Verification.Structural, Libraries: f.Context.Libraries, Deterministic: f.Execution.Deterministic,
		Inputs:   map[string]string{},
		Keywords: words(sections["keywords"]), UpdatePrompt: sections["update prompt"],
		Prompt: strings.NewReplacer("{outputGuidance}", strings.TrimSpace(f.Context.OutputGuidance), "{bestPractices}",
			strings.TrimSpace(practices.String())).
			Replace(strings.TrimSpace(sections["prompt"] +
				"\n\n" + sections["constraints"] + "\n\n" + sections["examples"])),
	}
	if f.Detection.UpdateMode == nil || *f.Detection.UpdateMode {
		// Only the project is searched.
		m.Detect = slices.DeleteFunc(f.Detection.Paths, path.IsAbs)
	}
	for name, field := range f.Input.Fields {
		var given struct{ Default yaml.Node }
		_ = field.Decode(&given) // A field that is no mapping has no default.
		m.Inputs[name] = given.Default.Value
	}
	switch {
	case f.Dops != "v1" && f.Dops != "v2":
		return m, errors.New("dops must be v2, or v1")
	case sections["prompt"] == "" || len(m.Keywords) == 0:
		return m, errors.New("it needs the sections ## Prompt and ## Keywords")
	case f.Dops == "v2" && (f.Context.Technology == "" || len(f.Context.BestPractices) == 0):
		return m, errors.New("context needs a technology and bestPractices")
	case f.Permissions.Filesystem == "read":
		return m, errors.New("a module that may only read cannot generate files")
	case f.Dops == "v1":
		m.Schema, err = schemaOf(&f.Output)
	}
	if err != nil {
		return m, err
	}
	err = m.verifyWith(f.Verification.Binary, f.Permissions.ChildProcess)
	return m, err
}

func words(list string) []string {
	var all []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(list), func(r rune) bool { return r == ',' || r == '\n' }) {
		word = strings.TrimSpace(word)
		if word != "" {
			all = append(all, word)
		}
	}
	return all
}

func schemaOf(node *yaml.Node) (json.RawMessage, error) {
	var schema map[string]any // A schema may hold any value.
	if err := node.Decode(&schema); err != nil || len(schema) == 0 {
		return nil, errors.New("output must be a JSON Schema")
	}
	return json.Marshal(schema)
}

// verifyWith takes a verifier on, if the module may run programs and these are among those that any module may.
func (m *Module) verifyWith(v Verifier, permission string) error {
	const allowed = `actionlint ansible-lint ansible-playbook caddy cfn-lint checkov circleci conftest docker ` +
		`fluentd hadolint haproxy helm jsonlint
		kube-score kubectl kubeval make nginx nomad npx opa packer podman polaris promtool shellcheck ` +
		`systemd-analyze terraform tflint trivy tsc vault yamllint`
	// Some of DojOps' own modules need an interpreter or a shell. They load, and have no verifier.
	if needsShell().MatchString(v.Command) {
		return nil
	}
	for _, argv := range v.Steps("") {
		if len(argv) == 0 || !slices.Contains(strings.Fields(allowed), argv[0]) {
			return fmt.Errorf("the verifier %q is not one of the programs that a module may run",
				strings.Join(argv, " "))
		}
	}
	if permission == "required" {
		m.Verifier = v
	}
	return nil
}

// Steps returns the verifier's programs with their arguments. No shell reads them.
func (v Verifier) Steps(entryFile string) (steps [][]string) {
	if v.Command == "" {
		return nil
	}
	for step := range strings.SplitSeq(v.Command, "&&") {
		argv := strings.Fields(step)
		for i := range argv {
			argv[i] = strings.ReplaceAll(argv[i], "{entryFile}", entryFile)
		}
		steps = append(steps, argv)
	}
	return steps
}

// checked returns the module with what all forms have in common filled in, or its first fault.
func (m Module) checked(file, text string, err error) (Module, error) {
	m.File, m.Digest = file, fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
	var paths []string
	for _, output := range m.Outputs {
		paths = append(paths, output.Path)
	}
	if m.Scope == nil {
		m.Scope = slices.Concat(paths, m.Detect)
	}
	all := slices.Concat(paths, m.Detect, m.Scope)
	escapes := slices.IndexFunc(all, func(name string) bool {
		return name == "" || path.IsAbs(name) || slices.Contains(strings.Split(name, "/"), "..")
	})
	switch {
	case err != nil:
	case !moduleName().MatchString(m.Name):
		err = fmt.Errorf("the name %q must start with a letter, and have up to 64 small letters, digits and hyphens",
			m.Name)
	case m.Version == "" || len(m.Outputs) == 0:
		err = errors.New("it needs a version, and at least one of files")
	case !slices.Contains([]string{"", "LOW", "MEDIUM", "HIGH"}, m.Risk):
		err = errors.New("the risk's level must be LOW, MEDIUM or HIGH")
	case escapes >= 0:
		err = fmt.Errorf("the path %q is not within the project", all[escapes])
	}
	if err != nil {
		return m, task.Invalid(file+": "+err.Error(), "")
	}
	return m, nil
}
