package python

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"

	"temper/internal/lazy"
	"temper/internal/proc"
	"temper/internal/stack"
	"temper/internal/stack/registry"
)

// A pyproject is what set-up reads of a pyproject.toml.
type pyproject struct {
	Project struct {
		Name   string
		Extras namedLists `toml:"optional-dependencies"`
	}
	Groups namedLists `toml:"dependency-groups"`
	Tool   struct {
		UV struct {
			Workspace       *struct{ Members, Exclude []string }
			Sources         namedLists
			Conflicts       [][]struct{}
			RequiredVersion string `toml:"required-version"`
		}
		Poetry struct{ Dependencies, Group, Extras namedLists }
	}
}

// namedLists is a table of which only the keys matter.
type namedLists = registry.Table

func readPyproject(p stack.Project) (manifest pyproject) {
	text := strings.TrimPrefix(p.Read("pyproject.toml"), "\ufeff")
	_ = toml.Unmarshal([]byte(text), &manifest) // Its own tools say what is wrong with it.
	return manifest
}

// forChecks returns those of the groups or extras that checks usually need.
func forChecks(lists ...namedLists) []string {
	var names []string
	for _, list := range lists {
		names = slices.AppendSeq(names, maps.Keys(list))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return !stack.MatchAny(name, "dev", "develop", "development", "test", "tests", "testing", "lint", "linting",
			"linters", "format", "style", "typing", "types", "type*check*", "mypy", "pyright", "check", "checks", "qa")
	})
}

// owner returns the project whose environment a folder uses: the nearest that has a manifest, or its uv workspace.
func owner(p stack.Project) stack.Project {
	for p.Dir != "." && !p.Has(manifests()...) {
		p.Dir = path.Dir(p.Dir)
	}
	for up := p; up.Dir != "." && !p.Has("uv.lock"); {
		up.Dir = path.Dir(up.Dir)
		if slices.Contains(members(up), p.Dir) {
			return up
		}
	}
	return p
}

// members returns the folders of a uv workspace's members.
func members(p stack.Project) []string {
	workspace := readPyproject(p).Tool.UV.Workspace
	if workspace == nil {
		return nil
	}
	var dirs []string
	for _, pattern := range workspace.Members {
		dirs = append(dirs, foldersLike(p, p.Dir, strings.Split(path.Clean(pattern), "/"))...)
	}
	return slices.DeleteFunc(dirs, func(dir string) bool {
		excludes := func(pattern string) bool { return doublestar.MatchUnvalidated(path.Join(p.Dir, pattern), dir) }
		return !p.Files.Has(path.Join(dir, "pyproject.toml")) || slices.ContainsFunc(workspace.Exclude, excludes)
	})
}

// foldersLike returns the folders below dir whose paths match the parts of a pattern.
func foldersLike(p stack.Project, dir string, parts []string) (found []string) {
	if len(parts) == 0 {
		return []string{dir}
	}
	rest := parts[1:]
	if parts[0] == "**" {
		found, rest = foldersLike(p, dir, rest), parts
	}
	for _, entry := range p.Files.List(dir) {
		if stack.MatchAny(path.Base(entry.Path), parts[0]) && p.Files.IsDir(entry.Path) {
			found = append(found, foldersLike(p, entry.Path, rest)...)
		}
	}
	return found
}

// inPlace matches the settings that name folders which are installed where they are.
var inPlace = lazy.Regexp(`(?m)^\s*members\s*=\s*\[[^\]]*\]|^.*\b(?:editable|develop)\s*=\s*true.*$`)

func localDependencies(p stack.Project) []string {
	var lists []string
	for _, list := range p.Matching([]string{"."}, "pyproject.toml", "*requirements*.txt", "Pipfile") {
		lists = append(lists, inPlace().ReplaceAllString(p.Read(list), ""))
	}
	return p.PackagesNamedIn(strings.Join(lists, "\n"), "pyproject.toml", "setup.py")
}

// A packageManager installs a project from its lock file.
type packageManager struct {
	program, lock string
	// name is what the user is shown.
	name string
	// install returns the command that makes a virtualenv: $folder/venv, or the only one in $folder/made.
	install func(stack.Project) string
}

// findManager returns the package manager whose lock file the project has, or else the one whose settings pip could
// not read. Pip would look for a workspace's members in the registry.
func findManager(p stack.Project) (_ packageManager, found bool) {
	uv := packageManager{"uv", "uv.lock", "uv sync", uvSync}
	poetry := packageManager{"poetry", "poetry.lock", "poetry install", poetryInstall}
	for _, manager := range []packageManager{
		uv, poetry, {"pdm", "pdm.lock", "pdm sync", pdmSync}, {"pipenv", "Pipfile.lock", "pipenv sync", pipenvSync},
	} {
		if p.Has(manager.lock) {
			return manager, true
		}
	}
	tool := readPyproject(p).Tool
	if tool.UV.Workspace != nil || len(tool.UV.Sources) > 0 {
		return uv, true
	}
	return poetry, len(tool.Poetry.Dependencies)+len(tool.Poetry.Group) > 0
}

