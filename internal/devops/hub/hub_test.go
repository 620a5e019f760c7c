package hub

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestARedirectToAnotherServerLeavesTheTokenBehind(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `[{"name": %q}]`, r.Header.Get("Authorization"))
	}))
	defer elsewhere.Close()
	home := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusFound))
	defer home.Close()
	found, err := Service{Address: home.URL, Token: "dummy"}.Search(t.Context(), "a", 1)
	if err != nil || len(found) != 1 || found[0].Name != "" {
		t.Errorf("%+v: %v", found, err)
	}
}
