package llm

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"temper/internal/price"
	"temper/internal/task"
)

// A sender is a provider that is one function.
type sender func(context.Context, Request) (Response, error)

func (s sender) Send(ctx context.Context, r Request) (Response, error) { return s(ctx, r) }
func (sender) Models(context.Context) ([]string, error)                { return nil, nil }

func TestRetries(t *testing.T) {
	down, limited := &Error{Kind: Unavailable}, func(wait time.Duration) error {
		return &Error{Kind: RateLimited, RetryAfter: wait}
	}
	for name, c := range map[string]struct {
		failures []error
		took     time.Duration
		answered bool
	}{
		"backs off":          {[]error{down, down, down}, 7 * time.Second, true},
		"gives up":           {[]error{down, down, down, down}, 7 * time.Second, false},
		"waits as told":      {[]error{limited(45 * time.Second)}, 45 * time.Second, true},
		"leaves a long wait": {[]error{limited(time.Hour)}, 0, false},
		"a bad key is final": {[]error{&Error{Kind: BadCredentials}}, 0, false},
		"silence":            {[]error{nil}, maxSilence + time.Second, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			tries, start := 0, time.Now()
			client := Client{Model: "m", Provider: sender(func(ctx context.Context, _ Request) (Response, error) {
				tries++
				if tries > len(c.failures) {
					return Response{Message: Message{Text: "42"}}, nil
				} else if c.failures[tries-1] == nil {
					<-ctx.Done()
				}
				return Response{}, errors.Join(c.failures[tries-1], ctx.Err())
			})}
			if _, err := client.Ask(t.Context(), Request{}, func(task.Event) {}); (err == nil) != c.answered ||
				time.Since(start) != c.took {
				t.Errorf("%s: after %s: %v", name, time.Since(start), err)
			}
		})
	}
}

func TestGarbledCallsCanBeSentBackAndUncountedRepliesCost(t *testing.T) {
	var calls []Call
	for _, input := range []string{"", " ", "null", `{"a":`, "[1]", "\xff"} {
		calls = append(calls, Call{Input: json.RawMessage(input)})
	}
	client := Client{Model: "m", Provider: sender(func(context.Context, Request) (Response, error) {
		return Response{Message: Message{Calls: calls, Native: json.RawMessage("{")}}, nil
	})}
	var used task.Usage
	reply, err := client.Ask(t.Context(), Request{System: "Be brief, but not too brief."}, func(e task.Event) {
		used = used.Plus(e.Usage)
	})
	if _, unstorable := json.Marshal(reply); err != nil || unstorable != nil || used.Input == 0 || used.Output == 0 {
		t.Fatal(err, unstorable, used)
	}
	for _, call := range reply.Calls {
		if call.ID == "" || call.Name == "" || call.Input[0] != '{' {
			t.Errorf("%+v", call)
		}
	}
}

func TestWhatATryIsPaidFor(t *testing.T) {
	request, broke := Request{System: strings.Repeat("a", 400)}, Unfinished(Unavailable)
	begun := price.Tokens{CacheRead: 70, Output: 1}
	for name, c := range map[string]struct {
		response Response
		err      error
		want     price.Tokens
	}{
		"turned away":     {Response{}, &Error{Kind: RateLimited}, price.Tokens{}},
		"broke off":       {Response{Streamed: 800}, broke, price.Tokens{Input: 100, Output: 200}},
		"broke off early": {Response{}, BrokeOff(io.ErrUnexpectedEOF), price.Tokens{Input: 100, Output: 12}},
		"stopped":         {Response{Streamed: 800}, context.Canceled, price.Tokens{Input: 100, Output: 200}},
		"counted early":   {Response{Streamed: 800, Tokens: begun}, broke, price.Tokens{CacheRead: 70, Output: 200}},
		"counted in full": {Response{Streamed: 800, Tokens: begun}, Unfinished(CutOff), begun},
		"whole":           {Response{Streamed: 800, Tokens: begun}, nil, begun},
	} {
		if got := billedTokens(request, c.response, c.err); got != c.want {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, c := range []struct {
			header http.Header
			body   string
			want   time.Duration
		}{
			{header: http.Header{"Retry-After": {"3"}}, want: 3 * time.Second},
			{header: http.Header{"Retry-After": {"3"}, "Retry-After-Ms": {"2500"}}, want: 2500 * time.Millisecond},
			{
				header: http.Header{"Retry-After": {time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)}},
				want:   time.Hour,
			},
			{body: `{"error":{"details":[{"@type":"Help"},{"retryDelay":"34s"}]}}`, want: 34 * time.Second},
			{header: http.Header{"Retry-After": {"-1"}}},
			{header: http.Header{"Retry-After": {"soon"}}},
		} {
			if got := retryAfter(c.header, gjson.Parse(c.body)); got != c.want {
				t.Errorf("%v %s: %s", c.header, c.body, got)
			}
		}
	})
}

func TestOnlyALimitOfZeroNeverPasses(t *testing.T) {
	for message, want := range map[string]ErrorKind{
		"Quota exceeded for metric: requests, limit: 0, model: m. Please retry in 2s.": NoQuota,
		"Request too large on tokens per min (TPM): Limit 0, Requested 12.":            NoQuota,
		"Quota exceeded for metric: requests, limit: 0.":                               NoQuota,
		"Quota exceeded for metric: requests, limit: 10. Please retry in 2s.":          RateLimited,
		"Over the rate limit: 0.5 requests a second":                                   RateLimited,
	} {
		if got := Diagnose(http.StatusTooManyRequests, message); got != want {
			t.Errorf("%s: kind %d", message, got)
		}
	}
}

func TestWhichSchemasAreStrict(t *testing.T) {
	for schema, want := range map[string]bool{
		Object("a", Texts, "b", List(Object("c", OneOf("x", "y")))):      true,
		Object("minimum", `{"anyOf":[`+Text+`,{"type":"null"}]}`):        true,
		Object("a", `{"type":["string","null"],"description":"or not"}`): true,
		Texts:                                  false,
		Object("a", `{}`):                      false,
		Object("a", `{"type":"array"}`):        false,
		Object("a", List(`{"type":"object"}`)): false,
		Object("a", `{"$ref":"#"}`):            false,
	} {
		if isStrict(json.RawMessage(schema)) != want {
			t.Error(schema)
		}
	}
}
