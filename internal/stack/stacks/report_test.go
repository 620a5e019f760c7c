package stacks

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"temper/internal/stack/report"
)

func newReader() *report.Reader {
	return All().Formats().NewReader("/site", strings.NewReplacer("hunter2", "***").Replace)
}

func read(output string) *report.Reader {
	r := newReader()
	_, _ = io.WriteString(r, output)
	r.End()
	return r
}

// digest puts a report in one line: + passed, - failed, ~ skipped, ! broken.
func digest(r report.Report) string {
	marks := map[report.Outcome]string{report.Passed: "+", report.Failed: "-", report.Skipped: "~"}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(r.Tests)) {
		parts = append(parts, marks[r.Tests[name]]+name)
	}
	for _, unit := range r.Broken() {
		parts = append(parts, "!"+unit)
	}
	for _, outcome := range []report.Outcome{report.Passed, report.Failed, report.Skipped} {
		if n := r.Unnamed[outcome]; n > 0 {
			parts = append(parts, fmt.Sprint(marks[outcome], n))
		}
	}
	return strings.Join(r.Runners, ", ") + ": " + strings.Join(parts, " | ")
}

func TestOutput(t *testing.T) {
	rule := strings.Repeat("=", 70) + "\n"
	for name, test := range map[string]struct{ output, want, explains string }{
		"no runner": {"ok\nall 3 passed in no time\n✔ lint (2ms)\n", ": ", ""},
		"go": {
			"=== RUN   TestA\n--- PASS: TestA (0.00s)\n=== RUN   TestB\n=== RUN   TestB/x\n    b_test.go:7: got 1\n" +
				"--- FAIL: TestB (0.00s)\n    --- FAIL: TestB/x (0.00s)\n" +
				"=== RUN   TestC\nno newline--- SKIP: TestC (0.00s)\nFAIL\nFAIL\tm/p\t0.1s\n" +
				"?   \tm/q\t[no test files]\n",
			"go test: +m/p.TestA | -m/p.TestB | -m/p.TestB/x | ~m/p.TestC", "b_test.go:7: got 1",
		},
		"a script that prints ok and a tab": {"ok\tparse\nok  \tformat\nFAIL\tnot really\n", ": ", ""},
		"TAP with only a plan at its end": {
			"ok 1 - a\nnot ok 2 b\nok 3 # SKIP later\n1..3\n", "TAP: +a | -b | ~test 3", "",
		},
		"TAP's look without a plan": {"ok 1 file copied\n", ": ", ""},
		"Turborepo, mixed": {
			"a:test: cache bypass, force executing 1\nb:test: cache bypass, force executing 2\n" +
				"a:test: TAP version 13\nb:test: TAP version 13\nb:test: not ok 1 - x\na:test: ok 1 - x\n" +
				"b:test:   error: boom\na:test: 1..1\nb:test: 1..1\n",
			"TAP: +a:test > x | -b:test > x", "boom",
		},
		"Turborepo, from its cache": {
			"a:test: cache hit, replaying logs 1\na:test: TAP version 13\na:test: ok 1 - x\n", ": ", "",
		},
		"Bun, with a file that does not load and a second list": {
			"bun test v1.3.11\n\nb.test.ts:\n\n# Unhandled error between tests\n\na.test.ts:\n" +
				"(pass) g > ok [3.89ms]\n" +
				"Expected: 2\n(fail) g > bad\n(todo) g > later\n\n1 tests failed:\n(fail) g > bad\n\n" +
				" 1 pass\n 1 todo\n" +
				" 2 fail\n 1 error\nRan 4 tests across 2 files. [290.00ms]\n",
			"bun test: -a.test.ts > g > bad | ~a.test.ts > g > later | +a.test.ts > g > ok | !b.test.ts", "Expected: 2",
		},
		"Bun's totals are not unittest's": {
			"bun test v1.3.11\n\na.test.ts:\n(pass) ok\n\n 1 pass\n 0 fail\nRan 1 test across 1 file. [9.00ms]\nDone\n",
			"bun test: +a.test.ts > ok", "",
		},
		"CTest quotes what a failed test has printed": {
			"Test project /site/b\n    Start 1: a\n1/1 Test #1: a ......***Failed    0.00 sec\n" +
				"a.c:9:sum:FAIL: Expected 2 Was 3\n" + strings.Repeat("a.c:12:other:PASS\n", 30) +
				"0% tests passed, 1 tests failed out of 1\n",
			"CTest: -a", "Expected 2 Was 3",
		},
		"go, not built": {
			"./a.go:3:7: undefined: c\nFAIL\tm/p [build failed]\n", "go test: !m/p", "undefined: c",
		},
		"go, ended early": {
			"=== RUN   TestA\nPASS\nok  \tm/p\t0.1s\n", "go test: -m/p.TestA", "never finished",
		},
		"go, a failure that TestMain hides": {
			"=== RUN   TestA\n--- FAIL: TestA (0.00s)\nFAIL\nok  \tm/p\t0.1s\n", "go test: -m/p.TestA", "",
		},
		"go, a failure that a test expects": {
			"=== RUN   TestA\n--- FAIL: TestInner (0.00s)\n--- PASS: TestA (0.00s)\nPASS\nok  \tm/p\t0.1s\n",
			"go test: +m/p.TestA | +m/p.TestInner", "",
		},
		"go, a test that logs a run of its own": {
			"=== RUN   TestA\n    a_test.go:5: PASS\n        ok  \tm/q\t0.1s\n--- PASS: TestA (0.00s)\nPASS\n" +
				"ok  \tm/p\t0.1s\n", "go test: +m/p.TestA", "",
		},
		"go, JSON": {
			`{"Action":"output","Package":"p","Output":"--- PASS: TestA (0.00s)\n"}` +
				"\n" + `{"Action":"output","Package":"q","Output":"--- FAIL: TestA (0.00s)\n"}` + "\n" +
				`{"Action":"output","Package":"p","Output":"ok  \tp\t0.1s\n"}` +
				"\n" + `{"Action":"output","Package":"q","Output":"FAIL\tq\t0.1s\n"}`,
			"go test: +p.TestA | -q.TestA", "",
		},
		"pytest": {
			"E   assert 1 == 2\n==== short test summary info ====\nFAILED t.py::b[1 - 2] - assert 1 == 2\n" +
				"ERROR u.py\nSKIPPED [1] t.py:3: no\nXFAIL t.py::c - later\n" +
				"\x1b[32mPASSED\x1b[0m t.py::a[hunter2]\n" +
				"==== 1 failed, 1 passed, 1 skipped, 1 xfailed, 1 error in 0.12s ====\n",
			"pytest: +t.py::a[***] | -t.py::b[1 - 2] | ~t.py::c | !u.py | ~1", "assert 1 == 2",
		},
		"pytest, a failed teardown": {
			"== short test summary info ==\nERROR t.py::a - boom\nPASSED t.py::a\n1 passed, 1 error in 0.1s\n",
			"pytest: -t.py::a", "",
		},
		"pytest, only totals": {"==== 3 passed in 61.20s (0:01:01) ====\r\n", "pytest: +3", ""},
		"pytest, no tests":    {"no tests ran in 0.01s\n", "pytest: ", ""},
		"unittest": {
			".Fs\nunittest passed: a (t.T.a)\nunittest skipped: c (t.T.c)\n\n" +
				rule + "FAIL: b (t.T.b) (i=1)\n  File \"/site/t.py\", line 8\nAssertionError: no\n" +
				rule + "FAIL: b (t.T.b) (i=2)\n" + rule +
				"ERROR: setUpClass (t.U)\nRan 3 tests in 0.1s\n\nFAILED (failures=2, errors=1, skipped=1)\n",
			"unittest: +a (t.T.a) | -b (t.T.b) | ~c (t.T.c) | !setUpClass (t.U)", `File "t.py", line 8`,
		},
		"unittest, only totals": {
			"Ran 5 tests in 0.1s\n\nOK (skipped=1, expected failures=1)\n", "unittest: +3 | ~2", "",
		},
		"TAP": {
			"TAP version 13\n# Subtest: s\n    # Subtest: a\n    ok 1 - a\n    # Subtest: a\n    not ok 2 - a\n" +
				"      ---\n      error: '1 == 2'\n      ...\n    1..2\n" +
				"not ok 1 - s\n  ---\n  type: 'suite'\n  failureType: 'subtestsFailed'\n  ...\nok 2 - later # TODO\n" +
				"not ok 3 - /site/b.test.js\nok 4 - /site/c.test.js\n1..4\n",
			"TAP: ~later | +s > a | -s > a #2 | !b.test.js", "1 == 2",
		},
		"TAP, no tests": {"TAP version 13\n1..0\n", "TAP: ", ""},
		"node:test": {
			"✔ a (1ms)\n✖ b (1ms)\n﹣ c (0.1ms) # SKIP\nℹ tests 3\n✖ failing tests:\n✖ b (1ms)\n  AssertionError: no\n",
			"node:test: +a | -b | ~c", "AssertionError: no",
		},
		"cargo": {
			"     Running unittests src/lib.rs (target/debug/deps/calc-1a2b)\nrunning 3 tests\ntest t::a ... ok\n" +
				"test t::b ... FAILED\ntest t::c ... ignored, slow\n" +
				"thread 't::b' panicked at src/lib.rs:9:5:\n" +
				"test result: FAILED. 1 passed; 1 failed; 1 ignored; 0 measured\n" +
				"   Doc-tests calc\nrunning 1 test\ntest src/lib.rs - sum (line 3) ... ok\n" +
				"test result: ok. 1 passed; 0 failed\n",
			"cargo test: +calc::src/lib.rs - sum | +calc::t::a | -calc::t::b | ~calc::t::c", "src/lib.rs:9:5",
		},
		"cargo, ended early": {
			"running 1 test\n", "cargo test: -the test binary exited before its tests had finished", "",
		},
		"cargo, not built": {
			"error[E0425]: cannot find value `c`\nerror: could not compile `calc` (lib)\n",
			"cargo test: !cargo build", "E0425",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := read(test.output)
			if got := digest(r.Report); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
			if excerpt := r.Excerpt(2000); !strings.Contains(excerpt, test.explains) {
				t.Errorf("the excerpt lacks %q:\n%s", test.explains, excerpt)
			}
		})
	}
}

