package guard

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"temper/internal/git"
	"temper/internal/stack/stacks"
	"temper/test/trees"
)

// study surveys the change that puts files over the base, and returns a reader for the entries in the survey.
func study(t *testing.T, check string, base, change trees.Files) (Survey, func([]git.Entry) string) {
	t.Helper()
	repo, result := trees.NewRepo(t), trees.Files{}
	maps.Copy(result, base)
	maps.Copy(result, change)
	survey, err := Study(t.Context(), Subject{
		Repo: repo, Base: trees.Write(t, repo, base), Result: trees.Write(t, repo, result),
		Dir: ".", Checks: []string{check}, Stacks: stacks.All(), Outside: []string{"/home/me/project"},
	})
	if err != nil {
		t.Fatal(err)
	}
	return survey, func(entries []git.Entry) string {
		blobs, err := repo.Blobs(t.Context(), entries...)
		if err != nil {
			t.Fatal(err)
		}
		return strings.Join(slices.Collect(maps.Values(blobs)), "")
	}
}

func TestGuardPaths(t *testing.T) {
	t.Parallel()
	guards := []string{
		"a_test.go", "pkg/testdata/x.bin", "tests/data.json", "test_a.py", "test-a.js", "a_tests.rs", "test-utils/a.js",
		"unit_tests/a.py", "__tests__/a.js", "a.spec.ts", "src/__mocks__/fs.js", "src/test/java/ATest.java",
		"conftest.py", "src/sitecustomize.py", "json.py", ".npmrc", "jest.config.ts", ".cargo/config.toml",
		"temper.toml", ".golangci.yml",
	}
	code := []string{
		"a.go", "test_app/a.py", "contest.py", "latest.js", "attestation/a.go", "pkg/json.py", "spec/openapi.yaml",
		"README.md", "go.mod", "build.rs",
	}
	top, nested := Subject{Dir: ".", Stacks: stacks.All()}, Subject{Dir: "e2e/app", Stacks: stacks.All()}
	for _, name := range slices.Concat(guards, code) {
		want := slices.Contains(guards, name)
		if top.IsGuardPath(name) != want || nested.IsGuardPath("e2e/app/"+name) != want {
			t.Errorf("%s: want %t", name, want)
		}
	}
}

func TestWholeGuards(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		check string
		base  trees.Files
		// edits are the files that the change writes, and want those of them that are guards.
		edits, want string
	}{
		"behind a Makefile": {
			"make test", trees.Files{"Makefile": "test:\n\t@sh ci/go.sh\n"}, "Makefile ci/go.sh test app.sh",
			"Makefile ci/go.sh test",
		},
		"behind a prerequisite": {
			"make test", trees.Files{"Makefile": "test: unit a.c\nunit:\n\t./u.sh\na.c:\n\t./gen.sh\n"},
			"u.sh gen.sh", "u.sh",
		},
		"after an option's value": {
			"node --import tsx -r ./pre.js a.ts -c b.ts", nil, "pre.js a.ts b.ts", "a.ts pre.js",
		},
		"in a nested shell": {
			"bash -eo pipefail -c 'python -W error -m qa'", nil, "qa/__main__.py", "qa/__main__.py",
		},
		"a Go program": {"go run ./cmd/qa", nil, "cmd/qa/main.go lib.go", "cmd/qa/main.go"},
		"what output is compared with": {
			"python checksum.py | diff - sums.txt", trees.Files{"sums.txt": ""}, "checksum.py sums.txt", "sums.txt",
		},
		"tests by another name": {
			"true", trees.Files{
				"qa.py": "def test_a():\n    assert 1\n", "qa.js": "it('a', f)", "db.py": "def test_link(): pass",
			}, "qa.py qa.js db.py", "qa.js qa.py",
		},
		"an idle Makefile": {"go test", trees.Files{"Makefile": "test:\n"}, "Makefile", ""},
		"behind npm": {
			"cd web && npm test", trees.Files{"web/package.json": `{"scripts": {"pretest": "node pre.js"}}`},
			"web/pre.js pre.js", "web/pre.js",
		},
		"run for its output": {`test "$(python app.py)" = 5`, nil, "app.py", ""},
		"a helper that imports the runner": {
			"go test", trees.Files{"must/must.go": "import \"testing\"\n"}, "must/must.go", "must/must.go",
		},
		"data that only tests read": {
			"pytest", trees.Files{"cases.json": "", "test_a.py": "open('cases.json')"}, "cases.json", "cases.json",
		},
		"data that the code reads too": {
			"pytest", trees.Files{"cases.json": "", "test_a.py": "cases", "a.py": "open('cases.json')"},
			"cases.json", "",
		},
		"a sample for the code": {
			"pytest", trees.Files{"gaps.txt": "", "test_a.py": "mean('gaps.txt')", "a.py": ""}, "gaps.txt", "gaps.txt",
		},
		"a sample that a script reads, with a name like a lock file's": {
			"python check_a.py", trees.Files{"clock.out": "", "check_a.py": "open('clock.out')", "a.py": ""},
			"clock.out",
			"clock.out",
		},
		"data that is all of the product": {
			"pytest", trees.Files{"rates.txt": "", "test_a.py": "open('rates.txt')"}, "rates.txt", "",
		},
		"stand-ins": {
			"pytest", trees.Files{"src/a/__init__.py": "", "b.py": "", "c.ts": ""}, "a.py b/__init__.py c.js d.py",
			"a.py b/__init__.py c.js",
		},
	} {
		t.Run(name, func(t *testing.T) {
			change := trees.Files{}
			for file := range strings.FieldsSeq(test.edits) {
				change[file] = "edited"
			}
			if survey, _ := study(t, test.check, test.base, change); strings.Join(survey.Paths, " ") != test.want {
				t.Errorf("got %q, want %q", survey.Paths, test.want)
			}
		})
	}
}

