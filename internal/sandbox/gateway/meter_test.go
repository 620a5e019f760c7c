package gateway

import (
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"temper/internal/price"
	"temper/internal/task"
)

// spentOn sends a prompt of 4,000 bytes through a gateway, to a service that answers so.
func spentOn(t *testing.T, path string, answer http.HandlerFunc) task.Usage {
	t.Helper()
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		answer(w, r)
	}))
	defer service.Close()
	prices, err := price.Load()
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	key := func(context.Context) (string, error) { return "key", nil }
	g, err := Start(listener, Service{URL: service.URL, Key: key}, Budget{Prices: prices, Model: "sonnet"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	request, _ := http.NewRequest(http.MethodPost, g.URL+path, strings.NewReader(strings.Repeat("p", 4000)))
	request.Header.Set("X-Api-Key", g.Token)
	if response, err := http.DefaultClient.Do(request); err == nil {
		_, _ = io.Copy(io.Discard, response.Body)
		_ = response.Body.Close()
	}
	spent, _ := g.Close()
	return spent
}

func TestAStreamThatBreaksOffIsNotFree(t *testing.T) {
	text := strings.Repeat("w", 400)
	const start = `{"message":{"usage":{"input_tokens":700,"output_tokens":1}}}`
	for name, c := range map[string]struct {
		events        []string
		input, output int64
	}{
		"Anthropic": {
			[]string{start, `{"delta":{"thinking":"` + text + `"}}`, `{"delta":{"text":"` + text + `"}}`}, 700, 201,
		},
		"Anthropic, after its count": {
			[]string{start, `{"delta":{"text":"` + text + `"}}`, `{"usage":{"output_tokens":60}}`}, 700, 60,
		},
		"OpenAI's responses": {[]string{`{"response":{"usage":null}}`, `{"delta":"` + text + `"}`}, 1000, 100},
		"OpenAI's chat":      {[]string{`{"choices":[{"delta":{"content":"` + text + `"}}],"usage":null}`}, 1000, 100},
		"Google":             {[]string{`{"candidates":[{"content":{"parts":[{"text":"` + text + `"}]}}]}`}, 1000, 103},
		"before any event":   {nil, 1000, 0},
	} {
		t.Run(name, func(t *testing.T) {
			spent := spentOn(t, "/v1/messages", func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/event-stream")
				for _, event := range c.events {
					fmt.Fprintf(w, "data: %s\n\n", event)
				}
				_ = http.NewResponseController(w).Flush()
				panic(http.ErrAbortHandler)
			})
			if spent.Input != c.input || spent.Output != c.output || spent.USD <= 0 {
				t.Errorf("spent %+v, want %d tokens in and %d out", spent, c.input, c.output)
			}
		})
	}
}

func TestAnAnswerThatIsCutShortIsNotFree(t *testing.T) {
	spent := spentOn(t, "/v1/messages", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "9000")
		fmt.Fprint(w, `{"content":"`+strings.Repeat("w", 388))
	})
	if spent.Input != 1000 || spent.Output != 100 {
		t.Errorf("spent %+v", spent)
	}
}

func TestRefusalsAndCountsOfTokensAreFree(t *testing.T) {
	for path, status := range map[string]int{
		"/v1/messages": http.StatusTooManyRequests, "/v1/messages/count_tokens": http.StatusOK,
	} {
		spent := spentOn(t, path, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			fmt.Fprint(w, `{"input_tokens":1000}`)
		})
		if spent != (task.Usage{}) {
			t.Errorf("%s: spent %+v", path, spent)
		}
	}
}

func TestWhatOpenAIWritesToItsCacheOrDrawsIsPriced(t *testing.T) {
	for path, c := range map[string]struct {
		body string
		usd  float64
	}{
		"/responses": {
			`{"model":"gpt-6.2-sol","usage":{"input_tokens":1000,"output_tokens":100,` +
				`"input_tokens_details":{"cached_tokens":100,"cache_write_tokens":800}}}`,
			(100*2 + 100*0.1 + 800*2.5 + 100*10) / 1e6,
		},
		"/images/generations": {
			`{"data":[],"usage":{"input_tokens":100,"output_tokens":1000}}`, (100*8 + 1000*30) / 1e6,
		},
	} {
		spent := spentOn(t, path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, c.body) })
		if math.Abs(spent.USD-c.usd) > 1e-12 {
			t.Errorf("%s: %+v, and not $%g", path, spent, c.usd)
		}
	}
}

func TestOnlyACloudsModelsCanBeReached(t *testing.T) {
	const vertex = "/projects/p/locations/global/publishers/anthropic/models/"
	for path, open := range map[string]bool{
		"/model/us.anthropic.claude-haiku-4-5-20251001-v1:0/invoke":                                      true,
		"/model/arn:aws:bedrock:us-east-1:1:application-inference-profile/a/invoke-with-response-stream": true,
		vertex + "claude-sonnet-4-5@20250929:streamRawPredict":                                           true,
		"/model/../async-invoke/invoke":                                                                  false,
		"/inference-profiles":                                                                            false,
		vertex + "m:deploy":                                                                              false,
		"/projects/p/locations/global/batchPredictionJobs":                                               false,
	} {
		if asksModel().MatchString(path) != open {
			t.Error(path)
		}
	}
}