//go:embed manager.sh
var managerScript string

// script returns the commands that make the virtualenv in an overlay's folder.
func (m packageManager) script(p stack.Project, user stack.Interpreter, folder string) string {
	requirement := m.program
	if version := readPyproject(p).Tool.UV.RequiredVersion; m.program == "uv" && version != "" {
		if !strings.ContainsAny(version[:1], "<>=~!") {
			requirement += "=="
		}
		requirement += version
	}
	// The project's own virtualenv shows which Python the user runs it with.
	var python string
	if filepath.Dir(user.Environment) == filepath.Join(p.Home, p.Dir) && !p.InContainer && !p.Has(".python-version") {
		python, _ = filepath.EvalSymlinks(user.Program) // Without it, the package manager chooses.
	}
	return fmt.Sprintf("folder=%s program=%s requirement=%s python=%s\n%s%s </dev/null && adopt || exit\n",
		proc.Quote(folder), m.program, proc.Quote(requirement), proc.Quote(python), managerScript, m.install(p))
}

// each returns the option once for each value.
func each(option string, values []string) (options string) {
	for _, value := range values {
		options += " " + proc.Quote(option+"="+value)
	}
	return options
}

// testsWithAllExtras reports whether the project's CI installs all its optional dependencies.
func testsWithAllExtras(p stack.Project) bool {
	p.Dir = "."
	files := append(p.Matching([]string{".github/workflows"}, "*.y*ml"), ".gitlab-ci.yml")
	p.Files.Load(files)
	return slices.ContainsFunc(files, func(file string) bool { return strings.Contains(p.Read(file), "--all-extras") })
}

// uvSync has packages copied, since an edit to a hard link would reach the user's cache.
func uvSync(p stack.Project) string {
	command := `UV_PROJECT_ENVIRONMENT=$folder/venv "$manager" sync --all-packages ` +
		`--link-mode copy ${python:+--python "$python"}`
	if p.Has("uv.lock") {
		command += " --frozen"
	}
	var groups, extras []namedLists
	var names []string
	conflicts := false
	for _, dir := range append(members(p), p.Dir) {
		manifest := readPyproject(stack.Project{Files: p.Files, Dir: dir})
		groups, extras = append(groups, manifest.Groups), append(extras, manifest.Project.Extras)
		conflicts = conflicts || len(manifest.Tool.UV.Conflicts) > 0
		if manifest.Project.Name != "" {
			names = append(names, manifest.Project.Name)
		}
	}
	// A build that uv has cached would not write the files that it generates in the checkout.
	command += each("--reinstall-package", names)
	wanted := each("--group", forChecks(groups...)) + each("--extra", forChecks(extras...))
	if !conflicts && testsWithAllExtras(p) {
		wanted = each("--group", forChecks(groups...)) + " --all-extras"
	}
	const venv = `"$manager" venv --quiet ${python:+--python "$python"} "$folder/venv" </dev/null || exit 127` + "\n"
	if wanted == "" {
		return venv + command
	}
	// It exits with 2 if those exclude each other, need a later Python, or are missing from the lock file.
	return venv + "{ " + command + wanted + " || { [ $? = 2 ] && " + command + "; }; }"
}

func poetryInstall(p stack.Project) string {
	manifest := readPyproject(p)
	extras := each("--extras", forChecks(manifest.Project.Extras, manifest.Tool.Poetry.Extras))
	if testsWithAllExtras(p) {
		extras = " --all-extras"
	}
	return `POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=false POETRY_VIRTUALENVS_PATH=$folder/made ` +
		`"$manager" install --no-interaction` + each("--with", forChecks(manifest.Tool.Poetry.Group)) + extras
}

// pdmSync installs every group that the lock file has.
func pdmSync(p stack.Project) string {
	var lock struct{ Metadata struct{ Groups []string } }
	head, _, _ := strings.Cut(p.Read("pdm.lock"), "[[package]]")
	_ = toml.Unmarshal([]byte(head), &lock) // PDM says what is wrong with it.
	// No variable moves its virtualenvs elsewhere.
	return `{ PDM_CHECK_UPDATE=false PDM_USE_VENV=true PDM_VENV_IN_PROJECT=true "$manager" sync` +
		cmp.Or(each("--group", lock.Metadata.Groups), " --dev") + ` && ln -s "$PWD/.venv" "$folder/venv"; }`
}

func pipenvSync(stack.Project) string {
	return `WORKON_HOME=$folder/made PIPENV_VENV_IN_PROJECT=0 "$manager" sync --dev`
}
