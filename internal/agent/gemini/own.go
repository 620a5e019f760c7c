package gemini

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/jsonc"

	"temper/internal/agent"
	"temper/internal/agent/servers"
	"temper/internal/agent/skills"
)

// Servers is how Gemini CLI's settings define MCP servers, none of which can come along.
func Servers() servers.Format {
	return servers.Format{Files: []string{".gemini/settings.json"}, Parse: parseServers}
}

func parseServers(text string, _ *servers.Values) (all []servers.Server, _ error) {
	var file struct{ MCPServers map[string]struct{} }
	err := json.Unmarshal(jsonc.ToJSON([]byte(text)), &file)
	for name := range file.MCPServers {
		all = append(all, servers.Server{Name: name, Unusable: noServers})
	}
	return all, err
}

const noServers = "Gemini CLI connects to servers only where it also runs the project's hooks"

// findOwn finds the skills, and names all else.
func (a *Agent) findOwn() {
	users := skills.Linked(filepath.Join(filepath.Dir(a.userDir), ".agents", "skills"),
		filepath.Join(a.userDir, "skills"))
	projects := skills.Copied(a.Own.Files, a.Own.In(".agents/skills", ".gemini/skills")...)
	if !a.Confined() {
		a.LeaveOut("skill", slices.Concat(projects.Names, users.Names),
			", as without a sandbox Gemini CLI could write to a skill's folder")
	} else if a.Bring(projects, users) {
		a.skills = []*skills.Set{projects, users}
	}

	file := filepath.Join(a.userDir, "settings.json")
	text, _ := os.ReadFile(file) // There may be none.
	a.LeaveOut("MCP server", a.ChooseServers(a.Own.Servers, a.ParseServers(Servers(), file, string(text), nil)),
		": "+noServers)
	a.LeaveOut("subagent", slices.Concat(skills.Documents(os.DirFS(a.userDir), "agents").Names,
		skills.Documents(a.Own.Files, a.Own.In(".gemini/agents")...).Names), agent.Uncounted)
	var extensions []string
	entries, _ := os.ReadDir(filepath.Join(a.userDir, "extensions"))
	for _, entry := range entries {
		if entry.IsDir() {
			extensions = append(extensions, entry.Name())
		}
	}
	a.LeaveOut("extension", extensions, "")
}
