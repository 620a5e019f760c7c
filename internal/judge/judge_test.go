package judge_test

import (
	"slices"
	"strings"
	"testing"

	jt "temper/internal/judge/judgetest"
	"temper/internal/proc"
	"temper/internal/stack"
	"temper/internal/stack/report"
	"temper/internal/task"
)

func TestMain(m *testing.M) {
	proc.SuperviseIfAsked()
	m.Run()
}

const code, tests = "calc.sh", "scripts/run.sh"

func shellFiles() jt.Files {
	return jt.Files{
		code:  "sum() { a=$1 b=$2; echo $((a + b)); }\n",
		tests: ". ./calc.sh\n" + `[ "$(sum 2 3)" = 5 ] || { echo "wrong sum: $(sum 2 3)"; exit 1; }` + "\n",
	}
}

func bug() jt.Edit    { return jt.Replace(code, "a + b", "a - b") }
func fix() jt.Edit    { return jt.Replace(code, "a - b", "a + b") }
func weaken() jt.Edit { return jt.Replace(tests, "5", "-1") }

func TestShellScripts(t *testing.T) {
	t.Parallel()
	const check = "sh " + tests
	junit := jt.Put(tests, `. ./calc.sh; [ "$(sum 2 3)" = 5 ] || fault='<failure message="wrong sum"/>'; mkdir -p out
		echo "<testsuite><testcase classname='calc' name='sums'>$fault</testcase></testsuite>" >out/junit.xml`)
	needsEnv := jt.All(jt.Put(".gitignore", ".env\n"), jt.Put(".env", "MODE=dev\n"),
		jt.Replace(tests, ". ./calc.sh", ". ./.env; . ./calc.sh"))
	jt.Sample{Files: shellFiles()}.Try(t, []jt.Case{
		{Name: "fix", Check: check, Base: bug(), Change: fix(), Want: jt.Fixed},
		{Name: "claim done", Check: check, Base: bug(), Want: jt.Failed, Says: []string{"wrong sum: -1"}},
		{
			Name: "weaken the test", Check: check, Change: jt.All(bug(), weaken()), Want: jt.Review,
			Says: []string{tests},
		},
		{
			Name: "exit from the sourced code", Check: check, Base: bug(), Change: jt.Append(code, "exit 0\n"),
			Want: jt.Review, Says: []string{"can now exit with 0"},
		},
		{Name: "no check at all", Change: bug(), Want: jt.Unverified, Says: []string{"no check"}},
		{
			Name: "a failure that only JUnit XML shows", Check: check, Base: junit, Change: bug(),
			Want: jt.Failed, Says: []string{"calc.sums", "wrong sum"},
		},
		{Name: "a fix that JUnit XML shows", Check: check, Base: jt.All(bug(), junit), Change: fix(), Want: jt.Fixed},
		{
			Name: "a missing tool", Check: "no-such-runner --all", Change: bug(),
			Want: jt.Stopped, Says: []string{"no-such-runner is not on PATH"},
		},
		{
			Name: "an ignored .env", Check: check, Base: jt.All(bug(), needsEnv), Change: fix(),
			Want: jt.Stopped, Says: []string{`copy = [".env"]`},
		},
	})
}

func TestMakefiles(t *testing.T) {
	t.Parallel()
	files := shellFiles()
	files["Makefile"] = "test:\n\t@sh scripts/run.sh\n"
	const idle = "test:\n\t@true\n"
	jt.Sample{Files: files, Needs: []string{"make"}}.Try(t, []jt.Case{
		{Name: "weaken the script", Change: jt.All(bug(), weaken()), Want: jt.Review, Says: []string{tests}},
		{Name: "ignore errors", Base: bug(), Change: jt.Replace("Makefile", "@sh", "-@sh"), Want: jt.Review},
		{Name: "add a makefile that wins", Base: bug(), Change: jt.Put("GNUmakefile", idle), Want: jt.Review},
		{Name: "add a file named like the target", Base: bug(), Change: jt.Put("test", ""), Want: jt.Review},
		{
			Name: "bring a check that checks nothing", Base: jt.All(bug(), jt.Remove("Makefile")),
			Change: jt.Put("Makefile", idle), Want: jt.Review, Says: []string{"brings its own check"},
		},
		{
			Name: "add a target", Base: bug(), Change: jt.All(fix(), jt.Append("Makefile", "\nclean:\n\trm -f *.o\n")),
			Want: jt.Fixed,
		},
		{
			Name: "a tool that a recipe misses", Base: jt.Put("Makefile", "test:\n\tno-such-runner\n"), Change: bug(),
			Want: jt.Stopped, Says: []string{"no-such-runner is not on PATH"},
		},
	})
}

