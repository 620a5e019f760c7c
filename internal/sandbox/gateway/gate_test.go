package gateway

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"temper/internal/stack/registry"
)

func mirrorAt(t *testing.T, scope, token string) registry.Mirror {
	t.Helper()
	parsed, err := url.Parse(scope)
	if err != nil {
		t.Fatal(err)
	}
	return registry.Mirror{Scope: parsed, Login: registry.Authorization("", token), AccountPaths: []string{"**/auth/*"}}
}

func TestOnlyNamedHostsAndPortsAreAllowed(t *testing.T) {
	committed := mirrorAt(t, "https://project.example/", "")
	committed.FromProject = true
	gate := NewGate(Rules{
		Hosts:      []string{"One.example", "*.two.example", "db.example:5432", "localhost:6379", Registries},
		Registries: []string{"pypi.org"}, Notice: func(string) {},
		Mirrors: []registry.Mirror{mirrorAt(t, "https://mirror.example:8443/npm/", ""), committed},
	})
	for address, want := range map[string]bool{
		"one.example:80": true, "ONE.example:443": true, "one.example:22": false, "a.one.example:80": false,
		"none.example:80": false, "a.b.two.example:443": true, "two.example:80": false, "nottwo.example:80": false,
		"two.example.other:80": false, "db.example:5432": true, "db.example:80": false, "pypi.org:443": true,
		"registries:80": false, "": false, "[::1]:6379": true, "localhost:80": false, "other.example:6379": false,
		"mirror.example:8443": true, "mirror.example:443": false, "project.example:443": false,
	} {
		if _, err := gate.admit(address); (err == nil) != want {
			t.Errorf("%q: %v", address, err)
		}
	}
}

func TestWhichRequestsGetWhichLogin(t *testing.T) {
	all := newMirrors(Rules{Mirrors: []registry.Mirror{
		mirrorAt(t, "https://a.example/npm/team/", "team"), mirrorAt(t, "https://a.example/npm/", "old"),
		mirrorAt(t, "https://a.example/npm/", "npm"), mirrorAt(t, "https://a.example/public/", ""),
		mirrorAt(t, "http://localhost:4873/", "local"),
	}})
	for address, want := range map[string]string{
		"https://a.example/npm/lib": "npm", "https://A.example:443/npm/@scope%2flib": "npm",
		"https://a.example/npm":          "npm",
		"https://a.example/npm/team/lib": "team", "https://a.example/npm/teams": "npm",
		"http://127.0.0.1:4873/x": "local",

		"http://a.example/npm/lib": "", "http://a.example:443/npm/lib": "", "https://a.example:8443/npm/lib": "",
		"https://b.a.example/npm/lib": "", "https://a.example/npm2/lib": "", "https://a.example/public/lib": "",
		"https://a.example/npm/../x": "", "https://a.example/npm/%2E%2e/x": "", "https://a.example/npm/..;/x": "",
		"https://a.example/npm/%252e%252e/x": "", "https://a.example/npm/..%5cx": "",
		"https://a.example/npm/Auth/me/":           "",
		"https://a.example/npm/lib?_method=DELETE": "", "http://localhost:4874/x": "",
	} {
		for _, method := range []string{
			http.MethodGet, http.MethodHead, http.MethodPut, http.MethodPost, http.MethodTrace,
		} {
			request, got := httptest.NewRequest(method, address, nil), ""
			if mirror := all.loginFor(request, request.URL); mirror != nil {
				got = mirror.Header.Get("Authorization")
			}
			download := method == http.MethodGet || method == http.MethodHead
			if download && got != want || !download && got != "" {
				t.Errorf("%s %s gets the login %q", method, address, got)
			}
		}
	}
}
