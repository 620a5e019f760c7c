package llm

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"temper/internal/egress"
	"temper/internal/task"
)

// maxReply bounds a reply's stream, of which each token may take some hundred bytes.
const maxReply = 128 << 20

// HTTP returns the client that all providers use. It turns each failed request into an Error,
// and follows no redirect, which could take the key elsewhere. sign, if set, gets each request just before it is sent.
func (a Access) HTTP(sign func(*http.Request) error) *http.Client {
	return &http.Client{Transport: transport{egress.Transport(a.Env), a.Headers, sign}}
}

// BaseURL returns the address that the user has given, or else the usual one.
func (a Access) BaseURL(usual string) (string, error) {
	address := cmp.Or(strings.TrimSpace(a.Address), usual)
	if parsed, err := url.Parse(address); err != nil ||
		parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return "", task.Invalid(fmt.Sprintf("the provider's address %q is not a URL", address), "one such as "+usual)
	}
	return strings.TrimRight(address, "/"), nil
}

type transport struct {
	base    *http.Transport
	headers http.Header
	sign    func(*http.Request) error
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, t.headers)
	if t.sign != nil {
		if err := t.sign(request); err != nil {
			return nil, err
		}
	}
	response, err := t.base.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxReply)
	isPage := strings.HasPrefix(response.Header.Get("Content-Type"), "text/html")
	if response.StatusCode < http.StatusMultipleChoices && !isPage {
		return response, nil
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // The status is enough to go on.
	body := gjson.ParseBytes(text)
	message := cmp.Or(body.Get("error.message").Str, body.Get("error").Str, body.Get("message").Str,
		body.Get("Message").Str, body.Get("detail").Str, body.Get("0.error.message").Str)
	if message == "" && (response.StatusCode < http.StatusBadRequest || response.StatusCode == http.StatusNotFound) {
		return nil, &Error{
			Kind: Unreachable, Cause: fmt.Sprintf("there is no such service at %s%s (%s)", request.URL.Host,
				request.URL.Path, response.Status),
		}
	}
	failure := Failed(response.StatusCode, cmp.Or(message, response.Status))
	failure.RetryAfter = retryAfter(response.Header, body)
	return nil, failure
}

// retryAfter reads the standard header in both of its forms, OpenAI's finer one, and the field that Google has instead.
func retryAfter(header http.Header, body gjson.Result) time.Duration {
	standard := header.Get("Retry-After")
	for _, text := range []string{
		header.Get("Retry-After-Ms") + "ms", standard + "s", body.Get("error.details.#.retryDelay|0").Str,
	} {
		if wait, err := time.ParseDuration(text); err == nil {
			return max(wait, 0)
		}
	}
	if until, err := http.ParseTime(standard); err == nil {
		return max(time.Until(until).Round(time.Second), 0)
	}
	return 0
}
