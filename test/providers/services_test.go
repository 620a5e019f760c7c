package providers

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"temper/internal/llm"
	"temper/internal/task"
	"temper/test/company"
	"temper/test/scripted"
)

// These tests are about the ways in which the real services differ from each other, and from what is plain.

func TestWhatAReplyCarriesGoesBackAlsoAfterAFollowUp(t *testing.T) {
	t.Parallel()
	for _, s := range []subject{
		{service: "deepseek", model: "deepseek-flash"}, {service: "deepseek", model: "deepseek-v4-pro"},
		{service: "openai", model: "gemini-4-hydrogen"}, {service: "gemini", model: "gemini-4-hydrogen"},
	} {
		t.Run(s.String(), func(t *testing.T) {
			t.Parallel()
			reasoned := fix()
			reasoned.Reasoned = true
			u := newUser(t, reasoned, done()).with(s.service)
			r := u.verifies(1, "run", goal, "--model", s.model)
			u.says(0, "tell "+r.TaskID+" look-again", "verified")
			if last := u.last(); !last.Mentions("look-again") || !strings.Contains(last.Body, `"edit"`) ||
				len(u.model.Requests()) != 3 {
				t.Error(last.Body)
			}
		})
	}
}

func TestReasoningInPiecesGoesBackWhole(t *testing.T) {
	sent := make(chan string, 2)
	client := subject{service: "openai", model: "vendor/model"}.serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent <- string(body)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, ": still at work\n\n")
		for _, delta := range []string{
			`"channel":"own","reasoning":"On","reasoning_details":[{"type":"reasoning.text","index":0,"text":"On"}]`,
			`"reasoning":"e","reasoning_details":[{"type":"reasoning.text","index":0,"text":"e","signature":"sig"}]`,
			`"reasoning_details":[{"type":"reasoning.encrypted","index":1,"data":"secret"}]`,
			`"tool_calls":[{"id":"one","function":{"name":"look","arguments":{"path":"a"}}}]`,
		} {
			fmt.Fprintf(w, `data: {"choices":[{"delta":{%s}}]}`+"\n\n", delta)
		}
		fmt.Fprint(w, `data: {"choices":[{"finish_reason":"tool_calls"}]}`+"\n\n")
	})
	request := question()
	reply, err := client.Ask(t.Context(), request, ignore)
	stored := llm.Message{FromModel: true, Text: "Earlier.", Native: json.RawMessage(`"as it was stored before"`)}
	request.Messages = append(request.Messages, reply, stored)
	if _, again := client.Ask(t.Context(), request, ignore); err != nil || again != nil {
		t.Fatal(err, again)
	}
	_, second := <-sent, <-sent
	const want = `["One",[{"type":"reasoning.text","index":0,"text":"One","signature":"sig"},` +
		`{"type":"reasoning.encrypted","index":1,"data":"secret"}],"{\"path\":\"a\"}"]`
	got := gjson.Get(second, "messages.2.[channel,reasoning,reasoning_details,tool_calls.0.function.arguments]").Raw
	if got != want || gjson.Get(second, "messages.3.reasoning_content").Raw != string(stored.Native) {
		t.Error(second)
	}
}

func TestGeminiGoesOnWhereItStopped(t *testing.T) {
	client, server := overHTTP()[3].start(t, scripted.Step{Text: "The answer ", End: scripted.Continued},
		scripted.Say("is 42."))
	var used task.Usage
	reply, err := client.Ask(t.Context(), question(), func(e task.Event) { used = used.Plus(e.Usage) })
	if err != nil || reply.Text != "The answer is 42." || used.Input != 2000 || used.Output != 200 ||
		!server.Requests()[1].Mentions(scripted.ContinuationToken) {
		t.Errorf("%q for %+v: %v", reply.Text, used, err)
	}
}

func TestAReplyThatIsCutOffIsNotAskedForAgain(t *testing.T) {
	t.Parallel()
	u := newUser(t, scripted.Step{Text: "Well,", End: scripted.CutOff}, fix(), done()).with("anthropic")
	u.verifies(1, "run", goal)
	if !u.model.Requests()[1].Mentions("smaller steps") {
		t.Error(u.model.Requests()[1].Body)
	}
}

func TestALimitOfZeroEndsTheTaskAtOnce(t *testing.T) {
	t.Parallel()
	u := newUser(t, scripted.Fail(scripted.NoQuota)).with("gemini")
	u.says(1, "run fix-it", "exceeded your current quota", "name another model with --model")
	if tries := len(u.model.Requests()); tries != 1 {
		t.Errorf("%d tries", tries)
	}
}

