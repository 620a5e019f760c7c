package providers

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"temper/internal/llm"
	"temper/internal/llm/services"
	"temper/test/scripted"
)

func TestModelsAreListed(t *testing.T) {
	for _, s := range overHTTP() {
		client, _ := s.start(t)
		if models, err := client.Provider.Models(t.Context()); err != nil ||
			!slices.Equal(models, []string{scripted.LargeModel, scripted.SmallModel}) {
			t.Error(s, models, err)
		}
	}
}

func TestEachNamedModelHasAPrice(t *testing.T) {
	client, _ := overHTTP()[0].start(t)
	for _, s := range services.All() {
		for _, alias := range []string{"", "haiku", "sonnet", "opus"} {
			if _, known := client.Prices.Find(s.Resolve(alias)); !known && s.Billing != llm.Free {
				t.Errorf("%s has no price", s.Resolve(alias))
			}
		}
	}
}

func TestNoSDKTakesSettingsFromTheProcess(t *testing.T) {
	for _, name := range []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID",
		"GOOGLE_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENAI_API_VERSION", "GOOGLE_CLOUD_PROJECT",
	} {
		t.Setenv(name, "from-the-process")
	}
	t.Setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
	for _, s := range overHTTP() {
		client, server := s.start(t, scripted.Say("42"))
		if _, err := client.Ask(t.Context(), question(), ignore); err != nil ||
			strings.Contains(fmt.Sprint(server.Requests()), "from-the-process") {
			t.Error(s, err, server.Requests())
		}
	}
}

// serve returns a client for a server that is written by hand.
func (s subject) serve(t *testing.T, handler http.HandlerFunc) llm.Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	provider, err := service(s.service).Open(llm.Access{Key: key, Address: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	return llm.Client{Service: service(s.service), Provider: provider, Model: s.model}
}

func TestAWrongAddressFailsAtOnceAndKeepsTheKey(t *testing.T) {
	elsewhere := scripted.Start(t, scripted.Say("42"))
	for _, s := range overHTTP() {
		for _, handler := range []http.HandlerFunc{
			http.NotFound,
			func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Welcome</html>") },
			func(w http.ResponseWriter, r *http.Request) {
				http.Redirect(w, r, elsewhere.URL+r.URL.Path, http.StatusTemporaryRedirect)
			},
		} {
			if _, err := s.serve(t, handler).Ask(t.Context(), question(), ignore); kindOf(err) != llm.Unreachable ||
				len(elsewhere.Requests()) > 0 {
				t.Error(s, err)
			}
		}
	}
}

func TestSignedReasoningGoesBack(t *testing.T) {
	typed := func(events ...string) (stream string) {
		for _, event := range events {
			stream += "event: " + gjson.Get(event, "type").Str + "\ndata: " + event + "\n\n"
		}
		return stream
	}
	all := overHTTP()
	for i, stream := range map[int]string{
		0: typed(`{"type":"message_start","message":{"role":"assistant","content":[]}}`,
			`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2lnbmVk"}}`,
			`{"type":"content_block_stop","index":0}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"one","name":"look",`+
				`"input":{}}}`, `{"type":"content_block_stop","index":1}`,
			`{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`, `{"type":"message_stop"}`),
		1: typed(
			`{"type":"response.completed","response":{"status":"completed","output":[{"type":"reasoning",` +
				`"encrypted_content":"c2lnbmVk"},` +
				`{"type":"function_call","call_id":"one","name":"look","arguments":"{}"}]}}`),
		3: `data: {"candidates":[{"finishReason":"STOP","content":{"parts":[{"functionCall":{"id":"one",` +
			`"name":"look"},"thoughtSignature":"c2lnbmVk"}]}}]}` + "\n\n",
		4: `data: {"choices":[{"finish_reason":"tool_calls","delta":{"reasoning_content":"c2lnbmVk",` +
			`"tool_calls":[{"id":"one","function":{"name":"look"}}]}}]}` + "\n\n",
	} {
		sent := make(chan string, 2)
		client := all[i].serve(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			sent <- string(body)
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, stream)
		})
		request := question()
		reply, err := client.Ask(t.Context(), request, ignore)
		if err != nil {
			t.Fatal(all[i], err)
		}
		request.Messages = append(request.Messages, reply, llm.Message{
			Results: []llm.Result{{ID: "one", Name: "look", Text: "seen"}},
		})
		_, err = client.Ask(t.Context(), request, ignore)
		if _, second := <-sent, <-sent; err != nil ||
			!strings.Contains(second, `"c2lnbmVk"`) || strings.Count(second, `"one"`) != 2 {
			t.Error(all[i], err, second)
		}
	}
}

func TestAnthropicCachesOnlyWhatWillBeSentAgain(t *testing.T) {
	client, server := overHTTP()[0].start(t, scripted.Say("42"))
	request := question()
	for i, marks := range []int{0, 2} {
		if _, err := client.Ask(t.Context(), request, ignore); err != nil ||
			strings.Count(server.Requests()[i].Body, "cache_control") != marks {
			t.Error(err, server.Requests()[i].Body)
		}
		request.Tools = []llm.Tool{{Name: "look", Input: json.RawMessage(`{"type":"object"}`)}}
	}
}

func TestOllamasContextGrowsWithTheInput(t *testing.T) {
	full := scripted.Fail(scripted.ContextFull)
	client, server := overHTTP()[5].start(t, scripted.Say("a"), scripted.Say("b"), scripted.Say("c"), full,
		scripted.Say("d"), full)
	var last error
	for _, size := range []int{100, 30_000, 100, 100, 900_000} {
		_, last = client.Ask(t.Context(),
			llm.Request{Messages: []llm.Message{{Text: strings.Repeat("x", size)}}}, ignore)
	}
	var sizes []int64
	for _, sent := range server.Requests() {
		sizes = append(sizes, gjson.Get(sent.Body, "options.num_ctx").Int())
		if gjson.Get(sent.Body, "truncate").Type != gjson.False {
			t.Error("Ollama may drop input")
		}
	}
	if !slices.Equal(sizes, []int64{8192, 16384, 16384, 16384, 32768, scripted.ContextLength}) ||
		kindOf(last) != llm.TooLong {
		t.Error(sizes, last)
	}
}
