package codex_test

import (
	"os"
	"path/filepath"
	"testing"

	"temper/internal/agent/agenttest"
	"temper/internal/agent/codex"
	"temper/internal/proc"
	"temper/internal/task"
)

func TestEndings(t *testing.T) {
	const start = `{"type":"thread.started","thread_id":"talk"}
{"type":"item.completed","item":{"type":"agent_message","text":"Done."}}
`
	failed := func(message string) agenttest.Tape {
		return agenttest.Tape{Stdout: start + `{"type":"turn.failed","error":{"message":"` + message + `"}}`}
	}
	const unrecorded = `{"type":"turn.completed","usage":{"input_tokens":9}}`
	for tape, want := range map[agenttest.Tape]string{
		{Stdout: start + `{"type":"turn.completed"}`}: "message: Done.",

		{Stdout: start + unrecorded}: "error: Codex left no record of what it spent, so no budget can be kept",

		{Stdout: start, Exit: 137}: "failure: Codex exited with code 137 in mid-turn.",

		{Stderr: "Error: thread/resume failed: no rollout found for thread id"}: "afresh",
		failed("exceeded retry limit, last status: 429 Too Many Requests"):      "wait",
		failed("unexpected status 502 Bad Gateway"):                             "retry",
		failed("We’re currently experiencing high demand"):                      "retry",
		failed(
			"Quota exceeded. Check your plan and billing details."): "error: the account has no credit: Quota " +
			"exceeded. Check your plan and billing details.",
		failed(
			"Incomplete response returned"): "failure: Incomplete response returned",
	} {
		if got := agenttest.Play(t, codex.New, agenttest.Config(t, task.AgentSpec{}), tape).Ending(); got != want {
			t.Errorf("%+v\ngot  %s\nwant %s", tape, got, want)
		}
	}
}

func TestAllowIsRefused(t *testing.T) {
	if _, err := codex.New(t.Context(),
		agenttest.Config(t, task.AgentSpec{Allow: []string{"Bash(curl *)"}})); err == nil {
		t.Error("Codex cannot keep such a rule")
	}
}

func TestAKeyInAHeaderStaysOutsideASandbox(t *testing.T) {
	const settings = `model_provider = "own"
[model_providers.own]
base_url = "http://127.0.0.1:1"
env_http_headers = { api-key = "COMPANY_KEY" }
`
	for backend, want := range map[string]string{"": "dummy", task.SandboxNative: ""} {
		cfg, home := agenttest.Config(t, task.AgentSpec{}), t.TempDir()
		if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte(settings), 0o600); err != nil {
			t.Fatal(err)
		}
		cfg.Sandbox.Backend, cfg.Env = backend, cfg.Env.With(proc.Env{"CODEX_HOME": home, "COMPANY_KEY": "dummy"})
		a, err := codex.New(t.Context(), cfg)
		if err != nil {
			t.Fatal(err)
		}
		if got := a.(*codex.Agent).Login.Env["COMPANY_KEY"]; got != want {
			t.Errorf("with the sandbox %q, Codex gets %q", backend, got)
		}
	}
}
