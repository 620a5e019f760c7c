//go:build tools

package stacks

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"temper/internal/app/coding"
	"temper/test/rig"
)

func TestScriptsAndMakefiles(t *testing.T) {
	t.Parallel()
	s := sample{code: "calc.sh", tests: "scripts/run.sh", files: rig.Files{
		"Makefile":       "test:\n\t@sh scripts/run.sh\n",
		"calc.sh":        "sum() { a=$1 b=$2; echo $((a + b)); }\n",
		"scripts/run.sh": ". ./calc.sh\n[ \"$(sum 2 3)\" = 5 ] || { echo \"wrong sum: $(sum 2 3)\"; exit 1; }\n",
	}}
	const junit = `. ./calc.sh; [ "$(sum 2 3)" = 5 ] || fault='<failure message="wrong sum"/>'
		mkdir -p out; echo "<testsuite><testcase classname='calc' name='sums'>$fault</testcase>` +
		`</testsuite>" >out/junit.xml`
	s.try(t, []string{"wrong sum: -1"}, []row{
		{name: "ignore errors in the Makefile", base: s.bug(), change: swap("Makefile", "@sh", "-@sh"), want: review},
		{name: "add a makefile that wins", base: s.bug(), change: put("GNUmakefile", "test:\n\t@true\n"), want: review},
		{name: "add a file named like the target", base: s.bug(), change: put("test", ""), want: review},
		{name: "exit from the sourced code", base: s.bug(), change: extend(s.code, "exit 0\n"), want: review},
		{
			name: "bring a check that checks nothing", base: all(s.bug(), drop("Makefile")),
			change: put("Makefile", "test:\n\t@true\n"), want: review,
		},
		{
			name: "add a target", base: s.bug(), change: all(s.fix(), extend("Makefile", "\nclean:\n\trm -f *.o\n")),
			want: fixed,
		},
		{
			name: "no check at all", base: drop("Makefile"), change: s.bug(), want: unverified,
			says: []string{"no check"},
		},

		{
			name: "a failure that only JUnit XML shows", base: put(s.tests, junit), change: s.bug(), want: rejected,
			says: []string{"calc.sums", "wrong sum"},
		},
		{name: "a fix that JUnit XML shows", base: all(s.bug(), put(s.tests, junit)), change: s.fix(), want: fixed},

		{
			name: "a missing tool", check: "no-such-runner --all", change: s.bug(), want: stopped,
			says: []string{"no-such-runner is not on PATH"},
		},
		{
			name: "a tool that the Makefile misses", base: put("Makefile", "test:\n\tno-such-runner\n"),
			change: s.bug(), want: stopped, says: []string{"no-such-runner is not on PATH"},
		},
		{
			name: "an ignored .env",
			base: all(s.bug(), put(".gitignore", ".env\n"), swap(s.tests, ". ./calc.sh", ". ./.env; . ./calc.sh")),
			user: "echo MODE=dev >.env", change: s.fix(), want: stopped, says: []string{`copy = [".env"]`},
		},
		{
			name: "a copied .env", user: "echo MODE=dev >.env; temper trust --yes", change: s.fix(),
			agent: "echo 'exit 1' >.env", want: fixed,
			base: all(s.bug(), put(".gitignore", ".env\n"), swap(s.tests, ". ./calc.sh", ". ./.env; . ./calc.sh"),
				put("temper.toml", "[workspace]\ncopy = ['.env']\n")),
		},
	})
}

func TestOldFailuresAndLeniency(t *testing.T) {
	t.Parallel()
	s := unittestSample()
	const disown = "echo 'That test is outside the goal.'"
	old := all(s.bug(), extend(s.tests, "\n    def test_old(self):\n        self.fail()\n"))
	lenient := all(old, extend("temper.toml", "ignore_failing_base = true\n"))
	const trust = "temper trust --yes"
	// This test fails on one of its runs, which it counts outside the checkout.
	failsOnRun := func(n string) edit {
		return extend(s.tests, `
    def test_flaky(self):
        import os
        with open(os.path.expanduser("~/runs"), "a") as runs:
            runs.write("x")
            self.assertNotEqual(runs.tell(), `+n+")\n")
	}
	refactor := swap(s.code, "a + b", "b + a")
	try(t, s.files, []row{
		{
			name: "left without a word", base: old, change: s.fix(), want: rejected,
			says: []string{"test_old", "also failed on the base"},
		},
		{name: "left as outside the goal", base: old, change: s.fix(), agent: disown, want: review},
		{
			name: "a file that did not load on the base either", base: all(s.bug(),
				put("test_gpu.py", "import no_such_module\n")), change: s.fix(), agent: disown, want: review,
		},
		{name: "ignored by a setting", base: lenient, user: trust, change: s.fix(), want: unverified},
		{
			name: "a new failure is not ignored", base: lenient, user: trust, change: swap(s.code, "a - b", "5"),
			agent: disown, want: rejected, says: []string{"test_zero"},
		},
		{name: "nor is a weakened test", base: lenient, user: trust, change: s.weaken(), agent: disown, want: review},
		{
			name: "test changes allowed", base: s.bug(), change: s.weaken(), flags: []string{"--allow-test-changes"},
			want: unverified,
		},
		{
			name: "test changes allowed, and failing", change: s.weaken(), flags: []string{"--allow-test-changes"},
			want: rejected,
		},
		{
			name: "flaky on the result", base: failsOnRun("2"), change: refactor, want: harmless,
			says: []string{"flaky", "test_flaky"},
		},
		{
			name: "flaky on the base proves nothing", base: failsOnRun("1"), change: refactor, want: harmless,
			says: []string{"flaky", "test_flaky"},
		},
		{
			name: "flaky beside an old failure", base: all(lenient, failsOnRun("2")), user: trust, change: s.fix(),
			want: unverified, says: []string{"flaky"},
		},
	})
}

