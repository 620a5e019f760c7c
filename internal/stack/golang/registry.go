package golang

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/proc"
	"temper/internal/stack/registry"
)

// ecosystem returns what a sandbox must know of the go command.
func ecosystem() registry.Ecosystem {
	return registry.Ecosystem{
		// The public proxy redirects to Google's storage for large modules.
		Hosts:         []string{"proxy.golang.org", "sum.golang.org", "storage.googleapis.com"},
		Caches:        []string{"go/pkg"},
		PathVariables: []string{"GOROOT"},
		Netrc:         true,
		Translate:     translate,
	}
}

// downloads is where the modules that the user has downloaded are inside.
const downloads = "/.temper/go-modules"

var listItem = lazy.Regexp(`[^,|\s]+`)

func translate(s *registry.Settings) {
	proxies := func(list string) string {
		return listItem().ReplaceAllStringFunc(list, func(proxy string) string {
			if strings.Contains(proxy, ".") && !strings.Contains(proxy, "://") {
				proxy = "https://" + proxy
			}
			return s.Mirror(proxy)
		})
	}
	keys := registry.Keys{"GOPROXY": proxies, "GOSUMDB": registry.Each(s.Mirror)}.With(registry.Plain,
		"GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOINSECURE", "GOVCS", "GOFLAGS", "GOTOOLCHAIN", "GOEXPERIMENT",
		"GO111MODULE", "GOOS", "GOARCH", "GOAMD64", "GOARM", "GOARM64", "GOFIPS140", "GOWORK",
		"CGO_*", "CC", "CXX", "AR", "PKG_CONFIG")
	stored := proc.Env{}
	envFile := func(text []byte) ([]byte, error) {
		own, kept := proc.ParseEnv(strings.Split(string(text), "\n")), proc.Env{}
		maps.Copy(stored, own)
		for name, value := range own {
			value = keys.Apply(strings.TrimSpace(value), name)
			if value != "" {
				kept[name] = value
			}
		}
		return []byte(strings.Join(kept.List(), "\n") + "\n"), nil
	}
	s.Cover(envFile, append(s.Installed("go", "go.env"), filepath.Join(s.Env["GOROOT"], "go.env"))...)
	s.File(".config/go/env", envFile, cmp.Or(s.Env["GOENV"], s.InConfig("go/env")))
	s.Pass(proxies, "GOPROXY")
	s.Pass(keys["GOSUMDB"], "GOSUMDB")
	s.Unset("GOENV")
	for name, dir := range map[string]string{"GOPATH": "go", "GOMODCACHE": "go/pkg/mod", "GOCACHE": ".cache/go-build"} {
		s.Variables[name] = filepath.Join(s.Home, dir)
	}
	env := stored.With(s.Env)
	gopath, _, _ := strings.Cut(cmp.Or(env["GOPATH"], s.InHome("go")), ":")
	modules := cmp.Or(env["GOMODCACHE"], filepath.Join(gopath, "pkg", "mod"))
	s.Borrow("go/pkg/mod", modules, "*.*", "cache/download")
	s.Borrow(".cache/go-build", cmp.Or(env["GOCACHE"], s.InCache("go-build")))
	lendModules(s, modules, env, proxies)
}

// lendModules has Go take modules from the user's downloads where it could not get them itself.
// It does not do so always, as they would also answer which version is the latest.
func lendModules(s *registry.Settings, cache string, env proc.Env, proxies registry.Rule) {
	folder := filepath.Join(cache, "cache", "download")
	if !s.Lend(folder, downloads) {
		return
	}
	linkPrivateModules(s, os.DirFS(folder), cmp.Or(env["GONOPROXY"], env["GOPRIVATE"]))
	if s.Closed || env["GOPROXY"] == "off" {
		s.Variables["GOPROXY"] = "file://" + downloads + "," + cmp.Or(proxies(env["GOPROXY"]), defaultProxies)
	}
}

var capital = lazy.Regexp(`[A-Z]`)

// linkPrivateModules puts the user's private modules into the sandbox's cache. Go asks no proxy for them, and the
// sandbox has no login for their repositories.
func linkPrivateModules(s *registry.Settings, downloaded fs.FS, patterns string) {
	link := func(name string, _ fs.DirEntry, _ error) error {
		if slices.Contains([]string{".info", ".mod", ".zip"}, path.Ext(name)) && path.Base(path.Dir(name)) == "@v" {
			dir := path.Join("go/pkg/mod/cache/download", path.Dir(name))
			s.Links[dir] = append(s.Links[dir], path.Join(downloads, name))
		}
		return nil
	}
	for _, pattern := range listItem().FindAllString(patterns, -1) {
		// The cache spells A as !a. A pattern that is malformed matches nothing, as for Go.
		tops, _ := fs.Glob(downloaded, path.Clean(strings.ToLower(capital().ReplaceAllString(pattern, "!$0"))))
		for _, top := range tops {
			_ = fs.WalkDir(downloaded, top, link) // It goes on past what cannot be read.
		}
	}
}

const defaultProxies = "https://proxy.golang.org,direct"
