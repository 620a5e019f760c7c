package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/proc"
	"temper/internal/task"
)

// systemFolders leaves out /home, /run, /var and the like, where people and services keep their own things.
func systemFolders() []string {
	return strings.Fields("/usr /etc /opt /sys /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store /gnu/store")
}

func (v *view) showSystem() {
	for _, dir := range systemFolders() {
		if link, err := os.Readlink(dir); err == nil && v.shows(resolve(dir)) {
			v.mounts = append(v.mounts, mount{Mount: Mount{At: dir}, link: link})
		} else if exists(dir) {
			v.add(Mount{Path: dir})
		}
	}
	v.showLinked("/etc/resolv.conf")
}

// showToolchains shows the programs on PATH with what they were installed with, and the folders of version managers.
func (v *view) showToolchains() {
	env := v.plan.Env
	folders := []string{
		".rbenv", ".asdf", ".nix-profile", ".tool-versions", ".config/mise", ".local/lib", ".local/share/mise",
		".cache/ms-playwright",
	}
	variables := []string{
		"DOTNET_ROOT", "GEM_HOME", "GEM_PATH", "RBENV_ROOT", "ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR",
		"CPATH", "LIBRARY_PATH", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO",
	}
	for _, ecosystem := range v.plan.Ecosystems {
		folders, variables = append(folders, ecosystem.Toolchains...), append(variables, ecosystem.PathVariables...)
	}
	for _, name := range folders {
		v.show(filepath.Join(env["HOME"], name))
	}
	for _, path := range env.Only(variables...) {
		for _, dir := range filepath.SplitList(path) {
			// The project's own code is to come from the worktree.
			if !Within(v.plan.Project, dir) {
				v.showNamed(dir)
			}
		}
	}
	for _, dir := range filepath.SplitList(env["PATH"]) {
		// Under WSL, Windows adds its own folders, which are of no use here.
		if dir = filepath.Clean(dir); (!v.shows(dir) || dir == "/usr/local/bin") && dir != v.plan.Project && !strings.HasPrefix(dir, "/mnt/c/") {
			v.showPrograms(dir)
		}
	}
}

// showPrograms shows a folder on PATH, and what the links in it lead to.
func (v *view) showPrograms(dir string) {
	if v.showNamed(v.installation(dir)); !v.shows(dir) || Within(v.plan.Project, dir) {
		return
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 {
			v.showLinked(filepath.Join(dir, entry.Name()))
		}
	}
}

// showNamed shows a path that the user has named, with all that it needs to run.
func (v *view) showNamed(path string) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		v.showLinked(path)
		path = v.installation(path)
	}
	v.show(path)
	if python := resolve(filepath.Join(path, "bin", "python")); isVirtualenv(path) && v.plan.Backend == task.SandboxNative &&
		strings.HasPrefix(filepath.Base(python), "python") && filepath.Base(filepath.Dir(python)) == "bin" {
		v.show(v.installation(python))
	}
}

// showLinked shows a file, and each step of the way if it is a link.
func (v *view) showLinked(path string) {
	const mostLinks = 8
	for range mostLinks {
		v.show(v.installation(path))
		next, err := os.Readlink(path)
		if err != nil || Within(v.plan.Project, path) {
			return
		}
		if !filepath.IsAbs(next) {
			next = filepath.Join(filepath.Dir(path), next)
		}
		path = next
	}
}

// installation returns the folder that a program, or a folder of programs, was installed with. Else it returns the path itself.
func (v *view) installation(path string) string {
	if top, _, found := strings.Cut(path, "/node_modules/"); found {
		return top + "/node_modules"
	}
	for _, bin := range []string{path, filepath.Dir(path)} {
		prefix := filepath.Dir(bin)
		// These hold much else besides, and so does a project that happens to have a bin and a lib.
		personal := slices.Contains([]string{"/", v.plan.Env["HOME"], filepath.Join(v.plan.Env["HOME"], ".local"), v.plan.Project}, prefix)
		if filepath.Base(bin) == "bin" && !personal && (exists(prefix, "lib") || exists(prefix, "libexec")) && !exists(prefix, ".git") {
			return prefix
		}
	}
	return path
}

func isVirtualenv(dir string) bool { return exists(dir, "pyvenv.cfg") }

// Virtualenvs returns those that lie directly in the folders.
func Virtualenvs(dirs ...string) []string {
	var found []string
	for _, dir := range slices.Compact(dirs) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if venv := filepath.Join(dir, entry.Name()); !entry.Type().IsRegular() && isVirtualenv(venv) {
				found = append(found, venv)
			}
		}
	}
	return found
}

// Named returns the absolute paths in shell commands at which there is something.
func Named(env proc.Env, commands ...string) []string {
	var paths []string
	for _, command := range commands {
		command = os.Expand(command, func(name string) string { return cmp.Or(env[name], "$"+name) })
		calls, _ := proc.Calls(command)
		for _, call := range calls {
			for _, word := range call.Words {
				// A word may be an option with a path, or a command for another shell.
				for _, path := range append(strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune(" \t\n=;&|'\"", r) }), word) {
					if path = Expand(env, path); filepath.IsAbs(path) && exists(path) && !slices.Contains(paths, path) {
						paths = append(paths, path)
					}
				}
			}
		}
	}
	return paths
}

// Expand returns a clean path, with the home folder in the place of ~.
func Expand(env proc.Env, path string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		return filepath.Join(env["HOME"], rest)
	}
	return filepath.Clean(path)
}

// IsScript reports whether a path is a file of someone's own that is run, and so may need its neighbours.
func IsScript(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && !IsInstalled(path) &&
		(info.Mode()&0o111 != 0 || slices.Contains(strings.Fields(".sh .bash .bats .py .js .mjs .cjs .ts .rb .pl .php .mk"), filepath.Ext(path)))
}

// IsInstalled reports whether a path is part of the system or of a toolchain.
func IsInstalled(path string) bool {
	return filepath.Base(filepath.Dir(path)) == "bin" || Within("/dev", path) || path == "/" || path == "/tmp" ||
		slices.ContainsFunc(systemFolders(), func(dir string) bool { return dir != "/opt" && Within(dir, path) })
}
