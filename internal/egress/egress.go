// Package egress reaches a model's service as the coding agents do on a company's network: through the user's proxy,
// trusting their extra certificate authorities, and with their client certificate.
//
// It reads those from the environment that it is given, and from the agents' own variables.
package egress

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"temper/internal/lazy"
	"temper/internal/proc"
	"temper/internal/task"
)

// Proxies returns the proxies that the user's variables name.
func Proxies(env proc.Env) httpproxy.Config {
	either := func(name string) string { return cmp.Or(env[name], env[strings.ToLower(name)]) }
	return httpproxy.Config{
		HTTPProxy:  cmp.Or(either("HTTP_PROXY"), either("ALL_PROXY")),
		HTTPSProxy: cmp.Or(either("HTTPS_PROXY"), either("ALL_PROXY")),
		NoProxy:    either("NO_PROXY"),
	}
}

// Transport returns one with the user's proxies and certificates.
func Transport(env proc.Env) *http.Transport {
	next := new(Proxies(env)).ProxyFunc()
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.Proxy = func(r *http.Request) (*url.URL, error) { return next(r.URL) }
	t.TLSClientConfig, t.OnProxyConnectResponse = tlsConfig(env), proxyRefusal
	return t
}

// proxyRefusal keeps a proxy's refusal from being taken for the service's.
func proxyRefusal(_ context.Context, proxy *url.URL, request *http.Request, answer *http.Response) error {
	if answer.StatusCode != http.StatusProxyAuthRequired && answer.StatusCode != http.StatusForbidden {
		return nil
	}
	return &task.Problem{
		Cause: fmt.Sprintf("the proxy at %s refused to connect to %s: %d %s", proxy.Host, request.Host,
			answer.StatusCode, http.StatusText(answer.StatusCode)),
		Try: "give its login as in HTTPS_PROXY=http://USER:PASSWORD@" + proxy.Host + ", or list the host in NO_PROXY",
	}
}

// Headers reads a list of "Name: value", one on each line, as in ANTHROPIC_CUSTOM_HEADERS.
func Headers(lines string) http.Header {
	headers := http.Header{}
	for line := range strings.Lines(lines) {
		if name, value, found := strings.Cut(line, ":"); found && strings.TrimSpace(name) != "" {
			headers.Set(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	return headers
}

var nextHeader = lazy.Regexp(`,\s*([\w-]+\s*:)`)

// GeminiHeaders reads GEMINI_CLI_CUSTOM_HEADERS, in which a comma starts a header only where a name follows it.
func GeminiHeaders(env proc.Env) http.Header {
	return Headers(nextHeader().ReplaceAllString(env["GEMINI_CLI_CUSTOM_HEADERS"], "\n$1"))
}
