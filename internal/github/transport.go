package github

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	api "github.com/google/go-github/v93/github"

	"temper/internal/task"
)

// mostTries bounds how often one request is sent.
const mostTries = 6

// A credential gives the token to send. With stale, the one that it last gave has been refused.
type credential func(ctx context.Context, stale bool) (string, error)

// A limit is the moment, in milliseconds, before which an account must send nothing.
type limit struct{ atomic.Int64 }

// A transport signs requests, and sends again those that GitHub did not carry out.
type transport struct {
	// origin is the API's scheme, host and port. No other gets the token, wherever a redirect or a link leads.
	origin string
	token  credential
	limit  *limit
}

func connect(apiURL string, token credential, shared *limit) (*api.Client, error) {
	address, err := url.Parse(apiURL)
	if err != nil || address.Host == "" {
		return nil, task.Invalid("GITHUB_API_URL is not an address: "+apiURL, "one such as https://HOST/api/v3")
	}
	signing := transport{address.Scheme + "://" + address.Host, token, shared}
	return api.NewClient(api.WithTransport(signing), api.WithURLs(new(apiURL+"/"), nil),
		api.WithUserAgent("temper"), api.WithDisableRateLimitCheck())
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, stale := request.Context(), false
	for try := 1; ; try++ {
		if err := sleep(ctx, time.Until(time.UnixMilli(t.limit.Load()))); err != nil {
			return nil, err
		}
		response, err := t.send(request, stale)
		switch {
		case try == mostTries || Status(err) != 0:
			return response, err
		case err != nil || response.StatusCode >= http.StatusInternalServerError:
			if request.Method == http.MethodPost {
				return response, err
			}
			if err := sleep(ctx, 100*time.Millisecond<<try); err != nil {
				return nil, err
			}
		case response.StatusCode == http.StatusUnauthorized && !stale:
			stale = true
		default:
			wait := limited(response, try)
			if wait == 0 {
				return response, nil
			}
			t.limit.Store(time.Now().Add(wait).UnixMilli() + 1)
		}
	}
}

// send sends a request once, and reads the whole reply.
func (t transport) send(request *http.Request, stale bool) (_ *http.Response, err error) {
	var token string
	if request.URL.Scheme+"://"+request.URL.Host == t.origin {
		if token, err = t.token(request.Context(), stale); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(request.Context(), time.Minute)
	defer cancel()
	if request = request.Clone(ctx); request.GetBody != nil {
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	response.Body = reply{bytes.NewReader(body), body}
	return response, nil
}

// A reply is a response's body that has been read.
type reply struct {
	io.Reader
	whole []byte
}

func (reply) Close() error { return nil }

// limited returns how long a rate limit asks to wait, or zero if the response is about none.
func limited(response *http.Response, try int) time.Duration {
	if response.StatusCode != http.StatusForbidden && response.StatusCode != http.StatusTooManyRequests {
		return 0
	}
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		return time.Duration(max(seconds, 1)) * time.Second
	}
	if reset, err := strconv.ParseInt(response.Header.Get("X-RateLimit-Reset"), 10, 64); err == nil && response.Header.Get("X-RateLimit-Remaining") == "0" {
		return max(time.Until(time.Unix(reset, 0)), time.Second)
	}
	if response.StatusCode == http.StatusTooManyRequests || bytes.Contains(response.Body.(reply).whole, []byte("rate limit")) {
		return time.Minute << (try - 1)
	}
	return 0
}

func sleep(ctx context.Context, span time.Duration) error {
	if span <= 0 {
		return nil
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(span):
		return nil
	}
}
