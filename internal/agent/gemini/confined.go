package gemini

import (
	"cmp"
	"net/http"
	"path/filepath"
	"strings"

	"temper/internal/agent"
	"temper/internal/cloud"
	"temper/internal/egress"
	"temper/internal/sandbox/gateway"
	"temper/internal/task"
)

// confine keeps an API key and Google Cloud's credentials out of the sandbox. A Google account's login goes in, as
// only Gemini CLI can renew it.
func (a *Agent) confine() {
	env := a.Login.Env
	a.Needs.Read = []string{filepath.Join(a.userDir, "GEMINI.md")}
	switch {
	case a.method == withVertex:
		a.relayVertex()
	case env[apiKey] != "":
		address := cmp.Or(env["GOOGLE_GEMINI_BASE_URL"], "https://generativelanguage.googleapis.com")
		a.Relay(agent.WithKey(address, env[apiKey]), apiKey)
		env["GOOGLE_GEMINI_BASE_URL"] = agent.GatewayURL
	default:
		for _, name := range loginFiles() {
			a.Needs.Write = append(a.Needs.Write, filepath.Join(a.userDir, name))
		}
		a.Needs.Hosts = []string{"oauth2.googleapis.com", "cloudcode-pa.googleapis.com"}
		return
	}
	a.SendHeaders(egress.GeminiHeaders(env))
	delete(a.Login.Env, customHeaders)
}

// relayVertex has Gemini CLI ask as it does with a key for Vertex AI, which is without a project. Where the user has
// no such key, the gateway adds their project and signs in.
func (a *Agent) relayVertex() {
	const key, address = "GOOGLE_API_KEY", "GOOGLE_VERTEX_BASE_URL"
	own := a.Login.Env
	service := agent.WithKey(cmp.Or(own[address], cloud.Vertex("global")), own[key])
	if own[key] == "" {
		project := cmp.Or(own["GOOGLE_CLOUD_PROJECT"], own["GOOGLE_CLOUD_PROJECT_ID"])
		region, login := cmp.Or(own["GOOGLE_CLOUD_LOCATION"], "global"), cloud.FindGoogle(a.Env.With(own))
		service = gateway.Service{URL: cmp.Or(own[address], cloud.Vertex(region)), Sign: func(r *http.Request) error {
			if project == "" {
				return task.Invalid("Gemini CLI is set to use Vertex AI, but no project is named",
					"set GOOGLE_CLOUD_PROJECT")
			}
			within := "/projects/" + project + "/locations/" + region + "/publishers/"
			r.URL.Path, r.URL.RawPath = strings.Replace(r.URL.Path, "/publishers/", within, 1), ""
			return login.Sign(r)
		}}
	}
	service.Paths = gateway.OnVertex()
	a.Login.Env = own.Only(customHeaders)
	a.Login.Env[address] = agent.GatewayURL
	a.Relay(service, key)
}
