package forge

import (
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
)

// A world has the App installed on a private repository, and a token for it.
type world struct {
	*Server
	t            *testing.T
	shop         *Repo
	dev          Person
	installation int64
	bot          string
	header       http.Header // Of the last reply.
}

func newWorld(t *testing.T, options Options) *world {
	t.Helper()
	t.Parallel()
	options.OpenAPI = Description()
	w := &world{Server: New(options), t: t}
	t.Cleanup(func() {
		w.Close()
		for _, fault := range w.Faults() {
			t.Error(fault)
		}
	})
	w.shop = w.NewRepo("acme/shop", Files{"list.txt": strings.Repeat("line\n", 20)}, RepoOptions{Private: true})
	w.dev, w.installation = w.shop.Grant("dev", "write"), w.Install(w.shop)
	w.bot = w.mint(201, "")
	return w
}

func jwt(issued, expires time.Duration) string {
	encode := base64.RawURLEncoding.EncodeToString
	text := encode([]byte(`{"alg":"RS256"}`)) + "." +
		encode(fmt.Appendf(nil, `{"iss":"%d","iat":%d,"exp":%d}`, AppID, time.Now().Add(issued).Unix(),
			time.Now().Add(expires).Unix()))
	sum := sha256.Sum256([]byte(text))
	return text + "." + encode(must(rsa.SignPKCS1v15(nil, appKey(), crypto.SHA256, sum[:])))
}

func asApp() string { return jwt(-time.Minute, 9*time.Minute) }

func (w *world) mint(status int, body string) string {
	w.t.Helper()
	return w.ask(asApp(), status, fmt.Sprintf("POST /app/installations/%d/access_tokens", w.installation),
		body).Get("token").Str
}

// ask sends "METHOD path", where the path is one below the API or a whole address, and wants the status.
func (w *world) ask(token string, status int, line, body string) gjson.Result {
	w.t.Helper()
	method, address, _ := strings.Cut(line, " ")
	if strings.HasPrefix(address, "/") {
		address = w.API + address
	}
	request := must(http.NewRequest(method, address, strings.NewReader(body)))
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if strings.HasPrefix(body, "manifest=") {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		w.same(0, status)
		return gjson.Result{}
	}
	defer response.Body.Close()
	text := string(must(io.ReadAll(response.Body)))
	w.header = response.Header
	if response.StatusCode != status {
		w.t.Fatalf("%s: %d, want %d\n%.500s", line, response.StatusCode, status, text)
	}
	return gjson.Result{Type: gjson.JSON, Raw: text}
}

// next returns the request for the page after the last reply.
func (w *world) next() string {
	address, _, _ := strings.Cut(strings.TrimPrefix(w.header.Get("Link"), "<"), `>; rel="next"`)
	return "GET " + address
}

func (w *world) same(got, want any) {
	w.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Fatalf("(-want +got)\n%s", diff)
	}
}

// wantFault takes away the one fault that there must be.
func (w *world) wantFault(text string) {
	w.t.Helper()
	defer w.lock()()
	if len(w.faults) != 1 || !strings.Contains(w.faults[0], text) {
		w.t.Fatalf("faults are %q, want one with %q", w.faults, text)
	}
	w.faults = nil
}
