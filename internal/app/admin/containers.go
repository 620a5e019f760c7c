package admin

import (
	"cmp"
	"context"
	"fmt"

	"temper/internal/app/coding"
	"temper/internal/app/scope"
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

func dockerVolume(p *scope.Project, name, image string) sandbox.Volume {
	s := p.Settings.Confinement
	return sandbox.Volume{
		Docker: sandbox.Docker{Env: p.Env}, Name: cmp.Or(name, s.Volume), Image: cmp.Or(image, s.Image),
	}
}

// DescribeSandboxes looks, and changes nothing.
func DescribeSandboxes(ctx context.Context, p *scope.Project) (SandboxStatus, error) {
	v := dockerVolume(p, "", "")
	version, err := v.Version(ctx)
	status := SandboxStatus{
		Native: availability("bubblewrap", sandbox.CheckNative(ctx, p.Env, p.Paths.State)),
		Docker: availability("version "+version, err),
	}
	chosen, err := coding.DefaultSandbox(ctx, p)
	status.Default = availability(coding.DescribeSandbox(chosen), err).Detail
	if !status.Docker.Ready {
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
func BuildSandbox(ctx context.Context, p *scope.Project, image, base string, t sandbox.Terminal) (Made, error) {
	v := dockerVolume(p, "", image)
	if err := v.Build(ctx, v.Image, base, t); err != nil {
		return Made{}, fmt.Errorf("%s could not be built: %w", v.Image, err)
	}
	return Made{v.Image}, nil
}

// SandboxLogin lets the user sign in to Claude Code in a container, and keeps the login in a volume.
func SandboxLogin(
	ctx context.Context, p *scope.Project, image, volume string, t sandbox.Terminal, interactive bool,
) (Made, error) {
	s, v := p.Settings.Confinement, dockerVolume(p, volume, image)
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
	if v.Name != p.Settings.Confinement.Volume {
		p.Notice(fmt.Sprintf("tasks use this login once volume = %q is under [sandbox] in your settings", v.Name))
	}
	return Made{v.Name}, nil
}

// Cleaned is what CleanSandbox removed.
type Cleaned map[sandbox.Kind][]string

// CleanSandbox removes the things of those kinds that Temper made in Docker, and returns them.
func CleanSandbox(ctx context.Context, c scope.Caller, kinds ...sandbox.Kind) (Cleaned, error) {
	docker, removed := sandbox.Docker{Env: c.Env}, Cleaned{}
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
