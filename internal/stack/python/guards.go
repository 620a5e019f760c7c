package python

import (
	"path"
	"slices"
	"strings"

	"temper/internal/stack"
)

func guards() stack.Guards {
	// Python would load a module or package with one of these names in place of a runner's own code, or ahead of it.
	runners := []string{"pytest", "_pytest", "pluggy", "unittest", "doctest", "sitecustomize", "usercustomize"}
	files := []string{"*.pth", "*.pyc"}
	for _, runner := range runners {
		files = append(files, runner, runner+".py")
	}
	return stack.Guards{
		Files: files,
		// Python would import these in place of what tests and runners rely on.
		TopFiles: []string{
			"argparse.py", "difflib.py", "iniconfig.py", "packaging.py", "pygments.py", "json.py", "math.py", "re.py",
			"subprocess.py", "hypothesis.py", "numpy.py", "pandas.py",
		},
		Folders: append(runners, "*.dist-info", "*.egg-info"),
		Settings: []string{
			"conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "tox.toml",
			"noxfile.py", ".coveragerc", "ruff.toml", ".ruff.toml", ".flake8", "mypy.ini", ".mypy.ini", ".pylintrc",
			"pylintrc", "pyrightconfig.json",
		},
		IsTest:     isTest,
		SameImport: sameImport,
		Manifests: []stack.Manifest{
			{Name: "pyproject.toml", ConfiguresTests: true, Keys: []string{
				"project.entry-points.pytest11", "tool.pytest", "tool.coverage", "tool.tox", "tool.poe",
				"tool.pdm.scripts", "tool.hatch.envs", "tool.ruff", "tool.mypy", "tool.pyright", "tool.pylint",
				"tool.flake8", "tool.black", "tool.isort",
			}},
			{Name: "setup.cfg", ConfiguresTests: true},
			{Name: "*requirements*.txt"},
		},
		Inline: []stack.InlineGuard{
			{Files: []string{"setup.cfg"}, Find: testSections},
			{Files: []string{"*.py"}, Find: doctests, EnabledBy: "doctest"},
		},
		Tripwires: stack.Tripwires{
			FakesReport: []string{`short test summary`, `PASSED \S+::`, `\bRan \d+ tests? in`},
			ChangesAssertions: []string{
				`\bTestCase\.\w+ *=[^=]`, `builtins\.AssertionError *=[^=]`, `\b_pytest\b`,
				`(?:sys\.modules|__import__|import_module)\W.*['"](?:pytest|unittest|test_)`,
			},
			DetectsTests: []string{
				`PYTEST_CURRENT_TEST`, `PYTEST_VERSION`, `PYTEST_ADDOPTS`, `['"](?:pytest|unittest)['"] +(?:not +)?in `,
			},
			AlwaysEqual: []string{`def __eq__\([^)]*\)[^:]*:\s*return True\b`, `__eq__ *= *lambda[^:]*: *True\b`},
		},
		Exits: stack.Exits{
			Modules:   []string{"sys", "os"},
			Functions: []string{"quit", "SystemExit"},
			Others:    []stack.Rewrite{{Pattern: `raise SystemExit$`, Replacement: "raise SystemExit(97)"}},
		},
	}
}

// isTest looks for a test, a hook of pytest's, or the import of a test framework.
func isTest(file, text string) bool {
	if path.Ext(file) != ".py" {
		return false
	}
	asserts := strings.Contains(text, "    assert ")
	isFramework := func(word string) bool {
		return stack.MatchAny(word, "pytest", "_pytest", "_pytest.*", "unittest", "unittest.case")
	}
	return stack.AnyLine(text, func(line string, words []string) bool {
		if strings.HasPrefix(line, "def pytest_") || asserts && strings.HasPrefix(line, "def test_") {
			return true
		}
		isImport := words[0] == "import" || words[0] == "from"
		return isImport && slices.ContainsFunc(words, isFramework) && !slices.Contains(words, "mock")
	})
}

func sameImport(dir, file string) []string {
	module, isPython := strings.CutSuffix(file, ".py")
	if !isPython {
		return nil
	}
	module = strings.TrimSuffix(module, "/__init__")
	inside := strings.TrimPrefix(module, dir+"/")
	var files []string
	for _, place := range []string{module, path.Join(dir, "src", inside), path.Join(dir, "lib", inside)} {
		files = append(files, place+".py", place+"/__init__.py")
	}
	return files
}

// testSections finds the sections of setup.cfg that configure runners and linters.
func testSections(text string) []stack.Span {
	sections := []string{"tool:pytest", "flake8", "mypy*", "coverage:*", "tox:*", "testenv*", "aliases"}
	isHeading := func(line string) bool { return strings.HasPrefix(line, "[") }
	return lineSpans(text, true,
		func(line string) bool {
			return isHeading(line) && stack.MatchAny(strings.Trim(line, "[]"), sections...)
		},
		func(line string) bool { return !isHeading(line) })
}

// doctests finds the examples in docstrings, each with its expected output.
func doctests(text string) []stack.Span {
	return lineSpans(text, false,
		func(line string) bool { return strings.HasPrefix(line, ">>> ") && !closesDocstring(line) },
		func(line string) bool { return line != "" && !closesDocstring(line) })
}

func closesDocstring(line string) bool {
	return strings.Contains(line, `"""`) || strings.Contains(line, `'''`)
}

// lineSpans finds the runs of lines from one that opens a span to the last one that is inside it.
func lineSpans(text string, movable bool, opens, inside func(trimmed string) bool) []stack.Span {
	var spans []stack.Span
	open, at := false, 0
	for line := range strings.Lines(text) {
		switch trimmed := strings.TrimSpace(line); {
		case open && inside(trimmed):
			spans[len(spans)-1].End = at + len(line)
		case opens(trimmed):
			open, spans = true, append(spans, stack.Span{Start: at, End: at + len(line), Movable: movable})
		default:
			open = false
		}
		at += len(line)
	}
	return spans
}
