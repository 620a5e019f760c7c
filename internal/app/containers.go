package app

import (
	"cmp"
	"context"
	"fmt"

	"temper/internal/sandbox"
	"temper/internal/task"
)

// SandboxStatus says which back ends work, and what Temper has made in Docker.
type SandboxStatus struct {
	// Default says what would confine a task that is started with no flag.
	Default string       `json:"default"`
	Native  Availability `json:"native"`
	Docker  Availability `json:"docker"`
	// The rest is left out unless Docker answers.
	Image      *Availability `json:"image,omitempty"`
	Login      *Availability `json:"login,omitempty"`
	Containers []string      `json:"containers,omitempty"`
}

// An Availability is whether something can be used, with what it is or why not.
type Availability struct {
	Ready  bool   `json:"ready"`
	Detail string `json:"detail"`
}

func availability(what string, err error) Availability {
	if err != nil {
		return Availability{Detail: err.Error()}
	}
	return Availability{Ready: true, Detail: what}
}

func (a *App) volume(name, image string) sandbox.Volume {
	s := a.loaded.Confinement
	return sandbox.Volume{Docker: sandbox.Docker{Env: a.Env}, Name: cmp.Or(name, s.Volume), Image: cmp.Or(image, s.Image)}
}

// SandboxStatus looks, and changes nothing.
func (a *App) SandboxStatus(ctx context.Context) (SandboxStatus, error) {
	if err := a.consult(ctx); err != nil {
		return SandboxStatus{}, err
	}
	v := a.volume("", "")
	version, err := v.Version(ctx)
	status := SandboxStatus{Native: availability("bubblewrap", sandbox.CheckNative(ctx, a.Env, a.paths.State)), Docker: availability("version "+version, err)}
	chosen, err := a.chooseSandbox(ctx, Confining{}, false)
	if status.Default = availability(describeSandbox(chosen), err).Detail; !status.Docker.Ready {
		return status, nil
	}
	_, err = v.ImageID(ctx, v.Image)
	status.Image, status.Login = new(availability(v.Image, err)), &Availability{Detail: "there is no volume " + v.Name}
	if v.Exists(ctx) {
		status.Login = &Availability{Ready: true, Detail: "the volume " + v.Name}
	}
	status.Containers, err = v.Made(ctx, sandbox.Containers)
	return status, err
}

// A Made is an image or a volume that is now there.
type Made struct {
	Name string `json:"name"`
}

// BuildSandbox builds the Docker sandbox's image, on another base image if one is named.
func (a *App) BuildSandbox(ctx context.Context, image, base string, t sandbox.Terminal) (Made, error) {
	if err := a.consult(ctx); err != nil {
		return Made{}, err
	}
	v := a.volume("", image)
	if err := v.Build(ctx, v.Image, base, t); err != nil {
		return Made{}, fmt.Errorf("%s could not be built: %w", v.Image, err)
	}
	return Made{v.Image}, nil
}

// SandboxLogin lets the user sign in to Claude Code in a container, and keeps the login in a volume.
func (a *App) SandboxLogin(ctx context.Context, image, volume string, t sandbox.Terminal, interactive bool) (Made, error) {
	if err := a.consult(ctx); err != nil {
		return Made{}, err
	}
	s, v := a.loaded.Confinement, a.volume(volume, image)
	s.Volume, s.Image = v.Name, v.Image
	if key, fault := s.Fault(); key != "" {
		return Made{}, task.Invalid("--"+key+" "+fault, "")
	}
	if _, err := v.ImageID(ctx, v.Image); err != nil {
		return Made{}, &task.Problem{Cause: err.Error(), Try: "start Docker, and run temper sandbox build"}
	}
	if err := v.Talk(ctx, task.NetworkBridge, t, interactive, "claude", "auth", "login"); err != nil {
		return Made{}, fmt.Errorf("signing in did not succeed: %w", err)
	}
	if v.Name != a.loaded.Confinement.Volume {
		a.notify(fmt.Sprintf("tasks use this login once volume = %q is under [sandbox] in your settings", v.Name))
	}
	return Made{v.Name}, nil
}

// Cleaned is what CleanSandbox removed.
type Cleaned map[sandbox.Kind][]string

// CleanSandbox removes the things of those kinds that Temper made in Docker, and returns them.
func (a *App) CleanSandbox(ctx context.Context, kinds ...sandbox.Kind) (Cleaned, error) {
	docker, removed := sandbox.Docker{Env: a.Env}, Cleaned{}
	for _, kind := range kinds {
		names, err := docker.Made(ctx, kind)
		if err != nil {
			return nil, err
		}
		if err := docker.Remove(ctx, kind, names); err != nil {
			return nil, err
		}
		removed[kind] = append([]string{}, names...)
	}
	return removed, nil
}
