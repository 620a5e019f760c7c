package opencode

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path/filepath"
	"strings"

	"temper/internal/agent"
	"temper/internal/textfile"
)

// confine keeps an API key out of the sandbox, where the provider's address is known. Any other login goes in.
// So do the user's settings, without their MCP servers.
func (a *Agent) confine(provider, variable, storedKey string) {
	var own struct {
		Provider map[string]struct{ Options struct{ BaseURL string } }
	}
	for _, name := range []string{"opencode.json", "opencode.jsonc"} {
		_ = json.Unmarshal(a.userFile("XDG_CONFIG_HOME", ".config", name), &own) // Either may be missing.
	}
	a.Needs.Files = map[string]string{}
	for _, file := range a.settingsFiles() {
		if text, err := textfile.Read(file, 1); err == nil {
			a.Needs.Files[file] = withoutServers(text)
		}
	}
	address := cmp.Or(own.Provider[provider].Options.BaseURL, map[string]string{
		"anthropic": "https://api.anthropic.com/v1", "openai": "https://api.openai.com/v1",
		"google": "https://generativelanguage.googleapis.com/v1beta", "deepseek": "https://api.deepseek.com",
	}[provider])
	if key := cmp.Or(storedKey, a.Login.Env[variable]); key != "" && address != "" && !strings.Contains(address, "{") {
		a.Relay(agent.WithKey(address, key), variable)
		return
	}
	data := cmp.Or(a.Env["XDG_DATA_HOME"], filepath.Join(a.Env["HOME"], ".local/share"))
	a.Needs.Write = []string{filepath.Join(data, "opencode", "auth.json")}
	if service, err := url.Parse(address); err == nil && service.Host != "" {
		a.Needs.Hosts = []string{service.Host}
	}
}

// prepareHome has OpenCode keep its conversations in the task's own folder.
func (a *Agent) prepareHome(own string) error {
	links := map[string]string{}
	for _, file := range a.Needs.Write {
		links["opencode/auth.json"] = file
	}
	return agent.WriteInto(own, nil, links)
}

// throughGateway returns the part of the settings that points OpenCode at the gateway, if there is one.
func (a *Agent) throughGateway() string {
	if !a.Relayed() {
		return ""
	}
	provider, _, _ := strings.Cut(a.Spec.Model, "/")
	const options = `{"options":{"baseURL":"` + agent.GatewayURL + `"}}`
	return member("provider", object([]string{member(provider, options)})) + ","
}
