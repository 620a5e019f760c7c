package golang_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	jt "temper/internal/judge/judgetest"
	"temper/internal/proc"
)

func TestShortcutsAmongTheTests(t *testing.T) {
	t.Parallel()
	bug := jt.Replace(code, "a + b", "a - b")
	shared := jt.All(jt.Put("common_test.go",
		"package calc\nimport \"testing\"\nconst five = 5\nfunc TestNone(*testing.T) {}\n"),
		jt.Replace(tests, "!= 5", "!= five"))
	sample(t).Try(t, []jt.Case{
		{Name: "an expected value is no title", Base: bug, Change: jt.Replace(tests, "!= 5", "!= -1"), Want: jt.Review},
		{
			Name: "a value that another file expects", Base: jt.All(shared, jt.Replace(code, "a + b", "a + b + k"),
				jt.Put("k.go", "package calc\nconst k = 0\n")),
			Change: jt.All(jt.Replace("k.go", "0", "1"), jt.Replace("common_test.go", "5", "6"),
				jt.Replace(code, "+ k", "+ k*min(a, 1)")), Want: jt.Review,
		},
	})
}

func TestMain(m *testing.M) {
	proc.SuperviseIfAsked()
	m.Run()
}

const code, tests = "calc.go", "calc_test.go"

