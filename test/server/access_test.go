package server

import (
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"temper/test/rig"
)

func (u *user) gets(status int, route, body string, headers ...string) reply {
	u.t.Helper()
	r := u.send(route, body, headers...)
	if r.status != status {
		u.t.Errorf("%s with %q gave %d, and should give %d:\n%.500s", route, headers, r.status, status, r.text)
	}
	return r
}

func TestAllButHealthNeedsTheKey(t *testing.T) {
	u := newUser(t).serve()
	u.call(200, "GET /api/v1/openapi.json", "").Get("paths").ForEach(func(path, methods gjson.Result) bool {
		for method := range methods.Map() {
			if path.Str != "/api/v1/health" {
				u.gets(401, strings.ToUpper(method)+" "+strings.ReplaceAll(path.Str, "{id}", "last"), "{}")
			}
		}
		return true
	})
	for _, route := range []string{
		"GET /", "GET /metrics", "GET /pulse", "GET /tasks/last/log", "POST /new/run", "GET /api/openapi.json",
		"POST /webhook",
	} {
		u.gets(401, route, "")
	}
	icon := u.gets(303, "GET /favicon.ico", "").header.Get("Location")
	u.Holds(u.gets(200, "GET "+icon, "").header.Get("Cache-Control"), "immutable")
	u.gets(400, "GET "+strings.Replace(icon, "icon.svg", "..%2fpages%2fnow.html", 1), "")
	u.Holds(u.gets(200, "GET /health", "").text, `{"status":"ok","active":0,"pending":0,"version":`)
	if open := u.gets(200, "GET /api/health", "").text; strings.Contains(open, "provider") {
		t.Error(open)
	}
	r := u.gets(200, "GET /api/v1/agents", "", "X-API-Key", u.key, "X-Request-Id", "mine-1")
	u.Holds(r.header.Get("X-API-Version")+r.header.Get("X-Request-Id")+r.header.Get("Content-Security-Policy"),
		"1mine-1default-src 'none'")
	for range 5 {
		u.gets(403, "GET /api/agents", "", "X-API-Key", "a guess")
	}
	u.Holds(u.gets(429, "GET /api/agents", "", "X-API-Key", u.key).header.Get("Retry-After"), "180")
	u.gets(200, "GET /health", "")
}

func TestALinkSignsInOnce(t *testing.T) {
	u := newUser(t).serve()
	_, link, _ := strings.Cut(u.server.Log(), u.server.URL+"/signin")
	link, _, _ = strings.Cut(link, `"`)
	cookie, _, _ := strings.Cut(u.gets(303, "GET /signin"+link, "").header.Get("Set-Cookie"), ";")
	u.gets(403, "GET /signin"+link, "")
	u.gets(403, "GET /signin?ticket="+strings.TrimPrefix(cookie, "temper_session="), "")
	u.gets(401, "GET /", "", "Cookie", "temper_session="+strings.TrimPrefix(link, "?ticket="))
	u.gets(200, "GET /", "", "Cookie", cookie)
	u.gets(403,
		"POST /new/run", "text=Fix", "Cookie", cookie, "Sec-Fetch-Site", "same-site", "Origin", "http://127.0.0.1:1")
	u.Holds(u.gets(303, "POST /signin", "next=/cost&key="+u.key).header.Get("Location"), "/cost")
	if to := u.gets(303, "POST /signin", "next=//example.invalid&key="+u.key).header.Get("Location"); to != "/" {
		t.Error(to)
	}

	u.server.Stop(syscall.SIGTERM)
	first := u.server.Log()
	u.serve()
	if strings.Contains(u.server.Log(), "ticket") || strings.Contains(first+cookie, u.key) {
		t.Errorf("a log has a second link, or the key:\n%s%s", first, u.server.Log())
	}
	u.gets(200, "GET /", "", "Cookie", cookie)
	u.gets(403, "GET /signin"+link, "")
	u.Holds(u.Sh(`ls -l "$TEMPER_HOME/server.key"; temper serve credentials --rotate`), "-rw-------")
	u.gets(401, "GET /", "", "Cookie", cookie)
	u.call(403, "GET /api/agents", "")
}

// signIn returns the cookie that a request gives.
func (u *user) signIn(route, body string, headers ...string) string {
	u.t.Helper()
	cookie, _, _ := strings.Cut(u.gets(303, route, body, headers...).header.Get("Set-Cookie"), ";")
	return cookie
}

func (u *user) signsOutForGood() {
	u.t.Helper()
	first, other := u.signIn("POST /signin", "key="+u.key), u.signIn("POST /signin", "key="+u.key)
	link := gjson.Get(u.Temper("serve", "credentials", "--format", "json").Stdout, "sign_in_link").Str
	byLink := "GET " + strings.TrimPrefix(link, u.server.URL)
	second := u.signIn(byLink, "", "Cookie", first)
	u.gets(303, byLink, "", "Cookie", second)
	u.gets(200, "GET /", "", "Cookie", second)
	u.gets(303, "POST /signout", "", "Cookie", second)
	for range 2 {
		u.gets(403, byLink, "")
		u.gets(401, "GET /", "", "Cookie", first)
		u.gets(401, "GET /", "", "Cookie", second)
		u.gets(401, "GET /api/runs", "", "Cookie", second)
		u.gets(200, "GET /", "", "Cookie", other)
		u.server.Stop(syscall.SIGKILL)
		u.serve()
	}
}

