package scope

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"temper/internal/config"
	"temper/internal/llm"
	"temper/internal/task"
)

// NamedService returns the provider with this name.
func (p Parts) NamedService(name string) (llm.Service, error) {
	name = strings.ToLower(name)
	var names []string
	for _, service := range p.Services {
		if service.Name == name || service.Name == "github-"+name {
			return service, nil
		}
		names = append(names, service.Name)
	}
	return llm.Service{}, task.Invalid("there is no provider "+name, "one of "+strings.Join(names, ", "))
}

// Service returns the provider with this name. With none, it is the one that the user has chosen or set up,
// or else one that a subscription covers, if its program is installed.
func (p *Project) Service(name string) (llm.Service, error) {
	if name := cmp.Or(name, p.Settings.Provider.Name); name != "" {
		return p.NamedService(name)
	}
	if service, configured := p.ConfiguredService(); configured {
		return service, nil
	}
	if service, err := p.Service("claude-code"); err == nil && p.HasProgram("claude") {
		return service, nil
	}
	return llm.Service{}, ErrNoProvider
}

// ErrNoProvider is the error of Service where the user has set up none.
var ErrNoProvider = &task.Problem{
	Cause: "no provider is set up",
	Try:   "temper config; or set a key such as OPENAI_API_KEY; or start Ollama and pass --provider ollama",
}

// ConfiguredService returns the first provider that has a key or an address, and whether the user has one at all.
func (p *Project) ConfiguredService() (llm.Service, bool) {
	for _, service := range p.Services {
		access, _ := p.Access(service)
		if service.Cloud == "" && (access.Key != "" || access.Address != "" && service.Billing == llm.Free) {
			return service, true
		}
	}
	return llm.Service{}, p.Settings.Provider.Name != ""
}

// Client opens a provider. It contacts nothing yet.
func (p *Project) Client(choice config.Provider) (llm.Client, error) {
	service, err := p.Service(choice.Name)
	if err != nil {
		return llm.Client{}, err
	}
	access, key := p.Access(service)
	_, inDotenv := p.keys.addressed[service.Name]
	client := llm.Client{
		Service: service, Model: service.Resolve(choice.Model), Temperature: choice.Temperature, Effort: choice.Effort,
	}
	client.Payer = task.Payer{
		Account:      fmt.Sprintf("%s:%.8x", service.Name, sha256.Sum256([]byte(access.Address+" "+access.Key))),
		Subscription: service.Billing == llm.BySubscription,
	}
	switch {
	case service.Billing == llm.Free:
		client.Payer.Label = "nobody, as " + service.Name + " is your own server"
	case service.Billing == llm.BySubscription:
		client.Payer.Label = "your " + service.Name + " subscription"
	case key.Value != "":
		client.Payer.Label = fmt.Sprintf("the API key %s, from %s", key.Name, key.From)
	case service.Cloud != "" && inDotenv:
		return client, &task.Problem{
			Cause: service.AddressVariable + " in .env does not get your " + service.Cloud + " credentials",
			Try:   "export it, or put " + service.Keys[0] + " beside it",
		}
	case service.Cloud != "":
		client.Payer.Label = "your " + service.Cloud + " account"
	case access.Address != "":
		client.Payer.Label = "whoever runs " + p.Mask(access.Address)
	default:
		return client, &task.Problem{
			Cause: service.Name + " needs a key",
			Try:   "temper auth login " + service.Name + ", or set " + service.Keys[0],
		}
	}
	if client.IgnoresTemperature() {
		p.Notice(fmt.Sprintf("%s on %s takes no temperature, so none is sent", client.Model, service.Name))
	}
	if taken := client.TakenEffort(); taken != choice.Effort {
		p.NoticeOnce(fmt.Sprintf("%s on %s takes no effort %s, so %s is sent", client.Model, service.Name,
			choice.Effort, cmp.Or(taken, "none")))
	}
	client.Prices, err = p.Prices()
	if err == nil {
		client.Provider, err = service.Open(access)
	}
	return client, err
}
