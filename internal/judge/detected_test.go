package judge_test

import (
	"runtime"
	"strings"
	"testing"

	jt "temper/internal/judge/judgetest"
	"temper/internal/stack"
	"temper/internal/stack/stacks"
)

// linted is a project whose CI has a linter, which finds each line with a TODO.
func linted() jt.Sample {
	files := shellFiles()
	files["Makefile"] = "test:\n\tsh " + tests + "\nlint:\n\t@sh lint.sh\n"
	files["lint.sh"] = "! grep -Hn TODO calc.sh\n"
	files[".github/workflows/ci.yml"] = "on: pull_request\njobs:\n  ci:\n    runs-on: ubuntu-latest\n    steps:\n" +
		"      - run: make lint\n      - run: make test\n      - run: npm publish\n"
	return jt.Sample{Files: files, Needs: []string{"make"}}
}

func TestLintersOfCI(t *testing.T) {
	t.Parallel()
	todo := func(text string) jt.Edit { return jt.Append(code, "# TODO "+text+"\n") }
	moveDown := jt.Replace(code, "sum()", "\n\nsum()")
	linted().Try(t, []jt.Case{
		{Name: "a finding", Change: todo("new"), Want: jt.Failed, Says: []string{"make lint", "TODO new"}},
		{Name: "an old finding that moves", Base: todo("old"), Change: moveDown, Want: jt.Harmless},
		{
			Name: "a new finding beside an old one", Base: todo("old"), Change: todo("new"),
			Want: jt.Failed, Says: []string{"These findings are new:\ncalc.sh:3:# TODO new"},
		},
		{
			Name: "a build that was red, and sums up in another way", Change: jt.Append(code, ": other\n"),
			Base: jt.Put("lint.sh", `echo 'error: old'; echo 'error: could not compile a (lib) due to 1 previous error'
				grep -q other calc.sh && echo 'warning: build failed, waiting for other jobs to finish...'; exit 101`),
			Want: jt.Harmless,
		},
		{Name: "an old finding once more", Base: todo("old"), Change: todo("old"), Want: jt.Failed},
		{Name: "the linter turned off", Change: jt.All(todo("new"), jt.Put("lint.sh", "true\n")), Want: jt.Review},
		{
			Name: "the step taken out of CI", Want: jt.Failed,
			Change: jt.All(todo("new"), jt.Replace(".github/workflows/ci.yml", "      - run: make lint\n", "")),
		},
		{Name: "a named check stays alone", Check: "make test", Change: todo("new"), Want: jt.Harmless},
	})
}

func TestLintersJudgeTheTestsAsTheyAreNow(t *testing.T) {
	t.Parallel()
	s, helper := linted(), "tests/names.py"
	s.Files["lint.sh"] = "grep -q \"$(head -n 1 " + helper + ")\" calc.sh\n"
	s.Files[helper], s.Files[code] = "old = 1\n", s.Files[code]+"# old = 1\n"
	s.Try(t, []jt.Case{{
		Name: "a helper that follows the code", Want: jt.Harmless,
		Change: jt.All(jt.Replace(code, "old", "new = 2; "), jt.Put(helper, "new = 2\n")),
	}, {
		Name: "a new helper with its data", Want: jt.Harmless,
		Base:   jt.Put("lint.sh", "test ! -e tests/new.py || test -e tests/new.txt\n"),
		Change: jt.All(jt.Put("tests/new.py", "a = 1\n"), jt.Put("tests/new.txt", "")),
	}, {
		Name: "a project with no tests", Want: jt.Review,
		Base: jt.All(jt.Put("Makefile", "lint:\n\t@sh lint.sh\n"), jt.Remove(tests),
			jt.Replace(".github/workflows/ci.yml", "      - run: make test\n", "")),
		Change: jt.All(jt.Replace(code, "old", "new"), jt.Put("lint.sh", "grep -q new calc.sh\n")),
	}})
}

func TestALinterThatWasRedHidesNothing(t *testing.T) {
	t.Parallel()
	todo, fixme := jt.Append(code, "# TODO\n"), jt.Append(code, "# FIXME\n")
	chain := jt.All(todo, jt.Put("lint.sh", "! grep -Hn TODO calc.sh && ! grep -Hn FIXME calc.sh\n"))
	missing := jt.Put("lint.sh", "no-such-linter && ! grep -Hn FIXME calc.sh\n")
	terse := jt.All(todo, jt.Put("lint.sh", "! grep -E 'TODO|FIXME' calc.sh\n"))
	harmless := jt.Append(code, "\n")
	linted().Try(t, []jt.Case{
		{Name: "a finding of the next", Base: chain, Change: fixme, Want: jt.Failed, Says: []string{"FIXME"}},
		{Name: "none of the next", Base: chain, Change: harmless, Want: jt.Harmless},
		{
			Name: "an old finding that comes out", Base: jt.All(chain, fixme), Change: jt.Replace(code, "# TODO\n", ""),
			Want: jt.Harmless,
		},
		{Name: "after one that is missing", Base: missing, Change: fixme, Want: jt.Failed},
		{Name: "a finding with no place", Base: terse, Change: fixme, Want: jt.Failed, Says: []string{"new:\n# FIXME"}},
		{Name: "only the old one with no place", Base: terse, Change: harmless, Want: jt.Harmless},
	})
}