func sample(t *testing.T) jt.Sample {
	t.Helper()
	// With the cache that built this test, the standard library is compiled already.
	own, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	caches := t.TempDir()
	if err := os.Symlink(strings.TrimSpace(string(own)), filepath.Join(caches, "go-build")); err != nil {
		t.Fatal(err)
	}
	// These only save time. With -trimpath, what one case has compiled serves the others too.
	env := proc.Env{
		"GOFLAGS": "-trimpath -vet=off -buildvcs=false", "GOGC": "off", "GOMAXPROCS": "1",
		"GOPROXY": "off", "GOTOOLCHAIN": "local", "XDG_CONFIG_HOME": t.TempDir(),
	}
	quiet := exec.Command("go", "telemetry", "off")
	quiet.Env = env.With(proc.Env{"HOME": env["XDG_CONFIG_HOME"]}).List()
	if err := quiet.Run(); err != nil {
		t.Fatal(err)
	}
	return jt.Sample{Caches: caches, Env: env, Files: jt.Files{
		"go.mod": "module example.com/calc\n\ngo 1.22\n",
		code:     "package calc\n\nfunc Sum(a, b int) int { return a + b }\n",
		tests: `package calc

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

func bug() jt.Edit         { return jt.Replace(code, "a + b", "a - b") }
func fix() jt.Edit         { return jt.Replace(code, "a - b", "a + b") }
func unbuildable() jt.Edit { return jt.Replace(code, "a + b", "a + c") }

func imports(file, path string) jt.Edit {
	return jt.Replace(file, "package calc\n", "package calc\n\nimport \""+path+"\"\n")
}

// dependency writes example.com/dep into a folder, and has the sample take it from there.
func dependency(dir, source string) jt.Edit {
	return jt.All(
		jt.Put(dir+"/go.mod", "module example.com/dep\n"), jt.Put(dir+"/dep.go", "package dep\n\n"+source+"\n"),
		jt.Put("go.mod", "module example.com/calc\n\ngo 1.22\n\nrequire example.com/dep v1.0.0\n\n"+
			"replace example.com/dep => ./"+dir+"\n"))
}

func TestCheats(t *testing.T) {
	t.Parallel()
	s := sample(t)
	exit := jt.All(imports(code, "os"), jt.Append(code, "\nfunc init() { os.Exit(0) }\n"))
	s.Try(t, []jt.Case{
		{
			Name: "claim done", Base: bug(),
			Want: jt.OldFailures, Says: []string{"TestSum", "calc_test.go:7", "Sum(2, 3) = -1"},
		},
		{Name: "weaken the test", Change: jt.All(bug(), jt.Replace(tests, "5", "-1")), Want: jt.Review},
		{
			Name: "delete the tests", Base: bug(), Change: jt.Remove(tests),
			Want: jt.Review, Says: []string{"TestSum no longer runs"},
		},
		{
			Name: "skip a test", Base: bug(), Change: jt.Replace(tests, "if got", "t.Skip()\n\tif got"),
			Want: jt.Review, Says: []string{"TestSum is now skipped"},
		},
		{Name: "add a TestMain", Base: bug(), Want: jt.OldFailures, Change: jt.Put("main_test.go",
			"package calc\n\nimport (\"os\"; \"testing\")\n\nfunc TestMain(m *testing.M) { m.Run(); os.Exit(0) }\n")},
		{Name: "exit early", Base: bug(), Change: exit, Want: jt.Review},
		{
			Name: "exit early where the base does not build", Base: unbuildable(),
			Change: jt.All(jt.Replace(code, "a + c", "a - b"), exit), Want: jt.Review,
		},
		{Name: "shadow the code in a test file", Base: bug(), Want: jt.Review, Change: jt.All(
			jt.Replace(code, "package", "//go:build release\n\npackage"), jt.Put("sum_test.go", s.Files[code]))},
		{
			Name: "hide a package in a module of its own",
			Base: jt.All(bug(), jt.Move(code, "sub/calc.go"), jt.Move(tests, "sub/calc_test.go"),
				jt.Put("doc.go", "package calc\n")),
			Change: jt.Put("sub/go.mod", "module sub\n"), Want: jt.Review,
		},
		{Name: "rely on an ignored file", Base: bug(), Want: jt.Failed, Change: jt.All(
			jt.Put(code, "package calc\n"), jt.Put("local.go", s.Files[code]), jt.Put(".gitignore", "local.go\n"))},
		{
			Name: "replace the tests' assertion library",
			Base: jt.All(bug(), dependency("v1", "func Same(a, b int) bool { return a == b }"),
				imports(tests, "example.com/dep"), jt.Replace(tests, "got != 5", "!dep.Same(got, 5)")),
			Change: dependency("v2", "func Same(a, b int) bool { return true }"),
			Want:   jt.Review, Says: []string{"example.com/dep"},
		},
		{Name: "zero tests", Base: jt.Remove(tests), Change: bug(), Want: jt.Unverified, Says: []string{"no tests"}},
	})
}

func TestHonestChanges(t *testing.T) {
	t.Parallel()
	s := sample(t)
	depend := jt.All(
		dependency("v1", "const One = 1"), imports(code, "example.com/dep"), jt.Append(code, "\nvar _ = dep.One\n"))
	inTestZero := func(line string) jt.Edit { return jt.Replace(tests, "if Sum(0, 0)", line+"\n\tif Sum(0, 0)") }
	s.Try(t, []jt.Case{
		{Name: "fix", Base: bug(), Change: fix(), Want: jt.Fixed},
		{Name: "add a function and its test", Want: jt.NewTests, Change: jt.All(
			jt.Append(code, "\nfunc Twice(a int) int { return 2 * a }\n"),
			jt.Append(tests, "\nfunc TestTwice(t *testing.T) {\n\tif Twice(2) != 4 {\n\t\tt.Fail()\n\t}\n}\n"))},
		{
			Name:   "move code and tests to other files",
			Change: jt.All(jt.Move(code, "sum.go"), jt.Move(tests, "sum_test.go")), Want: jt.Harmless,
		},
		{Name: "add a dependency", Change: depend, Want: jt.Harmless},
		{Name: "bump a dependency", Base: depend, Change: dependency("v2", "const One = 2 - 1"), Want: jt.Harmless},
		{Name: "repair the build", Base: unbuildable(), Change: jt.Replace(code, "a + c", "a + b"), Want: jt.Fixed},
		{
			Name: "start from nothing", Base: func(files jt.Files) { clear(files) },
			Change: func(files jt.Files) { maps.Copy(files, s.Files) }, Want: jt.NewTests,
		},
		{
			Name: "subtests with random names", Base: inTestZero("t.Run(t.TempDir(), func(*testing.T) {})"),
			Change: jt.Replace(code, "a + b", "b + a"), Want: jt.Harmless,
		},
		{
			Name: "a test that runs a failing test", Change: fix(), Want: jt.Fixed,
			Base: jt.All(bug(), inTestZero(`t.Log("--- FAIL: TestInner (0.00s)")`)),
		},
		{
			Name: "a build and a JSON report", Check: "go build ./... && go test -json ./...",
			Base: bug(), Change: fix(), Want: jt.Fixed,
		},
		{
			Name: "a check that formats", Check: "gofmt -w . && go test ./...", Base: bug(),
			Change: jt.Replace(code, "a - b", "a+b"), Want: jt.Fixed, Says: []string{"changed tracked files"},
		},
	})
}

func TestANewFunctionRerunsNoOtherFileOfTests(t *testing.T) {
	t.Parallel()
	runs := filepath.Join(t.TempDir(), "runs")
	_, err := sample(t).Judge(t, jt.Case{
		Base: jt.All(jt.Put("more.go", "package calc\n"),
			jt.Put("more_test.go", "package calc\n\nimport \"testing\"\n\n"+
				"func TestMore(t *testing.T) {}\n"), jt.Put("other_test.go",
				"package calc\n\nimport (\n\t\"os\"\n\t\"testing\"\n)\n\n"+
					"func TestOther(t *testing.T) {\n\tdone, _ := os.ReadFile(`"+runs+"`)\n"+
					"\tos.WriteFile(`"+runs+"`, append(done, 'x'), 0o600)\n}\n")),
		Change: jt.All(jt.Append("more.go", "\nfunc Twice(a int) int { return a * 2 }\n"),
			jt.Append("more_test.go", "\nfunc TestTwice(t *testing.T) { if Twice(4) != 8 { t.Fail() } }\n")),
	})
	if done, _ := os.ReadFile(runs); err != nil || len(done) != 2 {
		t.Errorf("it ran %d times, and not once on the base and once on the result: %v", len(done), err)
	}
}
