package opencode_test

import (
	"testing"

	"temper/internal/agent/agenttest"
	"temper/internal/agent/opencode"
	"temper/internal/task"
)

const (
	start = `{"type":"step_start","sessionID":"talk"}
{"type":"text","part":{"text":"Done."}}
`
	stop = `{"type":"step_finish","part":{"reason":"stop","cost":0,"tokens":{"input":1000,"output":50,"reasoning":50}}}`
	full = `{"type":"error","error":{"name":"ContextOverflowError"}}` + "\n"
)

func play(t *testing.T, tape agenttest.Tape) agenttest.Playback {
	t.Helper()
	return agenttest.Play(t, opencode.New,
		agenttest.Config(t, task.AgentSpec{Model: "gateway/claude-sonnet-5-6"}), tape)
}

func TestEndings(t *testing.T) {
	failed := func(status string) agenttest.Tape {
		return agenttest.Tape{
			Stdout: `{"type":"error","error":{"name":"APIError","data":{"message":"Oh no","statusCode":` +
				status + `}}}`,
		}
	}
	for tape, want := range map[agenttest.Tape]string{
		{Stdout: start + stop}:        "message: Done.",
		{Stdout: full + start + stop}: "message: Done.",
		{Stdout: start + full}:        "afresh",
		{Stdout: start, Exit: 137}:    "failure: OpenCode exited with code 137 in mid-turn.",
		{Stdout: start +
			`{"type":"step_finish","part":{"reason":"length"}}`}: "failure: the model's reply was not whole (length)",
		{Stderr: "\x1b[91mError: \x1b[0mSession not found"}: "afresh",
		failed("401"): "error: OpenCode could not sign in: Oh no",
		failed("429"): "wait",
		failed("503"): "retry",
	} {
		if got := play(t, tape).Ending(); got != want {
			t.Errorf("%+v\ngot  %s\nwant %s", tape, got, want)
		}
	}
}

func TestAPriceThatOpenCodeLacksIsNotZero(t *testing.T) {
	if spend := play(t, agenttest.Tape{Stdout: start + stop}).Spend; spend.USD != 0.003 || spend.Output != 100 {
		t.Errorf("got %+v", spend)
	}
}

func TestTheModelMustBeNamed(t *testing.T) {
	for _, model := range []string{"", "sonnet", "a/one,b/two"} {
		if _, err := opencode.New(t.Context(), agenttest.Config(t, task.AgentSpec{Model: model})); err == nil {
			t.Errorf("%q was accepted", model)
		}
	}
}
