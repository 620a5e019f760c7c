package python

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/stack/registry"
)

// ecosystem returns what a sandbox must know of pip, uv, Poetry and Conda.
func ecosystem() registry.Ecosystem {
	return registry.Ecosystem{
		Hosts: []string{"pypi.org", "files.pythonhosted.org"},
		Caches: []string{
			".cache/pip", ".cache/pip-tools", ".cache/pipenv", ".cache/pdm", ".cache/pypoetry", ".cache/virtualenv",
			".local/share/uv/python",
		},
		Toolchains: []string{
			".pyenv", ".local/pipx", ".local/share/pipx", ".local/share/uv/python", ".local/share/uv/tools",
		},
		PathVariables: []string{
			"PYENV_ROOT", "CONDA_PREFIX", "VIRTUAL_ENV", "PYTHONPATH", "PIP_FIND_LINKS", "PIP_CERT",
			"REQUESTS_CA_BUNDLE",
		},
		EnvironmentFile: venvFile, EnvironmentProgram: "python",
		IndexNames: []string{"simple", "+simple"},
		Netrc:      true,
		Translate: func(s *registry.Settings) {
			s.Trust("REQUESTS_CA_BUNDLE")
			s.Unset("PIP_CONFIG_FILE", "PIP_CACHE_DIR", "UV_CACHE_DIR")
			insecure := slices.Concat(pip(s), uv(s), poetry(s))
			for _, host := range insecure {
				s.Insecure(host)
			}
			conda(s)
			// The other tools keep what came from PyPI among the requests to mirrors.
			s.Borrow(".cache/uv", cmp.Or(s.Env["UV_CACHE_DIR"], s.InCache("uv")),
				"archive-v*", "wheels-v*/pypi", "simple-v*/pypi", "sdists-v*/pypi")
		},
	}
}

// hostNoter returns the rule for a list of hosts whose certificates are not checked, which it adds to hosts.
func hostNoter(hosts *[]string) registry.Rule {
	return registry.Each(func(host string) string {
		host = registry.Plain(host)
		*hosts = append(*hosts, strings.Trim(strings.TrimPrefix(host, "https://"), "/"))
		return host
	})
}

// pip translates pip's settings, and returns the hosts whose certificates it does not check.
func pip(s *registry.Settings) (insecure []string) {
	var indexes []string
	mirrors := registry.Each(func(address string) string {
		indexes = append(indexes, address)
		return s.Mirror(address)
	})
	var keyPair []byte
	keys := registry.Keys{
		"proxy": s.Proxy, "cert": s.Certificates, "trusted-host": hostNoter(&insecure), "*": registry.Flag,
		"client-cert": func(path string) string {
			keyPair = s.Key(path)
			return ""
		},
	}.With(mirrors, "index-url", "extra-index-url", "find-links", "index").With(registry.Each(registry.Plain),
		"timeout", "default-timeout", "retries", "resume-retries", "no-index", "pre", "no-binary", "only-binary",
		"prefer-binary", "require-hashes", "require-virtualenv", "break-system-packages", "user", "no-cache-dir",
		"disable-pip-version-check", "no-build-isolation", "upgrade-strategy", "use-feature", "use-deprecated",
		"progress-bar", "root-user-action", "uploaded-prior-to")
	file := func(text []byte) ([]byte, error) { return pipFile(text, keys) }

	system := slices.Concat(s.InSystemConfig("pip/pip.conf"), []string{"/etc/pip.conf", s.Env["PIP_CONFIG_FILE"]})
	s.Cover(file, system...)
	s.File(".pip/pip.conf", file, s.InHome(".pip/pip.conf"))
	s.File(".config/pip/pip.conf", file, s.Env["PIP_CONFIG_FILE"], s.InConfig("pip/pip.conf"))
	for _, key := range []string{"index-url", "extra-index-url", "find-links", "trusted-host", "proxy", "client-cert"} {
		s.Pass(keys[key], "PIP_"+registry.VariableName(key))
	}
	if s.Env["PIP_CERT"] != "" {
		s.Trust("PIP_CERT")
	}
	for _, index := range indexes {
		s.Login(index, registry.Login{KeyPair: keyPair})
	}

	// A virtualenv may be the project's, and so has no say in whom the gateway trusts.
	keys.With(registry.Each(registry.Plain), "trusted-host").With(registry.Plain, "cert").
		With(registry.Drop, "client-cert")
	site := append(s.Installed("python3", "pip.conf"), registry.Glob(s.InHome(".pyenv/versions/*/pip.conf"))...)
	for _, venv := range append(s.Environments, s.Env["VIRTUAL_ENV"], s.Env["CONDA_PREFIX"]) {
		site = append(site, filepath.Join(venv, "pip.conf"))
	}
	s.Cover(file, site...)
	return insecure
}

