package python

import (
	"encoding/json"
	"path"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"temper/internal/stack"
	"temper/internal/stack/registry"
)

// poeRecipe returns the commands of a task of Poe the Poet, from the nearest pyproject.toml that has any tasks.
func poeRecipe(call stack.Call) (r stack.Recipe, known bool) {
	if len(call.Operands()) == 0 {
		return r, false
	}
	var manifest struct {
		Tool struct {
			Poe struct{ Tasks registry.Table }
		}
	}
	for dir := call.Dir; ; dir = path.Dir(dir) {
		text := call.Files.Read(path.Join(dir, "pyproject.toml"))
		_ = toml.Unmarshal([]byte(text), &manifest) // Poe says what is wrong with it.
		if len(manifest.Tool.Poe.Tasks) > 0 || dir == path.Dir(dir) {
			break
		}
	}
	r.Name = call.Operands()[0]
	definition, known := manifest.Tool.Poe.Tasks[r.Name]
	text, err := json.Marshal(definition)
	if !known || err != nil {
		return r, false
	}
	for _, command := range poeCommands(gjson.ParseBytes(text), "") {
		r.Scripts = append(r.Scripts, stack.Script{Dir: call.Dir, Text: command})
	}
	return r, true
}

// poeCommands returns what a task's definition runs. A bare string gets the prefix: in a list, it names another task.
func poeCommands(definition gjson.Result, prefix string) (commands []string) {
	switch {
	case definition.IsArray():
		for _, item := range definition.Array() {
			commands = append(commands, poeCommands(item, "poe ")...)
		}
	case definition.IsObject():
		for _, kind := range [][2]string{
			{"deps"}, {"sequence"}, {"parallel"}, {"switch"}, {"cmd"}, {"shell"}, {"ref", "poe "},
			{"script", "python "}, {"expr", "python "},
		} {
			commands = append(commands, poeCommands(definition.Get(kind[0]), kind[1])...)
		}
	case definition.Exists():
		commands = append(commands, prefix+definition.String())
	}
	return commands
}
