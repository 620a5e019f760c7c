package registry

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"temper/internal/lazy"
)

// Placeholder is what a tool gets that will not go on without a login of its own.
const Placeholder = "added-by-temper"

// A Mirror is a place that the user's tools download from.
type Mirror struct {
	// Scope has the scheme, the host and the path that the Login is for. The path ends in a slash.
	Scope *url.URL
	Login
	// AccountPaths are the Ecosystem's.
	AccountPaths []string
	// Insecure is true where the user has turned off the check of its certificate.
	Insecure bool
	// FromProject is true for one that a file in the project names. That opens no host or port.
	FromProject bool
}

// A Login is what a mirror knows the user by.
type Login struct {
	Header http.Header
	Query  string
	// KeyPair is a client certificate and its key, as PEM.
	KeyPair []byte
}

// Given reports whether there is a login.
func (l Login) Given() bool { return len(l.Header) > 0 || l.Query != "" || len(l.KeyPair) > 0 }

// Authorization returns the login that is a scheme, such as Bearer, and a token. Without a token it is none.
func Authorization(scheme, token string) Login {
	if token == "" {
		return Login{}
	}
	return Login{Header: http.Header{"Authorization": {strings.TrimSpace(scheme + " " + token)}}}
}

// Basic returns the login that is a name and a password, if there is either.
func Basic(name, password string) Login {
	if name+password == "" {
		return Login{}
	}
	return Authorization("Basic", base64.StdEncoding.EncodeToString([]byte(name+":"+password)))
}

// Mirror is the rule for a mirror's address. It sets any login in it aside, and returns the rest.
func (s *Settings) Mirror(address string) string {
	parsed, login := splitAddress(address)
	if parsed == nil {
		return Plain(address)
	}
	if login.Header == nil && s.ecosystem.Netrc && !s.inProject {
		login.Header = s.netrcLogin(parsed).Header
	}
	s.add(parsed, login)
	return s.withoutSecrets(parsed.String())
}

// Login sets aside the login for a mirror. Of several for one address, the last counts.
func (s *Settings) Login(address string, login Login) {
	if parsed, _ := splitAddress(address); parsed != nil && login.Given() {
		s.add(parsed, login)
	}
}

// Insecure notes that the user's tools check no certificate of a host, which may have a port.
func (s *Settings) Insecure(host string) {
	for i, m := range s.Mirrors {
		if host == m.Scope.Host || host == m.Scope.Hostname() {
			s.Mirrors[i].Insecure = true
		}
	}
}

// Proxy is the rule for the address of a proxy. The tool gets one of the gateway's, which leads on to it.
func (s *Settings) Proxy(address string) string {
	if s.Through == nil || s.inProject || address == "" || address == "false" || address == "null" {
		return ""
	}
	return s.Through(address)
}

func (s *Settings) add(address *url.URL, login Login) {
	// Cargo and pip put the kind of source in front, as in sparse+https.
	scheme := address.Scheme[strings.LastIndex(address.Scheme, "+")+1:]
	if scheme != "http" && scheme != "https" {
		return
	}
	dir := path.Clean("/" + address.Path)
	if slices.Contains(s.ecosystem.IndexNames, path.Base(dir)) {
		dir = path.Dir(dir)
	}
	scope := &url.URL{Scheme: scheme, Host: strings.ToLower(address.Host), Path: strings.TrimSuffix(dir, "/") + "/"}
	s.Mirrors = append(s.Mirrors, Mirror{
		Scope: scope, Login: login, AccountPaths: s.ecosystem.AccountPaths, FromProject: s.inProject,
	})
}

// withLogin matches an address with a login. The second form has a password with a slash, which should be escaped.
var withLogin = lazy.Regexp(`^([\w+.-]+://)(?:([^/]*)@([^@/]*(?:/.*)?)|([^/]*:\d*[^\d/\]][^/\]]*/.*|[^/]*:/.*)@(.*))$`)

// splitAddress takes the login and the query out of an address. It returns nil for what is no address.
// People leave characters in passwords unescaped, which their tools accept and url.Parse does not.
func splitAddress(address string) (*url.URL, Login) {
	var login Login
	address = strings.TrimSpace(address)
	if parts := withLogin().FindStringSubmatch(address); parts != nil && !isSSHUser(parts[1], parts[2]) {
		name, password, _ := strings.Cut(parts[2]+parts[4], ":")
		address, login = parts[1]+parts[3]+parts[5], Basic(unescape(name), unescape(password))
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return nil, Login{}
	}
	login.Query, parsed.RawQuery, parsed.Fragment = parsed.RawQuery, "", ""
	return parsed, login
}

func isSSHUser(scheme, user string) bool {
	return strings.HasSuffix(scheme, "ssh://") && user != "" && !strings.Contains(user, ":")
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

var secretName = lazy.Regexp(`(?i)token|secret|password|key$`)

// withoutSecrets takes the values of secret variables out of an address. Some mirrors have their token in the path.
func (s *Settings) withoutSecrets(address string) string {
	const shortestSecret = 12
	for name, value := range s.Env {
		if len(value) >= shortestSecret && strings.Contains(address, value) && secretName().MatchString(name) {
			address = strings.ReplaceAll(address, value, "${"+name+"}")
		}
	}
	return address
}
