package rust

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/stack/registry"
)

// ecosystem returns what a sandbox must know of Cargo.
func ecosystem() registry.Ecosystem {
	return registry.Ecosystem{
		Hosts:         []string{"index.crates.io", "static.crates.io"},
		Caches:        []string{".cargo/registry", ".cargo/git"},
		Toolchains:    []string{".rustup"},
		PathVariables: []string{"RUSTUP_HOME", "CARGO_HTTP_CAINFO"},
		IndexNames:    []string{"index"},
		Translate:     translate,
	}
}

func translate(s *registry.Settings) {
	home := cmp.Or(s.Env["CARGO_HOME"], s.InHome(".cargo"))
	keys := registry.Keys{
		"registries/*/index": s.Mirror, "source/*/registry": s.Mirror,
		"http/proxy": s.Proxy, "http/cainfo": s.Certificates,
	}.With(registry.Plain,
		"source/*/{replace-with,directory,local-registry,git,branch,tag,rev}", "registries/*/protocol",
		"registry/default", "http/{timeout,low-speed-limit,multiplexing,ssl-version,check-revoke}",
		"{alias,build,cargo-new,doc,future-incompat-report,net,patch,profile,resolver,target,term,unstable}/**")
	var config registry.Table
	// Cargo prefers the names without an extension.
	s.File(".cargo/config.toml", keys.TOML(func(whole registry.Table) { config = whole }),
		filepath.Join(home, "config"), filepath.Join(home, "config.toml"))
	s.Pass(s.Proxy, "CARGO_HTTP_PROXY")
	if s.Env["CARGO_HTTP_CAINFO"] != "" || registry.Text(registry.Sub(config, "http"), "cainfo") == "" {
		s.Trust("CARGO_HTTP_CAINFO")
	}
	setAsideTokens(s, config,
		s.ReadTOML(filepath.Join(home, "credentials.toml")), s.ReadTOML(filepath.Join(home, "credentials")))

	s.Variables["CARGO_HOME"] = filepath.Join(s.Home, ".cargo")
	s.Borrow(".cargo/registry", filepath.Join(home, "registry"))
	if s.Offline {
		// Nothing can be downloaded, so nothing is lost by this being read-only.
		s.Lend(filepath.Join(home, "registry"), filepath.Join(s.Home, ".cargo", "registry"))
	}
}

// setAsideTokens finds the token of each registry that has an index. That of crates.io only publishes.
func setAsideTokens(s *registry.Settings, files ...registry.Table) {
	const prefix = "CARGO_REGISTRIES_"
	indexes, tokens := map[string]string{}, map[string]string{}
	for _, file := range files {
		for name := range registry.Sub(file, "registries") {
			entry, name := registry.Sub(file, "registries", name), prefix+registry.VariableName(name)
			indexes[name] = cmp.Or(registry.Text(entry, "index"), indexes[name])
			tokens[name] = cmp.Or(registry.Text(entry, "token"), tokens[name])
		}
	}
	for variable, index := range s.Env.Only(prefix + "*") {
		if name, found := strings.CutSuffix(variable, "_INDEX"); found {
			indexes[name], s.Variables[variable] = index, s.Mirror(index)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(indexes)) {
		token := cmp.Or(s.Env[name+"_TOKEN"], tokens[name])
		if token == "" || indexes[name] == "" {
			continue
		}
		s.Login(indexes[name], registry.Authorization("", token))
		// Where a registry says that it needs a token, Cargo asks nothing more of it without one.
		s.Variables[name+"_TOKEN"], s.Variables[name+"_CREDENTIAL_PROVIDER"] = registry.Placeholder, "cargo:token"
	}
}
