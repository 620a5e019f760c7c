package app

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"temper/internal/config"
	"temper/internal/llm"
	"temper/internal/task"
)

// service returns the provider with this name. With none, it is the one that the user has chosen or set up,
// or else one that a subscription covers, if its program is installed.
func (a *App) service(name string) (llm.Service, error) {
	if name = strings.ToLower(cmp.Or(name, a.loaded.Provider.Name)); name != "" {
		var names []string
		for _, service := range a.Services {
			if names = append(names, service.Name); service.Name == name || service.Name == "github-"+name {
				return service, nil
			}
		}
		return llm.Service{}, task.Invalid("there is no provider "+name, "one of "+strings.Join(names, ", "))
	}
	if service, configured := a.configuredService(); configured {
		return service, nil
	}
	if service, err := a.service("claude-code"); err == nil && a.has("claude") {
		return service, nil
	}
	return llm.Service{}, errNoProvider
}

var errNoProvider = &task.Problem{
	Cause: "no provider is set up",
	Try:   "temper config; or set a key such as OPENAI_API_KEY; or start Ollama and pass --provider ollama",
}

// configuredService returns the first provider that has a key or an address, and whether the user has one at all.
func (a *App) configuredService() (llm.Service, bool) {
	for _, service := range a.Services {
		if access, _ := a.access(service); access.Key != "" || access.Address != "" && service.Billing == llm.Free {
			return service, true
		}
	}
	return llm.Service{}, a.loaded.Provider.Name != ""
}

// client opens a provider. It contacts nothing yet.
func (a *App) client(choice config.Provider) (llm.Client, error) {
	service, err := a.service(choice.Name)
	if err != nil {
		return llm.Client{}, err
	}
	access, key := a.access(service)
	client := llm.Client{Service: service, Model: service.Resolve(choice.Model), Temperature: choice.Temperature}
	client.Payer = task.Payer{
		Account: fmt.Sprintf("%s:%.8x", service.Name, sha256.Sum256([]byte(access.Address+" "+access.Key))), Subscription: service.Billing == llm.BySubscription,
	}
	switch {
	case service.Billing == llm.Free:
		client.Payer.Label = "nobody, as " + service.Name + " is your own server"
	case service.Billing == llm.BySubscription:
		client.Payer.Label = "your " + service.Name + " subscription"
	case key.value != "":
		client.Payer.Label = fmt.Sprintf("the API key %s, from %s", key.name, key.from)
	case access.Address != "":
		client.Payer.Label = "whoever runs " + access.Address
	default:
		return client, &task.Problem{Cause: service.Name + " needs a key", Try: "temper auth login " + service.Name + ", or set " + service.Keys[0]}
	}
	if client.IgnoresTemperature() {
		a.notify(fmt.Sprintf("%s on %s takes no temperature, so none is sent", client.Model, service.Name))
	}
	if client.Prices, err = a.prices(); err == nil {
		client.Provider, err = service.Open(access)
	}
	return client, err
}
