package node

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/ini.v1"

	"temper/internal/lazy"
	"temper/internal/stack/registry"
)

// ecosystem returns what a sandbox must know of npm, pnpm, Yarn, Bun, Corepack and Deno.
func ecosystem() registry.Ecosystem {
	return registry.Ecosystem{
		Hosts: []string{"registry.npmjs.org", "registry.yarnpkg.com", "jsr.io", "npm.jsr.io", "deno.land"},
		Caches: []string{
			".npm", ".yarn/berry", ".bun/install", ".local/share/pnpm", ".cache/node", ".cache/node-gyp",
			".cache/pnpm", ".cache/yarn", ".cache/deno",
		},
		Toolchains: []string{
			".nvm", ".volta", ".fnm", ".local/share/fnm", ".bun/bin", ".bun/install/global", ".deno/bin",
		},
		PackageFolders: []string{"node_modules"},
		PathVariables: []string{
			"NVM_DIR", "VOLTA_HOME", "PNPM_HOME", "COREPACK_HOME", "NODE_PATH", "NODE_EXTRA_CA_CERTS", "DENO_CERT",
		},
		AccountPaths: []string{
			"**/-/npm/v1/{tokens,user}/**", "**/-/user/**", "**/api/npm/auth", "**/api/npm/*/auth/*",
			"**/api/security/**",
		},
		Translate: func(s *registry.Settings) {
			s.Trust("NODE_EXTRA_CA_CERTS", "DENO_CERT")
			s.Unset("NPM_CONFIG_CACHE", "npm_config_cache")
			s.Pass(s.Mirror, "JSR_URL")
			s.Variables["npm_config_update_notifier"] = "false"
			usual := npm(s)
			berry(s)
			bun(s, usual)
			corepack(s)
			borrowCaches(s)
		},
	}
}

const (
	npmRegistry  = "https://registry.npmjs.org/"
	yarnRegistry = "https://registry.yarnpkg.com/"
)

var reference = lazy.Regexp(`\$\{(\w+)(?:\?|:?-([^}]*))?\}`)

// expand fills in ${NAME}, ${NAME?} and ${NAME:-default}.
func expand(s *registry.Settings, value string) string {
	return reference().ReplaceAllStringFunc(value, func(match string) string {
		parts := reference().FindStringSubmatch(match)
		return cmp.Or(s.Env[parts[1]], parts[2])
	})
}

func expanded(s *registry.Settings, rule registry.Rule) registry.Rule {
	return func(value string) string { return rule(expand(s, value)) }
}

// npm translates the settings that npm, pnpm, Bun and Yarn 1 share, and Yarn 1's own. It returns the default registry.
func npm(s *registry.Settings) string {
	keys := registry.Keys{"*": registry.Flag, "always-auth": registry.Drop, "cafile": expanded(s, s.Certificates)}.
		With(expanded(s, s.Mirror), "registry", "@*:registry", "disturl", "*{-,_}mirror",
			"*{-,_}binary{-,_}{site,host}").
		With(expanded(s, s.Proxy), "proxy", "http-proxy", "https-proxy").
		With(registry.Plain, "noproxy", "no-proxy", "fetch-*", "network-{timeout,concurrency}", "maxsockets",
			"loglevel",
			"audit-level", "before", "{min,minimum}-release-age*", "omit", "include", "install-strategy", "save-prefix",
			"lockfile-version", "replace-registry-host", "tag", "script-shell", "nodedir", "python", "node-linker",
			"{,public-}hoist-pattern", "package-import-method", "resolution-mode", "child-concurrency", "trust-policy",
			"allow-git")
	// all has every setting, with that of a later file in place of an earlier one's.
	all := map[string]string{}
	npmrc := func(text []byte) ([]byte, error) { return rcFile(s, text, false, keys, all) }
	yarnrc := func(text []byte) ([]byte, error) { return rcFile(s, text, true, keys, all) }
	variables := map[string]string{}
	for name := range s.Env {
		if key, found := strings.CutPrefix(strings.ToLower(name), "npm_config_"); found {
			if strings.HasPrefix(key, "//") {
				key = name[len("npm_config_"):]
			}
			variables[key] = name
		}
	}
	own := func(key string) string { return s.Env[variables[key]] }

	s.Cover(yarnrc, append(s.Installed("node", "etc/yarnrc"), "/etc/yarnrc", "/usr/local/etc/yarnrc")...)
	s.File(".yarnrc", yarnrc, s.InHome(".yarnrc"))
	s.Cover(npmrc, slices.Concat(
		registry.Glob(filepath.Join(cmp.Or(s.Env["NVM_DIR"], s.InHome(".nvm")), "versions/node/*/etc/npmrc")),
		s.Installed("npm", "npmrc"), s.Installed("node", "etc/npmrc"),
		[]string{"/etc/npmrc", "/usr/etc/npmrc", "/usr/local/etc/npmrc", own("globalconfig"), own("userconfig")})...)
	s.File(".config/pnpm/rc", npmrc, s.InConfig("pnpm/rc"))
	s.File(".config/pnpm/auth.ini", npmrc, s.InConfig("pnpm/auth.ini"))
	s.File(".npmrc", npmrc, cmp.Or(own("userconfig"), s.InHome(".npmrc")))
	pnpm := registry.Keys{"*": registry.Flag}.With(keys["registry"], "registry", "registries/*").
		With(keys["proxy"], "httpProxy", "httpsProxy").
		With(registry.Plain, "noProxy", "minimumReleaseAge*", "nodeLinker")
	s.File(".config/pnpm/config.yaml", pnpm.YAML(nil), s.InConfig("pnpm/config.yaml"))

	for key, name := range variables {
		all[key] = s.Env[name]
		if strings.HasSuffix(key, "registry") || strings.HasSuffix(key, "proxy") || key == "cafile" {
			s.Variables[name] = keys.Apply(s.Env[name], strings.ReplaceAll(key, "_", "-"))
		}
	}
	s.Pass(s.Mirror, "YARN_REGISTRY")
	setAsideLogins(s, all)
	return cmp.Or(all["registry"], npmRegistry)
}

