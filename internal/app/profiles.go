package app

import (
	"context"

	"temper/internal/config"
)

// Settings returns every setting as it stands, with where it came from.
func (a *App) Settings(ctx context.Context) ([]config.Value, error) {
	if err := a.consult(ctx); err != nil {
		return nil, err
	}
	a.notifyAll(a.loaded.Notices)
	values := a.loaded.Values()
	for i := range values {
		values[i].Value = a.Mask(values[i].Value)
	}
	return values, nil
}

// A Profile is a named set of settings.
type Profile struct {
	Name     string `json:"name"`
	Active   bool   `json:"active"`
	Provider string `json:"provider,omitempty"`
	Model    string `json:"model,omitempty"`
	File     string `json:"file"`
}

// Profiles lists the user's profiles.
func (a *App) Profiles(ctx context.Context) ([]Profile, error) {
	if err := a.look(ctx); err != nil {
		return nil, err
	}
	if err := a.useProfile(); err != nil {
		a.notify(err.Error())
	}
	var profiles []Profile
	for _, name := range a.paths.Profiles() {
		paths, _ := a.paths.WithProfile(name)
		own, err := config.LoadOwn(paths)
		if err != nil {
			a.notify(err.Error())
		}
		profiles = append(profiles, Profile{Name: name, Active: paths == a.paths, Provider: own.Provider.Name, Model: own.Provider.Model, File: paths.UserFile()})
	}
	return profiles, nil
}

// CreateProfile saves the provider and models that are chosen now under a name. It takes nothing from the project.
func (a *App) CreateProfile(ctx context.Context, name string) ([]Profile, error) {
	if err := a.look(ctx); err != nil {
		return nil, err
	}
	if err := a.useProfile(); err != nil {
		return nil, err
	}
	own, err := config.LoadOwn(a.paths)
	if err != nil {
		return nil, err
	}
	if err := own.Override(a.Env, a.Provider); err != nil {
		return nil, err
	}
	if own.Provider.Name != "" {
		if _, err := a.service(own.Provider.Name); err != nil {
			return nil, err
		}
	}
	paths, err := a.paths.CreateProfile(name)
	if err != nil {
		return nil, err
	}
	changes := config.Changes{"default_model": config.Literal(own.Model)}
	changes.Choose(own.Provider)
	if err := config.Edit(paths.UserFile(), changes); err != nil {
		return nil, err
	}
	return a.Profiles(ctx)
}

// UseProfile switches to a profile.
func (a *App) UseProfile(ctx context.Context, name string) ([]Profile, error) {
	if err := a.look(ctx); err != nil {
		return nil, err
	}
	if err := a.paths.UseProfile(name); err != nil {
		return nil, err
	}
	return a.Profiles(ctx)
}
