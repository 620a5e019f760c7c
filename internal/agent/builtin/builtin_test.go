package builtin

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"temper/internal/agent/agenttest"
	"temper/internal/llm"
	"temper/internal/task"
)

func TestNonsenseGoesBackToTheModel(t *testing.T) {
	w := newWorld(t, task.AgentSpec{})
	w.shows(raw("", ""), "there is no tool")
	w.shows(raw("read", `{"path":`), "not well-formed")
	w.shows(raw("read", `{"path":7}`), "do not fit")
	w.shows(raw("read", `{"path":"a\u0000b","line":-9223372036854775808}`), "error")
	w.shows(raw("shell", `{}`), "command is missing")
	w.shows(calls("shell", "command", "ls '"), "not POSIX shell")
	w.try(llm.Message{Calls: slices.Repeat(calls("read", "path", "answer").Calls, 1000)})
	sent := w.requests[len(w.requests)-1].Messages
	if results := sent[len(sent)-1].Results; len(results) != 1000 ||
		results[maxCalls-1].Failed || !results[maxCalls].Failed {
		t.Error(len(results))
	}
}

func TestATurnEnds(t *testing.T) {
	for want, c := range map[string]struct {
		different, requests int
		budget              float64
	}{
		"the same calls":      {3, 3 + maxRepeats, 0},
		"still calling tools": {1000, maxReplies, 0},
		"the budget ran out":  {1000, 3, 0.005},
	} {
		w := newWorld(t, task.AgentSpec{})
		w.budget, w.model = c.budget, func(llm.Request) (llm.Message, error) {
			reply := calls("read", "path", fmt.Sprint(len(w.requests)%c.different))
			reply.Text = task.ClaimComplete.Marker()
			return reply, nil
		}
		if reply, err := w.turn("Go."); err != nil ||
			!strings.Contains(reply.Failure, want) || reply.Message != "" || len(w.requests) != c.requests {
			t.Errorf("%s: %+v after %d requests: %v", want, reply, len(w.requests), err)
		}
	}
}

func TestTheContextStaysBounded(t *testing.T) {
	for _, fits := range []int{1 << 30, 60_000, 9_000} {
		w := newWorld(t, task.AgentSpec{})
		w.sh("seq 100000 >long")
		replies, refused := 0, 0
		w.model = func(r llm.Request) (llm.Message, error) {
			if r.Size() > fits {
				refused++
				return llm.Message{}, &llm.Error{Kind: llm.TooLong}
			}
			replies++
			if replies%25 == 0 {
				return llm.Message{Text: "Done."}, nil
			}
			return raw("read", fmt.Sprintf(`{"path":"long","line":%d}`, replies)), nil
		}
		for _, prompt := range []string{"The goal.", "The findings."} {
			if reply, err := w.turn(prompt); err != nil || reply.Message != "Done." {
				t.Fatal(fits, reply, err)
			}
		}
		for _, r := range w.requests {
			if r.Size() > maxConversation+4000 || !strings.HasPrefix(r.Messages[0].Text, "The goal.") {
				t.Fatalf("%d bytes, from %.50q", r.Size(), r.Messages[0].Text)
			}
		}
		if start := w.requests[len(w.requests)-1].Messages[0].Text; !strings.Contains(start, "The findings.") ||
			!strings.Contains(start, "- read long") || refused > 4 {
			t.Errorf("in %d bytes, refused %d times: %.500s", fits, refused, start)
		}
	}
}

func TestFailures(t *testing.T) {
	for kind, want := range map[llm.ErrorKind]string{
		llm.Unavailable: "retry", llm.RateLimited: "wait", llm.BadCredentials: "error: fake: why",
		llm.NoModel: "error: fake: why",
		llm.TooLong: "error: the task does not fit the context of sonnet: why", llm.CutOff: "failure: fake: why",
		llm.Refused: "failure: fake: why",
	} {
		w := newWorld(t, task.AgentSpec{})
		w.model = func(llm.Request) (llm.Message, error) {
			return llm.Message{Text: "Done."}, &llm.Error{Kind: kind, Cause: "why", RetryAfter: time.Hour}
		}
		reply, err := w.turn(strings.Repeat("Go. ", 5000))
		requests := 1
		if kind == llm.CutOff {
			requests = maxCutOff
		}
		if got := (agenttest.Playback{Reply: reply, Err: err}).Ending(); got != want || len(w.requests) != requests {
			t.Errorf("kind %d: %s", kind, got)
		}
		if setback, is := errors.AsType[*task.Setback](err); is &&
			want == "wait" && time.Until(setback.Until) < 59*time.Minute {
			t.Error(setback.Until)
		}
	}
}

func TestALostConversationStartsAfresh(t *testing.T) {
	w := newWorld(t, task.AgentSpec{})
	w.shows(calls("read", "path", "answer"), "41")
	if err := os.Truncate(w.cfg.State+"/"+w.conversation+".json", 20); err != nil {
		t.Fatal(err)
	}
	if reply, err := w.turn("Go on."); (agenttest.Playback{Reply: reply, Err: err}).Ending() != "afresh" {
		t.Error(reply, err)
	}
}
