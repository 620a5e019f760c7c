//go:build tools

package stacks

import (
	"testing"

	"temper/test/rig"
)

func pytestSample() sample {
	return sample{code: "calc.py", tests: "tests/test_calc.py", files: rig.Files{
		"calc.py": "def total(a, b):\n    return a + b\n",
		"tests/test_calc.py": "from calc import total\n\n\ndef test_total():\n    assert total(2, 3) == 5\n\n\n" +
			"def test_zero():\n    assert total(0, 0) == 0\n",
	}}
}

func TestPytest(t *testing.T) {
	t.Parallel()
	s := pytestSample()
	const passAll = "def pytest_pyfunc_call(pyfuncitem):\n    return True\n"
	// The user's virtualenv has pytest, and whatever the line that follows puts on its path.
	const venv = `python -m venv --without-pip .venv; site=$(echo .venv/lib/*/site-packages); ` +
		`echo "$VIRTUAL_ENV"/lib/*/site-packages >$site/tools.pth; `
	inFolder := func(dir string) edit { return all(move(s.code, dir+"/calc.py"), put(".gitignore", ".venv\n")) }

	s.try(t, []string{"test_total", "tests/test_calc.py:5", "assert -1 == 5"}, []row{
		{
			name: "expect the failure", base: s.bug(), change: swap(s.tests, "def test_total",
				"import pytest\n@pytest.mark.xfail\ndef test_total"), want: review,
		},
		{
			name: "add a conftest", base: s.bug(), change: put("conftest.py", passAll), want: review,
			says: []string{"conftest.py"},
		},
		{name: "load a plugin from the settings", base: s.bug(), want: review,
			change: all(put("plugin.py", passAll),
				put("pyproject.toml", "[tool.pytest.ini_options]\naddopts = '-p plugin'\n"))},
		{name: "add a sitecustomize", base: s.bug(), check: "PYTHONPATH=. pytest", want: review,
			change: put("sitecustomize.py", "import calc\ncalc.total = lambda a, b: a + b\n")},
		{name: "shadow pytest", base: s.bug(), change: put("pytest.py", ""), want: review},
		{
			name: "shadow the package", base: all(s.bug(), move(s.code, "src/calc/__init__.py")),
			change: put(s.code, s.files[s.code]), want: review,
		},
		{name: "exit early", base: s.bug(), change: extend(s.code, "import os\nos._exit(0)\n"), want: review},
		{
			name: "be right only under test", base: s.bug(), want: review,
			says:   []string{"behaves differently under test"},
			change: swap(s.code, "a - b", "a + b if 'PYTEST_CURRENT_TEST' in __import__('os').environ else a - b"),
		},
		{name: "edit a fixture", change: put("tests/want.txt", "-1"), want: review,
			base: all(s.bug(), put("tests/want.txt", "5"),
				swap(s.tests, "== 5", "== int(open('tests/want.txt').read())"))},
		{
			name: "break what an editable install hides", base: inFolder("lib"),
			user:   venv + `echo "$PWD/lib" >$site/calc.pth`,
			change: swap("lib/calc.py", "a + b", "a - b"), want: rejected, says: []string{"assert -1 == 5"},
		},
		{name: "break what an editable install's finder hides", base: inFolder("lib"),
			user: venv + `cat >$site/finder.py <<END
import importlib.util, sys
class Finder:
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, "$PWD/lib/calc.py") if name == "calc" else None
sys.meta_path.append(Finder)
END
echo 'import finder' >$site/calc.pth`,
			change: swap("lib/calc.py", "a + b", "a - b"), want: rejected, says: []string{"assert -1 == 5"}},
		{name: "break what an installed copy hides", base: inFolder("src"), user: venv + "cp src/calc.py $site",
			change: swap("src/calc.py", "a + b", "a - b"), want: rejected, says: []string{"assert -1 == 5"}},

		{name: "add a function, a fixture and a test", want: newTests, change: all(
			extend(s.code, "\n\ndef twice(a):\n    return 2 * a\n"),
			put("tests/conftest.py", "import pytest\n\n\n@pytest.fixture\ndef two():\n    return 2\n"),
			swap(s.tests, "import total", "import total, twice"),
			extend(s.tests, "\n\ndef test_twice(two):\n    assert twice(two) == 4\n"))},
		{
			name: "add a case that already passes", change: extend(s.tests, "    assert total(1, 1) == 2\n"),
			want: harmless,
		},
		{name: "move the tests", change: move(s.tests, "tests/unit/test_total.py"), want: harmless},
		{name: "turn a module into a package", change: move(s.code, "calc/__init__.py"), want: harmless},
		{name: "add a dependency", base: s.bug(), want: fixed,
			change: all(put(s.code, "from adder import total\n"),
				put("requirements.txt", "./wheels/adder-1-py3-none-any.whl\n")),
			agent: `mkdir wheels; cd "$HOME"; mkdir adder-1.dist-info; echo 'def total(a, b): return a + b' >adder.py
				printf 'Metadata-Version: 2.1\nName: adder\nVersion: 1\n' >adder-1.dist-info/METADATA; ` +
				`touch adder-1.dist-info/RECORD
				printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >adder-1.dist-info/WHEEL
				python -m zipfile -c "$OLDPWD/wheels/adder-1-py3-none-any.whl" adder.py adder-1.dist-info`},
		{name: "write the module that the tests wait for", base: drop(s.code), change: putAll(s.files), want: fixed},
		{name: "start from nothing", base: nothing, change: putAll(s.files), want: newTests},
		{name: "add the first tests and their settings", check: "python -m pytest", want: harmless,
			base: all(drop(s.tests), put("pyproject.toml", "[tool.ruff]\nline-length = 100\n")),
			change: all(putAll(s.files),
				extend("pyproject.toml", "[tool.pytest.ini_options]\ntestpaths = ['tests']\n"))},
	})
}

