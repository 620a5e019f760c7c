//go:build tools

package agents

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"temper/internal/task"
	"temper/test/rig"
	"temper/test/scripted"
)

func TestClaudeStopsAtWhatWaitingCannotMend(t *testing.T) {
	for remedy, kind := range map[string]scripted.FailureKind{
		"/login": scripted.BadKey, "add credit": scripted.NoCredit, "--model": scripted.NoSuchModel,
	} {
		t.Run(remedy, func(t *testing.T) {
			u := withClaude(t, scripted.Fail(kind))
			r := u.Ends(task.Errored, "run", goal)
			u.Holds(r.Try, remedy)
			if r.Exit != 1 || r.Iterations != 0 || len(u.model.Requests()) > 4 {
				t.Errorf("after %d requests:\n%s", len(u.model.Requests()), r)
			}
		})
	}
	t.Run("no login", func(t *testing.T) {
		u := withClaude(t)
		delete(u.Env, "ANTHROPIC_API_KEY")
		u.Holds(u.Ends(task.Errored, "run", goal).Try, "/login")
	})
}

func TestClaudeRetries(t *testing.T) {
	for name, failure := range map[string]scripted.Step{
		"overload": scripted.Fail(scripted.Overloaded),
		"dropped":  {Text: "I was about to say that", End: scripted.Dropped},
	} {
		t.Run(name, func(t *testing.T) {
			// More than Claude Code gets past by itself.
			u := withClaude(t, failure, failure, failure, failure, failure, bash(fix), done())
			u.Holds(u.verifies(1, "run", goal).Stderr, "trying again in 1s")
			u.heard(goal)
		})
	}
}

