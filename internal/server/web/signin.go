package web

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"temper/internal/lazy"
	"temper/internal/server/access"
)

type signInData struct{ Next string }

func signInPage(r *http.Request) page[signInData] {
	return page[signInData]{Template: "signin", Title: "Sign in", Bare: true, Data: signInData{Next: returnTo(r)}}
}

var ownPage = lazy.Regexp(`^(/[a-z0-9]+)+(\?[\w=&%.+-]*)?$`)

// returnTo is the page to go to after signing in. It is always one of this site's.
func returnTo(r *http.Request) string {
	next := r.URL.RequestURI()
	if r.URL.Path == "/signin" {
		next = r.PostForm.Get("next")
		if remembered, err := r.Cookie(returnCookie); err == nil && next == "" {
			next = remembered.Value
		}
	}
	return cmp.Or(ownPage().FindString(next), "/")
}

const returnCookie = "temper_return"

// rememberReturn has a sign-in link lead to the page that a person was turned away from. What a script has asked for
// is no such page.
func rememberReturn(w http.ResponseWriter, r *http.Request) {
	if strings.Contains(r.Header.Get("Accept"), "text/html") {
		setReturn(w, returnTo(r), access.LinkLife)
	}
}

func setReturn(w http.ResponseWriter, to string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: returnCookie, Value: to, Path: "/signin", MaxAge: int(life.Seconds()), HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
	})
}

func (s site) isSignedIn(r *http.Request) bool {
	_, err := s.Gate.Identify(r)
	return err == nil
}

func (s site) signIn(w http.ResponseWriter, r *http.Request) {
	var err error
	switch ticket := r.URL.Query().Get("ticket"); {
	case !s.Gate.NeedsKey():
	case ticket != "" && r.Method != http.MethodPost:
		// The link is used up even if the browser is signed in already, because it stays in the history.
		err = s.Gate.SignInByLink(w, r, ticket)
		if err != nil && s.isSignedIn(r) {
			err = nil
		}
	case s.isSignedIn(r):
	case r.Method == http.MethodPost:
		r.Body = http.MaxBytesReader(w, r.Body, 4096)
		err = s.Gate.SignInByKey(w, r, strings.TrimSpace(r.PostFormValue("key")))
	}
	if err != nil {
		render(s, w, r, signInPage(r).withError(err))
		return
	}
	setReturn(w, "", -time.Second)
	http.Redirect(w, r, returnTo(r), http.StatusSeeOther)
}

func (s site) signOut(w http.ResponseWriter, r *http.Request) {
	if err := s.Gate.SignOut(w, r); err != nil {
		render(s, w, r, page[struct{}]{Template: "failure", Title: "Still signed in"}.withError(err))
		return
	}
	redirect(w, r, "/")
}
