// Package exam tries --exam through the built binary, on a project in shell whose check prints TAP.
package exam

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"temper/internal/app/coding"
	"temper/internal/task"
	"temper/test/rig"
	"temper/test/scripted"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	goal = "add double, which also takes negative numbers"

	runner = `#!/bin/sh
echo 'TAP version 13'
. ./calc.sh
n=0 status=0
check() {
	n=$((n + 1))
	[ "$2" = "$3" ] && echo "ok $n - $1" && return
	printf 'not ok %s - %s\n  ---\n  error: got %s, want %s\n  ...\n' $n "$1" "$2" "$3"
	status=1
}
for file in tests/*.sh; do . "./$file"; done
echo "1..$n"
exit $status
`
	same     = "same() {\n\techo \"$1\"\n}\n"
	halfDone = same + "# a remark of the agent's\ndouble() {\n\techo $((${1#-} * 2))\n}\n"
	whole    = same + "double() {\n\techo $(($1 * 2))\n}\n"
	ownTest  = `check "the agent's own" "$(double 2)" 4` + "\n"

	examFile  = "tests/temper_exam.sh"
	positives = `check "temper exam 1" "$(double 1234)" 2468` + "\n"
	negatives = `check "temper exam 2" "$(double -4321)" -8642` + "\n"
	answer    = "TEST 1: double doubles\nTEST 2: double takes negative numbers, such as -4321"
	unmet     = "double takes negative numbers, such as -…"
)

func newRepo(t *testing.T) *rig.Repo {
	t.Helper()
	t.Parallel()
	return rig.NewRepo(t, rig.Files{
		"calc.sh": same, "test.sh": runner, "tests/same.sh": `check same "$(same 1)" 1` + "\n",
		"temper.toml": "[verify]\nchecks = ['./test.sh']\n",
	})
}

// withModel gives the user a model that follows a script.
func withModel(t *testing.T, r *rig.Repo, script ...scripted.Step) *scripted.Server {
	t.Helper()
	model := scripted.Start(t, script...)
	r.Env["ANTHROPIC_BASE_URL"], r.Env["ANTHROPIC_API_KEY"] = model.URL, "dummy-key-for-tests"
	return model
}

func write(path, text string) scripted.Step {
	return scripted.Use("write", "path", path, "content", text)
}

func done() scripted.Step { return scripted.Say("Done.\n" + task.ClaimComplete.Marker()) }

func setAutoMerge(r *rig.Repo) {
	r.Write(rig.Files{r.InHome("temper", "config.toml"): "[git]\nauto_merge = true\n"})
}

// agent returns the arguments of a task with an exam. The examiner runs one script, and the agent the other.
func agent(r *rig.Repo, works, examines string) []string {
	r.Write(rig.Files{
		r.InHome("half"): halfDone, r.InHome("whole"): whole, r.InHome("own"): ownTest,
		r.InHome("exam"): positives + negatives, r.InHome("answer"): answer + "\n",
	})
	return []string{"run", goal, "--exam", "--agent-command", r.Agent(
		"if grep -q '^# The exam' \"$PROMPT\"; then echo >>~/exams\n" + examines + "\nelse\n" +
			"cp ~/own tests/double.sh\n" + works + "\nfi")}
}

const writesExam = "cp ~/exam " + examFile + "; cat ~/answer"

func examsWritten(r *rig.Repo) string { return r.Sh("grep -c '' ~/exams") }

func TestUnderAutoMergeHalfDoneWorkGoesBackAndNeitherSideSeesTheOther(t *testing.T) {
	r := newRepo(t)
	setAutoMerge(r)
	model := withModel(t, r,
		write("calc.sh", halfDone), write("tests/double.sh", ownTest), done(),
		scripted.Use("search", "pattern", "."), write(examFile, positives+negatives), write("notes.txt", "mine"),
		write("tests/same.sh", "exit 1"), scripted.Say(answer),
		scripted.Use("search", "pattern", "."), write("calc.sh", whole), done())
	result := r.Ends(task.Completed, "run", goal)
	if !result.Verified || !result.Exam.Passed() || len(result.Exam.Met) != 2 || result.Disposition != task.Merged ||
		!slices.Equal(result.Files, []string{"calc.sh", "tests/double.sh"}) || result.InputTokens != 11_000 {
		t.Fatal(result)
	}
	requests := model.Requests()
	r.Holds(requests[7].Body, goal, "double()", "!remark", "!* 2", "!agent's own", "!tests/double.sh")
	r.Holds(requests[10].Body, unmet, "!double doubles", "!4321", "!8642", "!temper exam", "!temper_exam")
	r.Holds(r.Temper("show", "last").Stdout, "the exam finds 2 requirements met")
	r.Holds(result.Markdown(), "**Exam:** the exam finds 2 requirements met", "double doubles")
	r.Sh(`! find "$TEMPER_HOME" . -name 'temper_exam*' | grep .`)
}

