package acp

import (
	"cmp"
	"net/http"
	"slices"

	"temper/internal/agent"
	"temper/internal/egress"
	"temper/internal/proc"
)

// A provider is one whose variables most agents read.
type provider struct {
	name, key, address, usual string
	headers                   http.Header
}

func providers(env proc.Env) []provider {
	return []provider{
		{
			"anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "https://api.anthropic.com",
			egress.Headers(env["ANTHROPIC_CUSTOM_HEADERS"]),
		},
		{
			"openai", "OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com/v1",
			egress.Headers(env["OPENAI_CUSTOM_HEADERS"]),
		},
		{
			"gemini", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com",
			egress.GeminiHeaders(env),
		},
		{"deepseek", "DEEPSEEK_API_KEY", "DEEPSEEK_BASE_URL", "https://api.deepseek.com", nil},
	}
}

// lendKey points one provider's variables at the gateway: those of the task's, or else of the first that has a key.
func (a *Agent) lendKey() {
	a.Login.Env = proc.Env{}
	usable := slices.DeleteFunc(providers(a.Env), func(p provider) bool { return a.Env[p.key] == "" })
	if len(usable) == 0 {
		a.Bill("whatever account your agent uses", a.Spec.Command)
		return
	}
	p := usable[max(slices.IndexFunc(usable, func(p provider) bool { return p.name == a.Spec.Provider }), 0)]
	address := cmp.Or(a.Env[p.address], p.usual)
	a.Bill("the API key in "+p.key+", or an account of your agent's own", address+" "+a.Env[p.key])
	a.Login.Env[p.address] = agent.GatewayURL
	a.Relay(agent.WithKey(address, a.Env[p.key]), p.key)
	a.SendHeaders(p.headers)
}