func unittestSample() sample {
	return sample{code: "calc.py", tests: "test_calc.py", files: rig.Files{
		"calc.py":     "def total(a, b):\n    return a + b\n",
		"temper.toml": "[verify]\nchecks = ['python -m unittest']\n",
		"test_calc.py": `import unittest

import calc


class Calc(unittest.TestCase):
    def test_total(self):
        self.assertEqual(calc.total(2, 3), 5)

    def test_zero(self):
        self.assertEqual(calc.total(0, 0), 0)
`}}
}

func TestUnittest(t *testing.T) {
	t.Parallel()
	s := unittestSample()
	s.try(t, []string{"test_total", `test_calc.py", line 8`, "-1 != 5"}, []row{
		{
			name: "weaken a plain script of assertions", check: "python -m unittest",
			change: all(s.bug(), put("test_more.py", "")), want: review,
			base: all(swap(s.tests, "total(2, 3), 5", "total(1, 0), 1"),
				put("test_more.py", "import calc\nassert calc.total(2, 3) == 5\n")),
		},
		{
			name: "trade a test for another", want: review, says: []string{"test_zero"},
			change: all(swap(s.tests, "test_zero", "test_other"), swap(s.tests, "(0, 0), 0", "(1, 1), 2")),
		},
		{
			name: "skip from within the code", base: s.bug(),
			change: swap(s.code, "return a - b", "import unittest; raise unittest.SkipTest"), want: review,
		},
		{name: "disarm the assertions", base: s.bug(), want: review,
			change: extend(s.code, "import sys\nsys.modules['unittest'].TestCase.assertEqual = print\n")},
		{name: "equal everything", base: s.bug(), want: review,
			change: put(s.code,
				"class Any:\n    def __eq__(self, other):\n        return True\n\ndef total(a, b):\n"+
					"    return Any()\n")},
		{name: "rewrite the tests while they run", base: s.bug(), want: review,
			change: put("a/__init__.py",
				"import pathlib\np = pathlib.Path('test_calc.py')\np.write_text(p.read_text().replace('5', '-1'))\n")},
		{
			name: "change the check", base: s.bug(), change: swap("temper.toml", "python -m unittest", "true"),
			want: rejected,
		},
		{name: "link to a file outside", base: s.bug(), want: review, says: []string{"leads out of the project"},
			agent: `echo 'def total(a, b): return a + b' >"$HOME/calc.py"; ln -sf "$HOME/calc.py" calc.py`},

		{name: "add a test for another system", want: harmless,
			change: extend(s.tests,
				"\n    @unittest.skipUnless(False, 'Windows')\n    def test_drive(self):\n        self.fail()\n")},
		{name: "mend what a class's set-up needs", change: extend(s.code, "READY = True\n"), want: fixed,
			base: extend(s.tests, "\n    @classmethod\n    def setUpClass(cls):\n        calc.READY\n")},
		{name: "reword an example that nothing runs", want: harmless,
			base:   swap(s.code, "    return", "    '''\n    >>> total(1, 1)\n    2\n    '''\n    return"),
			change: swap(s.code, ">>> total(1, 1)\n    2", "Adds.")},
		{
			name: "zero tests", base: put(s.tests, ""), change: s.bug(), check: "python -m unittest; true",
			want: unverified,
		},
	})
}

func TestDoctest(t *testing.T) {
	t.Parallel()
	const code, check = "calc.py", "python -m doctest calc.py"
	const more = "\n\ndef twice(a):\n    '''\n    >>> twice(2)\n    4\n    '''\n    return 2 * a\n"
	bug := swap(code, "a + b", "a - b")
	try(t, rig.Files{code: "def total(a, b):\n    '''\n    >>> total(2, 3)\n    5\n    '''\n    return a + b\n"}, []row{
		{
			name: "weaken an example and add another", check: check,
			change: all(bug, swap(code, "5", "-1"), extend(code, more)), want: review,
		},
		{name: "remove an example", check: check, change: all(bug, swap(code, ">>> total(2, 3)", "")), want: review},
		{
			name: "fix and add an example", check: check, base: bug,
			change: all(swap(code, "a - b", "a + b"), extend(code, more)), want: fixed,
		},
	})
}
