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

// Harmless returns what a child process gets without being asked for: what finds and configures
// toolchains, the locale, proxies and certificates.
func (e Env) Harmless() Env {
	return e.Only(strings.Fields(`
		PATH HOME USER LOGNAME SHELL TMPDIR TZ LANG LANGUAGE LC_* CI
		XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_STATE_HOME
		HTTP_PROXY HTTPS_PROXY NO_PROXY ALL_PROXY http_proxy https_proxy no_proxy all_proxy
		SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO
		CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH SDKROOT DEVELOPER_DIR
		GOROOT GOPATH GOCACHE GOMODCACHE GOFLAGS GOENV GOPROXY GOPRIVATE GONOPROXY GONOSUMDB GOSUMDB GOTOOLCHAIN GOEXPERIMENT CGO_*
		NVM_DIR NVM_BIN VOLTA_HOME PNPM_HOME COREPACK_HOME BUN_INSTALL NODE_PATH
		NPM_CONFIG_REGISTRY NPM_CONFIG_CACHE NPM_CONFIG_CAFILE npm_config_registry npm_config_cache npm_config_cafile
		YARN_REGISTRY YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY BUN_CONFIG_REGISTRY
		VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION PYTHONPATH PYTHONUSERBASE
		PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_FIND_LINKS PIP_NO_INDEX PIP_CERT PIP_CONFIG_FILE PIP_CACHE_DIR
		UV_INDEX_URL UV_DEFAULT_INDEX UV_INDEX UV_EXTRA_INDEX_URL UV_CACHE_DIR UV_NATIVE_TLS
		CARGO_HOME CARGO_HTTP_CAINFO CARGO_NET_OFFLINE RUSTUP_HOME RUSTUP_TOOLCHAIN RUSTFLAGS
		JAVA_HOME MAVEN_HOME MAVEN_OPTS MVNW_REPOURL GRADLE_USER_HOME ANDROID_HOME DOTNET_ROOT GEM_HOME GEM_PATH RBENV_ROOT
		ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR`)...)
}

// LookPath finds a program on the PATH of e, which exec.LookPath cannot do.
func (e Env) LookPath(program string) (string, bool) {
	for _, dir := range filepath.SplitList(e["PATH"]) {
		path := filepath.Join(dir, program)
		if info, err := os.Stat(path); err == nil && filepath.IsAbs(path) && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path, true
		}
	}
	return "", false
}