func TestJest(t *testing.T) {
	r, dir := newReader(), t.TempDir()
	err := os.WriteFile(filepath.Join(dir, "jest.1.json"), []byte(`{"testResults": [
		{"name": "/site/b.js", "status": "failed", "message": "SyntaxError"},
		{"name": "/site/a.js", "assertionResults": [{"fullName": "a", "status": "passed"}, `+
		`{"fullName": "b", "status": "failed"},
			{"fullName": "c", "status": "todo"}, {"fullName": "d", "status": "passed", "failing": true}]}]}`), 0o600)
	if err == nil {
		err = r.Collect(dir)
	}
	if got, want := digest(r.Report), "jest: +a.js > a | -a.js > b | ~a.js > c | ~a.js > d | !b.js"; err != nil ||
		got != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func TestJUnit(t *testing.T) {
	for file, want := range map[string]string{
		`<testsuites><testsuite><testcase classname="C" name="a"/><testcase name="b"><error/></testcase>` +
			`<testcase name="c"><skipped/></testcase></testsuite></testsuites>`: "JUnit XML: +C.a | -b | ~c",
		"<?xml version='1.0' encoding='ISO-8859-1'?><testsuite><testcase " +
			"name='caf\xe9'/></testsuite>": "JUnit XML: +café",
		"\ufeff<testsuite><testcase name='a'/></testsuite>": "JUnit XML: +a",
		`<coverage><testcase name="a"/></coverage>`:         ": ",
	} {
		r := newReader()
		_ = report.ReadJUnit(r.Recorder, "JUnit XML", strings.NewReader(file))
		if got := digest(r.Report); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", file, got, want)
		}
	}
}