func TestARequestAboveAMinutesLimitIsShortened(t *testing.T) {
	t.Parallel()
	u := newUser(t, scripted.Use("read", "path", "long"), scripted.Fail(scripted.TooLarge), fix(), done())
	u.with("openai")
	u.Sh("seq 1000000 1001500 >long && git add long && git commit -qm long")
	u.verifies(1, "run", goal)
	if sent := u.model.Requests(); len(sent) != 4 || len(sent[2].Body) > len(sent[1].Body)*3/4 {
		t.Errorf("%d requests, of which one has %d bytes after %d", len(sent), len(sent[2].Body), len(sent[1].Body))
	}
}

func TestASchemaThatIsNotStrictIsCheckedHere(t *testing.T) {
	const closed = `{"type":"object","additionalProperties":false,`
	for _, s := range overHTTP() {
		for _, schema := range []string{
			`{"type":"object"}`,
			closed + `"properties":{"answer":{"type":"integer"}}}`,
			closed + `"required":["answer"],"properties":{"answer":{"type":"integer","minimum":1}}}`,
		} {
			client, server := s.start(t, scripted.Say("```json\n{\"answer\":42}\n```"), scripted.Say("[0]"))
			request := question()
			request.Schema = json.RawMessage(schema)
			if reply, err := client.Ask(t.Context(), request, ignore); err != nil || reply.Text != `{"answer":42}` {
				t.Errorf("%s, %s: %q: %v", s, schema, reply.Text, err)
			}
			if sent := server.Requests()[0]; !sent.Mentions(schema) && !strings.Contains(sent.Body, schema) {
				t.Errorf("%s was not told %s: %s", s, schema, sent.Body)
			}
			if _, err := client.Ask(t.Context(), request, ignore); kindOf(err) != llm.Malformed {
				t.Error(s, schema, err)
			}
		}
	}
}

func TestAKeyThatSpansWorkspaces(t *testing.T) {
	t.Parallel()
	u := newUser(t, fix(), done()).with("anthropic")
	u.Env["ANTHROPIC_API_KEY"] = scripted.KeyOfAllWorkspaces
	u.says(1, "run fix-it", "export ANTHROPIC_CUSTOM_HEADERS='anthropic-workspace-id: ID'")
	u.Env["ANTHROPIC_CUSTOM_HEADERS"] = "X-Team: a\nanthropic-workspace-id: wrkspc_dummy"
	u.verifies(1, "run", goal)
}

func TestEffortAndOutputLimitsFitTheModel(t *testing.T) {
	const (
		claude = "[max_tokens,thinking,output_config.effort]"
		gpt    = "[reasoning.effort,reasoning_effort]"
		gemini = "[generationConfig.thinkingConfig]"
	)
	for _, c := range []struct {
		service, model string
		effort         task.Effort
		fields, want   string
	}{
		{"anthropic", "claude-sonnet-5-6", "", claude, `[128000,{"type":"adaptive"}]`},
		{"anthropic", "claude-opus-5", "xhigh", claude, `[128000,{"type":"adaptive"},"xhigh"]`},
		{"anthropic", "claude-sonnet-4-6", "xhigh", claude, `[128000,{"type":"adaptive"},"high"]`},
		{"anthropic", "claude-haiku-4-5-20251001", "low", claude, `[64000,{"budget_tokens":1024,"type":"enabled"}]`},
		{"anthropic", "claude-sonnet-4-20250514", "", claude, `[32000,{"budget_tokens":8192,"type":"enabled"}]`},
		{"anthropic", scripted.SmallModel, "", claude, `[8192]`}, // This is learnt from the refusal of more.
		{"openai", "gpt-5.4", "", gpt, `["medium"]`},
		{"openai", "gpt-5.4", "max", gpt, `["xhigh"]`},
		{"openai", "gpt-6.2-sol", "max", gpt, `["max"]`},
		{"openai", "gpt-5-pro", "", gpt, `["high"]`},
		{"openai", "gpt-4.1", "high", gpt, `[]`},
		{"openai", "qwen3-coder", "", gpt, `[]`},
		{"openai", "qwen3-coder", "max", gpt, `["high"]`},
		{"deepseek", "deepseek-flash", "max", gpt, `["max"]`},
		{"gemini", "gemini-4-hydrogen", "low", gemini, `[{"thinkingLevel":"LOW"}]`},
		{"gemini", "gemini-2.5-pro", "max", gemini, `[{"thinkingBudget":24576}]`},
		{"ollama", "gpt-oss:20b", "low", "[think]", `["low"]`},
	} {
		client, server := subject{service: c.service, model: c.model}.start(t, scripted.Say("42"))
		request := question()
		client.Effort, request.Reason = c.effort, true
		_, err := client.Ask(t.Context(), request, ignore)
		sent := server.Requests()
		if got := gjson.Get(sent[len(sent)-1].Body, c.fields).Raw; err != nil || got != c.want {
			t.Errorf("%+v: %s: %v", c, got, err)
		}
	}
}

