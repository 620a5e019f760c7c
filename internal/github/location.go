package github

import (
	"bytes"
	"context"
	"io"
	"net/url"
	"strings"

	"temper/internal/lazy"
	"temper/internal/proc"
)

// A Location is a repository on a host. It has no Host where the text that it is from names none.
type Location struct {
	Host Host
	Name Name
}

var (
	// scpLike is how git takes a remote over SSH that has no scheme.
	scpLike  = lazy.Regexp(`^(?:[^/@]+@)?([^/:@]+):(.*)$`)
	withHost = lazy.Regexp(`^([\w.-]+(?::\d+)?)/([^/]+/[^/]+)$`)
	lastTwo  = lazy.Regexp(`([^/:]+/[^/:]+?)(?:\.git)?/?$`)
)

// Locate reads a repository as gh's --repo does: OWNER/REPO, HOST/OWNER/REPO or an address.
func (hs Hosts) Locate(ctx context.Context, text string) (Location, bool) {
	var at Location
	if parts := withHost().FindStringSubmatch(text); parts != nil {
		at.Host, text = hs.Named(parts[1]), parts[2]
	} else if strings.Contains(text, ":") {
		return hs.LocateRemote(ctx, text)
	}
	var valid bool
	at.Name, valid = ParseName(text)
	return at, valid
}

// LocateRemote reads the address of a git remote. A folder has a name, and no host.
func (hs Hosts) LocateRemote(ctx context.Context, remote string) (Location, bool) {
	var at Location
	if address, err := url.Parse(remote); err == nil && address.Host != "" {
		remote = address.Path
		if address.Scheme == "http" || address.Scheme == "https" {
			at.Host = hs.Named(address.Host)
		} else {
			at.Host = hs.overSSH(ctx, address.Hostname())
		}
	} else if parts := scpLike().FindStringSubmatch(remote); parts != nil && !strings.Contains(remote, "://") {
		at.Host, remote = hs.overSSH(ctx, parts[1]), parts[2]
	} else if strings.Contains(remote, "://") && !strings.HasPrefix(remote, "file://") {
		return at, false
	}
	parts := lastTwo().FindStringSubmatch(remote)
	if parts == nil {
		return at, false
	}
	var valid bool
	at.Name, valid = ParseName(parts[1])
	return at, valid
}

// overSSH returns the host that ssh reaches by a name, which may be an alias from its settings.
func (hs Hosts) overSSH(ctx context.Context, name string) Host {
	if host, known := hs.known(name); known {
		return host
	}
	ssh, installed := hs.Env.LookPath("ssh")
	if !installed {
		return hs.Named(name)
	}
	var settings bytes.Buffer
	// This prints the settings, and connects to nothing. If it fails, the name stands.
	_, _ = proc.ExecHere(ctx, proc.Command{
		Argv: []string{ssh, "-G", "--", name}, Env: hs.Env.List(), Stdout: &settings, Stderr: io.Discard,
	})
	for line := range strings.Lines(settings.String()) {
		if target, found := strings.CutPrefix(strings.TrimSpace(line), "hostname "); found {
			name = target
		}
	}
	host, _ := hs.known(name)
	return host
}

// known returns the host with a name that has no port, and whether it is github.com or one that a variable names.
func (hs Hosts) known(name string) (Host, bool) {
	for _, host := range []Host{hs.Chosen(), hs.Configured()} {
		if strings.EqualFold((&url.URL{Host: host.Name}).Hostname(), name) {
			return host, true
		}
	}
	host := hs.Named(name)
	return host, host.IsPublic()
}