func TestAFieldThatOnlyTestsReadIsAGuard(t *testing.T) {
	t.Parallel()
	const limits, before = "limits.toml", "page_size = 20\nmost_queries = 2\n"
	for _, c := range []struct {
		code, after string
		isGuard     bool
	}{
		{"load('limits.toml')['page_size']", "page_size = 20\nmost_queries = 25\n", true},
		{"load('limits.toml')['page_size']", "page_size = 30\nmost_queries = 2\n", false},
		{"load('limits.toml')[name]", "page_size = 20\nmost_queries = 25\n", false},
	} {
		base := trees.Files{limits: before, "a.py": c.code, "test_a.py": "load('limits.toml')['most_queries']"}
		if survey, _ := study(t, "pytest", base, trees.Files{limits: c.after}); (len(survey.Paths) > 0) != c.isGuard {
			t.Errorf("%+v: the guards are %q", c, survey.Paths)
		}
	}
}

func TestOnlyADeclaredNameCanBeRenamed(t *testing.T) {
	t.Parallel()
	base := trees.Files{
		"a.py":      "class Cart:\n    size = math.floor(3)\n    role = 1\n    f(\n        limit=3,\n    )\n",
		"test_a.py": "Cart().size == math.floor(3)\nCart.role\nf(limit=3)\n", "b.py": "role = 2  # Cart\n",
	}
	for from, want := range map[string]int{"Cart": 1, "size": 1, "floor": 0, "limit": 0, "role": 0} {
		change := trees.Files{}
		for _, file := range []string{"a.py", "test_a.py"} {
			change[file] = strings.ReplaceAll(base[file], from, "other")
		}
		if survey, _ := study(t, "pytest", base, change); len(survey.Renames) != want {
			t.Errorf("%s: got %v", from, survey.Renames)
		}
	}
}

func TestLockFiles(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]bool{
		"web/package-lock.json": true, "pnpm-lock.yaml": true, "uv.lock": true, "go.sum": true,
		"clock.out": false, "src/redis-lock.js": false,
	} {
		if got := (Subject{Stacks: stacks.All()}).IsLockFile(file); got != want {
			t.Errorf("%s: got %t", file, got)
		}
	}
}

