package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"temper/internal/stack/registry"
	"temper/internal/task"
)

// A box's settings are translated twice. Before it starts, that says which files must be covered and which mirrors
// there are. Once it has started and the gate's addresses inside are known, that gives the text.

// extrasDir is where the settings' Extras are inside.
const extrasDir = "/.temper/settings"

// gitSettings lets a project's tests commit.
const gitSettings = "[user]\n\tname = Temper\n\temail = temper@localhost\n[safe]\n\tdirectory = *\n"

// settingsDir is the folder of the files that Temper writes for the box, which nothing inside can change.
func (v *view) settingsDir() string { return filepath.Join(v.plan.Dir, "settings") }

func (v *view) extras() string { return filepath.Join(v.settingsDir(), "extras") }

func (v *view) translate(route registry.Route) *registry.Settings {
	route.Home, route.Dir = v.home, extrasDir
	route.Closed = v.plan.Network == task.NetworkNone
	route.Offline = route.Closed && len(v.plan.Hosts) == 0
	user := registry.User{Env: v.plan.Env, Project: v.plan.Project}
	for _, dir := range v.plan.Read {
		if isEnvironment(v.plan.Stacks, dir) {
			user.Environments = append(user.Environments, dir)
		}
	}
	settings := registry.Translate(v.plan.Stacks.Ecosystems(), user, route)
	settings.Files[".gitconfig"] = []byte(gitSettings)
	settings.Cover(systemGitSettings, "/etc/gitconfig")
	// This version manager's folder is shown, and its settings may set any variable.
	mise := registry.Keys{"settings/**": registry.Flag}.With(registry.Plain, "{tools,plugins,alias,tool_alias}/**",
		"settings/{trusted_config_paths,idiomatic_version_file_enable_tools}")
	for _, dir := range []string{settings.InHome(".config/mise"), "/etc/mise"} {
		settings.Cover(mise.TOML(nil), registry.Glob(dir+"/*.toml", dir+"/conf.d/*.toml")...)
		settings.Withhold(dir + "/age.txt")
	}
	return settings
}

// systemGitSettings keeps how git treats files, and leaves out how it reaches and logs in to other machines.
func systemGitSettings(text []byte) ([]byte, error) {
	file, err := ini.LoadSources(ini.LoadOptions{
		AllowBooleanKeys: true, AllowShadows: true, IgnoreInlineComment: true, PreserveSurroundedQuote: true,
	}, text)
	if err != nil {
		return nil, nil //nolint:nilerr // Git works without the file, and not with one that it cannot read.
	}
	var out bytes.Buffer
	for _, section := range file.Sections() {
		kind, _, _ := strings.Cut(strings.ToLower(section.Name()), " ")
		if slices.Contains([]string{"core", "filter", "diff", "merge", "init", "protocol"}, kind) {
			fmt.Fprintf(&out, "[%s]\n", section.Name())
			for _, key := range section.Keys() {
				fmt.Fprintf(&out, "\t%s = %s\n", key.Name(), registry.Plain(key.Value()))
			}
		}
	}
	return out.Bytes(), nil
}

// coverSettings mounts a file of the box's own, as yet empty, wherever a settings file of the host's would show.
func (v *view) coverSettings() error {
	if err := os.Mkdir(v.extras(), 0o700); err != nil {
		return err
	}
	if err := os.Chmod(v.extras(), 0o755); err != nil { // A container's user may be another.
		return err
	}
	v.add(Mount{Path: v.extras(), At: extrasDir})
	places, shown := map[string][]string{}, slices.Clone(v.mounts)
	for path := range v.settings.Covers {
		if !slices.ContainsFunc(v.plan.Unfiltered, func(named string) bool { return Within(resolve(named), path) }) {
			// A file that can be written inside is the task's to work on.
			places[path] = slices.DeleteFunc(v.placesOf(path, shown, true), func(at string) bool {
				return v.mountAt(at).Writable
			})
		}
	}
	for _, path := range []string{resolvConf, hostsFile} {
		if v.plan.Network == task.NetworkPrivate && v.plan.Backend == task.SandboxDocker {
			places[path] = []string{path}
		} else if v.plan.Network == task.NetworkPrivate && exists(path) {
			places[path] = v.placesOf(resolve(path), shown, true)
		}
	}
	maps.DeleteFunc(places, func(_ string, at []string) bool { return len(at) == 0 })
	for i, path := range slices.Sorted(maps.Keys(places)) {
		v.covers[path] = filepath.Join(v.settingsDir(), fmt.Sprint(i))
		if err := writePublic(v.covers[path], nil); err != nil {
			return err
		}
		for _, at := range places[path] {
			v.add(Mount{Path: v.covers[path], At: at})
		}
	}
	return nil
}

// writePublic writes a file that a container's user can read, whatever the umask.
func writePublic(path string, text []byte) error {
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return err
	}
	return os.Chmod(path, 0o644)
}

// writeSettings writes the settings of a box in which no command has run yet.
func (v *view) writeSettings(settings *registry.Settings) error {
	v.settings = settings
	for path, cover := range v.covers {
		if err := writePublic(cover, settings.Covers[path]); err != nil {
			return err
		}
	}
	for name, text := range settings.Extras {
		if err := writePublic(filepath.Join(v.extras(), name), text); err != nil {
			return err
		}
	}
	for name, text := range settings.Files {
		if v.mountAt(filepath.Join(v.home, name)).At != v.home {
			continue // The user has had their own shown.
		}
		path, err := v.place(name, false)
		if err != nil {
			return err
		}
		if err := os.WriteFile(path, text, 0o600); err != nil {
			return err
		}
	}
	return v.linkDownloads()
}

// linkDownloads makes the settings' Links, but for the files that the box has already.
func (v *view) linkDownloads() error {
	for name, files := range v.settings.Links {
		if v.mountAt(filepath.Join(v.home, name)).At != v.home {
			continue
		}
		dir, err := v.place(name, true)
		if err != nil {
			return err
		}
		for _, file := range files {
			err := os.Symlink(file, filepath.Join(dir, filepath.Base(file)))
			if err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	return nil
}

// systemSecrets returns what in /etc may hold a login and is of no use inside: the settings of the system's own
// package manager and, for root, all that other users may not read.
func (v *view) systemSecrets() []string {
	paths := []string{
		"/etc/apt", "/etc/yum.repos.d", "/etc/yum.conf", "/etc/dnf/dnf.conf", "/etc/zypp/credentials.d",
		"/etc/environment", "/etc/netrc", "/etc/nix/netrc", "/etc/gemrc",
	}
	if os.Getuid() == 0 {
		// Even without its capabilities, root owns these.
		_ = filepath.WalkDir("/etc", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Type()&fs.ModeSymlink != 0 {
				return nil //nolint:nilerr // What cannot be read here cannot be read inside.
			}
			if info, err := entry.Info(); err == nil && info.Mode()&0o005 == 0 {
				paths = append(paths, path)
				if entry.IsDir() {
					return fs.SkipDir
				}
			}
			return nil
		})
	}
	needed := slices.Concat(v.plan.Unfiltered, slices.Collect(maps.Keys(v.settings.Covers)),
		slices.Collect(maps.Values(v.plan.Env.Harmless(v.plan.Stacks.Variables()))), []string{resolvConf, hostsFile})
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path) // A mount takes time, and an empty file needs none.
		return err != nil || !info.IsDir() && info.Size() == 0 ||
			slices.ContainsFunc(needed, func(other string) bool { return Within(path, other) })
	})
}
