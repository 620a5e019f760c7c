package access

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"time"
)

const (
	sessionCookie = "temper_session"
	sessionLife   = 30 * 24 * time.Hour
)

// Sessions keeps who is signed in and which links are used, across restarts and for all servers that share it.
// It is given digests, never a cookie or a link.
type Sessions interface {
	StartSession(ctx context.Context, digest string, expires time.Time) error
	HasSession(ctx context.Context, digest string) (bool, error)
	EndSession(ctx context.Context, digest string) error
	UseLink(ctx context.Context, digest string, expires time.Time) (first bool, _ error)
}

// SignInByKey starts a session, if the key is right.
func (g *Gate) SignInByKey(w http.ResponseWriter, r *http.Request, key string) error {
	if _, err := g.nameOf(r, key); err != nil {
		return err
	}
	return g.startSession(w, r, key)
}

// SignInByLink starts a session, if the ticket is that of a Link which has not been used.
func (g *Gate) SignInByLink(w http.ResponseWriter, r *http.Request, ticket string) error {
	keys, err := g.keys()
	if err != nil {
		return err
	}
	if err := g.anonymous.take(r.RemoteAddr, "requests"); err != nil {
		return err
	}
	refusal := &Refusal{
		Status: http.StatusForbidden, Cause: "this link has been used, or is too old", Try: "temper serve credentials",
	}
	for _, key := range keys {
		expires, valid := checkTicket(key, ticket)
		if !valid {
			continue
		}
		first, err := g.sessions.UseLink(r.Context(), digest(key, "used link", ticket), expires)
		if err != nil {
			return fmt.Errorf("mark the link as used: %w", err)
		}
		if first {
			return g.startSession(w, r, key)
		}
	}
	return refusal
}

// SignOut ends the browser's session, so that no copy of its cookie works either.
func (g *Gate) SignOut(w http.ResponseWriter, r *http.Request) error {
	if !g.NeedsKey() {
		return nil
	}
	if err := g.endSessions(r); err != nil {
		return err
	}
	setCookie(w, r, "", -time.Second)
	return nil
}

// startSession gives the browser a new session. It ends the old one, which could no longer be signed out of.
func (g *Gate) startSession(w http.ResponseWriter, r *http.Request, key string) error {
	if err := g.endSessions(r); err != nil {
		return err
	}
	cookie := rand.Text() + keyMark(key)
	err := g.sessions.StartSession(r.Context(), sessionDigest(key, cookie), time.Now().Add(sessionLife))
	if err != nil {
		return fmt.Errorf("store the session: %w", err)
	}
	setCookie(w, r, cookie, sessionLife)
	return nil
}

func (g *Gate) endSessions(r *http.Request) error {
	live, err := g.liveSessions(r)
	if err != nil {
		return err
	}
	for _, session := range live {
		if err := g.sessions.EndSession(context.WithoutCancel(r.Context()), session.digest); err != nil {
			return fmt.Errorf("end the session: %w", err)
		}
	}
	return nil
}

// A session is known by its digest, and has the name of its key.
type session struct{ name, digest string }

// liveSessions returns those that a request's cookies are good for.
func (g *Gate) liveSessions(r *http.Request) (live []session, _ error) {
	keys, err := g.keys()
	if err != nil {
		return nil, err
	}
	// Each cookie costs a query. A browser has one for each path and domain that a server on this host has named.
	const mostCookies = 8
	cookies := r.CookiesNamed(sessionCookie)
	for _, cookie := range cookies[:min(len(cookies), mostCookies)] {
		for name, key := range keys {
			if !strings.HasSuffix(cookie.Value, keyMark(key)) {
				continue
			}
			one := session{name, sessionDigest(key, cookie.Value)}
			found, err := g.sessions.HasSession(r.Context(), one.digest)
			if err != nil {
				return nil, fmt.Errorf("look up the session: %w", err)
			}
			if found {
				live = append(live, one)
			}
		}
	}
	return live, nil
}

// keyMark ends a cookie, so that only its own key's sessions are searched.
func keyMark(key string) string { return "." + digest(key, "mark", "")[:4] }

// sessionDigest depends on the key, so that a session ends with its key.
func sessionDigest(key, cookie string) string { return digest(key, "session", cookie) }

func setCookie(w http.ResponseWriter, r *http.Request, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	})
}