func pipFile(text []byte, keys registry.Keys) (out []byte, _ error) {
	for _, entry := range pipEntries(string(text)) {
		if section := pipSection().FindString(entry); section != "" {
			out = fmt.Appendf(out, "%s\n", section)
			continue
		}
		at := strings.IndexAny(entry, "=:")
		if at < 0 {
			return nil, errors.New("a line is neither a section nor a setting")
		}
		name := strings.TrimPrefix(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(entry[:at])), "_", "-"), "--")
		if value := keys.Apply(strings.TrimSpace(entry[at+1:]), name); value != "" {
			out = fmt.Appendf(out, "%s = %s\n", name, value)
		}
	}
	return out, nil
}

var pipSection = lazy.Regexp(`^\[[^]]+\]`)

// pipEntries returns each section's header and each setting as one line. To pip, a value goes on in the lines that are
// indented further than its key, also past comments and empty lines. Go's parsers of such files have other rules.
func pipEntries(text string) (entries []string) {
	keyIndent := math.MaxInt
	for line := range strings.Lines(text) {
		entry := strings.TrimSpace(line)
		switch indent := strings.Index(line, entry); {
		case entry == "" || entry[0] == '#' || entry[0] == ';':
		case indent > keyIndent:
			entries[len(entries)-1] += " " + entry
		case entry[0] == '[':
			entries, keyIndent = append(entries, entry), math.MaxInt
		default:
			entries, keyIndent = append(entries, entry), indent
		}
	}
	return entries
}

// uv translates uv's settings, and returns the hosts whose certificates it does not check.
func uv(s *registry.Settings) (insecure []string) {
	logIn := func(name, address string) {
		prefix := "UV_INDEX_" + registry.VariableName(name)
		s.Login(address, registry.Basic(s.Env[prefix+"_USERNAME"], s.Env[prefix+"_PASSWORD"]))
	}
	keys := registry.Keys{
		"{,pip/}{index-url,extra-index-url,find-links}": s.Mirror, "{,pip/}index/url": s.Mirror,
		"{python,pypy}-install-mirror": s.Mirror, "{http,https}-proxy": s.Proxy,
		"{allow-insecure-host,trusted-host}": hostNoter(&insecure), "{,pip/}*": registry.Flag,
	}.With(registry.Plain,
		"{,pip/}index/{name,default,explicit,format,ignore-error-codes}", "no-proxy", "required-version",
		"{,pip/}{index-strategy,resolution,prerelease,fork-strategy,exclude-newer,link-mode}",
		"{,pip/}{no-binary,only-binary,no-binary-package,no-build-package,exclude-newer-package/*}",
		"python-{preference,downloads}", "concurrent-{builds,downloads,installs}")
	file := keys.TOML(func(whole registry.Table) {
		for _, index := range registry.Tables(whole, "index") {
			logIn(registry.Text(index, "name"), registry.Text(index, "url"))
		}
	})
	s.Cover(file, append(s.InSystemConfig("uv/uv.toml"), "/etc/uv/uv.toml", s.Env["UV_CONFIG_FILE"])...)
	s.File(".config/uv/uv.toml", file, s.Env["UV_CONFIG_FILE"], s.InConfig("uv/uv.toml"))

	s.Pass(registry.Each(func(index string) string {
		name, address, named := strings.Cut(index, "=")
		if !named || strings.Contains(name, "/") {
			return s.Mirror(index)
		}
		logIn(name, address)
		return name + "=" + s.Mirror(address)
	}), "UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_PYTHON_INSTALL_MIRROR")
	s.Pass(hostNoter(&insecure), "UV_INSECURE_HOST")
	s.Pass(registry.Plain, "UV_INDEX_STRATEGY")

	store := cmp.Or(s.Env["UV_CREDENTIALS_DIR"], s.InData("uv/credentials"))
	for _, entry := range registry.Tables(s.ReadTOML(filepath.Join(store, "credentials.toml")), "credential") {
		s.Login(registry.Text(entry, "service"), basic(entry))
	}
	return insecure
}