func TestAfterTwoRoundsAPersonGetsTheFailingTest(t *testing.T) {
	r := newRepo(t)
	result := r.Ends(task.NeedsReview, agent(r, `cp ~/half calc.sh; echo "# $TURN" >>calc.sh`, writesExam)...)
	if result.Iterations < 3 || examsWritten(r) != "1" || result.Verified ||
		!slices.Equal(result.Exam.Unmet, []string{unmet}) {
		t.Fatal(result)
	}
	for _, view := range []string{r.Temper("show", "last").Stdout, result.Markdown()} {
		r.Holds(view, strings.TrimSpace(negatives), "got 8642, want -8642", "!1234")
	}
	r.Sh(`[ "$(cat ~/prompt.* | grep -c 'hidden from you, find')" = 2 ] && ! grep -e 4321 -e 8642 ~/prompt.*`)

	// What a person adds to the goal may be what the exam got wrong.
	r.Write(rig.Files{r.InHome("exam"): positives, r.InHome("answer"): "TEST 1: double doubles\n"})
	r.Temper("tell", "last", "the sign does not matter")
	if result := r.Ends(task.Completed, "resume", "last"); !result.Exam.Passed() || examsWritten(r) != "2" {
		t.Error(result)
	}
}

func TestAnUnusableExamNeitherFailsWorkNorLetsItMerge(t *testing.T) {
	for reason, examines := range map[string]string{
		"wrote no new test file":              "cat ~/exam >>tests/same.sh; cp ~/exam exam.txt; cat ~/answer",
		"none of its tests fails on the base": `echo 'check "temper exam 1" 1 1' >` + examFile + "; echo TEST 1: all",
		"not all of its tests ran":            "echo 'if (' >" + examFile + "; cat ~/answer",
		"failed and then passed": `echo 'check "temper exam 1" "$(double 1; cat ~/n)" "$(echo 2; echo 1)"; ` +
			`echo 1 >~/n' >` + examFile + "; echo TEST 1: all",
		"the examiner did not finish": "exit 9",
	} {
		t.Run(reason, func(t *testing.T) {
			r := newRepo(t)
			setAutoMerge(r)
			result := r.Ends(task.Completed, agent(r, "cp ~/whole calc.sh", examines)...)
			if !result.Verified || result.Exam.Outcome != task.ExamUnusable || result.Disposition != "" {
				t.Fatal(result)
			}
			r.Holds(r.Temper("show", "last").Stdout, "no usable exam", "passed no exam")
			r.Holds(result.Exam.Reason, reason)
		})
	}
}

func TestItIsWrittenAgainOnlyForSignaturesThatItLacked(t *testing.T) {
	r := newRepo(t)
	result := r.Ends(task.Completed, agent(r,
		`cp ~/whole calc.sh; if [ -e ~/exams ]; then printf 'half() {\n\techo 1\n}\n' >>calc.sh; `+
			`echo 'check half "$(half)" 1' >>tests/double.sh; fi`,
		writesExam+`; grep -q 'half()' "$PROMPT" || echo 'MISSING: there is a half'`)...)
	if !result.Exam.Passed() || examsWritten(r) != "2" {
		t.Error(result)
	}
	r.Sh("grep -q '^- there is a half' ~/prompt.*")
}

func TestResumeKeepsTheExam(t *testing.T) {
	r := newRepo(t)
	args := agent(r, "if [ -e ~/exams ]; then cp ~/whole calc.sh; else cp ~/half calc.sh; fi", writesExam)
	r.Ends(task.NeedsReview, append(args, "--max-iterations", "1")...)
	result := r.Ends(task.Completed, "resume", "last", "--max-iterations", "5")
	if !result.Exam.Passed() || examsWritten(r) != "1" {
		t.Error(result)
	}
}

