package claude_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"temper/internal/agent/agenttest"
	"temper/internal/agent/claude"
	"temper/internal/task"
)

const (
	start = `{"type":"system","subtype":"init","session_id":"talk","apiKeySource":"none"}
{"type":"stream_event","event":{"type":"message_start","message":{"id":"a","model":"claude-sonnet-5-6",` +
		`"usage":{"input_tokens":1000,"output_tokens":1,"cache_creation_input_tokens":300,` +
		`"cache_creation":{"ephemeral_1h_input_tokens":100}}}}}
{"type":"assistant","message":{"id":"a","usage":{"output_tokens":1},"content":[{"type":"text","text":"Done."}]}}
{"type":"stream_event","event":{"type":"message_delta","usage":{"output_tokens":100,"cache_creation_input_tokens":300}}}
{"type":"user","message":{"content":"a string where others have a list"}}
not JSON at all
`
	toolCall = `{"type":"assistant","message":{"id":"a","content":[{"type":"tool_use","name":"Edit",` +
		`"input":{"file_path":"/worktree/a.go"}}]}}` + "\n"
)

func play(t *testing.T, spec task.AgentSpec, tape agenttest.Tape) agenttest.Playback {
	t.Helper()
	return agenttest.Play(t, claude.New, agenttest.Config(t, spec), tape)
}

func TestEndings(t *testing.T) {
	failed := func(kind, more string) string {
		return start + `{"type":"assistant","error":"` +
			kind + `"}` + "\n" + `{"subtype":"success","is_error":true,"result":"Oh no",` + more + `"type":"result"}`
	}
	const overBudget = `{"type":"result","subtype":"error_max_budget_usd","is_error":true}`
	for stdout, want := range map[string]string{
		start + `{"type":"result","result":"All done."}`: "message: All done.",
		start + overBudget:                  "message: Done.",
		start + toolCall + overBudget:       "failure: the budget ran out in mid-turn",
		start:                               "failure: Claude Code exited with code 1 in mid-turn. why",
		"":                                  "error: Claude Code exited with code 1 before it started: why",
		failed("authentication_failed", ""): "error: Claude Code could not sign in: Oh no",
		failed("billing_error", ""):         "error: the account has no credit: Oh no",
		failed("invalid_request", ""):       "error: the model's service refused the request: Oh no",
		failed("rate_limit", ""):            "wait",
		failed("server_error", ""):          "retry",
		failed("unknown", `"api_error_status":502,`):                                     "retry",
		failed("invalid_request", `"terminal_reason":"prompt_too_long",`):                "afresh",
		failed("invalid_request", `"stop_reason":"refusal",`):                            "failure: Oh no",
		`{"type":"result","is_error":true,"errors":["No conversation found with ID x"]}`: "afresh",
	} {
		if got := play(t, task.AgentSpec{}, agenttest.Tape{Stdout: stdout, Stderr: "why", Exit: 1}).
			Ending(); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", strings.TrimPrefix(stdout, start), got, want)
		}
	}
}

func TestSpend(t *testing.T) {
	const result = `{"type":"result","total_cost_usd":9,` +
		`"model_usage_since_last_result":{"claude-sonnet-5-6":{"inputTokens":1000,"outputTokens":100,` +
		`"cacheCreationInputTokens":300,"costUSD":0.5}}}`
	for stdout, usd := range map[string]float64{start: (1000*2 + 100*10 + 200*2.5 + 100*4) / 1e6, start + result: 0.5} {
		p := play(t, task.AgentSpec{}, agenttest.Tape{Stdout: stdout})
		if s := p.Spend; math.Abs(s.USD-usd) > 1e-12 ||
			s.Input != 1000 || s.Output != 100 || s.CacheWrite != 300 || len(p.Events[task.EventResponse]) != 1 {
			t.Errorf("want $%g for one response: %+v", usd, p)
		}
	}
}

func TestDenials(t *testing.T) {
	p := play(t, task.AgentSpec{}, agenttest.Tape{Stdout: start + `{"type":"result","permission_denials":[` +
		`{"tool_name":"Bash","tool_input":{"command":"make check && git push | tail"}},` +
		`{"tool_name":"WebFetch","tool_input":{"url":"u"}},` +
		`{"tool_name":"Write","tool_input":{"file_path":"/etc/a (1)"}},` +
		`{"tool_name":"Write","tool_input":{"file_path":"/project/a"}}]}`})
	want := []task.Denial{
		{Call: "Bash make check && git push | tail", Allow: "Bash(git push *)"},
		{Call: "WebFetch u", Allow: "WebFetch"},
		{Call: "Write /etc/a (1)", Allow: `Edit(//etc/a \(1\))`}, {Call: "Write /project/a"},
	}
	if !slices.Equal(p.Denied, want) {
		t.Errorf("got %q", p.Denied)
	}
}

func TestPermissions(t *testing.T) {
	for _, c := range []struct {
		spec       task.AgentSpec
		has, lacks []string
	}{
		{
			task.AgentSpec{}, []string{
				`"Bash(make check *)"`, `"Bash(./test.sh -v)"`, `"Bash(go build *)"`, `"deny":["Edit(//project/**)"]`,
			}, []string{`"Bash"`, "WebFetch"},
		},
		{
			task.AgentSpec{ReadOnly: true, Allow: []string{"WebFetch"}},
			[]string{"--tools=Read,Grep,Glob,WebFetch ", `"disableAllHooks":true`}, []string{"Bash"},
		},
		{task.AgentSpec{Yolo: true}, []string{`"Bash"`, `"WebFetch"`, `"deny":["Edit(//project/**)"]`}, nil},
	} {
		args := strings.Join(play(t, c.spec, agenttest.Tape{}).Command.Argv, " ")
		in := func(text string) bool { return strings.Contains(args, text) }
		if slices.ContainsFunc(c.lacks, in) || len(slices.DeleteFunc(c.has, in)) > 0 {
			t.Errorf("%+v: %s", c.spec, args)
		}
	}
}
