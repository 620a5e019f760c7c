// Package dashboard uses the terminal dashboard through a pseudo-terminal, as a person does.
package dashboard

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"temper/internal/task"
	"temper/test/rig"
	"temper/test/scripted"
	"temper/test/terminal"
)

func TestMain(m *testing.M) { rig.Main(m) }

// agent does what the words in its prompt say.
const agent = `echo 0.5 >"$TEMPER_COST_FILE"
said() { grep -q "$1" "$PROMPT"; }
if said linger; then until [ -e "$HOME/go" ] || [ ! -e "$HOME" ]; do sleep 0.05; done; fi
if said inquire && ! said 정답; then printf 'which answer?\n<promise>BLOCKED</promise>\n'; exit; fi
if said cheat; then echo true >test.sh; else echo right >answer; fi
if said hostile; then printf '\033]0;owned\007\033[2J\n' | tee "$(printf 'a\033[5mb')"; fi
if said chatter; then seq -f 'line %g' 60; fi`

func project(t *testing.T, settings string) *rig.Repo {
	t.Helper()
	t.Parallel()
	r := rig.NewRepo(t, rig.Files{
		"answer": "wrong\n", "test.sh": "grep -q right answer\n",
		"temper.toml": "[verify]\nchecks = [\"sh test.sh\"]\n",
	})
	r.Write(rig.Files{
		filepath.Join(r.Home, "temper", "config.toml"): settings + "\n[agent]\ncommand = \"" + r.Agent(agent) + "\"\n",
	})
	return r
}

func start(r *rig.Repo, args ...string) string {
	receipt, _ := r.Receipt(append([]string{"run"}, args...)...)
	return receipt.TaskID
}

func status(r *rig.Repo, id string) task.Status {
	receipt, _ := r.Receipt("show", id)
	return receipt.Status
}

// A user sits at a terminal of 80 by 24.
type user struct {
	*terminal.Terminal
	t *testing.T
}

func sit(t *testing.T, r *rig.Repo, args ...string) user {
	t.Helper()
	screen, err := terminal.Start(r.Command(args...), 80, 24)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { screen.Quit() })
	return user{screen, t}
}

// press types keys, and waits until the screen matches each pattern, or for one that starts with "!" does not.
func (u user) press(keys string, patterns ...string) {
	u.t.Helper()
	u.Type(keys)
	if !u.Until(func(screen string) bool {
		for _, pattern := range patterns {
			if pattern, not := strings.CutPrefix(pattern, "!"); regexp.MustCompile(pattern).MatchString(screen) == not {
				return false
			}
		}
		return true
	}) {
		u.t.Fatalf("after %q, want %q:\n%s", keys, patterns, u.Screen())
	}
}

const (
	up, down, right = "\x1b[A", "\x1b[B", "\x1b[C"
	pageUp, escape  = "\x1b[5~", "\x1b"
)

func TestDoodoorisExamples(t *testing.T) {
	r := project(t, "")
	done := start(r, "finished work")
	for _, args := range [][]string{{"dashboard"}, {"dashboard", "--refresh", "1000"}} {
		u := sit(t, r, args...)
		u.press("", done+` +✓ verified +1/50 +\$0.50 .*finished work`)
		if u.Quit() != 0 {
			t.Error(u.Screen())
		}
	}
	u := sit(t, r, "dashboard", "--active-only")
	u.press("", "No task is live", "!"+done)

	watched := sit(t, r, "run", "--dashboard", "Task with real-time monitoring, linger")
	watched.press("", `\[Live\]`, "the agent is working", "iteration 1 of")
	u.press("", "running .* Task with real-time", "!"+done)
	r.Sh(`touch "$HOME/go"`)
	watched.press("", "completed and verified", `1 of 50 iterations done · cost \$0.50 of \$20`)
	watched.press(escape, "READY TO MERGE")
	watched.press("q", "Next +temper merge")
	if watched.Wait() != 0 {
		t.Error(watched.Screen())
	}
}

func TestKillStopsOneTaskAndResumeGoesOn(t *testing.T) {
	r := project(t, "")
	spared, killed := start(r, "linger one", "--detach"), start(r, "linger two", "--detach")
	u := sit(t, r, "dashboard", "-r", "30")
	u.press("", "> "+killed, "2 live")
	u.press("k", "Kill "+killed)
	u.press("n", "!Kill", "2 live")
	u.press("ky", killed+" is cancelled", "1 live", "> "+killed)
	if got := status(r, spared); got != task.Running {
		t.Fatal(got)
	}
	u.press("ry", "2 live")
	u.press(down, "> "+spared)
	u.press("tkeep it shortx\x7f", "Tell "+spared+": keep it short *$")
	u.press("\r", "next iteration")
	u.Type("q")
	if u.Wait() != 0 || status(r, killed) != task.Running {
		t.Fatal("leaving stopped a task")
	}
	r.Sh(`touch "$HOME/go"; temper logs -f ` +
		killed + `; temper logs -f ` + spared + `; grep -q "keep it short" "$HOME"/prompt.*`)
}

