package python

import (
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"gopkg.in/ini.v1"

	"temper/internal/lazy"
	"temper/internal/stack"
)

// toxRecipe returns the commands of the environments that tox is told to run, or else of those in its own list.
func toxRecipe(call stack.Call) (r stack.Recipe, known bool) {
	if call.Program != "tox" {
		return r, false
	}
	settings := readTox(call)
	r.Name = call.Value("-e")
	names := strings.Split(r.Name, ",")
	if factor := call.Value("-f"); factor != "" {
		r.Name, names = factor, nil
		for _, name := range slices.Sorted(maps.Keys(settings.environments)) {
			if slices.Contains(strings.Split(name, "-"), factor) {
				names = append(names, name)
			}
		}
	} else if r.Name == "" && call.Value("-m") == "" {
		names = strings.FieldsFunc(settings.list, func(r rune) bool { return strings.ContainsRune(" \t\r\n,{}", r) })
	}
	// An environment without commands of its own is one of those that run the tests.
	tests := false
	for _, name := range names {
		environment := settings.environments[name]
		for _, command := range environment.commands {
			r.Scripts = append(r.Scripts, stack.Script{Dir: call.Dir, Text: command})
		}
		r.Tools = append(r.Tools, lintersAmong(call, environment.requirements)...)
		tests = tests || len(environment.commands) == 0
	}
	r.RunInPlace = len(r.Scripts) > 0
	if !r.RunInPlace {
		r.Name = "test"
	} else if tests {
		r.Scripts = append(r.Scripts, stack.Script{Dir: call.Dir, Text: "tox -e py"})
	}
	return r, true
}

type toxSettings struct {
	// list has the environments that are run unless others are named.
	list         string
	environments map[string]toxEnvironment
}

type toxEnvironment struct{ commands, requirements []string }

func newToxEnvironment(commands, deps, extras, groups []string) (e toxEnvironment) {
	for _, command := range commands {
		// The exit code of a command with a dash in front does not count.
		if !strings.HasPrefix(command, "-") {
			e.commands = append(e.commands, withoutSubstitutions(command))
		}
	}
	for _, requirement := range deps {
		e.requirements = append(e.requirements, withoutSubstitutions(requirement))
	}
	for _, extra := range extras {
		e.requirements = append(e.requirements, ".["+extra+"]")
	}
	for _, group := range groups {
		e.requirements = append(e.requirements, "--group "+group)
	}
	return e
}

// readTox takes what cannot be read as empty.
func readTox(call stack.Call) toxSettings {
	settings := toxSettings{environments: map[string]toxEnvironment{}}
	var own toxTable
	var shared struct{ Tool struct{ Tox toxTable } }
	_ = toml.Unmarshal([]byte(call.Files.Read(call.Path("tox.toml"))), &own)
	_ = toml.Unmarshal([]byte(call.Files.Read(call.Path("pyproject.toml"))), &shared)
	settings.addTable(own)
	settings.addTable(shared.Tool.Tox)
	settings.addINI(call.Files.Read(call.Path("tox.ini")))
	return settings
}

func (s *toxSettings) addINI(text string) {
	options := ini.LoadOptions{
		AllowPythonMultilineValues: true, SkipUnrecognizableLines: true, IgnoreInlineComment: true,
	}
	file, err := ini.LoadSources(options, []byte(text))
	if err != nil {
		return
	}
	lines := func(section *ini.Section, key string) (all []string) {
		for line := range strings.Lines(continuation().ReplaceAllString(section.Key(key).Value(), " ")) {
			if line := strings.TrimSpace(line); line != "" && line[0] != '#' {
				all = append(all, line)
			}
		}
		return all
	}
	top := file.Section("tox")
	s.list += strings.Join(append(lines(top, "env_list"), lines(top, "envlist")...), " ")
	for _, section := range file.Sections() {
		if name, found := strings.CutPrefix(section.Name(), "testenv:"); found {
			s.environments[name] = newToxEnvironment(lines(section, "commands"), lines(section, "deps"),
				lines(section, "extras"), lines(section, "dependency_groups"))
		}
	}
}

// A toxTable has tox's settings in TOML. Values that are tables, such as tox's references, are left out.
type toxTable struct {
	List toxWords `toml:"env_list"`
	Env  map[string]struct {
		Commands     []toxWords
		Deps, Extras toxWords
		Groups       toxWords `toml:"dependency_groups"`
	}
}

type toxWords []toxWord

func (w toxWords) texts() (texts []string) {
	for _, word := range w {
		if text := withoutSubstitutions(word.text); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

type toxWord struct{ text string }

func (w *toxWord) UnmarshalText(text []byte) error {
	w.text = string(text)
	return nil
}

func (s *toxSettings) addTable(table toxTable) {
	s.list += strings.Join(table.List.texts(), " ") + " "
	for name, env := range table.Env {
		var commands []string
		for _, words := range env.Commands {
			commands = append(commands, quoted(words.texts()...))
		}
		s.environments[name] = newToxEnvironment(commands, env.Deps.texts(), env.Extras.texts(), env.Groups.texts())
	}
}

var (
	continuation   = lazy.Regexp(` *\\\r?\n\s*`)
	extraArguments = lazy.Regexp(`\{posargs:?([^{}]*)\}`)
	toxRoot        = lazy.Regexp(`\{(?:toxinidir|tox_root)\}`)
	toxPython      = lazy.Regexp(`\{env_?python\}`)
)

func withoutSubstitutions(command string) string {
	command = extraArguments().ReplaceAllString(toxRoot().ReplaceAllString(command, "."), "$1")
	return strings.TrimSpace(toxPython().ReplaceAllString(command, "python"))
}
