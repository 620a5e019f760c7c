package python

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"gopkg.in/ini.v1"

	"temper/internal/lazy"
	"temper/internal/proc"
	"temper/internal/stack"
)

// toxRecipe returns the commands of the environments that tox is told to run.
func toxRecipe(call stack.Call) (r stack.Recipe, known bool) {
	if call.Program != "tox" {
		return r, false
	}
	r.Name = call.Value("-e")
	names := strings.Split(r.Name, ",")
	if factor := call.Value("-f"); factor != "" {
		r.Name, names = factor, nil
		for _, match := range toxSection().FindAllStringSubmatch(call.Files.Read(call.Path("tox.ini")), -1) {
			if slices.Contains(strings.Split(match[1], "-"), factor) {
				names = append(names, match[1])
			}
		}
	}
	for _, name := range names {
		commands, deps := fromToxINI(call, name)
		if len(commands) == 0 {
			commands = fromToxTOML(call, name)
		}
		for _, command := range commands {
			r.Scripts = append(r.Scripts, stack.Script{Dir: call.Dir, Text: withoutSubstitutions(command)})
		}
		r.Tools = append(r.Tools, onlyLinters(deps)...)
	}
	// An environment without commands of its own is one of those that run the tests.
	r.RunInPlace = len(r.Scripts) > 0
	if !r.RunInPlace {
		r.Name = "test"
	}
	return r, true
}

func fromToxINI(call stack.Call, name string) (commands, deps []string) {
	options := ini.LoadOptions{
		AllowPythonMultilineValues: true, SkipUnrecognizableLines: true, IgnoreInlineComment: true,
	}
	file, err := ini.LoadSources(options, []byte(call.Files.Read(call.Path("tox.ini"))))
	if err != nil {
		return nil, nil
	}
	lines := func(key string) (all []string) {
		for line := range strings.Lines(file.Section("testenv:" + name).Key(key).Value()) {
			if line := strings.TrimSpace(line); line != "" && !stack.MatchAny(line[:1], "#", "-") {
				all = append(all, line)
			}
		}
		return all
	}
	return lines("commands"), lines("deps")
}

// toxEnvironments are the tables under env. Arguments that are tables, such as tox's references, are left out.
type toxEnvironments map[string]struct{ Commands [][]toxArgument }

type toxArgument struct{ text string }

func (a *toxArgument) UnmarshalText(text []byte) error {
	a.text = string(text)
	return nil
}

func fromToxTOML(call stack.Call, name string) (commands []string) {
	var own struct{ Env toxEnvironments }
	var shared struct {
		Tool struct{ Tox struct{ Env toxEnvironments } }
	}
	// What cannot be read has no commands.
	_ = toml.Unmarshal([]byte(call.Files.Read(call.Path("tox.toml"))), &own)
	_ = toml.Unmarshal([]byte(call.Files.Read(call.Path("pyproject.toml"))), &shared)
	for _, arguments := range append(own.Env[name].Commands, shared.Tool.Tox.Env[name].Commands...) {
		var words []string
		for _, argument := range arguments {
			if text := withoutSubstitutions(argument.text); text != "" {
				words = append(words, proc.Quote(text))
			}
		}
		commands = append(commands, strings.Join(words, " "))
	}
	return commands
}

var (
	toxSection     = lazy.Regexp(`(?m)^\[testenv:([\w.-]+)\]`)
	extraArguments = lazy.Regexp(`\{posargs:?([^{}]*)\}`)
	toxRoot        = lazy.Regexp(`\{(?:toxinidir|tox_root)\}`)
	toxPython      = lazy.Regexp(`\{env_?python\}`)
)

func withoutSubstitutions(command string) string {
	command = extraArguments().ReplaceAllString(toxRoot().ReplaceAllString(command, "."), "$1")
	return strings.TrimSpace(toxPython().ReplaceAllString(command, "python"))
}