// rcFile translates an .npmrc, or a .yarnrc, which has spaces where that has equals signs.
func rcFile(s *registry.Settings, text []byte, yarn bool, keys registry.Keys, all map[string]string) ([]byte, error) {
	delimiters, line := "=", func(key, value string) string { return key + "=" + value + "\n" }
	if yarn {
		delimiters, line = " \t", func(key, value string) string {
			if _, err := strconv.Atoi(value); err == nil || registry.Flag(value) != "" {
				return fmt.Sprintf("%q %s\n", key, value)
			}
			return fmt.Sprintf("%q %q\n", key, value)
		}
	}
	file, err := ini.LoadSources(ini.LoadOptions{
		KeyValueDelimiters: delimiters, AllowShadows: true, AllowDuplicateShadowValues: true, IgnoreContinuation: true,
		SkipUnrecognizableLines: true, SpaceBeforeInlineComment: true,
	}, text)
	if err != nil {
		return nil, err
	}
	var out, authorities strings.Builder
	for _, key := range file.Section("").Keys() {
		name, list := strings.CutSuffix(key.Name(), "[]")
		values := key.ValueWithShadows()
		if !list {
			values = values[max(len(values)-1, 0):]
		}
		for _, value := range values {
			all[expand(s, name)] = expand(s, value)
			if name == "ca" {
				authorities.WriteString(value + "\n")
			} else if kept := keys.Apply(value, name); kept != "" && !strings.HasPrefix(name, "//") {
				out.WriteString(line(key.Name(), kept))
			}
		}
	}
	if bundle := s.Certificates(authorities.String()); bundle != "" && !file.Section("").HasKey("cafile") {
		out.WriteString(line("cafile", bundle))
	}
	return []byte(out.String()), nil
}

// setAsideLogins finds the logins in npm's settings. A key such as //host/path/:_authToken is for that address,
// and one without an address is for the default registry.
func setAsideLogins(s *registry.Settings, all map[string]string) {
	login := func(prefix string) registry.Login {
		get := func(key string) string { return cmp.Or(all[prefix+key], all[prefix+strings.ToLower(key)]) }
		password, _ := base64.StdEncoding.DecodeString(get("_password")) // What npm cannot decode is no login.
		login := registry.Authorization("Bearer", get("_authToken"))
		if !login.Given() {
			login = registry.Authorization("Basic", get("_auth"))
		}
		if !login.Given() && len(password) > 0 {
			login = registry.Basic(get("username"), string(password))
		}
		if key := s.Key(cmp.Or(get("keyfile"), get("key"))); key != nil {
			login.KeyPair = append(s.PEM(cmp.Or(get("certfile"), get("cert"))), key...)
		}
		return login
	}
	s.Login(cmp.Or(all["registry"], npmRegistry), login(""))
	prefixes := map[string]bool{}
	for key := range all {
		if end := strings.LastIndex(key, ":"); strings.HasPrefix(key, "//") && end > 0 {
			prefixes[key[:end]] = true
		}
	}
	for _, prefix := range slices.Sorted(maps.Keys(prefixes)) {
		s.Login(withScheme(s, prefix), login(prefix+":"))
	}
	if all["strict-ssl"] == "false" || all["strict_ssl"] == "false" {
		for _, m := range s.Mirrors {
			if m.AccountPaths != nil {
				s.Insecure(m.Scope.Host)
			}
		}
	}
}

