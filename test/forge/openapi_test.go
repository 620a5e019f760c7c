//go:build tools

package forge

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestRequestsThatDifferFromTheDescriptionAreFaults(t *testing.T) {
	w := newWorld(t, Options{})
	w.ask(w.bot, 200, "GET /repos/acme/shop/pulls?state=merged", "")
	w.wantFault("parameter state")
	w.ask(w.bot, 200, "GET /repos/acme/shop/pulls?per_page=many", "")
	w.wantFault("parameter per_page")
	w.ask(w.bot, 200, "GET /repos/acme/shop/pulls?author=dev", "")
	w.wantFault("unknown parameter author")
	w.ask(w.bot, 201, "POST /repos/acme/shop/labels", `{"name":"a","colour":"ffffff"}`)
	w.wantFault("unknown field colour")
	w.ask(w.bot, 422, "POST /repos/acme/shop/labels", `{}`)
	w.wantFault("required")
}

func TestRepliesThatDifferFromTheDescriptionAreFaults(t *testing.T) {
	w := newWorld(t, Options{})
	for field, value := range map[string]any{"id": "one", "clone_url": nil, "owner": object{"login": "acme"}} {
		c := &call{
			Server: w.Server, request: httptest.NewRequest("GET", "/api/v3/repos/acme/shop", nil),
			out: &recorder{header: http.Header{}},
		}
		c.send(ok(w.shop.show().set(0, "network_count", "subscribers_count").set(value, field)))
		if got := w.description.compare(c.route(), c); len(got) != 1 || !strings.Contains(got[0], "/"+field) {
			t.Errorf("a wrong %s gave %q", field, got)
		}
	}
}
