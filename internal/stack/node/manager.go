package node

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"temper/internal/lazy"
	"temper/internal/proc"
	"temper/internal/stack"
)

// A packageManager is the one that a project is installed with.
type packageManager struct {
	name string
	// dir is where it installs: the project's folder, or that of its workspace. lock is its file there, if any.
	dir, lock string
	// pinned is the version that the project asks for, if it does: a whole one, or its first parts.
	pinned string
}

// locks pairs each lock file with its package manager. Of several in one folder, the first counts.
func locks() [][2]string {
	return [][2]string{
		{"pnpm-lock.yaml", "pnpm"}, {"yarn.lock", "yarn"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"},
		{"npm-shrinkwrap.json", "npm"}, {"package-lock.json", "npm"},
	}
}

func lockFiles() (names []string) {
	for _, lock := range locks() {
		names = append(names, lock[0])
	}
	return names
}

// findManager returns the package manager of the nearest lock file or workspace.
func findManager(p stack.Project) packageManager {
	top := p
	for up := p; !top.Has(lockFiles()...) && up.Dir != "."; {
		up.Dir = path.Dir(up.Dir)
		// A folder that is no member, and has no dependencies of its own, can only be using the workspace's.
		if isWorkspace(up) && (isMember(up, p.Dir) || !hasDependencies(p)) {
			top = up
		}
	}
	pins := readPins(top)
	named, _, _ := strings.Cut(pins.PackageManager, "@")
	named = cmp.Or(named, pins.DevEngines.PackageManager.Name)
	if !slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, named) {
		named = ""
	}
	m := packageManager{name: named, dir: top.Dir}
	for _, lock := range locks() {
		if m.lock == "" && top.Has(lock[0]) && cmp.Or(named, lock[1]) == lock[1] {
			m.lock, m.name = lock[0], lock[1]
		}
	}
	if m.name == "" && top.Has("pnpm-workspace.yaml") {
		m.name = "pnpm"
	}
	m.name = cmp.Or(m.name, "npm")
	m.pinned = pins.version(m.name)
	return m
}

// isMember reports whether the patterns of a workspace include a folder.
func isMember(workspace stack.Project, dir string) bool {
	manifest, _ := parsePackageJSON(workspace.Read("package.json"))
	// The patterns are in one of three places. The package manager says what is wrong with the files.
	var listed struct{ Packages []string }
	_ = json.Unmarshal(manifest.Workspaces, &listed.Packages)
	_ = json.Unmarshal(manifest.Workspaces, &listed)
	_ = yaml.Unmarshal([]byte(workspace.Read("pnpm-workspace.yaml")), &listed)
	included := false
	for _, pattern := range listed.Packages {
		pattern, excludes := strings.CutPrefix(pattern, "!")
		if doublestar.MatchUnvalidated(path.Join(workspace.Dir, pattern), dir) {
			included = !excludes
		}
	}
	return included
}

// pins are the fields of a package.json that choose a package manager.
type pins struct {
	PackageManager string
	DevEngines     struct {
		PackageManager struct{ Name, Version string }
	}
	Volta map[string]string
}

func readPins(p stack.Project) (found pins) {
	// A field of another shape is left empty, and the others are still read.
	_ = json.Unmarshal([]byte(strings.TrimPrefix(p.Read("package.json"), "\ufeff")), &found)
	return found
}

// pinnedVersion matches a version, or a range within one major version.
var pinnedVersion = lazy.Regexp(`^(?:v?(\d+(?:\.\d+){0,2}(?:-[\w.-]+)?)(?:\+.*|\.x)?|[\^~](\d+)[\w.]*)$`)

func (p pins) version(manager string) string {
	field, _ := strings.CutPrefix(p.PackageManager, manager+"@")
	candidates := []string{field, p.Volta[manager]}
	if p.DevEngines.PackageManager.Name == manager {
		candidates = append(candidates, p.DevEngines.PackageManager.Version)
	}
	for _, candidate := range candidates {
		if match := pinnedVersion().FindStringSubmatch(candidate); match != nil {
			return match[1] + match[2]
		}
	}
	return ""
}

var lockFormat = lazy.Regexp(`(?m)^(?:lockfileVersion: |__metadata:\s+version: )'?(\d+(?:\.4)?)`)

// versions returns the version to fetch, and a shell pattern for those that will do if they are installed.
// Without a pin, that is any which reads the lock file.
func (m packageManager) versions(p stack.Project) (fetch, accepted string) {
	if m.pinned != "" {
		return m.pinned, m.pinned + "|" + m.pinned + ".*"
	}
	var major string
	p.Dir = m.dir
	if m.lock == "pnpm-lock.yaml" || m.lock == "yarn.lock" {
		if match := lockFormat().FindStringSubmatch(p.Read(m.lock)); match != nil {
			major = match[1]
		}
	}
	switch format := m.name + " " + major; {
	case format == "yarn " && !p.Has(".yarnrc.yml"):
		return "1", "1.*"
	case format == "pnpm 5":
		return "6", "6.*"
	case format == "pnpm 5.4":
		return "7", "7.*"
	case format == "pnpm 6":
		return "8", "8.*"
	case format == "yarn 4":
		return "2", "2.*"
	case format == "yarn 5", format == "yarn 6":
		return "3", "3.*"
	case m.name == "pnpm":
		return "10", "9.*|[1-9][0-9].*"
	case m.name == "yarn":
		return "4", "[4-9].*"
	}
	return "latest", "[0-9]*"
}