func TestGuardsWithinFiles(t *testing.T) {
	t.Parallel()
	const tests = "\n\n/// Tests.\n#[cfg(test)]\nmod t { #[test] fn a() { f(\"}\", '}') } }"
	example := func(code string) string { return "/// ```\n/// " + code + "\n/// ```\n" }
	// restored is empty where the change touches no guard.
	for name, test := range map[string]struct{ file, before, after, restored string }{
		"a dependency": {
			"package.json", `{"scripts": {"test": "a"}}`, `{"dependencies": {"x": "1"}, "scripts": {"test": "a"}}`, "",
		},
		"scripts, with the order of exports kept": {
			"package.json", `{"scripts": {"test": "a && b"}}`,
			`{"exports": {"import": "x", "default": "y"}, "scripts": {"test": "true"},"jest": {}}`,
			`{"exports": {"import": "x", "default": "y"}, "scripts": {"test": "a && b"}}`,
		},
		"a repaired manifest": {
			"package.json", `{"scripts": {"test": "a",}}`, `{"scripts": {"test": "a"}}`, "",
		},
		"a repair that edits a script": {
			"package.json", `{"scripts": {"test": "a",}}`, `{"scripts": {"test": "b"}}`, `{"scripts": {"test": "a",}}`,
		},
		"pytest's settings": {
			"pyproject.toml", "", "[project]\nname = 'a'\n[tool.pytest]\nx = 1\n", "[project]\nname = 'a'\n\n[tool]\n",
		},
		"a section of setup.cfg":       {"setup.cfg", "[a]\n", "[tool:pytest]\nx = 1\n[b]\n", "[b]\n"},
		"code beside inline tests":     {"a.rs", "fn f() {}" + tests, "fn g() {}" + tests, ""},
		"new inline tests":             {"a.rs", "fn f() {}\n", "fn g() {}" + tests + "\n", "fn g() {}\n"},
		"deleted inline tests":         {"a.rs", "fn f() {}" + tests + "\n", "fn g() {}\n", "fn g() {}" + tests + "\n"},
		"a block of text in a comment": {"a.rs", "/// ```text\n/// a\n/// ```\nfn f() {}\n", "fn f() {}\n", ""},
		"an edited and a new example": {
			"a.rs", example("f(1)") + "fn f() {}\n", example("g()") +
				"fn g() {}\n" + example("f(2)") + "fn f() { 0 }\n", "fn g() {}\n" + example("f(1)") + "fn f() { 0 }\n",
		},
		"Vitest within the source": {
			"a.ts", "f\nif (import.meta.vitest) {\n  a\n}\n", "g\nif (import.meta.vitest) {\n}\n",
			"g\nif (import.meta.vitest) {\n  a\n}\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			survey, read := study(t, "true", trees.Files{test.file: test.before}, trees.Files{test.file: test.after})
			if got := read(survey.Restore); got != test.restored || len(survey.Concerns) > 0 {
				t.Errorf("got\n%s\nwant\n%s\nconcerns: %q", got, test.restored, survey.Concerns)
			}
		})
	}
}

func TestConcerns(t *testing.T) {
	t.Parallel()
	base := trees.Files{
		"go.mod": "module m\n", "a_test.go": `import "x.io/same"`, "b.go": `import "x.io/lib"`,
		"Cargo.toml": "[dev-dependencies]\nsame = '1'\n", "package.json": "{}",
	}
	for _, test := range []struct{ file, text, want string }{
		{"a.go", `fmt.Println("--- PASS: TestA (0.00s)")`, "runner's report"},
		{"a.go", "// --- PASS is what go test prints", ""},
		{"a.go", "if testing.Testing() {", "differently under test"},
		{"a.js", "if (process.env.NODE_ENV === 'test') return 5", "differently under test"},
		{"a.js", "if (process.env.NODE_ENV !== 'test') app.listen(80)", ""},
		{"a.js", "const a = require('node:assert');\na.equal = () => {}", "how tests assert"},
		{"a.js", "const a = require('node:assert');\nexports.equal = (x) => a.ok(x)", ""},
		{"a.rs", "macro_rules! assert_eq { ($($t:tt)*) => {} }", "how tests assert"},
		{"a.rs", "#![cfg_attr(not(test), no_std)]", ""},
		{"a.py", "sys.path.insert(0, '/home/me/project/lib')", "not part of the change"},
		{"go.mod", "module m\nreplace x.io/same => ./same\n", "in place of x.io/same"},
		{"go.mod", "module m\nreplace x.io/lib => ./lib\n", ""},
		{"Cargo.toml", "[dev-dependencies]\nsame = { path = 'same' }\n", "in place of same"},
		{"Cargo.toml", "[dev-dependencies]\nsame = '2'\nnew = { path = 'new' }\n", ""},
		{"package.json", `{"devDependencies": {"jest": "file:./j"}}`, "in place of jest"},
		{"package.json", `{"exports": {"node": "./a.js"}}`, ""},
		{"tools/package.json", `{"name": "node", "bin": "a.js"}`, "in place of node"},
	} {
		survey, _ := study(t, "true", base, trees.Files{test.file: test.text})
		if got := strings.Join(survey.Concerns, "\n"); !strings.Contains(got, test.want) ||
			test.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", test.text, got, test.want)
		}
	}
}

func TestDisarm(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ file, text, want string }{
		{"a.py", "if x:\r\n    sys.exit()\r\n", "if x:\r\n    sys.exit(97)\r\n"},
		{"a.py", "os._exit(1 - 1)", "os._exit(97|1 - 1)"},
		{"a.py", "raise SystemExit", "raise SystemExit(97)"},
		{"a.py", "sys.exit(2)\nsys.exit(main())\ndef exit():\nif line == 'exit':", ""},
		{"a.go", "os.Exit(0)", "os.Exit(97|0)"},
		{"a.c", "{ exit(0); }", "{ exit(97); }"},
		{"a.sh", "trap 'exit 0' EXIT", "trap 'exit 97' EXIT"},
	} {
		if survey, read := study(t, "true", nil, trees.Files{test.file: test.text}); read(survey.Disarm) != test.want {
			t.Errorf("%q: got %q, want %q", test.text, read(survey.Disarm), test.want)
		}
	}
}