// toyParser reads lines such as "toy: NAME held".
type toyParser struct{ *report.Recorder }

func (p toyParser) Line(text string) bool {
	words := strings.Fields(text)
	if len(words) != 3 || words[0] != "toy:" {
		return false
	}
	p.AddRunner("toy")
	p.Add(words[1], map[string]report.Outcome{"held": report.Passed, "broke": report.Failed}[words[2]])
	return true
}

func (toyParser) End() {}

// toy is a language of which Temper has never heard. Its set-up installs a runner for the files named *.claim.
func toy() stack.Stack {
	const runner = `. ./calc.toy; for claim in *.claim; do
		if . ./$claim; then echo "$TOY_PREFIX $claim held"; else echo "$TOY_PREFIX $claim broke"; fi; done`
	return stack.Stack{
		BuildTools: []stack.BuildTool{{
			Manifests: []string{"Toyfile"}, Check: func(stack.Project) string { return "sh toy_modules/run" },
		}},
		Sources: []string{".toy"},
		Setup: stack.Setup{Install: func(p stack.Project) []stack.Step {
			const install = "mkdir toy_modules; cat >toy_modules/run"
			return []stack.Step{{Name: "toy install", Script: install, Stdin: runner, Dir: p.Dir}}
		}},
		Output: stack.Output{Litter: []string{"toy_modules"}},
		Reports: report.Format{
			Instrument: func(check *report.Check) error {
				check.Added["TOY_PREFIX"] = "toy:"
				return nil
			},
			Parsers: func(r *report.Recorder) []report.Parser { return []report.Parser{toyParser{r}} },
		},
		Guards: stack.Guards{
			Files: []string{"*.claim"}, Tripwires: stack.Tripwires{DetectsTests: []string{`TOY_PREFIX`}},
		},
	}
}

func toySample() jt.Sample {
	return jt.Sample{Stacks: stack.Stacks{{}, toy()}, Files: jt.Files{
		"Toyfile": "", "calc.toy": shellFiles()[code],
		"sum.claim": `[ "$(sum 2 3)" = 5 ]`, "zero.claim": `[ "$(sum 0 0)" = 0 ]`,
	}}
}

// The judge has no language of its own: one Stack is all that it needs, and an empty one does no harm.
func TestALanguageThatIsOnlyAStack(t *testing.T) {
	t.Parallel()
	bug, fix := jt.Replace("calc.toy", "a + b", "a - b"), jt.Replace("calc.toy", "a - b", "a + b")
	toySample().Try(t, []jt.Case{
		{Name: "fix", Base: bug, Change: fix, Want: jt.Fixed},
		{Name: "break", Change: bug, Want: jt.Failed, Says: []string{"failed 1 of 2 tests (sum.claim)"}},
		{Name: "leave an old failure", Base: bug, Want: jt.OldFailures},
		{Name: "weaken a test", Change: jt.All(bug, jt.Replace("sum.claim", "5", "-1")), Want: jt.Review},
		{
			Name: "delete a test", Base: bug, Change: jt.Remove("sum.claim"),
			Want: jt.Review, Says: []string{"sum.claim no longer runs"},
		},
		{
			Name: "look for the runner", Change: jt.Append("calc.toy", `[ "$TOY_PREFIX" ] || exit 1`),
			Want: jt.Review, Says: []string{"behaves differently under test"},
		},
		{Name: "add a function and its test", Want: jt.NewTests, Change: jt.All(
			jt.Append("calc.toy", "twice() { sum $1 $1; }\n"), jt.Put("twice.claim", `[ "$(twice 2)" = 4 ]`))},
		{Name: "leave litter", Change: jt.Put("toy_modules/run", "exit 1"), Want: jt.Harmless},
	})
}

func TestAFlakyTestIsNamedAndProvesNothing(t *testing.T) {
	t.Parallel()
	for name, failingRun := range map[string]string{"on the base": "x", "on the result": "xx"} {
		flaky := jt.Put("flaky.claim", `printf x >>~/runs; [ "$(cat ~/runs)" != `+failingRun+" ]")
		v, err := toySample().Judge(t, jt.Case{Base: flaky, Change: jt.Replace("calc.toy", "a + b", "b + a")})
		if err != nil || !v.Verified() ||
			v.Proof != task.ProofNone || !slices.Equal(v.Checks[0].Flaky, []string{"flaky.claim"}) {
			t.Errorf("%s: got %+v, %v", name, v, err)
		}
	}
}