// isBerry reports whether the package manager is Yarn 2 or later.
func (m packageManager) isBerry(p stack.Project) bool {
	if m.name != "yarn" {
		return false
	}
	version, _ := m.versions(p)
	return !strings.HasPrefix(version+".", "1.")
}

func (m packageManager) test() string {
	if m.name == "bun" {
		return "bun run test"
	}
	return m.name + " test"
}

func hasDependencies(p stack.Project) bool {
	m, _ := parsePackageJSON(p.Read("package.json"))
	return len(m.Dependencies)+len(m.DevDependencies)+len(m.OptionalDependencies)+len(m.Workspaces) > 0 ||
		p.Has("pnpm-workspace.yaml")
}

// install keeps to the lock file. It has packages copied, since an edit to a hard link would reach the user's store.
func install(p stack.Project) []stack.Step {
	m := findManager(p)
	// Yarn 2 runs no script before it has installed, and a member may use its workspace's tools.
	if !p.Has("package.json", "pnpm-workspace.yaml") || !hasDependencies(p) && m.dir == p.Dir && !m.isBerry(p) {
		return nil
	}
	lock := func(with, without string) string {
		if m.lock == "" {
			return without
		}
		return with
	}
	step := stack.Step{Dir: m.dir, Portable: true, Needs: m.name}
	switch {
	case m.name == "pnpm":
		step.Script = "pnpm install " + lock("--frozen-lockfile", "--no-lockfile") +
			" --package-import-method clone-or-copy"
		step.Rebuild = step.Script + " --config.optimistic-repeat-install=false"
	case m.name == "bun":
		step.Script = "bun install " + lock("--frozen-lockfile", "--no-save") + " --backend copyfile"
	case m.isBerry(p):
		// Its packages may stay in a cache outside the checkout.
		step.Script, step.Portable = "yarn install "+lock("--immutable", "--no-immutable"), false
	case m.name == "yarn":
		step.Script = "yarn install " + lock("--frozen-lockfile", "--no-lockfile")
		step.Rebuild = step.Script
	default:
		const quietly = " --no-audit --no-fund --no-update-notifier"
		step.Script = lock("npm ci", "npm install --no-package-lock") + quietly
		step.Rebuild, step.Needs = "npm install --prefer-offline "+
			lock("--no-save", "--no-package-lock")+quietly, "Node.js"
	}
	if m.name == "npm" && m.lock != "" && !p.InContainer {
		p.Dir = m.dir
		step.Adopt = func() ([]string, string) { return usersModules(p, m.lock, step.Rebuild) }
	}
	step.Name, _, _ = strings.Cut(step.Script, " --")
	return []stack.Step{step}
}

func localDependencies(p stack.Project) []string {
	m, _ := parsePackageJSON(p.Read("package.json"))
	var sources []string
	for _, list := range []map[string]string{m.Dependencies, m.DevDependencies, m.OptionalDependencies} {
		sources = slices.AppendSeq(sources, maps.Values(list))
	}
	slices.Sort(sources)
	return p.PackagesNamedIn(strings.Join(sources, " "), "package.json")
}

//go:embed manager.sh
var managerScript string

// overlay holds the project's package manager, where the user's is missing or of another version.
func overlay() *stack.Overlay {
	return &stack.Overlay{Kind: "node", Prefix: ".", Find: findPinned, Create: fetchManager}
}

func findPinned(p stack.Project, _ []string) (stack.Interpreter, bool) {
	if !p.Has("package.json", "pnpm-workspace.yaml") {
		return stack.Interpreter{}, false
	}
	m := findManager(p)
	name := strings.TrimSpace(m.name + " " + m.pinned)
	return stack.Interpreter{Name: name, Program: m.name, Dir: m.dir}, name != "npm"
}

func fetchManager(p stack.Project, user stack.Interpreter, target stack.Target) stack.Step {
	m := findManager(p)
	version, accepted := m.versions(p)
	published := m.name
	if m.isBerry(p) {
		published = "@yarnpkg/cli-dist"
	}
	script := fmt.Sprintf("folder=%s program=%s package=%s\naccepts() { case $1 in %s) ;; *) return 1 ;; esac; }\n",
		proc.Quote(target.Folder), m.name, published+"@"+version, accepted)
	needs := strings.TrimSuffix(m.name+" "+version, " latest")
	if m.name != "bun" {
		needs += ", and a version of Node.js that runs it"
	}
	return stack.Step{
		Name: user.Name, Script: script + managerScript, Dir: p.Dir, Portable: true, Needs: needs,
	}
}
