package web

import (
	"cmp"
	"net/http"
	"strings"

	"temper/internal/lazy"
)

type signInData struct{ Next string }

func signInPage(r *http.Request) page[signInData] {
	return page[signInData]{Template: "signin", Title: "Sign in", Bare: true, Data: signInData{Next: returnTo(r)}}
}

var ownPage = lazy.Regexp(`^(/[a-z0-9]+)+$`)

// returnTo is the page to go to after signing in. It is always one of this site's.
func returnTo(r *http.Request) string {
	next := r.PostForm.Get("next")
	if r.Method == http.MethodGet && r.URL.Path != "/signin" {
		next = r.URL.Path
	}
	return cmp.Or(ownPage().FindString(next), "/")
}

func (s site) signIn(w http.ResponseWriter, r *http.Request) {
	var err error
	switch ticket := r.URL.Query().Get("ticket"); {
	case !s.Gate.NeedsKey():
	case ticket != "" && r.Method != http.MethodPost:
		// The link is used up even if the browser is signed in already, because it stays in the history.
		err = s.Gate.SignInByLink(w, r, ticket)
		if err != nil && s.Gate.Identify(r) == nil {
			err = nil
		}
	case s.Gate.Identify(r) == nil:
	case r.Method == http.MethodPost:
		r.Body = http.MaxBytesReader(w, r.Body, 4096)
		err = s.Gate.SignInByKey(w, r, strings.TrimSpace(r.PostFormValue("key")))
	}
	if err != nil {
		render(s, w, r, signInPage(r).withError(err))
		return
	}
	redirect(w, r, returnTo(r))
}

func (s site) signOut(w http.ResponseWriter, r *http.Request) {
	if err := s.Gate.SignOut(w, r); err != nil {
		render(s, w, r, page[struct{}]{Template: "failure", Title: "Still signed in"}.withError(err))
		return
	}
	redirect(w, r, "/")
}
