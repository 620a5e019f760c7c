package acp

import (
	"cmp"

	"temper/internal/agent"
	"temper/internal/proc"
)

// A provider is one whose variables most agents read, with the address that they take it to have.
type provider struct{ name, usual string }

func providers() []provider {
	return []provider{
		{"anthropic", "https://api.anthropic.com"},
		{"openai", "https://api.openai.com/v1"},
		{"gemini", "https://generativelanguage.googleapis.com"},
		{"deepseek", "https://api.deepseek.com"},
	}
}

// lendKey points one provider's variables at the gateway: those of the task's, or where it names none, of the first
// that has a key.
func (a *Agent) lendKey() error {
	a.Login.Env = proc.Env{}
	a.Bill("whatever account your agent uses", a.Spec.Command)
	named := a.Spec.Provider
	for _, p := range providers() {
		service, access, err := a.Access(cmp.Or(named, p.name))
		if err != nil {
			return err
		}
		// A server of the user's own may need no key.
		if service.Name != p.name || access.Key == "" && (named == "" || access.Address == "") {
			continue
		}
		address, err := access.BaseURL(p.usual)
		if err != nil {
			return err
		}
		a.Bill("your "+p.name+" account, or one of your agent's own", address+" "+access.Key)
		a.Login.Env[service.AddressVariable] = agent.GatewayURL
		a.Relay(agent.WithKey(address, access.Key), service.Keys[0])
		a.SendHeaders(access.Headers)
		return nil
	}
	if named != "" {
		a.Notice("the provider " + named + " has no key that the agent can be lent, so it needs a login of its own")
	}
	return nil
}