func TestEffortIsAFlagAndASetting(t *testing.T) {
	t.Parallel()
	u := newUser(t, fix(), done()).with("openai")
	sent := func(want string) {
		t.Helper()
		if got := gjson.Get(u.last().Body, "reasoning.effort").Str; got != want {
			t.Errorf("the effort is %q, and not %q", got, want)
		}
		u.model.Play(fix(), done())
	}
	u.verifies(1, "run", goal)
	sent("medium")
	u.says(0, "config --provider openai --effort high", "openai")
	r := u.verifies(1, "run", goal, "--effort", "low")
	sent("low")
	u.model.Play(done())
	u.says(0, "tell "+r.TaskID+" look-again", "verified")
	sent("low")
	u.verifies(1, "run", goal)
	sent("high")
	u.says(0, "run fix-it --dry-run --model gpt-4.1", "gpt-4.1 on openai takes no effort high, so none is sent")
	u.says(2, "run fix-it --effort most", "low, medium, high, xhigh or max")
}

func TestOnACompanysNetwork(t *testing.T) {
	t.Parallel()
	for name, variable := range map[string]string{
		"anthropic": "ANTHROPIC_CUSTOM_HEADERS", "openai": "OPENAI_CUSTOM_HEADERS",
		"gemini": "GEMINI_CLI_CUSTOM_HEADERS",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, fix(), done()).with(name)
			u.Env[service(name).AddressVariable], u.Env[variable] = "https://"+company.Host, "X-Team: a, b"
			network := u.Env.With(company.Serve(t, u.model))
			for missing, words := range map[string]string{
				"NODE_EXTRA_CA_CERTS":               "TLS failed, as the server's certificate is not trusted",
				"CLAUDE_CODE_CLIENT_CERT":           "TLS failed, as the server refused the connection",
				"CLAUDE_CODE_CLIENT_KEY_PASSPHRASE": "the client certificate for TLS cannot be used",
			} {
				u.Env = network.With(map[string]string{missing: ""})
				u.says(1, "run fix-it", words, missing)
			}
			guard := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(http.StatusProxyAuthRequired)
			}))
			defer guard.Close()
			u.Env = network.With(map[string]string{"HTTPS_PROXY": guard.URL})
			u.says(1, "run fix-it", "refused to connect to "+company.Host, "HTTPS_PROXY=")

			u.Env = network
			if name == "openai" {
				u.Env["CODEX_CA_CERTIFICATE"], u.Env["NODE_EXTRA_CA_CERTS"] = network["NODE_EXTRA_CA_CERTS"], ""
			}
			u.verifies(1, "run", goal)
			if team := u.last().Header.Get("X-Team"); team != "a, b" {
				t.Error(team)
			}
		})
	}
}

func TestEmptyEventsAndNullErrorsAreNoFailure(t *testing.T) {
	for model, last := range map[string]string{
		"vendor/model": `"choices":[{"delta":{"content":"42"},"finish_reason":"stop"}]`,
		"gpt-5.4": `"type":"response.completed","response":{"status":"completed",` +
			`"output":[{"type":"message","content":[{"type":"output_text","text":"42"}]}]}`,
	} {
		client := subject{service: "openai", model: model}.serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, "data:\n\n", `data: {"error":null,`, last, "}\n\n")
		})
		if reply, err := client.Ask(t.Context(), question(), ignore); err != nil || reply.Text != "42" {
			t.Errorf("%s: %q: %v", model, reply.Text, err)
		}
	}
}

func TestAPasswordInAnAddressIsNotShown(t *testing.T) {
	t.Parallel()
	u := newUser(t, fix(), done())
	u.Env["OPENAI_BASE_URL"] = strings.Replace(u.model.URL, "//", "//user:dummy-password@", 1)
	said := u.Temper("run", goal, "--provider=openai", "--model=local").String()
	if !strings.Contains(said, "whoever runs") || strings.Contains(said, "dummy-password") {
		t.Error(said)
	}
}
