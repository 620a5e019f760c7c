package sandbox

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/proc"
	"temper/internal/task"
)

func (v *view) ownHome() string { return filepath.Join(v.plan.Dir, "home") }

// clearHome removes all but the caches from the box's home.
func (v *view) clearHome() error {
	caches := []string{".cache"}
	for _, ecosystem := range v.plan.Stacks.Ecosystems() {
		caches = append(caches, ecosystem.Caches...)
	}
	if err := os.MkdirAll(v.ownHome(), 0o700); err != nil {
		return err
	}
	if err := os.Chmod(v.ownHome(), 0o700); err != nil {
		return err
	}
	return v.clear(".", caches)
}

func (v *view) clear(dir string, caches []string) (err error) {
	entries, _ := os.ReadDir(filepath.Join(v.ownHome(), dir))
	for _, entry := range entries {
		switch name := filepath.Join(dir, entry.Name()); {
		case !entry.IsDir() || !slices.ContainsFunc(caches, func(cache string) bool { return Within(name, cache) }):
			err = errors.Join(err, RemoveAll(filepath.Join(v.ownHome(), name)))
		case !slices.Contains(caches, name):
			err = errors.Join(err, v.clear(name, caches))
		}
	}
	return err
}

// environment returns a command's variables as they must be inside.
func (v *view) environment(env proc.Env) proc.Env {
	// Without these, the tools keep their caches and look for their settings in the box's home.
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"} {
		delete(env, name)
	}
	if !v.mountAt(env["TMPDIR"]).Writable || !v.shows(env["TMPDIR"]) {
		env["TMPDIR"] = "/tmp"
	}
	if v.plan.Backend == task.SandboxDocker {
		v.dropHostPaths(env)
	}
	for name, value := range v.settings.Variables.With(v.proxies) {
		env[name] = value
		if value == "" {
			delete(env, name)
		}
	}
	for name, options := range v.settings.Options {
		env[name] = strings.TrimSpace(env[name] + " " + options)
	}
	env["HOME"] = v.home
	return env
}

// dropHostPaths takes out of the harmless variables what leads to the host's toolchains, so that the image's own count.
func (v *view) dropHostPaths(env proc.Env) {
	absent := func(path string) bool { return filepath.IsAbs(path) && path != "/tmp" && !v.shows(path) }
	for name, value := range env.Harmless(v.plan.Stacks.Variables()) {
		if paths := filepath.SplitList(value); filepath.IsAbs(value) {
			env[name] = strings.Join(slices.DeleteFunc(paths, absent), ":")
		}
	}
	maps.DeleteFunc(env, func(name, value string) bool { return value == "" && v.plan.Env[name] != "" })
}
