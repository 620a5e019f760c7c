package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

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
	// Login is the command that signs in to it, if it has a sign-in of its own.
	Login []string `json:"login,omitempty"`
}

// Accounts lists the providers.
func (a *App) Accounts(ctx context.Context) ([]Account, error) {
	if err := a.consult(ctx); err != nil {
		return nil, err
	}
	a.notifyAll(a.loaded.Notices)
	chosen, err := a.service("")
	if err != nil && a.loaded.Provider.Name != "" {
		a.notify(err.Error())
	}
	accounts := make([]Account, len(a.Services))
	for i, service := range a.Services {
		accounts[i] = a.account(service, service.Name == chosen.Name)
	}
	return accounts, nil
}

// Account returns the named provider, or with no name the one in use.
func (a *App) Account(ctx context.Context, name string) (Account, error) {
	if err := a.consult(ctx); err != nil {
		return Account{}, err
	}
	service, err := a.service(name)
	chosen, _ := a.service("")
	return a.account(service, service.Name == chosen.Name), err
}

func (a *App) account(service llm.Service, chosen bool) Account {
	access, key := a.access(service)
	account := Account{
		Name: service.Name, Default: chosen, Model: service.Model, Address: a.Mask(access.Address),
		HasKey: key.value != "", Login: service.Login,
	}
	if chosen {
		account.Model = service.Resolve(a.loaded.Provider.Model)
	}
	if len(service.Keys) > 0 {
		account.KeyVariable = service.Keys[0]
	}
	switch {
	case account.HasKey:
		account.Status = fmt.Sprintf("key %s, from %s", hint(access.Key), key.from)
	case service.Login != nil && a.has(service.Login[0]):
		account.Status = "uses the sign-in of " + service.Login[0]
	case service.Login != nil:
		account.Status = service.Login[0] + " is not installed"
	case service.Billing == llm.Free:
		account.Status = "needs no key"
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
func (a *App) SetUp(ctx context.Context, s Setup) (Account, error) {
	account, err := a.Account(ctx, s.Name)
	switch {
	case err != nil:
		return account, err
	case s.Token != "" && account.KeyVariable == "":
		return account, task.Invalid(account.Name+" takes no key", "leave out --token")
	case s.Address != "" && !config.IsAddress(s.Address):
		return account, task.Invalid("an address starts with http:// or https://", "")
	}
	own, err := config.LoadOwn(a.paths)
	if err != nil {
		return account, err
	}
	s.Name = account.Name
	chosen := s.Default || own.Provider.Name == "" || s.Model != ""
	if s.Temperature != nil && !chosen && own.Provider.Name != s.Name {
		return account, task.Invalid("only the default provider has a temperature", "add --as-default")
	}
	if s.Token != "" {
		if err := a.storeKey(ctx, s, own.Addresses[s.Name]); err != nil {
			return account, err
		}
	}
	changes := config.Changes{}
	if s.Address != "" {
		changes["addresses."+account.Name] = config.Literal(s.Address)
	}
	if chosen || s.Temperature != nil {
		changes.Choose(own.Provider.Under(s.Provider))
	}
	return a.change(ctx, account.Name, changes)
}

// storeKey stores a provider's key, for the address that comes with it or that the user's settings have, if any.
func (a *App) storeKey(ctx context.Context, s Setup, usual string) error {
	service, err := a.service(s.Name)
	if err != nil {
		return err
	}
	// An address in the environment is the one in use, and takes the key that the environment would have.
	if a.Env[service.AddressVariable] != "" {
		usual = ""
	}
	name := storedKeyName(service, cmp.Or(s.Address, usual))
	if _, err := a.SetSecret(ctx, name, s.Token); err != nil {
		return err
	}
	if a.Env[name] != "" && a.keys.from[name] == "" {
		a.notify(name + " is set in the environment, which wins over the stored key")
	}
	return nil
}

// RemoveAccount forgets a provider's stored key and its address, and that it is the default.
func (a *App) RemoveAccount(ctx context.Context, name string) (Account, error) {
	account, err := a.Account(ctx, name)
	if err != nil {
		return account, err
	}
	own, err := config.LoadOwn(a.paths)
	if err != nil {
		return account, err
	}
	service, err := a.service(account.Name)
	if err != nil {
		return account, err
	}
	for _, name := range union([]string{account.KeyVariable, storedKeyName(service, own.Addresses[account.Name])}) {
		if _, stored := a.keys.stored[name]; !stored {
			continue
		}
		if err := a.vault().Delete(name); err != nil {
			return account, err
		}
	}
	changes := config.Changes{"addresses." + account.Name: ""}
	if own.Provider.Name == account.Name {
		changes["provider.name"], changes["provider.model"] = "", ""
	}
	return a.change(ctx, account.Name, changes)
}

// change edits the user's settings, and returns the provider as it then stands.
func (a *App) change(ctx context.Context, provider string, changes config.Changes) (Account, error) {
	if err := config.Edit(a.paths.UserFile(), changes); err != nil {
		return Account{}, err
	}
	return a.Account(ctx, provider)
}

// Models asks a provider which models it has.
func (a *App) Models(ctx context.Context, name string) ([]string, error) {
	if err := a.consult(ctx); err != nil {
		return nil, err
	}
	client, err := a.client(config.Provider{Name: name})
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithTimeoutCause(ctx, time.Minute, errors.New(client.Service.Name+" did not answer within a minute"))
	defer stop()
	models, err := client.Provider.Models(ctx)
	slices.Sort(models)
	return append([]string{}, models...), client.Explain(task.CauseOr(ctx, err))
}