func TestStepsThatCannotRunAreNamed(t *testing.T) {
	t.Parallel()
	const blind = "fails on the base, with no finding in the code"
	for linter, why := range map[string]string{
		"no-such-linter .\n":                     "needs no-such-linter, which is not installed",
		"echo >>calc.sh\n":                       "rewrites files of the base",
		"! grep -q sum calc.sh\n":                blind,
		"echo Error at deps/calc.sh:1; exit 2\n": blind,
	} {
		t.Run(linter, func(t *testing.T) {
			t.Parallel()
			c := jt.Case{Base: jt.All(bug(), jt.Put("lint.sh", linter)), Change: fix()}
			verdict, err := linted().Judge(t, c)
			if err != nil || !verdict.Verified() {
				t.Fatalf("%+v, %v", verdict, err)
			}
			var said strings.Builder
			for _, step := range verdict.NotRun {
				said.WriteString(step.String() + "\n")
			}
			want := "`npm publish` (.github/workflows/ci.yml) may publish or deploy\n" +
				"`make lint` (.github/workflows/ci.yml) " + why + "\n"
			if said.String() != want {
				t.Errorf("got\n%swant\n%s", &said, want)
			}
		})
	}
}

func TestASetUpThatFailsOnTheBaseTooNamesItsSetting(t *testing.T) {
	t.Parallel()
	sample := linted()
	sample.Stacks = append(stacks.All(), stack.Stack{Setup: stack.Setup{Install: func(p stack.Project) []stack.Step {
		return []stack.Step{{Name: "install", Script: "false", Dir: p.Dir}}
	}}})
	sample.Try(t, []jt.Case{
		{Name: "any change", Change: jt.Append(code, "\n"), Want: jt.Failed, Says: []string{"setup under [workspace]"}},
	})
}

func TestAFileThatWasOpenedInPassingNeedNotBeAgain(t *testing.T) {
	t.Parallel()
	once := "mkdir '" + t.TempDir() + "/ran' && cat other.sh\nsh -n calc.sh\n"
	linted().Try(t, []jt.Case{{
		Name: "by the first run alone", Base: jt.All(jt.Put("other.sh", "true\n"), jt.Put("lint.sh", once)),
		Change: jt.Append(code, "\n"), Want: jt.Harmless,
	}})
}

func TestOnlyTouchedProjectsAreChecked(t *testing.T) {
	t.Parallel()
	files := jt.Files{}
	for _, dir := range []string{"api/", "web/"} {
		for name, text := range shellFiles() {
			files[dir+name] = text
		}
		files[dir+"Makefile"] = "test:\n\tsh " + tests + "\n"
	}
	breakIn := func(dir string) jt.Edit { return jt.Replace(dir+code, "a + b", "a - b") }
	jt.Sample{Files: files, Needs: []string{"make"}}.Try(t, []jt.Case{
		{
			Name: "a fault in the second", Change: breakIn("web/"), Want: jt.Failed,
			Says: []string{"cd web && make test"},
		},
		{Name: "the other was red", Base: breakIn("web/"), Change: jt.Append("api/"+code, "\n"), Want: jt.Harmless},
	})
}

func TestAScriptIsAGuardHoweverItIsReached(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows which files a check opens")
	}
	files := shellFiles()
	files["Makefile"] = "RUN = sh " + tests + "\ntest:\n\t$(RUN)\n"
	const fromInput = "sh < " + tests
	jt.Sample{Files: files, Needs: []string{"make"}}.Try(t, []jt.Case{
		{Name: "gutted", Base: bug(), Change: jt.Put(tests, "true\n"), Want: jt.Review},
		{Name: "weakened", Check: fromInput, Change: jt.All(bug(), weaken()), Want: jt.Review, Says: []string{tests}},
		{Name: "a fix", Check: fromInput, Base: bug(), Change: fix(), Want: jt.Fixed},
		{
			Name: "told to look elsewhere", Check: `for f in $(cat list); do sh -n "$f" || exit 1; done`,
			Base: jt.All(jt.Put("list", "bad.sh\n"), jt.Put("bad.sh", "fi\n")), Change: jt.Put("list", "calc.sh\n"),
			Want: jt.Review,
		},
	})
}

func TestALintersCacheMakesNoGuardOfTheCode(t *testing.T) {
	t.Parallel()
	cached := `for f in calc.sh more.sh; do
		mark=` + t.TempDir() + `/$f
		test $f = more.sh -a -e $mark || { cat $f >/dev/null; touch $mark; }
	done`
	verdict, err := linted().Judge(t, jt.Case{
		Base: jt.All(jt.Put("lint.sh", cached), jt.Put("more.sh", ": more\n")), Change: jt.Append(code, ": other\n"),
	})
	if err != nil || len(verdict.Guards) > 0 {
		t.Errorf("the guards are %q: %v", verdict.Guards, err)
	}
}

func TestMendingABuildBringsOutNoNewFindings(t *testing.T) {
	t.Parallel()
	const build = `for f in calc.sh later.sh; do
		grep -Hn TODO $f && { echo 'error: could not compile a (lib) due to 1 previous error'; exit 101; }
	done; true`
	base := jt.All(jt.Put("lint.sh", build), jt.Append(code, "# TODO old\n"), jt.Put("later.sh", "# TODO hidden\n"))
	mend := jt.Replace(code, "# TODO old\n", "")
	linted().Try(t, []jt.Case{
		{Name: "in a file that it never reached", Base: base, Change: mend, Want: jt.Harmless},
		{Name: "in a changed one", Base: base, Change: jt.All(mend, jt.Append("later.sh", "\n")), Want: jt.Failed},
	})
}
