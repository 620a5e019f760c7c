package github

import (
	"bytes"
	"context"
	"io"
	"net/url"
	"strings"

	"temper/internal/forge"
	"temper/internal/proc"
)

// A location is a repository on a host. It has no host where the text that it is from names none.
type location struct {
	host Host
	name forge.RepoName
}

// locate reads a repository as gh's --repo does: OWNER/REPO, HOST/OWNER/REPO or an address.
func (hs Hosts) locate(ctx context.Context, text string) (location, bool) {
	at, valid := forge.ParseLocation(text)
	return hs.place(ctx, at), valid
}

// locateRemote reads the address of a git remote.
func (hs Hosts) locateRemote(ctx context.Context, remote string) (location, bool) {
	at, valid := forge.ParseRemote(remote)
	return hs.place(ctx, at), valid
}

func (hs Hosts) place(ctx context.Context, at forge.Location) location {
	switch {
	case at.Host == "":
		return location{name: at.Name}
	case at.Scheme == "ssh":
		return location{hs.overSSH(ctx, at.Host), at.Name}
	}
	return location{hs.named(at.Host), at.Name}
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
