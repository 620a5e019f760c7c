package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/proc"
	"temper/internal/stack"
	"temper/internal/stack/registry"
	"temper/internal/task"
)

// systemFolders leaves out /home, /run, /var and the like, where people and services keep their own things.
func systemFolders() []string {
	return []string{
		"/usr", "/etc", "/opt", "/sys", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store",
		"/gnu/store",
	}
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
		".asdf", ".nix-profile", ".tool-versions", ".config/mise", ".local/lib", ".local/share/mise",
		".cache/ms-playwright",
	}
	variables := []string{
		"ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR", "LD_LIBRARY_PATH",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO",
	}
	for _, ecosystem := range v.plan.Stacks.Ecosystems() {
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
		dir = filepath.Clean(dir)
		// Under WSL, Windows adds its own folders, which are of no use here.
		ofWindows := strings.HasPrefix(dir, "/mnt/c/")
		if (!v.shows(dir) || dir == "/usr/local/bin") && dir != v.plan.Project && !ofWindows {
			v.showPrograms(dir)
		}
	}
}

// showPrograms shows a folder on PATH, and what the links in it lead to.
func (v *view) showPrograms(dir string) {
	v.showNamed(v.installation(dir))
	if !v.shows(dir) || Within(v.plan.Project, dir) {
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
	for _, ecosystem := range v.plan.Stacks.Ecosystems() {
		if v.plan.Backend != task.SandboxNative || !isEnvironmentOf(ecosystem, path) {
			continue
		}
		// The link may lead anywhere, so it counts only if it leads to such a program.
		program := resolve(filepath.Join(path, "bin", ecosystem.EnvironmentProgram))
		inBin := filepath.Base(filepath.Dir(program)) == "bin"
		if inBin && strings.HasPrefix(filepath.Base(program), ecosystem.EnvironmentProgram) {
			v.show(v.installation(program))
		}
	}
}

// showLinked shows a file, and each step of the way if it is a link.
func (v *view) showLinked(path string) {
	const maxLinks = 8
	for range maxLinks {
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

// installation returns the folder that a program, or a folder of programs, was installed with.
// Else it returns the path itself.
func (v *view) installation(path string) string {
	for _, ecosystem := range v.plan.Stacks.Ecosystems() {
		for _, folder := range ecosystem.PackageFolders {
			if top, _, found := strings.Cut(path, "/"+folder+"/"); found {
				return top + "/" + folder
			}
		}
	}
	home := v.plan.Env["HOME"]
	for _, bin := range []string{path, filepath.Dir(path)} {
		prefix := filepath.Dir(bin)
		// These hold much else besides, and so does a project that happens to have a bin and a lib.
		shared := slices.Contains([]string{"/", home, filepath.Join(home, ".local"), v.plan.Project}, prefix)
		// A version manager's stand-ins start the manager itself, which is often a clone.
		if filepath.Base(bin) == "shims" && !shared && (exists(prefix, "versions") || exists(prefix, "installs")) {
			return prefix
		}
		if filepath.Base(bin) != "bin" || shared || exists(prefix, ".git") {
			continue
		}
		if exists(prefix, "lib") || exists(prefix, "libexec") {
			return prefix
		}
	}
	return path
}

func isEnvironmentOf(ecosystem registry.Ecosystem, dir string) bool {
	return ecosystem.EnvironmentFile != "" && exists(dir, ecosystem.EnvironmentFile)
}

// isEnvironment reports whether a folder is an environment of installed packages, in any language.
func isEnvironment(stacks stack.Stacks, dir string) bool {
	return slices.ContainsFunc(stacks.Ecosystems(), func(e registry.Ecosystem) bool { return isEnvironmentOf(e, dir) })
}

// Environments returns the environments of installed packages that lie directly in the folders.
func Environments(stacks stack.Stacks, dirs ...string) []string {
	var found []string
	for _, dir := range slices.Compact(dirs) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			inner := filepath.Join(dir, entry.Name())
			if !entry.Type().IsRegular() && isEnvironment(stacks, inner) {
				found = append(found, inner)
			}
		}
	}
	return found
}

// Named returns the absolute paths in shell commands that exist.
func Named(env proc.Env, commands ...string) []string {
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\n=;&|'\"", r) }
	var paths []string
	for _, command := range commands {
		command = os.Expand(command, func(name string) string { return cmp.Or(env[name], "$"+name) })
		calls, _ := proc.Calls(command)
		for _, call := range calls {
			for _, word := range call.Words {
				// A word may be an option with a path, or a command for another shell.
				for _, path := range append(strings.FieldsFunc(word, isSeparator), word) {
					path = Expand(env, path)
					if filepath.IsAbs(path) && exists(path) && !slices.Contains(paths, path) {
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
func IsScript(stacks stack.Stacks, path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && !IsInstalled(path) &&
		(info.Mode()&0o111 != 0 || stacks.IsScript(path))
}

// IsInstalled reports whether a path is part of the system or of a toolchain.
func IsInstalled(path string) bool {
	return filepath.Base(filepath.Dir(path)) == "bin" || Within("/dev", path) || path == "/" || path == "/tmp" ||
		slices.ContainsFunc(systemFolders(), func(dir string) bool { return dir != "/opt" && Within(dir, path) })
}
