package python

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"temper/internal/stack"
)

func ci() stack.CI {
	hook := func(command, name string) stack.Hook {
		pinned := func(version string) string { return strings.TrimSuffix(name+"=="+version, "==") }
		return stack.Hook{Command: command, Language: "Python", Package: pinned}
	}
	ruff := func(in map[string]string) string {
		return "ruff " + cmp.Or(in["args"], "check") + " " + cmp.Or(in["src"], ".")
	}
	return stack.CI{
		SetsUp: []string{
			"pip*", "uv sync", "uv pip", "uv venv", "uv python", "uv tool install", "poetry install", "poetry config",
			"poetry env", "pdm install", "pdm sync", "venv", "virtualenv", "coverage erase", "coverage combine",
			"coverage xml", "coverage html",
		},
		Lints:      append(linters(), "uv lock --check", "uv lock --locked", "poetry check"),
		Tests:      []string{"pytest", "py.test", "unittest", "coverage run", "coverage report", "nose*", "nox"},
		Publishes:  []string{"twine"},
		Launchers:  []string{"python* -m", "uvx", "uv tool run", "pipx run"},
		Activators: []string{"uv run", "poetry run", "pdm run", "pipenv run"},
		Recipe:     recipe,
		Installed:  installedLinters,
		Actions: map[string]func(map[string]string) string{
			"astral-sh/ruff-action": ruff, "chartboost/ruff-action": ruff,
			"psf/black": func(in map[string]string) string {
				return "black " + cmp.Or(in["options"], "--check --diff") + " " + cmp.Or(in["src"], ".")
			},
		},
		Hooks: map[string]stack.Hook{
			"ruff":        hook("ruff check --no-fix --force-exclude", "ruff"),
			"ruff-check":  hook("ruff check --no-fix --force-exclude", "ruff"),
			"ruff-format": hook("ruff format --check --force-exclude", "ruff"),
			"black":       hook("black --check", "black"),
			"isort":       hook("isort --check --filter-files", "isort"),
			"flake8":      hook("flake8", "flake8"),
			"mypy":        hook("mypy --ignore-missing-imports --scripts-are-modules", "mypy"),
		},
	}
}

func recipe(call stack.Call) (stack.Recipe, bool) {
	if call.Program == "poe" {
		return poeRecipe(call)
	}
	return toxRecipe(call)
}

func projectName(p stack.Project) string {
	var names struct {
		Project struct{ Name string }
		Tool    struct{ Poetry struct{ Name string } }
	}
	_ = toml.Unmarshal([]byte(p.Read("pyproject.toml")), &names) // Its own tools say what is wrong with it.
	return cmp.Or(names.Project.Name, names.Tool.Poetry.Name)
}

// collectsFrom reports whether pytest, run in the outer project, finds the tests of one that it has no reason to keep
// apart: one with neither settings nor a lock file of its own.
func collectsFrom(outer, inner stack.Project) bool {
	settings := outer.Read("pyproject.toml") +
		outer.Read("pytest.ini") + outer.Read("setup.cfg") + outer.Read("tox.ini")
	_, paths, limited := strings.Cut(settings, "testpaths")
	paths, _, _ = strings.Cut(paths, "]")
	way, _ := filepath.Rel(outer.Dir, inner.Dir)
	first, _, _ := strings.Cut(way, "/")
	apart := inner.Has("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "requirements.txt", "pytest.ini") ||
		strings.Contains(inner.Read("pyproject.toml"), "[tool.pytest")
	return !apart && limited && strings.Contains(paths, first)
}
