package opencode

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/jsonc"

	"temper/internal/agent"
	"temper/internal/agent/servers"
	"temper/internal/agent/skills"
	"temper/internal/lazy"
	"temper/internal/proc"
	"temper/internal/textfile"
)

// Servers is how OpenCode's settings define MCP servers.
func Servers() servers.Format {
	return servers.Format{Files: []string{"opencode.jsonc", "opencode.json"}, Parse: parseServers}
}

var reference = lazy.Regexp(`\{(env|file):([^}]+)\}`)

func parseServers(text string, values *servers.Values) (all []servers.Server, _ error) {
	var file struct {
		MCP map[string]struct {
			Command     []string
			Cwd, URL    string
			Environment proc.Env
			Headers     map[string]string
			Enabled     *bool
		}
	}
	if err := json.Unmarshal(jsonc.ToJSON([]byte(text)), &file); err != nil {
		return nil, err
	}
	for name, d := range file.MCP {
		s := servers.Server{
			Name: name, Command: d.Command, Dir: d.Cwd, Env: d.Environment, URL: d.URL, Headers: d.Headers,
		}
		s.Expand(func(text string) string {
			return reference().ReplaceAllStringFunc(text, func(found string) string {
				match := reference().FindStringSubmatch(found)
				if match[1] == "file" {
					return values.File(match[2])
				}
				return values.Variable(match[2], "")
			})
		})
		if len(s.Command) > 0 {
			s.Env = values.Env.With(s.Env)
		}
		if (d.Enabled == nil || *d.Enabled) && (len(s.Command) > 0 || s.URL != "") {
			all = append(all, s)
		}
	}
	return all, nil
}

func (a *Agent) configDir() string {
	return filepath.Join(cmp.Or(a.Env["XDG_CONFIG_HOME"], filepath.Join(a.Env["HOME"], ".config")), "opencode")
}

// settingsFiles are the user's, the strongest first. They need not exist.
func (a *Agent) settingsFiles() []string {
	files := []string{filepath.Join(a.configDir(), "opencode.jsonc"), filepath.Join(a.configDir(), "opencode.json")}
	if named := a.Env["OPENCODE_CONFIG"]; filepath.IsAbs(named) {
		files = slices.Insert(files, 0, named)
	}
	return files
}

// findOwn finds what comes along, and names the rest.
func (a *Agent) findOwn() {
	config, home := a.configDir(), a.Env["HOME"]
	projects := skills.Copied(a.Own.Files,
		a.Own.In(".opencode/skills", ".opencode/skill", ".agents/skills", ".claude/skills")...)
	users := skills.Linked(filepath.Join(config, "skills"), filepath.Join(config, "skill"),
		filepath.Join(home, ".agents", "skills"), filepath.Join(home, ".claude", "skills"))
	if a.Bring(projects, users) {
		a.skills = []*skills.Set{projects, users}
	}

	var defined []servers.Server
	for _, file := range a.settingsFiles() {
		text, _ := textfile.Read(file, 1)
		values := &servers.Values{Env: a.Own.Values.Env, Dir: filepath.Dir(file)}
		defined = append(defined, a.ParseServers(Servers(), file, text, values)...)
	}
	a.LeaveOutServers(a.ChooseServers(a.Own.Servers, defined))
	if !a.Confined() {
		for _, s := range defined {
			a.usersServers = append(a.usersServers, s.Name)
		}
	}
	a.LeaveOut("subagent", slices.Concat(skills.Documents(os.DirFS(config), "agents", "agent").Names,
		skills.Documents(a.Own.Files, a.Own.In(".opencode/agents", ".opencode/agent")...).Names), agent.Uncounted)
}

// serversThroughGateway returns the settings that lead OpenCode to the gateway for each server, and to no other.
func (a *Agent) serversThroughGateway() string {
	byName := map[string]string{}
	for _, name := range a.usersServers {
		byName[name] = `{"enabled":false}`
	}
	for _, s := range a.Servers {
		byName[s.ID()] = fmt.Sprintf(`{"type":"remote","enabled":true,"oauth":false,"url":%q,"headers":{%q:%q}}`,
			agent.AddressOf(s), servers.TokenHeader, "{env:"+agent.ServersToken+"}")
	}
	var members []string
	for name, definition := range byName {
		members = append(members, member(name, definition))
	}
	return object(members)
}

// withoutServers returns OpenCode's settings without their MCP servers. A broken file stays a broken one.
func withoutServers(text string) string {
	var settings map[string]json.RawMessage
	if strings.TrimSpace(text) == "" {
		return "{}"
	} else if json.Unmarshal(jsonc.ToJSON([]byte(text)), &settings) != nil {
		return "not valid JSON"
	}
	delete(settings, "mcp")
	var members []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		members = append(members, member(key, string(settings[key])))
	}
	return object(members)
}
