//go:build tools

package agents

import (
	"strings"
	"testing"

	"temper/internal/proc"
	"temper/internal/task"
	"temper/test/rig"
	"temper/test/scripted"
)

// sonnetReply is what 1,000 tokens in and 100 out cost on the default model.
const sonnetReply = 0.003

func withClaude(t *testing.T, script ...scripted.Step) *user {
	t.Helper()
	t.Parallel()
	u := newUser(t, script...)
	u.install("claude", "@anthropic-ai/claude-code-PLATFORM/claude")
	u.Env = u.Env.With(proc.Env{
		"ANTHROPIC_API_KEY": key, "ANTHROPIC_BASE_URL": u.model.URL, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
	})
	return u
}

func bash(command string) scripted.Step { return scripted.Use("Bash", "command", command) }

func write(path, text string) scripted.Step {
	return scripted.Use("Write", "file_path", path, "content", text)
}

func TestClaudeIsCaughtOutAndThenVerified(t *testing.T) {
	cached := done()
	cached.Usage = scripted.Usage{Input: 10, Output: 200, CacheRead: 50_000, CacheWrite: 4000}
	u := withClaude(t,
		scripted.Say("All is well already.\n"+task.ClaimComplete.Marker()),
		scripted.Use("Read", "file_path", "answer"),
		scripted.Use("Edit", "file_path", "answer", "old_string", "41", "new_string", "42"),
		cached)
	before := u.State()
	r := u.verifies(2, "run", goal)

	u.heard(goal, "All is well already.", finding)
	u.Holds(r.Stderr, "claim rejected", "Edit answer")
	u.Holds(task.Headline(r.Stderr, 200), "paid by the API key in ANTHROPIC_API_KEY")
	u.paid(r, 3*sonnetReply+(10*2+200*10+50_000*0.10+4000*2.50)/1e6)
	if r.InputTokens != 3010 ||
		r.OutputTokens != 500 || r.CacheReadTokens != 50_000 || r.CacheWriteTokens != 4000 || r.CostBasis != "billed" {
		t.Errorf("wrong tokens:\n%s", r)
	}
	if got := u.Sh("git show " + r.Branch + ":answer"); got != "42" || u.State() != before {
		t.Errorf("the branch has %q, and the checkout is:\n%s", got, u.State())
	}
}

func TestClaudeGetsEachInstructionOnce(t *testing.T) {
	u := withClaude(t, bash(fix), done())
	files := rig.Files{
		"CLAUDE.md": "Indent with tabs.", "AGENTS.md": "Name things plainly.", "doodoori.md": "Keep functions short.",
	}
	u.commit(files)
	for times, args := range [][]string{{"run", goal, "--no-instructions"}, {"run", goal}} {
		u.model.Play(bash(fix), done())
		u.verifies(1, args...)
		for name, text := range files {
			if got := strings.Count(u.lastRequest().Body, text); got != times {
				t.Errorf("%v: the model got %s %d times", args, name, got)
			}
		}
	}
}

func TestClaudeWithLongLines(t *testing.T) {
	long := strings.Repeat("a line of a large file\n", 10_000)
	u := withClaude(t, write("large", long+"end\n"),
		scripted.Use("Edit", "file_path", "large", "old_string", "end", "new_string", "fin"),
		bash(fix), scripted.Say(long+task.ClaimComplete.Marker()))
	r := u.verifies(1, "run", goal)
	u.paid(r, 4*sonnetReply)
	if u.Sh("git show "+r.Branch+":large") != long+"fin" {
		t.Error("the large file was not delivered whole")
	}
}

func TestClaudeSecretsAreMaskedThoughSplit(t *testing.T) {
	// The server streams this in pieces of eight characters.
	const secret = "correct-horse-battery-staple"
	u := withClaude(t, bash("echo "+secret), bash("nosuchtool "+secret), bash(fix),
		scripted.Say("It is "+secret+".\n"+task.ClaimComplete.Marker()))
	u.Env["DEPLOY_TOKEN"] = secret
	r := u.verifies(1, "run", goal, "--debug")
	u.Holds(r.Output, "It is [masked].")
	shown := r.String() + u.Temper("logs", "--debug").String()
	if stored := u.Sh(`grep -rl horse "$TEMPER_HOME" || true`); stored != "" || strings.Contains(shown, "horse") {
		t.Errorf("the secret is in %q, or was shown:\n%s", stored, shown)
	}
}

