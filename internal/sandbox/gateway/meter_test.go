package gateway

import (
	"context"
	"fmt"
	"io"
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
