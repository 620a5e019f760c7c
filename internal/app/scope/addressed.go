package scope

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

// A Key is a key, with its name and where it is kept. Its zero value is no key.
type Key struct{ Value, Name, From string }

// An addressed key is one that the project's .env has beside an address.
type addressed struct {
	address string
	key     Key
}

// Access returns how the user reaches a provider, and the key that this takes.
func (p *Project) Access(service llm.Service) (llm.Access, Key) {
	address := cmp.Or(p.Env[service.AddressVariable], p.Settings.Addresses[service.Name])
	var key Key
	for _, name := range service.Keys {
		if p.Env[name] != "" && key.Value == "" {
			key = Key{p.Env[name], name, p.whereIs(name)}
		}
	}
	own, inDotenv := p.keys.addressed[service.Name]
	if inDotenv {
		address, key = own.address, own.key
	}
	if name := StoredKeyName(service, address); isForAddress(name) && p.keys.stored[name] != "" && own.key.Value == "" {
		key = Key{p.keys.stored[name], name, p.whereIs(name)}
	}
	access := llm.Access{
		Key: strings.TrimSpace(key.Value), Address: address, Env: p.Env, ToolVariables: p.Stacks.Variables(),
	}
	if service.Headers != nil && !inDotenv { // They may hold a key too.
		access.Headers = service.Headers(p.Env)
	}
	return access, key
}

// addressKeyPrefix starts the names of the stored keys that are for one address.
const addressKeyPrefix = "PROVIDER_KEY_FOR_"

func isForAddress(name string) bool { return strings.HasPrefix(name, addressKeyPrefix) }

var notInName = lazy.Regexp(`[^A-Z0-9]+`)

// StoredKeyName returns the name under which a provider's key is stored for an address, or with none for its usual
// one. It is empty for a provider that takes no key.
func StoredKeyName(service llm.Service, address string) string {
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
func (p *Project) takeAddressed(given proc.Env) map[string]addressed {
	taken := map[string]addressed{}
	for _, service := range p.Services {
		address, chosen := p.keys.dotenv[service.AddressVariable], p.Env[service.AddressVariable]
		if len(service.Keys) == 0 || address == "" || address == chosen {
			continue
		}
		own := addressed{address: address}
		for _, name := range service.Keys {
			if given[name] != "" && own.key.Value == "" {
				own.key = Key{given[name], name, ".env"}
			}
			delete(given, name)
		}
		switch {
		case given[service.AddressVariable] != "" && chosen == "":
			taken[service.Name] = own
			if name := service.Keys[0]; own.key.Value == "" && p.Env[name]+p.keys.stored[name] != "" {
				notice := service.AddressVariable + " in .env does not get your " + name + ", only a key beside it"
				p.Settings.Notices = append(p.Settings.Notices, notice)
			}
		case own.key.Value != "":
			notice := own.key.Name + " in .env is for the " + service.AddressVariable + " beside it, which is not used"
			p.Settings.Notices = append(p.Settings.Notices, notice)
		}
		delete(given, service.AddressVariable)
	}
	return taken
}
