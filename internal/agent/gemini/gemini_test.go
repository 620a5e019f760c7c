package gemini_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"temper/internal/agent/agenttest"
	"temper/internal/agent/gemini"
	"temper/internal/task"
)

const start = `{"type":"init","session_id":"talk"}
{"type":"message","role":"user","content":"the prompt"}
{"type":"message","role":"assistant","content":"Do"}
{"type":"message","role":"assistant","content":"ne."}
`

func play(t *testing.T, tape agenttest.Tape) agenttest.Playback {
	t.Helper()
	return agenttest.Play(t, gemini.New, agenttest.Config(t, task.AgentSpec{}), tape)
}

func failed(message string) agenttest.Tape {
	return agenttest.Tape{
		Stdout: start + `{"type":"result","status":"error","error":{"message":"[API Error: ` + message + `]"}}`,
	}
}

func TestEndings(t *testing.T) {
	for tape, want := range map[agenttest.Tape]string{
		{Stdout: start + `{"type":"result","status":"success"}`}: "message: Done.",
		{
			Stdout: start, Exit: 137,
		}: "failure: Gemini CLI exited with code 137 in mid-turn.",
		{Stderr: "Error resuming session: Invalid session"}: "afresh",
		{
			Stderr: "you must specify GEMINI_API_KEY",
		}: "error: Gemini CLI could not sign in: you must specify GEMINI_API_KEY",
		failed("The model is overloaded. Please try again later."):   "retry",
		failed("The count exceeds the maximum number of tokens (1)"): "afresh",
	} {
		if got := play(t, tape).Ending(); got != want {
			t.Errorf("%+v\ngot  %s\nwant %s", tape, got, want)
		}
	}
}

func TestWaitsForTheQuota(t *testing.T) {
	p := play(t, failed("Your quota will reset after 2h30m5s."))
	setback, _ := errors.AsType[*task.Setback](p.Err)
	if p.Ending() != "wait" || time.Until(setback.Until).Round(time.Minute) != 150*time.Minute {
		t.Errorf("got %+v", setback)
	}
}

func TestThinkingIsPaidFor(t *testing.T) {
	const stats = `"total_tokens":3000,"input_tokens":2000,"output_tokens":100,"cached":1000`
	p := play(t, agenttest.Tape{
		Stdout: start + `{"type":"result","stats":{` + stats + `,"models":{"gemini-3.8-flash":{` + stats + `}}}}`,
	})
	if math.Abs(p.Spend.USD-(0.75+3.75+0.075)/1000) > 1e-12 {
		t.Errorf("got %+v", p.Spend)
	}
}

func TestAtSignsAttachNothing(t *testing.T) {
	if prompt := play(t, agenttest.Tape{}).Command.Stdin; !strings.HasSuffix(prompt, `mail a\@example.com`) ||
		strings.Count(prompt, "@") != 1 {
		t.Errorf("got %q", prompt)
	}
}

func TestOnlyAnOrganisationsLoginWinsOverAStrayKey(t *testing.T) {
	type user struct{ auth, project string }
	for u, billed := range map[user]bool{{"auto", "work"}: false, {"api-key", "work"}: true, {"auto", ""}: true} {
		cfg := agenttest.Config(t, task.AgentSpec{Auth: u.auth})
		cfg.Env["GEMINI_API_KEY"], cfg.Env["GOOGLE_CLOUD_PROJECT"] = "dummy", u.project
		dir := filepath.Join(cfg.Env["HOME"], ".gemini")
		settings := "// Mine.\n" + `{"security":{"auth":{"selectedType":"oauth-personal"}}}`
		if err := errors.Join(os.Mkdir(dir, 0o700),
			os.WriteFile(filepath.Join(dir, "settings.json"), []byte(settings), 0o600)); err != nil {
			t.Fatal(err)
		}
		if env := agenttest.Play(t, gemini.New, cfg,
			agenttest.Tape{}).Command.Env; slices.Contains(env, "GEMINI_API_KEY=dummy") != billed {
			t.Errorf("with %s: %q", u, env)
		}
	}
}
