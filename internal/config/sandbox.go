package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/sandbox/gateway"
	"temper/internal/task"
)

// Confinement is the [sandbox] section.
type Confinement struct {
	Backend   string   `toml:"backend"`
	Network   string   `toml:"network"`
	Hosts     []string `toml:"allow_hosts"`
	Read      []string `toml:"read"`
	Write     []string `toml:"write"`
	Image     string   `toml:"image"`
	Volume    string   `toml:"volume"`
	Memory    string   `toml:"memory"`
	Processes int      `toml:"processes"`
}

func defaultConfinement() Confinement {
	return Confinement{
		Backend: task.SandboxAuto, Image: "temper/sandbox:latest", Volume: "temper-credentials", Processes: 4096,
	}
}

// Services is the [services] section.
type Services struct {
	Start []string `toml:"start"`
	Stop  []string `toml:"stop"`
	Ports []string `toml:"ports"`
}

var (
	size       = lazy.Regexp(`^[1-9]\d*[mgMG]$`)
	portName   = lazy.Regexp(`^[A-Za-z_]\w*$`)
	dockerName = lazy.Regexp(`^[a-zA-Z0-9][\w.-]+$`)
)

// Fault returns a key whose value cannot be used, and what is wrong with it. Both are empty if there is none.
func (c Confinement) Fault() (key, fault string) {
	relative := func(path string) bool { return !filepath.IsAbs(path) && !strings.HasPrefix(path, "~/") }
	networks := []string{"", task.NetworkPrivate, task.NetworkHost, task.NetworkBridge, task.NetworkNone}
	noHost := slices.IndexFunc(c.Hosts, func(host string) bool { return !gateway.IsHost(host) })
	switch {
	case !slices.Contains([]string{
		task.SandboxAuto, task.SandboxAny, task.SandboxNative, task.SandboxDocker, task.SandboxOff,
	}, c.Backend):
		return "backend", fmt.Sprintf("must be native, docker, on, auto or off, not %q", c.Backend)
	case !slices.Contains(networks, c.Network):
		return "network", fmt.Sprintf("must be private, host, bridge or none, not %q", c.Network)
	case noHost >= 0:
		return "allow_hosts", fmt.Sprintf("takes names such as pypi.org, *.example.com or db:5432, which %q is not",
			c.Hosts[noHost])
	case slices.ContainsFunc(c.Read, relative):
		return "read", "takes paths that start with / or ~/"
	case slices.ContainsFunc(c.Write, relative):
		return "write", "takes paths that start with / or ~/"
	case c.Image == "" || strings.HasPrefix(c.Image, "-"):
		return "image", "must be the name of an image"
	case c.Volume != defaultConfinement().Volume && !dockerName().MatchString(c.Volume):
		return "volume", "must be the name of a volume"
	case c.Memory != "" && !size().MatchString(c.Memory):
		return "memory", `must be a size such as "512m" or "8g"`
	case c.Processes < 1:
		return "processes", "must be at least 1"
	}
	return "", ""
}

// sandboxFault is validate for the [sandbox] and [services] sections.
func (s Settings) sandboxFault() (key, fault string) {
	if key, fault := s.Confinement.Fault(); key != "" {
		return "sandbox." + key, fault
	}
	if slices.ContainsFunc(s.Services.Ports, func(name string) bool { return !portName().MatchString(name) }) {
		return "services.ports", `takes the names of variables, such as "DB_PORT"`
	}
	return "", ""
}