func TestLost(t *testing.T) {
	type tests = map[string]report.Outcome
	for name, test := range map[string]struct {
		base, now report.Report
		want      string
	}{
		"deleted": {
			report.Report{Tests: tests{"a": report.Failed}}, report.Report{Tests: tests{"b": report.Passed}},
			"a no longer runs",
		},
		"skipped": {
			report.Report{Tests: tests{"a": report.Passed}}, report.Report{Tests: tests{"a": report.Skipped}},
			"a is now skipped",
		},
		"never ran": {report.Report{Tests: tests{"a": report.Skipped}}, report.Report{}, ""},
		"moved": {
			report.Report{Tests: tests{"t.py::a": report.Passed, "m/p.TestB/x": report.Passed}},
			report.Report{Tests: tests{"u.py::C::a": report.Passed, "m/q.TestB/x": report.Passed}}, "",
		},
		"one of twins": {
			report.Report{Tests: tests{"t.py::a": report.Passed, "u.py::a": report.Passed}},
			report.Report{Tests: tests{"u.py::a": report.Passed}}, "t.py::a no longer runs",
		},
		"broken, silent": {
			report.Report{Units: map[string]report.UnitState{"p": report.Broken}},
			report.Report{Units: map[string]report.UnitState{"p": report.Silent}}, "p reports no tests",
		},
		"fewer": {
			report.Report{Unnamed: map[report.Outcome]int{report.Passed: 3}},
			report.Report{Unnamed: map[report.Outcome]int{report.Passed: 2}}, "1 test fewer ran than on the base",
		},
	} {
		if got := strings.Join(All().Formats().Lost(test.now, test.base), "; "); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