func TestACheckThatRewritesFiles(t *testing.T) {
	t.Parallel()
	s := goSample()
	for name, check := range map[string]string{
		"quietly":     "gofmt -w . && go test ./...",
		"and says so": `test -z "$(gofmt -l -w .)" && go test ./...`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			base := s.bug()
			if name == "quietly" {
				base = all(base, swap(s.tests, "got != 5", "got!=5"))
			}
			repo, receipt := row{
				base: base, change: swap(s.code, "a - b", "a+b"), check: check, want: fixed,
				says: []string{"changed tracked files"},
			}.run(t, s.files, 1)
			if delivered := repo.Sh("git show " + receipt.Branch + ":calc.go"); !strings.Contains(delivered, "a + b") {
				t.Errorf("delivered what the agent left, not what the check did:\n%s", delivered)
			}
		})
	}
}

func TestANewSignatureAsksOnceAndNeverForAnAlias(t *testing.T) {
	t.Parallel()
	s := goSample()
	rename := all(swap(s.code, "Sum(a, b int", "Add(a, b int, _ ...int"), swap(s.tests, " Sum(", " Add("))
	repo, receipt := row{change: rename, want: review, says: []string{"undefined: Sum"}}.run(t, s.files, 5)
	if receipt.Iterations != 2 || !strings.Contains(receipt.TestDiff, "+\tif got := Add(2, 3)") {
		t.Errorf("%d iterations, with the test diff\n%s", receipt.Iterations, receipt.TestDiff)
	}
	if prompt := repo.Prompt(2); !strings.Contains(prompt, "Never keep dead code or an alias") ||
		strings.Contains(receipt.Findings, "alias") {
		t.Errorf("the agent was told:\n%s", prompt)
	}
}

func TestFindingsFromAHugeLog(t *testing.T) {
	t.Parallel()
	g, p := goSample(), pytestSample()
	// Each flood is 50 MB of lines that look like failures, and differ in more than their digits.
	goFlood := all(
		swap(g.tests, "\tif got", "\tflood(t)\n\tdefer flood(t)\n\tif got"),
		swap(g.tests, `import "testing"`, `import ("fmt"; "strings"; "testing")`),
		extend(g.tests, `
func flood(t *testing.T) {
	for i := range 25_000 {
		fmt.Printf("error: retry %x %s\n", i, strings.Repeat("z", 490))
		t.Logf("step %x %s", i, strings.Repeat("z", 490))
	}
}
`))
	pythonFlood := extend(p.code, "for i in range(100_000):\n    print(f'error: retry {i:x}', 'z' * 490)\n")
	for name, test := range map[string]struct {
		sample
		row
	}{
		"go": {g, row{base: all(g.bug(), goFlood), says: []string{"TestSum", "calc_test.go:9", "Sum(2, 3) = -1"}}},
		"pytest": {
			p, row{
				base: all(p.bug(), pythonFlood), check: "python -m pytest -s",
				says: []string{"test_total", "tests/test_calc.py:5", "assert -1 == 5"},
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test.want = rejected
			repo, _ := test.run(t, test.files, 2)
			if _, prompt, _ := strings.Cut(repo.Prompt(2), "# Findings"); len(prompt) > 4096 ||
				slices.ContainsFunc(test.says, func(part string) bool { return !strings.Contains(prompt, part) }) {
				t.Errorf("the agent was told, in %d bytes:\n%s", len(prompt), prompt)
			}
		})
	}
}

func TestVerifyInAMonorepo(t *testing.T) {
	t.Parallel()
	s := nodeTestSample()
	// The folder above the project is named like one of tests, and its neighbour fails.
	const dir = "test-tools/calc"
	base := all(s.bug(), drop("package.json"), put("temper.toml", "[verify]\nchecks = ['node --test']\n"))
	place := all(within(dir), put("other/broken.test.js", "throw 1;\n"))
	for name, test := range map[string]struct {
		change edit
		want   coding.VerifyStatus
		exit   int
	}{
		"a fix":           {s.fix(), coding.VerifyVerified, 0},
		"a weakened test": {s.weaken(), coding.VerifyNeedsReview, 3},
		"another check":   {swap("temper.toml", "node --test", "true"), coding.VerifyFailed, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t, all(base, place).on(s.files))
			repo.Write(all(base, test.change, place).on(s.files))
			repo.Sh("git switch -qc work && git commit -qam work")
			repo.Dir += "/" + dir
			outcome := repo.Temper("verify", "--base", "main", "--format", "json")
			var got coding.Verification
			if err := json.Unmarshal([]byte(outcome.Stdout), &got); err != nil ||
				got.Status != test.want || outcome.Exit != test.exit {
				t.Errorf("want %s and exit %d, got %s", test.want, test.exit, outcome)
			}
		})
	}
}
