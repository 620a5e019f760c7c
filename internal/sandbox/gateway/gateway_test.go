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
	"time"

	"temper/internal/price"
)

func TestEachServicesAccountIsRead(t *testing.T) {
	prices, err := price.Load("")
	if err != nil {
		t.Fatal(err)
	}
	const google = `"usageMetadata":{"promptTokenCount":30,"cachedContentTokenCount":20,"candidatesTokenCount":3,` +
		`"thoughtsTokenCount":2}`
	for _, c := range []struct{ path, header, body string }{
		{
			"/v1/messages", "X-Api-Key",
			`data: {"message":{"usage":{"input_tokens":10,"cache_read_input_tokens":20,"output_tokens":1}}}` +
				"\n\n" + `data: {"usage":{"output_tokens":5}}`,
		},
		{
			"/v1/messages", "X-Api-Key",
			"{\n\"usage\": {\"input_tokens\": 10,\n\"cache_read_input_tokens\": 20, \"output_tokens\": 5}}",
		},
		{
			"/responses", "Authorization",
			`data: {"response":{"usage":{"input_tokens":30,"input_tokens_details":{"cached_tokens":20},` +
				`"output_tokens":5}}}` + "\r\n",
		},
		{
			"/chat/completions", "Authorization",
			`data: {"usage":{"prompt_tokens":30,"prompt_tokens_details":{"cached_tokens":20},"completion_tokens":5}}` +
				"\n",
		},
		{"/v1beta/models/m-1.5:streamGenerateContent", "X-Goog-Api-Key", `[{` + google + "},\n{" + google + `}]`},
	} {
		service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(c.body, "data:") {
				w.Header().Set("Content-Type", "text/event-stream")
			}
			if r.Header.Get(c.header) == "Bearer key" && r.URL.Path == "/api"+c.path {
				fmt.Fprint(w, c.body)
			}
		}))
		t.Cleanup(service.Close)
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		key := func(context.Context) (string, error) { return "key", nil }
		g, err := Start(listener, Service{URL: service.URL + "/api", Key: key},
			Budget{BudgetUSD: 1e-9, Prices: prices, Model: "sonnet"}, nil)
		if err != nil {
			t.Fatal(err)
		}
		post := func(path, token string) string {
			request, _ := http.NewRequest(http.MethodPost, g.URL+path, nil)
			request.Header.Set(c.header, "Bearer "+token)
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			if body, _ := io.ReadAll(response.Body); string(body) == c.body {
				return "answered"
			}
			return fmt.Sprint(response.StatusCode)
		}
		answers := fmt.Sprint([]string{
			post(c.path, "guess"), post("/v1/files", g.Token), post("/.."+c.path, g.Token), post(c.path, g.Token),
			post(c.path, g.Token),
		})
		if spent, refused := g.Close(); answers != "[401 404 404 answered 402]" ||
			!refused || spent.Input != 10 || spent.CacheRead != 20 || spent.Output != 5 {
			t.Errorf("%s: %s, having spent %+v", c.body, answers, spent)
		}
	}
}

// A server that answers while its request is still being read must not cut that reading short, and with it the answer.
func TestAnEarlyAnswerArrivesWhole(t *testing.T) {
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		controller := http.NewResponseController(w)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = controller.EnableFullDuplex(), controller.Flush()
		_, _ = io.Copy(w, r.Body)
	}))
	defer service.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	g, err := Start(listener,
		Service{URL: service.URL, Key: func(context.Context) (string, error) { return "key", nil }}, Budget{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	body, rest := io.Pipe()
	context.AfterFunc(ctx, func() { _ = rest.Close() })
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, g.URL+"/v1/messages",
		io.MultiReader(strings.NewReader("early "), body))
	request.Header.Set("X-Api-Key", g.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	fmt.Fprint(rest, "and late")
	_ = rest.Close()
	if answer, err := io.ReadAll(response.Body); string(answer) != "early and late" {
		t.Errorf("the answer is %q (%v)", answer, err)
	}
}
