//go:build tools

package agents

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"temper/internal/proc"
	"temper/internal/task"
	"temper/test/company"
	"temper/test/rig"
	"temper/test/scripted"
)

// lookForSecrets counts, in the file "found", the variables and credential files in which the sandbox shows any.
func lookForSecrets(env proc.Env) string {
	files := env["AWS_SHARED_CREDENTIALS_FILE"] + " " + env["GOOGLE_APPLICATION_CREDENTIALS"]
	return "cat /proc/*/environ " + files + " | grep -ac 'dummy-[ca]' >found; "
}

func (u *user) foundNothing(r rig.Result) {
	u.t.Helper()
	if found := u.Sh("git show " + r.Branch + ":found"); found != "0" {
		u.t.Errorf("a secret was found %s times", found)
	}
}

func TestTheGatewaySignsForClaudeCodeInEachCloud(t *testing.T) {
	t.Parallel()
	for name, signIn := range map[string]func(*scripted.Server, *testing.T) map[string]string{
		"BEDROCK": (*scripted.Server).InAWS, "VERTEX": (*scripted.Server).InGoogleCloud,
		"FOUNDRY": (*scripted.Server).InFoundry,
	} {
		t.Run(name, func(t *testing.T) {
			u := withClaude(t)
			delete(u.Env, "ANTHROPIC_API_KEY")
			u.Env = u.Env.With(signIn(u.model, t)).With(proc.Env{"CLAUDE_CODE_USE_" + name: "1"})
			u.model.Play(bash(lookForSecrets(u.Env)+fix), done())
			u.model.AnswerAsides() // Claude Code reports none of these, so only the gateway counts them.
			r := u.verifies(1, "run", goal, "--sandbox=native", "--network=none")
			u.foundNothing(r)
			if r.InputTokens != int64(1000*len(u.model.Requests())) || r.CostUSD < 0.006-1e-9 {
				t.Errorf("%d requests:\n%s", len(u.model.Requests()), r)
			}
		})
	}
}

func TestTheGatewaySignsForGeminiCLIOnVertex(t *testing.T) {
	o := gemini()
	u := o.user(t)
	u.Env = u.Env.With(u.model.InGoogleCloud(t)).With(proc.Env{"GOOGLE_GENAI_USE_VERTEXAI": "true"})
	u.model.Play(o.shell(lookForSecrets(u.Env)+fix), done())
	r := u.verifies(1, o.run(goal, "--sandbox=native", "--network=none", "--effort=low")...)
	u.foundNothing(r)
	u.paid(r, 2*o.reply)
	u.Holds(u.lastRequest().Body, `"thinkingLevel":"LOW"`)
}

func TestTheGatewayHonoursClaudeCodesOwnNetworkSettings(t *testing.T) {
	u := withClaude(t)
	u.model.Play(bash(lookForSecrets(u.Env)+fix), done())
	own := proc.Env(company.Serve(t, u.model)).With(proc.Env{
		"ANTHROPIC_BASE_URL": "https://" + company.Host, "ANTHROPIC_CUSTOM_HEADERS": "X-Team: dummy-company",
	})
	settle := func(env proc.Env) {
		settings, _ := json.Marshal(map[string]proc.Env{"env": env}) // Strings always encode.
		u.Write(rig.Files{u.InHome(".claude", "settings.json"): string(settings)})
	}
	args := []string{"run", goal, "--sandbox=native", "--network=none", "--effort=xhigh"}
	settle(own.With(proc.Env{"NODE_EXTRA_CA_CERTS": ""}))
	u.Holds(u.Ends(task.Errored, args...).String(), "TLS failed", "NODE_EXTRA_CA_CERTS")

	settle(own)
	u.foundNothing(u.verifies(1, args...))
	if last := u.lastRequest(); last.Header.Get("X-Team") != "dummy-company" ||
		gjson.Get(last.Body, "output_config.effort").Str != "xhigh" {
		t.Error(last.Header, gjson.Get(last.Body, "output_config"))
	}
}

func TestOthersAreGivenTheEffort(t *testing.T) {
	t.Parallel()
	for _, o := range []other{codex(), opencode()} {
		t.Run(o.name, func(t *testing.T) {
			u := o.user(t, o.write("answer", "42\n"), done())
			u.verifies(1, o.run(goal, "--effort=max")...)
			if sent := gjson.Get(u.lastRequest().Body, "[reasoning.effort,reasoning_effort]").Raw; sent != `["max"]` {
				t.Error(sent)
			}
		})
	}
}

func TestGeminiCLIUsesAKeyOverARetiredLoginAndStopsAtALimitOfZero(t *testing.T) {
	o := gemini()
	u := o.user(t, scripted.Fail(scripted.NoQuota))
	u.Write(rig.Files{
		u.InHome(".gemini", "settings.json"): `{"security":{"auth":{"selectedType":"oauth-personal"}}}`,
	})
	r := u.Ends(task.Errored, o.run(goal)...)
	u.Holds(r.String(), "the API key in GEMINI_API_KEY", "no quota for this model", "name another model")
	if !strings.Contains(u.lastRequest().Header.Get("X-Goog-Api-Key"), key) {
		t.Error(u.lastRequest().Header)
	}
}
