package github

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	api "github.com/google/go-github/v93/github"
	"github.com/tidwall/gjson"

	"temper/internal/poll"
	"temper/internal/task"
)

// maxTries bounds how often one request is sent.
const maxTries = 6

// A tokenSource gives the token to send. With renew, the one that it last gave has been refused.
type tokenSource func(ctx context.Context, renew bool) (string, error)

func fixedToken(token string) tokenSource {
	return func(context.Context, bool) (string, error) { return token, nil }
}

// A rateLimit is the moment, in milliseconds, before which an account must send nothing.
type rateLimit struct{ atomic.Int64 }

// A transport signs requests, and sends again those that GitHub did not carry out.
type transport struct {
	// origin is the API's scheme, host and port. No other gets the token, wherever a redirect or a link leads.
	origin string
	token  tokenSource
	limit  *rateLimit
}

func newClient(apiURL string, token tokenSource, limit *rateLimit) (*api.Client, error) {
	address, err := url.Parse(apiURL)
	if err != nil || address.Host == "" {
		return nil, task.Invalid("GITHUB_API_URL is not an address: "+apiURL, "one such as https://HOST/api/v3")
	}
	signing := transport{address.Scheme + "://" + address.Host, token, limit}
	return api.NewClient(api.WithTransport(signing), api.WithURLs(new(apiURL+"/"), nil),
		api.WithUserAgent("temper"), api.WithDisableRateLimitCheck())
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, renew := request.Context(), false
	for try := 1; ; try++ {
		if wait := time.Until(time.UnixMilli(t.limit.Load())); wait > 0 {
			if err := poll.Sleep(ctx, wait); err != nil {
				return nil, err
			}
		}
		response, err := t.send(request, renew)
		switch {
		case try == maxTries || status(err) != 0:
			return response, err
		case err != nil || response.StatusCode >= http.StatusInternalServerError:
			if request.Method == http.MethodPost {
				return response, err
			}
			if err := poll.Sleep(ctx, 100*time.Millisecond<<try); err != nil {
				return nil, err
			}
		case response.StatusCode == http.StatusUnauthorized && !renew:
			renew = true
		default:
			wait := rateLimitWait(response, try)
			if wait == 0 {
				return response, nil
			}
			t.limit.Store(time.Now().Add(wait).UnixMilli() + 1)
		}
	}
}

// send sends a request once, and reads the whole reply.
func (t transport) send(request *http.Request, renew bool) (_ *http.Response, err error) {
	var token string
	if request.URL.Scheme+"://"+request.URL.Host == t.origin {
		token, err = t.token(request.Context(), renew)
		if err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(request.Context(), time.Minute)
	defer cancel()
	request = request.Clone(ctx)
	if request.GetBody != nil {
		request.Body, err = request.GetBody()
		if err != nil {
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
	response.Body = bufferedBody{bytes.NewReader(body), body}
	return response, nil
}

// A bufferedBody is a response's body that has been read.
type bufferedBody struct {
	io.Reader
	whole []byte
}

func (bufferedBody) Close() error { return nil }

// rateLimitWait returns how long a rate limit asks to wait, or zero if the response is about none.
func rateLimitWait(response *http.Response, try int) time.Duration {
	body := response.Body.(bufferedBody).whole
	// GraphQL reports a limit with the status 200.
	inGraphQL := strings.HasSuffix(response.Request.URL.Path, "/graphql") &&
		strings.HasPrefix(gjson.GetBytes(body, "errors.0.type").Str, "RATE_LIMIT")
	if !inGraphQL && response.StatusCode != http.StatusForbidden && response.StatusCode != http.StatusTooManyRequests {
		return 0
	}
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		return time.Duration(max(seconds, 1)) * time.Second
	}
	reset, err := strconv.ParseInt(response.Header.Get("X-RateLimit-Reset"), 10, 64)
	if err == nil && response.Header.Get("X-RateLimit-Remaining") == "0" {
		return max(time.Until(time.Unix(reset, 0)), time.Second)
	}
	if response.StatusCode == http.StatusTooManyRequests || bytes.Contains(body, []byte("rate limit")) {
		return time.Minute << (try - 1)
	}
	return 0
}
