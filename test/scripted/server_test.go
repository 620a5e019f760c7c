package scripted_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"temper/test/scripted"
)

type endpoint struct{ path, body string }

func endpoints() []endpoint {
	all := []endpoint{
		{"/v1beta/models/m:generateContent", `{}`}, {"/v1beta/models/m:streamGenerateContent?alt=sse", `{}`},
	}
	for _, path := range []string{"/v1/messages?beta=true", "/v1/chat/completions", "/v1/responses"} {
		all = append(all, endpoint{path, `{"model":"m"}`}, endpoint{path, `{"model":"m","stream":true}`})
	}
	return all
}

type answer struct {
	status int
	header http.Header
	body   string
}

func (e endpoint) post(ctx context.Context, s *scripted.Server) (answer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+e.path, strings.NewReader(e.body))
	if err != nil {
		return answer{}, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, string(body)}, err
}

func TestEveryStepIsJSONInEveryDialect(t *testing.T) {
	both := scripted.Use("write", "text", "a \"b\"\n")
	both.Text = "안녕 \"you\"\n"
	script := []scripted.Step{
		both, {}, {Text: "half", End: scripted.CutOff}, {Text: "no", End: scripted.Refused}, {End: scripted.Refused},
	}
	for _, e := range endpoints() {
		s := scripted.Start(t, script...)
		for i := range script {
			got, err := e.post(t.Context(), s)
			if err != nil || got.status != http.StatusOK || got.body == "" {
				t.Fatalf("%v, step %d: %+v, %v", e, i, got, err)
			}
			for line := range strings.Lines(got.body) {
				line = strings.TrimSpace(strings.TrimPrefix(line, "data:"))
				if line != "" && line != "[DONE]" && !strings.HasPrefix(line, "event:") && !json.Valid([]byte(line)) {
					t.Errorf("%v, step %d: %s", e, i, line)
				}
			}
		}
		if got := s.Requests(); len(got) != len(script) || got[0].Model != "m" {
			t.Errorf("%v recorded %+v", e, got)
		}
	}
}

func TestFailures(t *testing.T) {
	for _, e := range endpoints() {
		s := scripted.Start(t, scripted.Fail(scripted.RateLimited, "Retry-After", "3"),
			scripted.Step{End: scripted.Dropped}, scripted.Step{End: scripted.Hung})
		got, err := e.post(t.Context(), s)
		if err != nil || got.status != http.StatusTooManyRequests ||
			got.header.Get("Retry-After") != "3" || !json.Valid([]byte(got.body)) {
			t.Errorf("%v, limited: %+v, %v", e, got, err)
		}
		if _, err := e.post(t.Context(), s); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%v, dropped: %v", e, err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		if _, err := e.post(ctx, s); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%v, hung: %v", e, err)
		}
		cancel()
	}
}

func TestMentionsLooksThroughEscapes(t *testing.T) {
	r := scripted.Request{Body: `{"messages":[{"content":"say \u003cit\u003e\n"}]}`}
	if !r.Mentions("<it>\n") || r.Mentions("u003c") {
		t.Error("Mentions must compare decoded text")
	}
}
