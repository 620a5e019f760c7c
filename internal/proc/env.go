package proc

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Env is a set of environment variables.
type Env map[string]string

// ParseEnv reads variables in the form of os.Environ.
func ParseEnv(list []string) Env {
	env := make(Env, len(list))
	for _, entry := range list {
		if name, value, ok := strings.Cut(entry, "="); ok {
			env[name] = value
		}
	}
	return env
}

// List returns the variables in the form of os.Environ, sorted.
func (e Env) List() []string {
	list := make([]string, 0, len(e))
	for name, value := range e {
		list = append(list, name+"="+value)
	}
	slices.Sort(list)
	return list
}

// With returns a copy with more variables, which win.
func (e Env) With(more Env) Env {
	merged := make(Env, len(e)+len(more))
	maps.Copy(merged, e)
	maps.Copy(merged, more)
	return merged
}

// Only returns the named variables. A name that ends in * matches by prefix.
func (e Env) Only(names ...string) Env {
	kept := Env{}
	for name, value := range e {
		if slices.ContainsFunc(names, func(pattern string) bool {
			prefix, wild := strings.CutSuffix(pattern, "*")
			return name == pattern || wild && strings.HasPrefix(name, prefix)
		}) {
			kept[name] = value
		}
	}
	return kept
}

// Harmless returns what a child process gets without being asked for: the user's identity and locale, proxies,
// certificates, version managers, and the named variables, with which the languages' tools are found and configured.
func (e Env) Harmless(toolVariables []string) Env {
	return e.Only(append([]string{
		"PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TZ", "LANG", "LANGUAGE", "LC_*", "CI", "LD_LIBRARY_PATH",
		"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME",
		"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "no_proxy", "all_proxy",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO",
		"ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR",
	}, toolVariables...)...)
}

// LookPath finds a program on the PATH of e, which exec.LookPath cannot do.
func (e Env) LookPath(program string) (string, bool) {
	for _, dir := range filepath.SplitList(e["PATH"]) {
		path := filepath.Join(dir, program)
		info, err := os.Stat(path)
		if err == nil && filepath.IsAbs(path) && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path, true
		}
	}
	return "", false
}
