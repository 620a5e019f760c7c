package admin

import (
	"temper/internal/app/scope"
	"temper/internal/config"
)

// A Profile is a named set of settings.
type Profile struct {
	Name     string `json:"name"`
	Active   bool   `json:"active"`
	Provider string `json:"provider,omitempty"`
	Model    string `json:"model,omitempty"`
	File     string `json:"file"`
}

// Profiles lists the user's profiles.
func Profiles(u *scope.User) ([]Profile, error) {
	active, err := u.WithProfile(u.Paths)
	if err != nil {
		u.Notice(err.Error())
	}
	var profiles []Profile
	for _, name := range u.Paths.Profiles() {
		paths, _ := u.Paths.WithProfile(name)
		own, err := config.LoadOwn(paths)
		if err != nil {
			u.Notice(err.Error())
		}
		profiles = append(profiles, Profile{
			Name: name, Active: paths == active, Provider: own.Provider.Name, Model: own.Provider.Model,
			File: paths.UserFile(),
		})
	}
	return profiles, nil
}

// CreateProfile saves the provider and models that are chosen now under a name. It takes nothing from the project.
func CreateProfile(u *scope.User, name string) ([]Profile, error) {
	own, err := u.OwnSettings()
	if err != nil {
		return nil, err
	}
	if err := own.Override(u.Env, u.Provider); err != nil {
		return nil, err
	}
	if own.Provider.Name != "" {
		if _, err := u.NamedService(own.Provider.Name); err != nil {
			return nil, err
		}
	}
	paths, err := u.Paths.CreateProfile(name)
	if err != nil {
		return nil, err
	}
	changes := config.Changes{"default_model": config.Literal(own.Model)}
	changes.Choose(own.Provider)
	if err := config.Edit(paths.UserFile(), changes); err != nil {
		return nil, err
	}
	return Profiles(u)
}

// UseProfile switches to a profile.
func UseProfile(u *scope.User, name string) ([]Profile, error) {
	if err := u.Paths.UseProfile(name); err != nil {
		return nil, err
	}
	return Profiles(u)
}

// Settings returns every setting as it stands, with where it came from.
func Settings(p *scope.Project) ([]config.Value, error) {
	p.Notice(p.Settings.Notices...)
	values := p.Settings.Values()
	for i := range values {
		values[i].Value = p.Mask(values[i].Value)
	}
	return values, nil
}
