package prometheus

import (
	"slices"
	"strings"

	"temper/internal/lint"
	"temper/internal/lint/shape"
	"temper/internal/lint/yml"
)

// checkClient checks the HTTP settings that many sections take in.
func checkClient(f *lint.File, n *yml.Node) {
	shape.AtMostOne(f, n,
		"basic_auth authorization oauth2 bearer_token bearer_token_file sigv4 azuread google_iam auth_token "+
			"auth_token_file")
	checkHeaders(f, n.Get("http_headers"))
	checkProxy(f, n)
}

func checkProxy(f *lint.File, n *yml.Node) {
	if n.True("proxy_from_environment") {
		shape.AtMostOne(f, n, "proxy_from_environment proxy_url no_proxy")
	} else if len(n.Given("no_proxy proxy_connect_header")) > 0 {
		shape.Require(f, n, "a proxy", "proxy_url")
	}
}

func checkHeaders(f *lint.File, headers *yml.Node) {
	reserved := []string{
		"authorization", "host", "content-encoding", "content-length", "content-type", "user-agent", "connection",
		"keep-alive", "proxy-authenticate", "proxy-authorization", "www-authenticate", "accept-encoding",
		"x-prometheus-remote-write-version", "x-prometheus-remote-read-version", "x-amz-date", "x-amz-security-token",
		"x-amz-content-sha256",
	}
	for _, pair := range headers.Entries() {
		if slices.Contains(reserved, strings.ToLower(pair.Key)) {
			f.Error(pair.Line, "invalid-value", "the header "+pair.Key+" is reserved",
				"remove it; credentials go in authorization or basic_auth")
		}
	}
}

func checkBasicAuth(f *lint.File, n *yml.Node) {
	shape.AtMostOne(f, n, "username username_file username_ref")
	shape.AtMostOne(f, n, "password password_file password_ref")
}

func checkAuthorization(f *lint.File, n *yml.Node) {
	shape.AtMostOne(f, n, "credentials credentials_file credentials_ref")
	if strings.EqualFold(n.Text("type"), "basic") {
		shape.Invalid(f, n.Get("type"), "allowed as a type", "use basic_auth")
	}
}

func checkOAuth(f *lint.File, n *yml.Node) {
	shape.Require(f, n, "oauth2", "client_id token_url")
	shape.AtMostOne(f, n, "client_secret client_secret_file client_secret_ref")
	checkProxy(f, n)
}

func checkTLS(f *lint.File, n *yml.Node) {
	const certificate, key = "cert cert_file cert_ref", "key key_file key_ref"
	shape.AtMostOne(f, n, "ca ca_file ca_ref")
	if len(n.Given(certificate+" "+key)) > 0 {
		shape.ExactlyOne(f, n, "a client's key", certificate)
		shape.ExactlyOne(f, n, "a client's certificate", key)
	}
}
