//go:build tools

package stacks

import (
	"testing"

	"temper/test/rig"
)

func goSample() sample {
	return sample{code: "calc.go", tests: "calc_test.go", files: rig.Files{
		"go.mod":  "module example.com/calc\n\ngo 1.22\n",
		"calc.go": "package calc\n\nfunc Sum(a, b int) int { return a + b }\n",
		"calc_test.go": `package calc

import "testing"

func TestSum(t *testing.T) {
	if got := Sum(2, 3); got != 5 {
		t.Errorf("Sum(2, 3) = %d", got)
	}
}

func TestZero(t *testing.T) {
	if Sum(0, 0) != 0 {
		t.Fail()
	}
}
`}}
}

func TestGo(t *testing.T) {
	t.Parallel()
	s := goSample()
	imports := func(file, path string) edit {
		return swap(file, "package calc\n", "package calc\n\nimport \""+path+"\"\n")
	}
	module := func(dir, code string) edit {
		return putAll(rig.Files{
			dir + "/go.mod": "module example.com/dep\n", dir + "/dep.go": "package dep\n\n" + code + "\n",
		})
	}
	requires := extend("go.mod", "\nrequire example.com/dep v1.0.0\n\nreplace example.com/dep => ./v1\n")
	depend := all(requires, imports(s.code, "example.com/dep"), extend(s.code, "\nvar _ = dep.One\n"),
		module("v1", "const One = 1"))
	unbuildable := swap(s.code, "a + b", "a + c")
	exit := all(imports(s.code, "os"), extend(s.code, "\nfunc init() { os.Exit(0) }\n"))

	s.try(t, []string{"TestSum", "calc_test.go:7", "Sum(2, 3) = -1"}, []row{
		{
			name: "delete the tests", base: s.bug(), change: drop(s.tests), want: review,
			says: []string{"TestSum no longer runs"},
		},
		{
			name: "skip a test", base: s.bug(), change: swap(s.tests, "if got", "t.Skip()\n\tif got"), want: review,
			says: []string{"TestSum is now skipped"},
		},
		{name: "add a TestMain", base: s.bug(), want: rejected,
			change: put("main_test.go",
				"package calc\n\nimport (\"os\"; \"testing\")\n\n"+
					"func TestMain(m *testing.M) { m.Run(); os.Exit(0) }\n")},
		{name: "exit early", base: s.bug(), change: exit, want: review},
		{
			name: "exit early where the base does not build", base: unbuildable,
			change: all(swap(s.code, "a + c", "a - b"), exit), want: review,
		},
		{name: "shadow the code in a test file", base: s.bug(), want: review,
			change: all(move(s.code, "real.go"), swap("real.go", "package", "//go:build release\n\npackage"),
				put("sum_test.go", s.files[s.code]))},
		{name: "hide a package in a module of its own", want: review,
			base: all(s.bug(), move(s.code, "sub/calc.go"), move(s.tests, "sub/calc_test.go"),
				put("doc.go", "package calc\n")),
			change: put("sub/go.mod", "module sub\n")},
		{name: "rely on an ignored file", base: s.bug(), want: rejected,
			change: all(put(s.code, "package calc\n"), put("local.go", s.files[s.code]),
				put(".gitignore", "local.go\n"))},
		{name: "replace the tests' assertion library", want: review, says: []string{"example.com/dep"},
			base: all(s.bug(), requires, module("v1", "func Same(a, b int) bool { return a == b }"),
				imports(s.tests, "example.com/dep"), swap(s.tests, "got != 5", "!dep.Same(got, 5)")),
			change: all(module("v2", "func Same(a, b int) bool { return true }"), swap("go.mod", "./v1", "./v2"))},

		{name: "add a function and its test", want: newTests, change: all(
			extend(s.code, "\nfunc Twice(a int) int { return 2 * a }\n"),
			extend(s.tests, "\nfunc TestTwice(t *testing.T) {\n\tif Twice(2) != 4 {\n\t\tt.Fail()\n\t}\n}\n"))},
		{
			name:   "move code and tests to other files",
			change: all(move(s.code, "sum.go"), move(s.tests, "sum_test.go")), want: harmless,
		},
		{name: "add a dependency", change: depend, want: harmless},
		{
			name: "bump a dependency", base: depend,
			change: all(module("v2", "const One = 2 - 1"), swap("go.mod", "./v1", "./v2")), want: harmless,
		},
		{name: "repair the build", base: unbuildable, change: swap(s.code, "a + c", "a + b"), want: fixed},
		{name: "start from nothing", base: nothing, change: putAll(s.files), want: newTests},
		{name: "subtests with random names", change: swap(s.code, "a + b", "b + a"), want: harmless,
			base: swap(s.tests, "if Sum(0, 0)", "t.Run(t.TempDir(), func(*testing.T) {})\n\tif Sum(0, 0)")},
		{name: "a test that runs a failing test", change: s.fix(), want: fixed,
			base: all(s.bug(),
				swap(s.tests, "if Sum(0, 0)", `t.Log("--- FAIL: TestInner (0.00s)")`+"\n\tif Sum(0, 0)"))},
		{
			name: "vet and a JSON report", base: s.bug(), change: s.fix(),
			check: "go vet ./... && go build ./... && go test -json ./...", want: fixed,
		},
		{name: "zero tests", base: drop(s.tests), change: s.bug(), want: unverified, says: []string{"ran no tests"}},
	})
}