// withScheme completes an address that starts with //. A login travels in the clear only to a host that the user
// has set up so, or within the machine.
func withScheme(s *registry.Settings, address string) string {
	if !strings.HasPrefix(address, "//") {
		return address
	}
	host, _, _ := strings.Cut(strings.ToLower(address[2:]), "/")
	if i := slices.IndexFunc(s.Mirrors, func(m registry.Mirror) bool { return m.Scope.Host == host }); i >= 0 {
		return s.Mirrors[i].Scope.Scheme + ":" + address
	}
	if name, _, _ := strings.Cut(host, ":"); name == "localhost" || name == "127.0.0.1" {
		return "http:" + address
	}
	return "https:" + address
}

// berry translates the settings of Yarn 2 and later.
func berry(s *registry.Settings) {
	keys := registry.Keys{
		"{,npmScopes/*/}npmRegistryServer": expanded(s, s.Mirror), "*": registry.Flag, "npmAlwaysAuth": registry.Drop,
		"{,networkSettings/*/}{httpProxy,httpsProxy}":       expanded(s, s.Proxy),
		"{,networkSettings/*/}{caFilePath,httpsCaFilePath}": expanded(s, s.Certificates),
	}.With(registry.Plain, "nodeLinker", "nmMode", "pnpMode", "compressionLevel", "checksumBehavior", "httpTimeout",
		"httpRetry", "networkConcurrency", "unsafeHttpWhitelist", "defaultSemverRangePrefix", "npmMinimalAgeGate",
		"npmPreapprovedPackages", "supportedArchitectures/*", "networkSettings/*/enableNetwork")
	login := func(token, ident string) registry.Login {
		if name, password, plain := strings.Cut(ident, ":"); token == "" && plain {
			return registry.Basic(name, password)
		} else if token == "" {
			return registry.Authorization("Basic", ident)
		}
		return registry.Authorization("Bearer", token)
	}
	text := func(table registry.Table, key string) string { return expand(s, registry.Text(table, key)) }
	loginIn := func(table registry.Table) registry.Login {
		return login(text(table, "npmAuthToken"), text(table, "npmAuthIdent"))
	}
	var config registry.Table
	s.File(".yarnrc.yml", keys.YAML(func(whole registry.Table) { config = whole }), s.InHome(".yarnrc.yml"))
	s.Pass(s.Mirror, "YARN_NPM_REGISTRY_SERVER")
	s.Pass(registry.Plain, "YARN_UNSAFE_HTTP_WHITELIST")
	for _, name := range []string{"YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"} {
		// It does not read the usual variables.
		if proxy := cmp.Or(s.Proxy(s.Env[name]), s.Gateway); s.Env[name] != "" || config["httpsProxy"] == nil {
			s.Variables[name] = proxy
		}
	}

	server := cmp.Or(s.Env["YARN_NPM_REGISTRY_SERVER"], text(config, "npmRegistryServer"), yarnRegistry)
	for _, name := range slices.Sorted(maps.Keys(registry.Sub(config, "npmScopes"))) {
		scope := registry.Sub(config, "npmScopes", name)
		logInToScope(s, name, text(scope, "npmRegistryServer"), server, loginIn(scope))
	}
	s.Login(server, loginIn(config))
	s.Login(server, login(s.Env["YARN_NPM_AUTH_TOKEN"], s.Env["YARN_NPM_AUTH_IDENT"]))
	for address := range registry.Sub(config, "npmRegistries") {
		s.Login(withScheme(s, expand(s, address)), loginIn(registry.Sub(config, "npmRegistries", address)))
	}
}

