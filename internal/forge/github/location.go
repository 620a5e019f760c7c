package github

import (
	"bytes"
	"context"
	"io"
	"net/url"
	"strings"

	"temper/internal/forge"
	"temper/internal/lazy"
	"temper/internal/proc"
)

// A location is a repository on a host. It has no host where the text that it is from names none.
type location struct {
	host Host
	name forge.RepoName
}

var (
	// scpLike is how git takes a remote over SSH that has no scheme.
	scpLike  = lazy.Regexp(`^(?:[^/@]+@)?([^/:@]+):(.*)$`)
	withHost = lazy.Regexp(`^([\w.-]+(?::\d+)?)/([^/]+/[^/]+)$`)
	lastTwo  = lazy.Regexp(`([^/:]+/[^/:]+?)(?:\.git)?/?$`)
)

// locate reads a repository as gh's --repo does: OWNER/REPO, HOST/OWNER/REPO or an address.
func (hs Hosts) locate(ctx context.Context, text string) (location, bool) {
	var at location
	if parts := withHost().FindStringSubmatch(text); parts != nil {
		at.host, text = hs.named(parts[1]), parts[2]
	} else if strings.Contains(text, ":") {
		return hs.locateRemote(ctx, text)
	}
	var valid bool
	at.name, valid = forge.ParseRepoName(text)
	return at, valid
}

// locateRemote reads the address of a git remote. A folder has a name, and no host.
func (hs Hosts) locateRemote(ctx context.Context, remote string) (location, bool) {
	var at location
	if address, err := url.Parse(remote); err == nil && address.Host != "" {
		remote = address.Path
		if address.Scheme == "http" || address.Scheme == "https" {
			at.host = hs.named(address.Host)
		} else {
			at.host = hs.overSSH(ctx, address.Hostname())
		}
	} else if parts := scpLike().FindStringSubmatch(remote); parts != nil && !strings.Contains(remote, "://") {
		at.host, remote = hs.overSSH(ctx, parts[1]), parts[2]
	} else if strings.Contains(remote, "://") && !strings.HasPrefix(remote, "file://") {
		return at, false
	}
	parts := lastTwo().FindStringSubmatch(remote)
	if parts == nil {
		return at, false
	}
	var valid bool
	at.name, valid = forge.ParseRepoName(parts[1])
	return at, valid
}

// overSSH returns the host that ssh reaches by a name, which may be an alias from its settings.
func (hs Hosts) overSSH(ctx context.Context, name string) Host {
	if host, known := hs.known(name); known {
		return host
	}
	ssh, installed := hs.Env.LookPath("ssh")
	if !installed {
		return hs.named(name)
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
	for _, host := range []Host{hs.chosen(), hs.configured()} {
		if strings.EqualFold((&url.URL{Host: host.Name}).Hostname(), name) {
			return host, true
		}
	}
	host := hs.named(name)
	return host, host.IsPublic()
}