func TestSigningOutEndsOneSessionForGood(t *testing.T) { newUser(t).serve().signsOutForGood() }

func TestANamedKeyIsRevokedAlone(t *testing.T) {
	u := newUser(t).serve()
	named := func(name string) gjson.Result {
		return gjson.Parse(u.Temper("serve", "credentials", "--name", name, "--format", "json").Stdout)
	}
	byLink := func(c gjson.Result) string {
		return "GET " + strings.TrimPrefix(c.Get("sign_in_link").Str, u.server.URL)
	}
	gone, kept := named("gone"), named("검토 bot")
	u.has(kept, "names", `["gone","검토 bot"]`)
	u.has(named("gone"), "key", gone.Get("key").Str)
	goneCookie, keptCookie, unused := u.signIn(byLink(gone), ""), u.signIn(byLink(kept), ""), byLink(named("gone"))
	u.gets(200, "GET /", "", "Cookie", goneCookie)
	u.Sh("temper serve credentials --name gone --revoke")
	u.gets(401, "GET /", "", "Cookie", goneCookie)
	u.gets(403, unused, "")
	u.gets(403, "GET /api/runs", "", "X-API-Key", gone.Get("key").Str)
	u.gets(200, "GET /", "", "Cookie", keptCookie)

	run := u.start(`{"goal": "Fix it"}`)
	u.finish(run)
	u.has(gjson.Parse(u.gets(200, "POST "+run+"/merge", "", "X-API-Key", kept.Get("key").Str).text),
		"decisions.0.by", "검토 bot", "decisions.0.via", "through the API", "decisions.0.files", "answer")
	u.Holds(u.Sh("temper history audit -n 1; temper history verify"), "검토 bot", "answer merged through the API")
	for flags, want := range map[string]string{
		"--name=../key": "cannot name a key", "--name=": "names nobody", "--revoke": "--name",
		"--name=gone --revoke": "no key is called",
	} {
		u.Holds(u.Temper(strings.Fields("serve credentials "+flags)...).String(), "exit 2", want)
	}
}

func TestSigningOutEndsTheSessionsStreams(t *testing.T) {
	u := newUser(t).serve()
	cookie, run := u.signIn("POST /signin", "key="+u.key), u.start(`{"goal": "Hold on"}`)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, u.server.URL+run+"/events", nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Cookie", cookie)
	stream, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Body.Close()
	u.gets(303, "POST /signout", "", "Cookie", cookie)
	time.Sleep(time.Second) // A stream trusts its last look at the session for that long.
	u.Sh(`rm "$HOME/hold"`)
	text, err := io.ReadAll(stream.Body)
	if err != nil || stream.StatusCode != http.StatusOK || strings.Contains(string(text), "verdict") {
		t.Errorf("%s: %v\n%s", stream.Status, err, text)
	}
}

func TestWithoutAKeyNoOtherSiteGetsIn(t *testing.T) {
	u := newUser(t).serve("--no-auth", "--rate-limit", "2")
	u.gets(200, "GET /", "", "Host", "localhost:3000")
	u.gets(403, "GET /api/runs", "", "Host", "rebound.example.invalid:3000")
	u.gets(403, "GET /api/runs", "", "Origin", "http://example.invalid")
	u.gets(403, "POST /api/runs", `{"goal": "a"}`, "Origin", "null")
	u.gets(403, "POST /new/run", "text=a", "Sec-Fetch-Site", "cross-site")
	u.gets(403, "GET /api/runs", "", "X-Forwarded-For", "192.0.2.1")
	u.gets(400, "POST /api/runs", `{}`, "Origin", u.server.URL)
	u.gets(400, "POST /new/run", "text=")
	u.Holds(u.gets(429, "POST /api/runs", `{}`).text, "--rate-limit")
	u.Holds(u.gets(429, "POST /new/run", "text=What+I+typed").text, "What I typed</textarea>")
	u.gets(200, "GET /api/runs", "")
}

func TestServeSaysWhatIsWrong(t *testing.T) {
	u := newUser(t)
	for flags, want := range map[string]string{
		"--no-auth --host=192.0.2.1": "loopback only", "--workers=2": "GitHub App", "--drain=1s": "GitHub App",
		"--no-sandbox": "GitHub App",
		"--port=http":  "must be a number", "--tls-cert=answer": "go together",
		"--tls-cert=answer --tls-key=answer": "cannot be read",
	} {
		u.Holds(u.Temper(append([]string{"serve"}, strings.Fields(flags)...)...).String(), "exit 2", want)
	}
	u.Env["TEMPER_API_KEY"] = "short"
	u.Holds(u.Temper("serve").String(), "exit 2", "could be guessed")
	u.Env["APP_ID"] = "1"
	u.Holds(u.Temper("serve", "--no-auth").String(), "exit 2", "loopback only")
}

func TestHTTPS(t *testing.T) {
	u := newUser(t)
	lender := httptest.NewTLSServer(http.NotFoundHandler())
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(u.Home, "both.pem")
	u.Write(rig.Files{
		file: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})) +
			string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	})
	u.serve("--tls-cert", file, "--tls-key", file)
	client := lender.Client()
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := client.PostForm(u.server.URL+"/signin", map[string][]string{"key": {u.key}})
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	u.Holds(u.server.URL+response.Header.Get("Set-Cookie"), "https://", "HttpOnly; Secure")
}