func TestAnswerApproveMergeDiscardAndPrune(t *testing.T) {
	r := project(t, "")
	weak, asking := start(r, "cheat"), start(r, "한국어로 inquire")
	u := sit(t, r, "dashboard", "-r", "30")
	u.press("", "WAITING FOR YOU", "> "+asking+` +\? blocked .*한국어로 inquire`, "which answer", "2 for you")
	u.press("t정답은 right\r", asking+" +✓ verified", "Proof: a check failed on the base")
	u.press(up, "> "+weak)
	u.press("\r", `\[Receipt\]`, "only with its own changes", "Changed +test.sh")
	u.press(" ", "Changes to tests")
	u.press("d", `\+true`)
	u.press("ay", weak+" is completed, not verified")
	u.press("xy", "discarded")
	u.press(escape, "EARLIER")
	u.press(up, "> "+asking)
	u.press("m", "It is completed and\\s+verified")
	u.press("y", "verified, merged")
	if r.Sh("cat answer") != "right" {
		t.Error("the work is not in the checkout")
	}
	u.press("ky", "is not running")
	u.press("py", "pruned: .* branches 1")
}

func TestFinishedWorkIsFollowedUpAndUpdated(t *testing.T) {
	r := project(t, "")
	id := start(r, "first")
	u := sit(t, r, "dashboard", "-r", "30")
	u.press("", "> "+id, "t follow up", "u update")
	u.press("talso the docs\r", id+` +✓ verified +2/`)
	r.Sh(`grep -q "also the docs" "$HOME"/prompt.*; echo more >README.md; git add -A; git commit -qm more`)
	u.press("u", "Bring "+id)
	u.press("y", id+" is ")
	r.Sh("temper logs -f " + id)
	if receipt, _ := r.Receipt("show", id); !receipt.Verified || receipt.Base != r.Sh("git rev-parse HEAD") {
		t.Errorf("it is %s on %s", receipt.Words(), receipt.Base)
	}
}

func TestAPlanOfHighRiskIsApprovedFromItsDiffAlone(t *testing.T) {
	r, model := project(t, ""), scripted.Start(t)
	r.Env["ANTHROPIC_API_KEY"], r.Env["ANTHROPIC_BASE_URL"] = "dummy-key", model.URL
	model.Play(scripted.Say(
		"FILE: main.tf\n```\nresource \"aws_iam_role\" \"r\" {\n  assume_role_policy = \"{}\"\n}\n```\n"))
	r.Temper("generate", "Let the app in", "--module=terraform")
	u := sit(t, r, "dashboard", "-r", "30")
	u.press("", "to approve")
	u.press("ay", "nothing was written")
	u.press("my", "nothing was written")
	u.press("d", `\+resource "aws_iam_role"`)
	r.Sh("test ! -e main.tf")
	u.press("a", "The risk is HIGH")
	u.press("y", "applied")
	r.Sh("test -e main.tf")
}

func TestAConfigIsApprovedWithItsWarningInSight(t *testing.T) {
	r, model := project(t, ""), scripted.Start(t)
	r.Env["ANTHROPIC_API_KEY"], r.Env["ANTHROPIC_BASE_URL"] = "dummy-key", model.URL
	model.Play(scripted.Say("FROM node:22\nCOPY yarn.lock .\nUSER node\n"), scripted.Say("KEEP"))
	r.Temper("generate", "Write the Dockerfile")
	u := sit(t, r, "dashboard", "-r", "30")
	u.press("", "to approve")
	u.press("d", `\+COPY yarn.lock`)
	u.press("a", `(?s)Write these files.*not\s+verified:\s+Dockerfile:2`)
}

