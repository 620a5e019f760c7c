package codex

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"temper/internal/agent"
	"temper/internal/agent/servers"
	"temper/internal/agent/skills"
	"temper/internal/proc"
)

// Servers is how Codex's settings define MCP servers.
func Servers() servers.Format {
	return servers.Format{Files: []string{".codex/config.toml"}, Parse: parseServers}
}

func parseServers(text string, values *servers.Values) (all []servers.Server, _ error) {
	var file struct {
		Servers map[string]struct {
			Command, Cwd, URL string
			Args              []string
			Env               proc.Env
			Enabled           *bool
			Passed            []string          `toml:"env_vars"`
			Token             string            `toml:"bearer_token_env_var"`
			Headers           map[string]string `toml:"http_headers"`
			PassedHeaders     map[string]string `toml:"env_http_headers"`
			Only              []string          `toml:"enabled_tools"`
			Except            []string          `toml:"disabled_tools"`
		} `toml:"mcp_servers"`
	}
	if err := toml.Unmarshal([]byte(text), &file); err != nil {
		return nil, err
	}
	for name, d := range file.Servers {
		s := servers.Server{
			Name: name, URL: d.URL, Dir: d.Cwd, Headers: proc.Env(d.Headers).With(nil), Only: d.Only, Except: d.Except,
		}
		if d.Command != "" {
			s.Command, s.Env = append([]string{d.Command}, d.Args...), values.Env.Harmless(nil)
			for _, variable := range d.Passed {
				s.Env[variable] = values.Variable(variable, "")
			}
			s.Env = s.Env.With(d.Env)
		}
		for header, variable := range d.PassedHeaders {
			s.Headers[header] = values.Variable(variable, "")
		}
		if d.Token != "" {
			s.Headers["Authorization"] = "Bearer " + values.Variable(d.Token, "")
		}
		if d.Enabled == nil || *d.Enabled {
			all = append(all, s)
		}
	}
	return all, nil
}

// findOwn finds what comes along. Codex finds the project's skills by itself, and without a sandbox the user's too.
func (a *Agent) findOwn(file, config string) {
	users := a.ParseServers(Servers(), file, config, &servers.Values{Env: a.Own.Values.Env})
	unnamed := a.ChooseServers(a.Own.Servers, users)
	if !a.Confined() && !a.Spec.ReadOnly {
		// Codex starts these itself, as it always does.
		unnamed = slices.DeleteFunc(unnamed, func(id string) bool {
			return slices.ContainsFunc(users, func(s servers.Server) bool { return s.ID() == id })
		})
	}
	a.LeaveOutServers(unnamed)
	if a.Confined() {
		a.skills = skills.Linked(filepath.Join(a.Env["HOME"], ".agents", "skills"), filepath.Join(a.home, "skills"))
		a.Bring(a.skills)
	}
	subagents, _ := os.ReadDir(filepath.Join(a.home, "agents"))
	for _, dir := range a.Own.In(".codex/agents") {
		more, _ := fs.ReadDir(a.Own.Files, dir)
		subagents = append(subagents, more...)
	}
	var names []string
	for _, entry := range subagents {
		if name, defines := strings.CutSuffix(entry.Name(), ".toml"); defines {
			names = append(names, name)
		}
	}
	a.LeaveOut("subagent", names, agent.Uncounted)
}

// serversThroughGateway returns the settings that lead Codex to the gateway for each server.
func (a *Agent) serversThroughGateway() (overrides []string) {
	for _, s := range a.Servers {
		name := s.ID()
		if _, defined := a.own.Servers[s.Name]; defined && !a.Confined() {
			// Codex would merge the two definitions.
			overrides, name = append(overrides, "mcp_servers."+s.Name+".enabled=false"), name+"_temper"
		}
		// Without "required", its first request might go out before it knows the tools.
		overrides = append(overrides, fmt.Sprintf(
			`mcp_servers.%s={url=%q,env_http_headers={%s=%q},default_tools_approval_mode="approve",required=true}`,
			name, agent.AddressOf(s), servers.TokenHeader, agent.ServersToken))
	}
	return overrides
}

// withoutServers returns Codex's settings without their MCP servers.
func withoutServers(config []byte) (string, error) {
	var settings map[string]any // The other keys are Codex's business.
	if err := toml.Unmarshal(config, &settings); err != nil {
		return "", err
	}
	delete(settings, "mcp_servers")
	text, err := toml.Marshal(settings)
	return string(text), err
}
