package web

import (
	"cmp"
	"net/http"
	"strings"

	"temper/internal/lazy"
	"temper/internal/server/access"
)

type signing struct{ Next string }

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
	case s.Gate.Identify(r) == nil:
	case r.Method == http.MethodPost:
		r.Body = http.MaxBytesReader(w, r.Body, 4096)
		err = s.Gate.SignInByKey(w, r, strings.TrimSpace(r.PostFormValue("key")))
	case ticket != "":
		err = s.Gate.SignInByLink(w, r, ticket)
	}
	if seeOther(w, r, returnTo(r), err) != nil {
		show(s, w, r, page[signing]{Template: "signin", Title: "Sign in", Bare: true, Data: signing{returnTo(r)}}.failing(err))
	}
}

func (s site) signOut(w http.ResponseWriter, r *http.Request) {
	access.SignOut(w, r)
	http.Redirect(w, r, "/", http.StatusSeeOther)
}
