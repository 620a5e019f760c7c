package github

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/url"
	"strings"

	"temper/internal/proc"
	"temper/internal/task"
)

// A Host is one GitHub: github.com, a tenant of ghe.com, or an Enterprise Server. Its zero value is none.
type Host struct {
	// Name is as in the address of a page, with the port if there is one.
	Name string
	// API is the address of its REST API.
	API string
}

const publicHost = "github.com"

// hostNamed returns the host with this name, whose API is in the usual place.
func hostNamed(name string) Host {
	name = strings.TrimSuffix(strings.ToLower(name), ":443")
	switch {
	case name == "":
		return Host{}
	case name == publicHost || strings.HasSuffix(name, "."+publicHost):
		return Host{publicHost, "https://api." + publicHost}
	case strings.HasSuffix(name, ".ghe.com"):
		labels := strings.Split(name, ".")
		name = strings.Join(labels[len(labels)-3:], ".")
		return Host{name, "https://api." + name}
	}
	return Host{name, "https://" + name + "/api/v3"}
}

// IsPublic reports whether this is github.com.
func (h Host) IsPublic() bool { return h.Name == publicHost }

func (h Host) isServer() bool {
	return h.Name != "" && !h.IsPublic() && !strings.HasSuffix(h.Name, ".ghe.com")
}

// hostOf returns the host and port of an address, which may lack its scheme.
func hostOf(address string) string {
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		return parsed.Host
	}
	return strings.Trim(address, "/ ")
}

// Hosts says, from the variables of gh and of GitHub Actions, where each host's API is and which token is for it.
type Hosts struct{ Env proc.Env }

// configured returns the host of GITHUB_API_URL or else GITHUB_SERVER_URL, as in a workflow, or none without them.
func (hs Hosts) configured() Host {
	if hs.Env["GITHUB_API_URL"] == "" {
		return hostNamed(hostOf(hs.Env["GITHUB_SERVER_URL"]))
	}
	api := APIURL(hs.Env)
	return Host{hostNamed(hostOf(webURL(api))).Name, api}
}

// named returns the host with a name.
func (hs Hosts) named(name string) Host {
	host, configured := hostNamed(name), hs.configured()
	if host.Name == configured.Name {
		return configured
	}
	return host
}

func (hs Hosts) ghHost() Host { return hs.named(hostOf(hs.Env["GH_HOST"])) }

// chosen returns the host that the variables choose for a repository which names none. There may be none.
func (hs Hosts) chosen() Host { return cmp.Or(hs.ghHost(), hs.configured()) }

// Default is chosen, or else github.com.
func (hs Hosts) Default() Host { return cmp.Or(hs.chosen(), hs.named(publicHost)) }

// A tokenVariable is a variable that may hold a token, with the one host that this token is for.
type tokenVariable struct {
	name string
	host Host
}

// tokenVariables returns them in gh's order. gh itself sends an Enterprise token to any server that an address names.
// Here it needs a variable to say whose it is, as addresses are pasted and remotes are cloned.
func (hs Hosts) tokenVariables() []tokenVariable {
	configured, public := hs.configured(), hostNamed(publicHost)
	var server, cloud Host
	if configured.isServer() {
		server = configured
	}
	if named := hs.ghHost(); named.isServer() {
		server = named
	} else {
		cloud = named
	}
	return []tokenVariable{
		{"GH_ENTERPRISE_TOKEN", server},
		{"GITHUB_ENTERPRISE_TOKEN", server},
		{"GH_TOKEN", cmp.Or(cloud, configured, public)},
		{"GITHUB_TOKEN", cmp.Or(configured, cloud, public)},
	}
}

// token returns the token that is for a host: a variable's, or else the one that gh has stored for it.
func (hs Hosts) token(ctx context.Context, host Host) (string, error) {
	env, cause := hs.Env.With(nil), "there is no token for "+host.Name
	for _, variable := range hs.tokenVariables() {
		token := strings.TrimSpace(env[variable.name])
		if token != "" && variable.host.Name == host.Name {
			return token, nil
		}
		if token != "" {
			cause += "; " + variable.name + " is for " + cmp.Or(variable.host.Name, "the server that GH_HOST names")
		}
		// gh would answer with the variable, whichever host that is for.
		delete(env, variable.name)
	}
	if gh, installed := env.LookPath("gh"); installed {
		var out bytes.Buffer
		argv := []string{gh, "auth", "token", "--hostname", host.Name}
		exit, err := proc.ExecHere(ctx, proc.Command{Argv: argv, Env: env.List(), Stdout: &out, Stderr: io.Discard})
		if token := strings.TrimSpace(out.String()); err == nil && exit == 0 && token != "" {
			return token, nil
		}
	}
	return "", task.Invalid(cause, hs.howToSignIn(host))
}

// howToSignIn returns the advice for a user who has no working token for a host.
func (hs Hosts) howToSignIn(host Host) string {
	set := "GH_HOST=" + host.Name + " and GH_TOKEN"
	if host.isServer() {
		set = "GH_HOST=" + host.Name + " and GH_ENTERPRISE_TOKEN"
	}
	for _, variable := range hs.tokenVariables() {
		if variable.host.Name == host.Name {
			set = variable.name
			break
		}
	}
	advice := "set " + set + ", or run gh auth login --hostname " + host.Name
	if host.isServer() && host != hs.chosen() {
		advice += "; if it is a Gitea or a Forgejo, set GITEA_TOKEN"
	}
	return advice
}
