package app

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"

	"temper/internal/lazy"
	"temper/internal/llm"
	"temper/internal/proc"
)

// A key that was given together with an address goes to that address alone, and such an address gets no other key.
// These keys stay out of the environment, where a coding agent's program would take them for the provider's own.

// A providerKey is a key, with its name and where it is kept. Its zero value is no key.
type providerKey struct{ value, name, from string }

// An addressed key is one that the project's .env has beside an address.
type addressed struct {
	address string
	key     providerKey
}

// access returns how the user reaches a provider, and the key that this takes.
func (a *App) access(service llm.Service) (llm.Access, providerKey) {
	address := cmp.Or(a.Env[service.AddressVariable], a.loaded.Addresses[service.Name])
	var key providerKey
	for _, name := range service.Keys {
		if a.Env[name] != "" && key.value == "" {
			key = providerKey{a.Env[name], name, a.whereIs(name)}
		}
	}
	own, inDotenv := a.keys.addressed[service.Name]
	if inDotenv {
		address, key = own.address, own.key
	}
	if name := storedKeyName(service, address); isForAddress(name) && a.keys.stored[name] != "" && own.key.value == "" {
		key = providerKey{a.keys.stored[name], name, a.whereIs(name)}
	}
	return llm.Access{Key: strings.TrimSpace(key.value), Address: address, Env: a.Env}, key
}

// addressKeyPrefix starts the names of the stored keys that are for one address.
const addressKeyPrefix = "PROVIDER_KEY_FOR_"

func isForAddress(name string) bool { return strings.HasPrefix(name, addressKeyPrefix) }

var notInName = lazy.Regexp(`[^A-Z0-9]+`)

// storedKeyName returns the name under which a provider's key is stored for an address, or with none for its usual
// one. It is empty for a provider that takes no key.
func storedKeyName(service llm.Service, address string) string {
	if len(service.Keys) == 0 {
		return ""
	}
	server, err := url.Parse(strings.TrimSpace(address))
	if err != nil || server.Host == "" {
		return service.Keys[0]
	}
	// The host is there for people to read. The digest tells apart those that read the same.
	host := notInName().ReplaceAllString(strings.ToUpper(server.Host), "_")
	digest := sha256.Sum256([]byte(service.Name + " " + server.Scheme + "://" + strings.ToLower(server.Host)))
	return fmt.Sprintf("%s%.100s_%.6X", addressKeyPrefix, host, digest)
}

// takeAddressed removes, from what the .env gives, each address of a provider that has keys, and its key with it.
// It returns those that apply.
func (a *App) takeAddressed(given proc.Env) map[string]addressed {
	taken := map[string]addressed{}
	for _, service := range a.Services {
		address, chosen := a.keys.dotenv[service.AddressVariable], a.Env[service.AddressVariable]
		if len(service.Keys) == 0 || address == "" || address == chosen {
			continue
		}
		own := addressed{address: address}
		for _, name := range service.Keys {
			if given[name] != "" && own.key.value == "" {
				own.key = providerKey{given[name], name, ".env"}
			}
			delete(given, name)
		}
		switch {
		case given[service.AddressVariable] != "" && chosen == "":
			taken[service.Name] = own
			if name := service.Keys[0]; own.key.value == "" && a.Env[name]+a.keys.stored[name] != "" {
				notice := service.AddressVariable + " in .env does not get your " + name + ", only a key beside it"
				a.loaded.Notices = append(a.loaded.Notices, notice)
			}
		case own.key.value != "":
			notice := own.key.name + " in .env is not used, as the " + service.AddressVariable + " beside it is not"
			a.loaded.Notices = append(a.loaded.Notices, notice)
		}
		delete(given, service.AddressVariable)
	}
	return taken
}
