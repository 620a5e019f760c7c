package access

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const sessionCookie = "temper_session"

// A purpose is what a ticket is good for.
type purpose string

const (
	link    purpose = "link"
	session purpose = "session"
)

// How long tickets last.
const (
	LinkLife    = 15 * time.Minute
	sessionLife = 30 * 24 * time.Hour
)

func seal(key string, p purpose, claim string) string {
	mac := hmac.New(sha256.New, []byte(key))
	fmt.Fprint(mac, p, " ", claim)
	return fmt.Sprintf("%s-%x", claim, mac.Sum(nil)[:16])
}

func issue(key string, p purpose, life time.Duration) string {
	return seal(key, p, strconv.FormatInt(time.Now().Add(life).Unix(), 36)+"."+rand.Text()[:6])
}

func valid(key string, p purpose, ticket string) bool {
	claim, _, _ := strings.Cut(ticket, "-")
	end, _, _ := strings.Cut(claim, ".")
	until, err := strconv.ParseInt(end, 36, 64)
	return hmac.Equal([]byte(ticket), []byte(seal(key, p, claim))) && err == nil && time.Now().Unix() < until
}

// Link returns an address that signs one browser in to the server at base, within LinkLife.
func Link(base, key string) string {
	return strings.TrimRight(base, "/") + "/signin?ticket=" + issue(key, link, LinkLife)
}

// SignInByKey starts a session, if the key is right.
func (g *Gate) SignInByKey(w http.ResponseWriter, r *http.Request, key string) error {
	err := g.compare(r, key)
	if err == nil {
		setSession(w, r, issue(key, session, sessionLife), sessionLife)
	}
	return err
}

// SignInByLink starts a session, if the ticket is that of a Link which has not been used.
func (g *Gate) SignInByLink(w http.ResponseWriter, r *http.Request, ticket string) error {
	key, err := g.key()
	if err != nil {
		return err
	}
	if err := g.strangers.take(r.RemoteAddr, "requests"); err != nil {
		return err
	}
	if valid(key, link, ticket) {
		if _, used := g.spent.LoadOrStore(ticket, true); !used {
			setSession(w, r, issue(key, session, sessionLife), sessionLife)
			return nil
		}
	}
	return &Refusal{Status: http.StatusForbidden, Cause: "this link has been used, or is too old", Try: "temper serve credentials"}
}

// SignOut has the browser forget its session.
func SignOut(w http.ResponseWriter, r *http.Request) { setSession(w, r, "", -time.Second) }

func setSession(w http.ResponseWriter, r *http.Request, ticket string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: ticket, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	})
}
