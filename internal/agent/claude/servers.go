package claude

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"temper/internal/agent"
	"temper/internal/agent/servers"
	"temper/internal/lazy"
	"temper/internal/proc"
)

// Servers is how Claude Code's settings define MCP servers.
func Servers() servers.Format {
	return servers.Format{Files: []string{".mcp.json"}, Parse: parseServers}
}

// A definition is one server in Claude Code's settings.
type definition struct {
	Type          string            `json:"type"`
	Command       string            `json:"command,omitempty"`
	Args          []string          `json:"args,omitempty"`
	Env           proc.Env          `json:"env,omitempty"`
	URL           string            `json:"url"`
	Headers       map[string]string `json:"headers"`
	HeadersHelper string            `json:"headersHelper,omitempty"`
}

type definitions struct {
	Servers map[string]definition `json:"mcpServers"`
}

var variable = lazy.Regexp(`\$\{(\w+)(?::-([^}]*))?\}`)

func parseServers(text string, values *servers.Values) (all []servers.Server, _ error) {
	var file definitions
	if err := json.Unmarshal([]byte(text), &file); err != nil {
		return nil, err
	}
	if values.Env != nil {
		values.Env = values.Env.With(readSettings(homeOf(values.Env)).Env)
	}
	for name, d := range file.Servers {
		s := servers.Server{Name: name, URL: d.URL, SSE: d.Type == "sse", Headers: d.Headers}
		if d.Command != "" {
			s = servers.Server{Name: name, Command: append([]string{d.Command}, d.Args...), Env: d.Env}
		}
		s.Expand(func(text string) string {
			return variable().ReplaceAllStringFunc(text, func(reference string) string {
				match := variable().FindStringSubmatch(reference)
				return values.Variable(match[1], match[2])
			})
		})
		if d.Command != "" {
			s.Env = values.Env.With(s.Env)
		}
		if d.Type == "ws" || d.HeadersHelper != "" {
			s.Unusable = "Temper supports neither WebSockets nor headersHelper"
		}
		all = append(all, s)
	}
	return all, nil
}

// findServers chooses among the user's servers for this project, the project's, and the user's for all projects.
func (a *Agent) findServers(home string, own settings) {
	file := filepath.Join(cmp.Or(a.Env["CLAUDE_CONFIG_DIR"], a.Env["HOME"]), ".claude.json")
	text, _ := os.ReadFile(file) // There may be none.
	here := gjson.GetBytes(text, "projects."+gjson.Escape(a.Home))
	values := servers.Values{Env: a.Own.Values.Env}
	defined := slices.Concat(a.ParseServers(Servers(), file, here.Raw, &values), a.Own.Servers,
		a.ParseServers(Servers(), file, string(text), &values))
	for _, off := range here.Get("disabledMcpServers").Array() {
		defined = slices.DeleteFunc(defined, func(s servers.Server) bool { return s.Name == off.Str })
	}
	a.LeaveOutServers(a.ChooseServers(defined))
	a.addLogins(home)

	// What the user's settings hold for a server is not for the sandbox, unless Claude Code itself needs it.
	for _, name := range slices.Concat(values.Used, a.Own.Values.Used) {
		if _, set := own.Env[name]; set && a.Confined() && !a.needsVariable(name) {
			delete(a.Login.Env, name)
		}
	}
}

func (a *Agent) needsVariable(name string) bool {
	signsItself := !a.Relayed() && slices.ContainsFunc([]string{"AWS_", "GOOGLE_", "CLOUD_ML_", "VERTEX_"},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	return signsItself || strings.HasPrefix(name, "ANTHROPIC_") || strings.HasPrefix(name, "CLAUDE_")
}

// addLogins gives each server the token that the user got by signing in to its very address with /mcp.
func (a *Agent) addLogins(home string) {
	text, _ := os.ReadFile(filepath.Join(home, credentialsFile))
	var stored struct {
		Logins map[string]struct{ ServerName, ServerURL, AccessToken string } `json:"mcpOAuth"`
	}
	_ = json.Unmarshal(text, &stored) // There may be none.
	for _, login := range stored.Logins {
		for i, s := range a.Servers {
			if login.AccessToken != "" && login.ServerName == s.Name && login.ServerURL == s.URL {
				a.Servers[i].Headers = proc.Env{"Authorization": "Bearer " + login.AccessToken}.With(s.Headers)
			}
		}
	}
}

// serversThroughGateway returns the settings that lead Claude Code to the gateway for each server.
func (a *Agent) serversThroughGateway() string {
	all := definitions{Servers: map[string]definition{}}
	for _, s := range a.Servers {
		all.Servers[s.ID()] = definition{
			Type: "http", URL: agent.AddressOf(s),
			Headers: map[string]string{servers.TokenHeader: "${" + agent.ServersToken + "}"},
		}
	}
	text, _ := json.Marshal(all) // Strings always encode.
	return string(text)
}