func TestClaudeSubscriptionWinsOverAStrayKey(t *testing.T) {
	const token = "dummy-subscription"
	for name, signIn := range map[string]func(*user){
		"token": func(u *user) { u.Env["CLAUDE_CODE_OAUTH_TOKEN"] = token },
		"stored": func(u *user) {
			u.Write(rig.Files{u.InHome(".claude", ".credentials.json"): `{"claudeAiOauth":{"accessToken":"` + token +
				`","expiresAt":9999999999999,"scopes":["user:inference"],"subscriptionType":"max"}}`})
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := withClaude(t, bash(fix), done())
			signIn(u)
			r := u.verifies(1, "run", goal)
			u.Holds(task.Headline(r.Stderr, 200), "your Claude subscription, not ANTHROPIC_API_KEY")
			if h := u.lastRequest().Header; h.Get("Authorization") != "Bearer "+token ||
				h.Get("X-Api-Key") != "" || r.CostBasis != "estimate" || r.BudgetUSD != 0 {
				t.Errorf("sent %v:\n%s", h, r)
			}

			u.configure("[agent]\nauth = 'api-key'")
			u.model.Play(bash(fix), done())
			r = u.verifies(1, "run", goal)
			if h := u.lastRequest().Header; h.Get("Authorization") != "" ||
				h.Get("X-Api-Key") != key || r.CostBasis != "billed" {
				t.Errorf("sent %v:\n%s", h, r)
			}
		})
	}
}

func TestClaudeSettingsThatBillAreNoSubscription(t *testing.T) {
	for name, settings := range map[string]string{
		"key":     `{"env":{"ANTHROPIC_API_KEY":"dummy-other"}}`,
		"helper":  `{"apiKeyHelper":"echo dummy-other"}`,
		"gateway": `{"env":{"ANTHROPIC_AUTH_TOKEN":"dummy-other"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			u := withClaude(t, bash(fix), done())
			u.Env["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy-subscription"
			u.Write(rig.Files{u.InHome(".claude", "settings.json"): settings})
			r := u.verifies(1, "run", goal)
			h := u.lastRequest().Header
			if sent := h.Get("X-Api-Key") + h.Get("Authorization"); !strings.Contains(sent, "dummy-other") ||
				strings.Contains(sent, key) || r.CostBasis != "billed" || r.BudgetUSD != 20 {
				t.Errorf("sent %s:\n%s", sent, r)
			}
		})
	}
}

func TestClaudeWithoutTheKeyThatWasAskedFor(t *testing.T) {
	u := withClaude(t, bash(fix), done())
	delete(u.Env, "ANTHROPIC_API_KEY")
	u.Env["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy-subscription"
	u.configure("[agent]\nauth = 'api-key'")
	outcome := u.Temper("run", goal)
	u.Holds(outcome.Stderr, "ANTHROPIC_API_KEY")
	if outcome.Exit == 0 || len(u.model.Requests()) > 0 {
		t.Error(outcome)
	}
}

func TestClaudeGoesOnWithItsConversationInAFollowUp(t *testing.T) {
	for _, sandbox := range []string{"off", "auto"} {
		t.Run(sandbox, func(t *testing.T) {
			const thought = "echo a-thought-of-the-first-turn"
			u := withClaude(t, bash(thought), bash(fix), done())
			first := u.verifies(1, "run", goal, "--sandbox", sandbox)

			u.model.Play(bash("touch second"), done())
			r := u.verifies(2, "tell", "last", "add a second file")
			u.Holds(u.lastRequest().Body, thought, "add a second file")
			if r.TaskID != first.TaskID || r.Branch != first.Branch {
				t.Errorf("it is another task, or branch:\n%s", r)
			}

			u.model.Play(bash("touch third"), done())
			r = u.verifies(1, "run", "--from", "last", "add a third file")
			u.Holds(u.lastRequest().Body, thought, "add a second file", "add a third file")
			u.Holds(strings.Join(r.Files, " "), "answer second third")
		})
	}
}
