// Package python is what Temper knows of Python.
package python

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/proc"
	"temper/internal/stack"
)

// Stack returns Python's, with pytest and unittest.
func Stack() stack.Stack {
	return stack.Stack{
		BuildTools: []stack.BuildTool{{
			Manifests:        manifests(),
			Check:            check,
			Covers:           collectsFrom,
			Name:             projectName,
			ManifestOptional: true,
			Commands: slices.Concat(
				[]string{"python", "python3", "pytest", "ruff", "mypy", "black"},
				stack.Subcommands("pip", "install", "list", "show"),
				stack.Subcommands("uv", "run", "sync", "add", "remove", "lock"),
				stack.Subcommands("poetry", "run", "install", "add", "remove", "lock"),
			),
			WithSubcommands: []string{"pip"},
		}},
		Languages: []stack.Language{{Name: "Python", Extensions: []string{".py"}, Manifest: "pyproject.toml"}},
		Sources:   []string{".py"},
		Scripts:   []string{".py"},
		Variables: []string{
			"VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", "PYENV_VERSION", "PYTHONPATH", "PYTHONUSERBASE",
			"REQUESTS_CA_BUNDLE", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_NO_INDEX", "PIP_CERT",
			"PIP_CONFIG_FILE", "PIP_CACHE_DIR",
			"UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_CACHE_DIR", "UV_NATIVE_TLS",
		},
		Setup: stack.Setup{
			Overlay: overlay(),
			Inputs: []string{
				"pyproject.toml", "setup.py", "setup.cfg", "*requirements*.txt", "Pipfile", ".python-version", "*.whl",
				"uv.toml", "poetry.toml", "uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock",
			},
			InputFolders: []string{"requirements"},
			Compiles:     installsProject,
			Copies:       localDependencies,
			Toolchain:    []string{"python3"},
			SearchPaths:  []string{"PYTHONPATH"},
		},
		Output: stack.Output{
			Litter: []string{
				".venv", "__pycache__", "*.pyc", "*.egg-info", ".pytest_cache", ".mypy_cache", ".ruff_cache",
				".coverage", ".tox",
			},
			Markers:      []string{venvFile},
			Dependencies: []string{".venv", "venv"},
			// Python trusts bytecode for any source of the same size and second.
			Stale: []string{"__pycache__"},
		},
		CI:      ci(),
		Reports: reports(),
		Obstacles: stack.Obstacles{
			NothingToRun: []string{
				"can't open file", "file or directory not found", "Start directory is not importable",
			},
			MissingProgram: []string{`python[\d.]*: No module named (pytest)$`},
			Providers:      map[string]string{"python": "Python"},
		},
		Syntaxes: syntaxes(),
		Guards:   guards(),
		Calls: stack.Calls{
			Interpreters: []string{"python*"},
			Module: func(name string) []string {
				file := strings.ReplaceAll(name, ".", "/")
				return []string{file + ".py", file + "/__main__.py"}
			},
		},
		Sandbox: ecosystem(),
	}
}

func manifests() []string {
	return []string{"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini", "Pipfile"}
}

// installsProject recognises set-up that installs a copy of the project's own code.
func installsProject(commands, _ []string) bool {
	return slices.ContainsFunc(commands, func(command string) bool {
		return strings.Contains(command, "pip install .")
	})
}

func check(p stack.Project) string {
	dirs := []string{".", "tests", "test"}
	tests := p.Matching(dirs, "test_*.py", "*_test.py", "tests.py", "test.py")
	settings := p.Read("pyproject.toml") + p.Read("setup.cfg") + p.Read("tox.ini")
	configured := strings.Contains(settings, "pytest") || len(p.Matching(dirs, "conftest.py", "pytest.ini")) > 0
	if len(tests) == 0 && !configured && !mayHaveNestedTests(p) {
		return ""
	}
	needsPytest := func(name string) bool {
		text := p.Read(name)
		return !strings.Contains(text, "unittest") || strings.Contains(text, "pytest") ||
			strings.Contains(text, "\ndef test")
	}
	const mostRead = 5
	if len(tests) == 0 || configured || slices.ContainsFunc(tests[:min(len(tests), mostRead)], needsPytest) {
		return "python -m pytest"
	}
	// Pytest runs unittest's tests too, but does not collect test.py and tests.py.
	if hasPytest(p) && !stack.MatchAny(path.Base(tests[0]), "test.py", "tests.py") {
		return "python -m pytest"
	}
	if dir := path.Dir(tests[0]); dir != "." && !p.Has(dir+"/__init__.py") {
		return "python -m unittest discover -s " + dir
	}
	return "python -m unittest discover"
}

// mayHaveNestedTests reports whether a Python project has a folder of tests that no other language would claim.
func mayHaveNestedTests(p stack.Project) bool {
	return p.Has(manifests()...) && p.Has("tests", "test") && !p.Has("go.mod", "package.json", "Cargo.toml", "pom.xml")
}

func hasPytest(p stack.Project) bool {
	env := p.Env
	if venv := findVenv(p, nil); venv != "" {
		env = proc.Env{"PATH": filepath.Join(venv, "bin")}
	}
	_, found := env.LookPath("pytest")
	return found
}