func TestClaudeWaitsOutAUsageLimit(t *testing.T) {
	u := withClaude(t)
	u.Env["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy-subscription"
	reset := time.Now().Add(time.Hour).Truncate(time.Second)
	u.model.Play(scripted.Fail(scripted.RateLimited, "anthropic-ratelimit-unified-status", "rejected",
		"anthropic-ratelimit-unified-representative-claim", "five_hour", "anthropic-ratelimit-unified-reset",
		fmt.Sprint(reset.Unix())))
	temper := u.start("run", goal)
	u.awaitWaiting()
	if r := u.Ends(task.Waiting, "show"); r.Iterations != 0 ||
		len(u.model.Requests()) != 1 || !strings.Contains(r.Reason, reset.UTC().Format(":05")) {
		t.Errorf("after %d requests:\n%s", len(u.model.Requests()), r)
	}
	temper.stop(os.Interrupt)
}

func TestClaudeGoesOnAfterAUsageLimit(t *testing.T) {
	u := withClaude(t)
	u.Env["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy-subscription"
	reset := time.Now().Add(4 * time.Second).Truncate(time.Second)
	u.model.Play(bash(fix), scripted.Fail(scripted.RateLimited, "anthropic-ratelimit-unified-status", "rejected",
		"anthropic-ratelimit-unified-representative-claim", "five_hour", "anthropic-ratelimit-unified-reset",
		fmt.Sprint(reset.Unix())), done())
	u.paid(u.verifies(1, "run", goal, "--max-iterations", "1"), 2*sonnetReply)
	u.heard(fix)
	if time.Now().Before(reset) {
		t.Error("it went on before the reset")
	}
}

func TestClaudeStartsAfreshWhenTheContextIsFull(t *testing.T) {
	u := withClaude(t, bash("echo an-early-command"), done(), scripted.Fail(scripted.ContextFull))
	temper := u.start("run", goal)
	u.await("a fresh conversation", func() bool {
		requests := u.model.Requests()
		return len(requests) > 0 && requests[len(requests)-1].Mentions("# So far")
	})
	temper.stop(os.Interrupt)
	u.heard(goal, finding)
	if u.lastRequest().Mentions("an-early-command") {
		t.Error("the old conversation came along")
	}
	u.Holds(u.Temper("logs").Stdout, "starting a fresh conversation")
}

func TestClaudeThatLostItsConversation(t *testing.T) {
	u := withClaude(t, done(), bash(fix), done())
	u.Ends(task.MaxIterations, "run", goal, "--max-iterations", "1")
	u.Sh(`rm -r "$HOME/.claude/projects"`)
	u.paid(u.verifies(2, "resume", "last", "--max-iterations", "2"), 3*sonnetReply)
	u.heard(goal, finding)
}

func TestClaudeClaimsNothingInAReplyThatIsRefused(t *testing.T) {
	refused := done()
	refused.End = scripted.Refused
	u := withClaude(t, bash(fix), refused)
	u.Ends(task.MaxIterations, "run", goal, "--max-iterations", "1")
}

func TestClaudeOvershootsItsBudgetByOneResponseAtMost(t *testing.T) {
	u := withClaude(t, bash("echo again"))
	u.paid(u.Ends(task.BudgetExceeded, "run", goal, "--budget", "0.01"), 4*sonnetReply)
	u.paid(u.Ends(task.BudgetExceeded, "resume", "last"), 4*sonnetReply)
	u.paid(u.Ends(task.BudgetExceeded, "resume", "last", "--budget", "0.017"), 6*sonnetReply)
	if got := len(u.model.Requests()); got != 6 {
		t.Errorf("6 responses were counted, and %d asked for", got)
	}
	// The response that crosses the budget is paid for, so its claim counts.
	u.model.Play(bash(fix), done())
	u.paid(u.Ends(task.Completed, "resume", "last", "--budget", "0.022"), 8*sonnetReply)
}

func TestClaudeThatHangsIsStopped(t *testing.T) {
	u := withClaude(t, bash(fix), scripted.Step{Text: "I was about to say that", End: scripted.Hung}, done())
	u.configure("[agent]\nsilence_timeout = '6s'")
	r := u.verifies(2, "run", goal)
	u.Holds(r.Stderr, "silent for 6s")
	// The reply that hung had been sent its 1,000 tokens, and had counted one of its own.
	u.paid(r, 2*sonnetReply+(1000*2+10)/1e6)
}

// Claude Code starts a tool before it has passed on the end of the reply, which has the count of tokens.
func (u *user) awaitFirstCost() {
	u.t.Helper()
	u.await("the reply to be counted", func() bool {
		r, _ := u.Receipt("show")
		return r.CostUSD > sonnetReply-1e-8
	})
}

func TestClaudeLeavesNothingRunningAndResumes(t *testing.T) {
	for _, victim := range []struct {
		name string
		stop func(*user, background)
	}{
		{"Ctrl-C", func(_ *user, temper background) { temper.stop(os.Interrupt) }},
		{"kill -9", func(_ *user, temper background) { temper.stop(os.Kill) }},
	} {
		t.Run(victim.name, func(t *testing.T) {
			u := withClaude(t, bash("./linger.sh"), bash(fix), done())
			u.commit(linger())
			temper := u.start("run", goal, "--allow", "Bash(./linger.sh)")
			u.await("the command to start", func() bool { return u.running(u.InHome("stray")) })
			u.awaitFirstCost()
			victim.stop(u, temper)
			u.await("every process to end", func() bool { return !u.running(u.Home) })

			u.paid(u.verifies(1, "resume", "last"), 3*sonnetReply)
			u.heard("./linger.sh", "interrupted")
		})
	}
}

func TestClaudeKilledStillCosts(t *testing.T) {
	u := withClaude(t, bash("./linger.sh"), bash(fix), done())
	u.commit(linger())
	// This is the same process as the agent, and tells its id.
	u.Sh(`mv "$HOME/bin/claude" "$HOME/claude"`)
	u.Write(rig.Files{u.InHome("bin", "claude"): "#!/bin/sh\n" + `echo $$ >"$HOME/pid"; exec "$HOME/claude" "$@"`})
	temper := u.start("run", goal, "--allow", "Bash(./linger.sh)")
	u.await("the command to start", func() bool { return u.running(u.InHome("stray")) })
	u.awaitFirstCost()
	pid, err := strconv.Atoi(u.Sh(`cat "$HOME/pid"`))
	if err != nil || syscall.Kill(pid, syscall.SIGKILL) != nil || temper.Wait() != nil {
		t.Fatal(err, u.Temper("logs"))
	}
	u.paid(u.verifies(2, "show"), 3*sonnetReply)
	if u.running(u.Home) {
		t.Error("the agent's command outlived it")
	}
}

// linger is a script that stays, and starts a process that has left it and names the home folder.
func linger() rig.Files {
	return rig.Files{"linger.sh": "#!/bin/sh\n" + `(sh -c 'sleep 300; :' "$HOME/stray" >/dev/null 2>&1 &); sleep 300`}
}