// logInToScope sets aside a scope's login. Scopes may have different logins at one registry, which need not keep their
// files under their names. Where a scope has no address of its own, the login may be for one that a project names, and
// so goes with no other package.
func logInToScope(s *registry.Settings, name, own, usual string, login registry.Login) {
	s.Login(own, login)
	s.Login(strings.TrimSuffix(cmp.Or(own, usual), "/")+"/@"+strings.TrimPrefix(name, "@"), login)
}

// bun translates Bun's settings. Its default registry is npm's usual one, unless they name another.
func bun(s *registry.Settings, usual string) {
	variables := func(value string) string {
		return os.Expand(value, func(name string) string { return cmp.Or(s.Env[name], "$"+name) })
	}
	keys := registry.Keys{
		"install/{registry,scopes/*}{,/url}": func(address string) string { return s.Mirror(variables(address)) },
		"install/cafile":                     s.Certificates, "{,install/}*": registry.Flag,
	}.With(registry.Plain, "install/{auto,linker,minimumReleaseAge,minimumReleaseAgeExcludes}")
	var install registry.Table
	s.File(".bunfig.toml", keys.TOML(func(whole registry.Table) { install = registry.Sub(whole, "install") }),
		filepath.Join(s.Env["XDG_CONFIG_HOME"], ".bunfig.toml"), s.InHome(".bunfig.toml"))
	s.Pass(s.Mirror, "BUN_CONFIG_REGISTRY")

	text := func(table registry.Table, key string) string { return variables(registry.Text(table, key)) }
	loginIn := func(entry registry.Table) registry.Login {
		if token := text(entry, "token"); token != "" {
			return registry.Authorization("Bearer", token)
		}
		return registry.Basic(text(entry, "username"), text(entry, "password"))
	}
	own := registry.Sub(install, "registry")
	usual = cmp.Or(text(own, "url"), text(install, "registry"), usual)
	for _, name := range slices.Sorted(maps.Keys(registry.Sub(install, "scopes"))) {
		scope := registry.Sub(install, "scopes", name)
		logInToScope(s, name, text(scope, "url"), usual, loginIn(scope))
	}
	s.Login(usual, loginIn(own))
	s.Login(cmp.Or(s.Env["BUN_CONFIG_REGISTRY"], s.Env["NPM_CONFIG_REGISTRY"], s.Env["npm_config_registry"], usual),
		registry.Authorization("Bearer", cmp.Or(s.Env["BUN_CONFIG_TOKEN"], s.Env["NPM_CONFIG_TOKEN"])))
}

func corepack(s *registry.Settings) {
	s.Pass(s.Mirror, "COREPACK_NPM_REGISTRY")
	s.Pass(registry.Plain, "COREPACK_ENABLE_*", "COREPACK_DEFAULT_TO_LATEST", "COREPACK_INTEGRITY_KEYS")
	address := cmp.Or(s.Env["COREPACK_NPM_REGISTRY"], npmRegistry)
	s.Login(address, registry.Basic(s.Env["COREPACK_NPM_USERNAME"], s.Env["COREPACK_NPM_PASSWORD"]))
	s.Login(address, registry.Authorization("Bearer", s.Env["COREPACK_NPM_TOKEN"]))
}

// borrowCaches leaves out the lists of versions, which are kept with the requests that fetched them.
func borrowCaches(s *registry.Settings) {
	npm := cmp.Or(s.Env["npm_config_cache"], s.Env["NPM_CONFIG_CACHE"], s.InHome(".npm"))
	s.Borrow(".npm/_cacache", filepath.Join(npm, "_cacache"), "content-v*")
	s.Borrow(".yarn/berry/cache", s.InHome(".yarn/berry/cache"))
	s.Borrow(".bun/install/cache", s.InHome(".bun/install/cache"), "*@@@*", "@*")

	// Left to itself, pnpm would put its store on the checkout's own mount, which is inside the checkout.
	const store = ".cache/pnpm-store"
	s.Borrow(store, filepath.Join(cmp.Or(s.Env["PNPM_HOME"], s.InData("pnpm")), "store"))
	s.Files[".config/pnpm/rc"] = fmt.Appendf(s.Files[".config/pnpm/rc"], "store-dir=%s\n", filepath.Join(s.Home, store))
	s.Variables["pnpm_config_store_dir"] = filepath.Join(s.Home, store)
}
