package codex

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	"temper/internal/agent"
	"temper/internal/agent/skills"
)

// confine keeps an API key out of the sandbox. A subscription's login goes in, as only Codex can renew it.
// So do the user's settings, without their MCP servers.
func (a *Agent) confine(config []byte) error {
	env, provider := a.Login.Env, a.own.Providers[a.own.Provider]
	a.Needs.Read = []string{filepath.Join(a.home, "AGENTS.md")}
	address := cmp.Or(provider.URL, a.own.URL, "https://api.openai.com/v1")
	var stored struct {
		Key string `json:"OPENAI_API_KEY"`
	}
	text, _ := os.ReadFile(filepath.Join(a.home, "auth.json"))
	_ = json.Unmarshal(text, &stored) // There may be none.
	switch key := cmp.Or(env["CODEX_API_KEY"], stored.Key); {
	case a.Payer().Subscription:
		a.Needs.Write = []string{filepath.Join(a.home, "auth.json")}
		a.Needs.Hosts = []string{"chatgpt.com", "auth.openai.com"}
	case env[provider.Key] != "":
		a.Relay(agent.WithKey(address, env[provider.Key]), provider.Key)
	case key != "":
		a.Relay(agent.WithKey(address, key), "CODEX_API_KEY", "OPENAI_API_KEY")
	}
	if a.Relayed() {
		headers := http.Header{}
		for header, variable := range provider.Headers {
			if value := a.Env[variable]; value != "" {
				headers.Set(header, value)
			}
		}
		a.SendHeaders(headers)
		delete(env, "CODEX_CA_CERTIFICATE") // The gateway makes the connection.
	} else {
		a.Needs.Read = append(a.Needs.Read, env["CODEX_CA_CERTIFICATE"])
	}
	if own, err := url.Parse(provider.URL); err == nil && own.Host != "" && !a.Relayed() {
		a.Needs.Hosts = append(a.Needs.Hosts, own.Host)
	}
	if len(config) == 0 {
		return nil
	}
	inside, err := withoutServers(config)
	a.Needs.Files = map[string]string{filepath.Join(a.home, "config.toml"): inside}
	return err
}

// prepareHome gives Codex a home in the task's own folder, with the user's settings and login.
func (a *Agent) prepareHome(own string) error {
	links := map[string]string{}
	for _, name := range []string{"config.toml", "AGENTS.md"} {
		links[name] = filepath.Join(a.home, name)
	}
	for _, file := range a.Needs.Write {
		links[filepath.Base(file)] = file
	}
	if a.skills != nil {
		if err := skills.Put(own, "skills", a.skills); err != nil {
			return err
		}
	}
	return agent.WriteInto(own, nil, links)
}

// throughGateway returns the setting that points Codex at the gateway.
func (a *Agent) throughGateway() string {
	if _, defined := a.own.Providers[a.own.Provider]; defined {
		return "model_providers." + a.own.Provider + ".base_url=" + strconv.Quote(agent.GatewayURL)
	}
	return "openai_base_url=" + strconv.Quote(agent.GatewayURL)
}