func basic(entry registry.Table) registry.Login {
	return registry.Basic(registry.Text(entry, "username"), registry.Text(entry, "password"))
}

// poetry translates Poetry's settings, and returns the hosts whose certificates it does not check. A login counts
// only for a repository whose address is in the user's own settings: a project could name any host under that name.
func poetry(s *registry.Settings) (insecure []string) {
	dir := cmp.Or(s.Env["POETRY_CONFIG_DIR"], s.InConfig("pypoetry"))
	keys := registry.Keys{"repositories/*/url": s.Mirror, "virtualenvs/**": registry.Flag}.With(registry.Plain,
		"installer/{parallel,max-workers,no-binary,only-binary,re-resolve}", "solver/*", "requests/max-retries",
		"system-git-client")
	var config registry.Table
	s.File(".config/pypoetry/config.toml", keys.TOML(func(whole registry.Table) { config = whole }),
		filepath.Join(dir, "config.toml"))

	addresses := map[string]string{}
	for name := range registry.Sub(config, "repositories") {
		addresses[registry.VariableName(name)] = registry.Text(registry.Sub(config, "repositories", name), "url")
	}
	for variable, address := range s.Env.Only("POETRY_REPOSITORIES_*") {
		if name, found := strings.CutSuffix(strings.TrimPrefix(variable, "POETRY_REPOSITORIES_"), "_URL"); found {
			addresses[name], s.Variables[variable] = address, s.Mirror(address)
		}
	}
	for _, file := range []registry.Table{config, s.ReadTOML(filepath.Join(dir, "auth.toml"))} {
		for name := range registry.Sub(file, "http-basic") {
			s.Login(addresses[registry.VariableName(name)], basic(registry.Sub(file, "http-basic", name)))
		}
		for name := range registry.Sub(file, "certificates") {
			entry, address := registry.Sub(file, "certificates", name), addresses[registry.VariableName(name)]
			s.Login(address, registry.Login{KeyPair: s.Key(registry.Text(entry, "client-cert"))})
			s.Authorities = append(s.Authorities, func() []byte { return s.PEM(registry.Text(entry, "cert")) })
			if parsed, err := url.Parse(address); err == nil && registry.Text(entry, "cert") == "false" {
				insecure = append(insecure, parsed.Host)
			}
		}
	}
	for name, address := range addresses {
		prefix := "POETRY_HTTP_BASIC_" + name
		s.Login(address, registry.Basic(s.Env[prefix+"_USERNAME"], s.Env[prefix+"_PASSWORD"]))
	}
	s.Pass(s.Mirror, "POETRY_PYPI_MIRROR_URL")
	return insecure
}

// conda covers the settings that lie within an installation.
func conda(s *registry.Settings) {
	keys := registry.Keys{"*": registry.Flag, "channel_priority": registry.Plain}.With(func(channel string) string {
		if strings.Contains(channel, "/t/") {
			return "" // A token follows.
		}
		return s.Mirror(channel)
	}, "{,default_}channels", "channel_alias", "custom_channels/*")
	s.Cover(keys.YAML(nil), append(s.Installed("conda", ".condarc"), filepath.Join(s.Env["CONDA_PREFIX"], ".condarc"),
		"/etc/conda/.condarc", "/etc/conda/condarc")...)
}