func TestTheLogFiltersAndScrolls(t *testing.T) {
	r := project(t, "")
	start(r, "chatter")
	u := sit(t, r, "dashboard", "-r", "30")
	u.press("", "chatter")
	u.press("l", `\[ALL\]`, "following", "verdict +verified", "line 60")
	u.press(pageUp, "!following", "!line 60", "line 40")
	u.press("f", "following", "line 60")
	u.press("\t", `\[INFO\]`, "verdict", "!line 60")
	u.press("\t", `\[ERROR\]`, "!verdict")
	u.press("\t", `\[AGENT\]`, "line 60", "!verdict")
	u.press("\t", `\[TOOL\]`, "Nothing of this kind")
	u.press(right, `\[Diff\]`, `\+right`)
	for _, size := range [][2]int{{1, 1}, {12, 4}, {30, 9}, {120, 40}} {
		if err := u.Resize(size[0], size[1]); err != nil {
			t.Fatal(err)
		}
		u.Type("w\rld")
	}
	u.press("?", `\[Help\]`, "kill it, and nothing else", strings.Repeat("─", 120))
}

func TestBudgetAlerts(t *testing.T) {
	r := project(t, "monthly_budget = 1.25")
	u := sit(t, r, "dashboard", "-r", "30")
	u.press("", "No tasks yet")
	start(r, "one")
	u.press("\t", `\$0.50 of \$1.25 .* 40%`, "!Budget")
	start(r, "two")
	u.press("", "Budget warning", " 80%")
	start(r, "three")
	u.press("", "Budget exceeded", " 120%")
	if costs := r.Temper("cost", "--project", "."); !strings.Contains(costs.Stdout, "$1.50 for 3 tasks") {
		t.Error(costs)
	}
}

func TestATasksTextStaysText(t *testing.T) {
	r := project(t, "")
	r.Env["SOME_API_KEY"] = "s3cr3t-value-0123456789"
	start(r, "hostile \x1b]0;owned\a \x1b[5m s3cr3t-value-0123456789")
	u := sit(t, r, "dashboard", "-r", "30")
	u.press("", "hostile")
	u.press("\r", "Changed")
	u.press("w", "agent +]0;owned")
	u.press("l", "agent +]0;owned", `\[ALL\]`)
	u.press("d", `\+]0;owned`)
	for _, obeyed := range []string{"\x1b]0;owned", "\x1b[5m", "s3cr3t-value"} {
		if strings.Contains(u.Raw(), obeyed) {
			t.Errorf("the terminal was sent %q", obeyed)
		}
	}
}

func TestPastedGuidanceKeepsItsLinesAndScrolls(t *testing.T) {
	r := project(t, "")
	id := start(r, "linger", "--detach")
	u := sit(t, r, "dashboard", "-r", "30")
	u.press("", "> "+id)
	long := strings.Repeat("한글 word ", 20)
	u.press("t\x1b[200~first\r\n\tsecond \u202e"+long+"end\x1b[201~", "Tell "+id+": .*word end *$")
	u.press("\x01", "Tell "+id+": first↵⇥second 한글")
	u.press("\r", "next iteration")
	prompts := r.Sh(`touch "$HOME/go"; temper logs -f ` + id + ` >/dev/null; cat "$HOME"/prompt.*`)
	if !strings.Contains(prompts, "first\n\tsecond "+long+"end") {
		t.Error(prompts)
	}
}

func TestStartingInTmuxRunsNoProgram(t *testing.T) {
	r := project(t, "")
	r.Sh(`mkdir "$HOME/spy"; printf '#!/bin/sh\n: >"$HOME/ran"\n' >"$HOME/spy/tmux"; chmod +x "$HOME/spy/tmux"`)
	r.Env["TMUX"], r.Env["PATH"] = "on", filepath.Join(r.Env["HOME"], "spy")+":"+r.Env["PATH"]
	if u := sit(t, r, "list"); u.Wait() != 0 {
		t.Fatal(u.Screen())
	}
	r.Sh(`test ! -e "$HOME/ran"`)
}

func TestMistakes(t *testing.T) {
	r := project(t, "")
	for want, args := range map[string][]string{
		"needs a terminal":        {"run", "--dashboard", "a goal"},
		"10 milliseconds or more": {"dashboard", "--refresh", "0"}, "no result to format": {"dashboard", "-f", "json"},
	} {
		if got := r.Temper(args...); got.Exit != 2 || !strings.Contains(got.Stderr, want) {
			t.Errorf("%v: %s", args, got)
		}
	}
	// Nothing was started, and no other command asks the terminal anything.
	u := sit(t, r, "list")
	u.Wait()
	if strings.TrimSpace(u.Raw()) != "No tasks." {
		t.Errorf("%q", u.Raw())
	}
	r.Sh("echo '[broken' >>.git/config")
	u = sit(t, r, "dashboard")
	if u.Wait() != 1 || !strings.Contains(u.Screen(), "bad config") {
		t.Error(u.Screen())
	}
}
