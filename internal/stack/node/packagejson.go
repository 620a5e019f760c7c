package node

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"temper/internal/stack"
)

// A packageJSON is what Temper reads of a package.json.
type packageJSON struct {
	Name                 string            `json:"name"`
	Scripts              map[string]string `json:"scripts"`
	Dependencies         map[string]string `json:"dependencies"`
	DevDependencies      map[string]string `json:"devDependencies"`
	OptionalDependencies map[string]string `json:"optionalDependencies"`
	Workspaces           json.RawMessage   `json:"workspaces"`
}

// parsePackageJSON reads a package.json as npm does, with or without a byte-order mark.
func parsePackageJSON(text string) (packageJSON, error) {
	var manifest packageJSON
	err := json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &manifest)
	return manifest, err
}

// testScript returns what `npm test` runs, or "" if that is missing or the stub of `npm init`.
func (m packageJSON) testScript() string {
	if strings.Contains(m.Scripts["test"], "no test specified") {
		return ""
	}
	return m.Scripts["test"]
}

func isWorkspace(p stack.Project) bool {
	return p.Has("pnpm-workspace.yaml") || strings.Contains(p.Read("package.json"), `"workspaces"`)
}

func check(p stack.Project) string {
	text := p.Read("package.json")
	manifest, err := parsePackageJSON(text)
	// A manifest that does not parse may well have a test script once it does.
	if manifest.testScript() != "" || err != nil && strings.Contains(text, `"test"`) {
		return findManager(p).test()
	}
	for _, name := range p.Matching([]string{".", "test", "tests", "src"}, "*.test.[jt]s", "*.test.[cm]js") {
		switch text := p.Read(name); {
		case strings.Contains(text, "bun:test"):
			return "bun test"
		case strings.Contains(text, "node:test") && path.Ext(name) != ".ts":
			return "node --test"
		}
	}
	return ""
}

// followScripts returns the scripts of package.json that a package manager is told to run.
func followScripts(call stack.Call) (callees stack.Callees, known bool) {
	bunRun := call.Program == "bun" && slices.Contains(call.Args, "run")
	if !bunRun && !slices.Contains([]string{"npm", "pnpm", "yarn"}, call.Program) {
		return callees, false
	}
	manifest, _ := parsePackageJSON(call.Files.Read(call.Path("package.json")))
	for _, name := range call.Operands() {
		for _, hook := range []string{"pre" + name, name, "post" + name} {
			script := stack.Script{Dir: call.Dir, Text: manifest.Scripts[hook], Direct: true}
			callees.Scripts = append(callees.Scripts, script)
		}
	}
	return callees, true
}