func TestARunMergesOnlyIfEachStepHasPassed(t *testing.T) {
	for examines, want := range map[string]task.Disposition{writesExam: task.Merged, "true": ""} {
		t.Run(string(want), func(t *testing.T) {
			r := newRepo(t)
			setAutoMerge(r)
			args := agent(r, "cp ~/whole calc.sh", examines)
			result := r.Ends(task.Completed, append([]string{"parallel", "--task"}, args[1:]...)...)
			if result.Disposition != want {
				t.Error(result)
			}
		})
	}
}

func TestWhenItIsOn(t *testing.T) {
	r := newRepo(t)
	withModel(t, r)
	expect := func(want string, flags ...string) {
		t.Helper()
		outcome := r.Temper(append([]string{"run", goal, "--dry-run", "--format", "json"}, flags...)...)
		r.Holds(outcome.Stdout, `"exam":`+want)
	}
	expect("false")
	expect("true", "--exam")
	setAutoMerge(r)
	expect("true")
	expect("false", "--exam=false")
	expect("false", "--no-auto-merge")
	expect("false", "--agent-command", "true")
	r.Write(rig.Files{"temper.toml": "[verify]\nexam = false\n"})
	expect("true")
	r.Temper("trust", "--yes")
	expect("false")
	for _, args := range [][]string{
		{"run", goal, "--exam", "--readonly"}, {"verify", "--exam"}, {"verify", "--goal=x"},
	} {
		if outcome := r.Temper(args...); outcome.Exit != 2 {
			t.Error(args, outcome)
		}
	}
}

func TestVerify(t *testing.T) {
	const password = "correct-horse-battery"
	for code, want := range map[string]coding.VerifyStatus{
		whole: coding.VerifyVerified, halfDone: coding.VerifyNeedsReview,
	} {
		t.Run(string(want), func(t *testing.T) {
			r := newRepo(t)
			r.Env["DB_PASSWORD"] = password
			r.Sh("git switch -qc feature")
			r.Write(rig.Files{"calc.sh": code, "tests/double.sh": ownTest})
			r.Sh("git add -A && git commit -qm 'a subject' && git switch -q main")
			model := withModel(t, r, scripted.Use("shell", "command", "git log --all -p"),
				write(examFile, positives+negatives+"# \x1b[2J"+password+"\n"), scripted.Say(answer))
			outcome := r.Temper("verify", "feature", "--goal", goal+" "+password, "--exam", "--format", "json")
			var v coding.Verification
			if err := json.Unmarshal([]byte(outcome.Stdout), &v); err != nil || v.Status != want ||
				v.Exam.Passed() != (code == whole) || v.Verified != (code == whole) {
				t.Fatal(err, outcome)
			}
			r.Holds(model.Requests()[1].Body, "same()", "!a subject", "!* 2", "!"+password)
			r.Holds(outcome.String(), "the exam cost $", "!"+password, "!\x1b")
			r.Holds(r.Temper("cost").Stdout, "$0.009")
		})
	}
}

func TestABudgetThatRunsOutWhileItIsWrittenCostsNoExam(t *testing.T) {
	r := newRepo(t)
	costly := write(examFile, "half written")
	costly.Usage = scripted.Usage{Input: 1_000_000}
	withModel(t, r, write("calc.sh", whole), write("tests/double.sh", ownTest), done(),
		costly, write(examFile, positives+negatives), scripted.Say(answer))
	r.Ends(task.BudgetExceeded, "run", goal, "--exam", "--budget", "1")
	if result := r.Ends(task.Completed, "resume", "last", "--budget", "9"); !result.Exam.Passed() {
		t.Error(result)
	}
}

func TestAPullRequestHasTheExamOfItsOwnCommit(t *testing.T) {
	r := newRepo(t)
	setAutoMerge(r)
	r.Write(rig.Files{r.InHome("bin", "gh"): "#!/bin/sh\n" +
		`[ "$2" != create ] || { cat >"$HOME/body"; echo https://github.example/o/r/pull/7; }`})
	r.Sh("git init -q --bare ~/remote.git && git remote add origin ~/remote.git && git push -q origin main")
	// The work takes negative numbers only beside a file that the user has not committed.
	r.Write(rig.Files{"uncommitted": ""})
	works := `sed 's/^double() {/& [ -e uncommitted ] || set -- ${1#-}/' ~/whole >calc.sh`
	result := r.Ends(task.Completed, append(agent(r, works, writesExam), "--auto-pr")...)
	if !result.Exam.Passed() || result.Disposition != "" {
		t.Error(result)
	}
	r.Holds(r.Sh("cat ~/body"), "1 of 2 requirements unmet")
}
