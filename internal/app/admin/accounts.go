// Package admin sets Temper up and keeps it in order: providers, secrets, profiles, prices, backups, pruning and
// upgrades. It starts no task.
package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/llm"
	"temper/internal/task"
)

// An Account is a provider as the user has set it up. Nothing is contacted to tell.
type Account struct {
	Name    string `json:"name"`
	Default bool   `json:"default"`
	// Status says in words what it has, or lacks.
	Status  string `json:"status"`
	Model   string `json:"model"`
	Address string `json:"address,omitempty"`
	// KeyVariable is the variable for its key, and is empty if it takes none. HasKey is whether the user has one.
	KeyVariable string `json:"key_variable,omitempty"`
	HasKey      bool   `json:"has_key"`
	// Cloud names the cloud whose usual credentials it takes where there is no key.
	Cloud string `json:"cloud,omitempty"`
	// Login is the command that signs in to it, if it has a sign-in of its own.
	Login []string `json:"login,omitempty"`
}

// Accounts lists the providers.
func Accounts(p *scope.Project) ([]Account, error) {
	p.Notice(p.Settings.Notices...)
	chosen, err := p.Service("")
	if err != nil && p.Settings.Provider.Name != "" {
		p.Notice(err.Error())
	}
	accounts := make([]Account, len(p.Services))
	for i, service := range p.Services {
		accounts[i] = describeAccount(p, service, service.Name == chosen.Name)
	}
	return accounts, nil
}

// FindAccount returns the named provider, or with no name the one in use.
func FindAccount(p *scope.Project, name string) (Account, error) {
	service, err := p.Service(name)
	chosen, _ := p.Service("")
	return describeAccount(p, service, service.Name == chosen.Name), err
}

func describeAccount(p *scope.Project, service llm.Service, chosen bool) Account {
	access, key := p.Access(service)
	account := Account{
		Name: service.Name, Default: chosen, Model: service.Model, Address: p.Mask(access.Address),
		HasKey: key.Value != "", Login: service.Login, Cloud: service.Cloud,
	}
	if chosen {
		account.Model = service.Resolve(p.Settings.Provider.Model)
	}
	if len(service.Keys) > 0 {
		account.KeyVariable = service.Keys[0]
	}
	switch {
	case account.HasKey:
		account.Status = fmt.Sprintf("key %s, from %s", abbreviateSecret(access.Key), key.From)
	case service.Login != nil && p.HasProgram(service.Login[0]):
		account.Status = "uses the sign-in of " + service.Login[0]
	case service.Login != nil:
		account.Status = service.Login[0] + " is not installed"
	case service.Billing == llm.Free:
		account.Status = "needs no key"
	case service.Cloud != "":
		account.Status = "uses your " + service.Cloud + " credentials"
	default:
		account.Status = "no key"
	}
	return account
}

// A Setup is what a user gives for a provider. What it leaves empty stays as it is.
type Setup struct {
	config.Provider
	Token, Address string
	// Default makes it the default also where another is.
	Default bool
}

// SetUp stores a provider's key and settings. It becomes the default if there was none, or if it is given a model.
func SetUp(ctx context.Context, p *scope.Project, s Setup) (Account, error) {
	account, err := FindAccount(p, s.Name)
	switch {
	case err != nil:
		return account, err
	case s.Token != "" && account.KeyVariable == "":
		return account, task.Invalid(account.Name+" takes no key", "leave out --token")
	case s.Address != "" && !config.IsAddress(s.Address):
		return account, task.Invalid("an address starts with http:// or https://", "")
	}
	own, err := config.LoadOwn(p.Paths)
	if err != nil {
		return account, err
	}
	s.Name = account.Name
	chosen := s.Default || own.Provider.Name == "" || s.Model != ""
	if s.Temperature != nil && !chosen && own.Provider.Name != s.Name {
		return account, task.Invalid("only the default provider has a temperature", "add --as-default")
	}
	if s.Token != "" {
		if err := storeKey(p, s, own.Addresses[s.Name]); err != nil {
			return account, err
		}
	}
	changes := config.Changes{}
	if s.Address != "" {
		changes["addresses."+account.Name] = config.Literal(s.Address)
	}
	if s.Effort != "" {
		changes["effort"] = config.Literal(string(s.Effort))
	}
	if chosen || s.Temperature != nil {
		changes.Choose(own.Provider.Under(s.Provider))
	}
	return editSettings(ctx, p, account.Name, changes)
}

// storeKey stores a provider's key, for the address that comes with it or that the user's settings have, if any.
func storeKey(p *scope.Project, s Setup, usual string) error {
	service, err := p.Service(s.Name)
	if err != nil {
		return err
	}
	// An address in the environment is the one in use, and takes the key that the environment would have.
	if p.Env[service.AddressVariable] != "" {
		usual = ""
	}
	name := scope.StoredKeyName(service, cmp.Or(s.Address, usual))
	if _, err := SetSecret(p.User, name, s.Token); err != nil {
		return err
	}
	if p.OwnEnv()[name] != "" {
		p.Notice(name + " is set in the environment, which wins over the stored key")
	}
	return nil
}

// RemoveAccount forgets a provider's stored key and its address, and that it is the default.
func RemoveAccount(ctx context.Context, p *scope.Project, name string) (Account, error) {
	account, err := FindAccount(p, name)
	if err != nil {
		return account, err
	}
	own, err := config.LoadOwn(p.Paths)
	if err != nil {
		return account, err
	}
	service, err := p.Service(account.Name)
	if err != nil {
		return account, err
	}
	stored, err := p.Vault().Entries()
	if err != nil {
		return account, err
	}
	for _, name := range task.Union([]string{
		account.KeyVariable, scope.StoredKeyName(service, own.Addresses[account.Name]),
	}) {
		if _, isStored := stored[name]; !isStored {
			continue
		}
		if err := p.Vault().Delete(name); err != nil {
			return account, err
		}
	}
	changes := config.Changes{"addresses." + account.Name: ""}
	if own.Provider.Name == account.Name {
		changes["provider.name"], changes["provider.model"] = "", ""
	}
	return editSettings(ctx, p, account.Name, changes)
}

// editSettings edits the user's settings, and returns the provider as it then stands.
func editSettings(ctx context.Context, p *scope.Project, provider string, changes config.Changes) (Account, error) {
	if err := config.Edit(p.Paths.UserFile(), changes); err != nil {
		return Account{}, err
	}
	p, err := p.Reread(ctx)
	if err != nil {
		return Account{}, err
	}
	return FindAccount(p, provider)
}

// Models asks a provider which models it has.
func Models(ctx context.Context, p *scope.Project, name string) ([]string, error) {
	client, err := p.Client(config.Provider{Name: name})
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithTimeoutCause(ctx, time.Minute,
		errors.New(client.Service.Name+" did not answer within a minute"))
	defer stop()
	models, err := client.Provider.Models(ctx)
	slices.Sort(models)
	return append([]string{}, models...), client.Explain(task.CauseOr(ctx, err))
}
