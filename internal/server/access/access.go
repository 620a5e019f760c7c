// Package access decides who may use the server: a program with the key, or a browser that has signed in.
//
// A sign-in link works once, and a session until it is signed out of. Neither holds the key,
// and a new key ends them all.
package access

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"
)

// A Refusal is why a request is turned away.
type Refusal struct {
	Status int
	Cause  string
	Try    string
	// Wait is how soon it is worth asking again, where a limit was reached.
	Wait time.Duration
}

func (r *Refusal) Error() string { return r.Cause }

// A Gate admits requests.
type Gate struct {
	// key returns the key as it is now. It is nil where none is needed.
	key func() (string, error)
	// These limit the requests with a key, those without one, those that start work, and wrong keys.
	admitted, anonymous, work, wrongKeys *limit
	origins                              *http.CrossOriginProtection
	sessions                             Sessions
}

// NewGate returns a gate that lets each address start work perMinute times a minute, and make 100 times as many
// other requests.
// With no key, it admits all that comes from this machine and from no other site.
func NewGate(key func() (string, error), sessions Sessions, perMinute int) *Gate {
	return &Gate{
		key: key, sessions: sessions, origins: http.NewCrossOriginProtection(),
		admitted:  newLimit(100*perMinute, time.Minute),
		anonymous: newLimit(100*perMinute, time.Minute),
		work:      newLimit(perMinute, time.Minute),
		wrongKeys: newLimit(5, 15*time.Minute),
	}
}

// NeedsKey reports whether the gate asks for one.
func (g *Gate) NeedsKey() bool { return g.key != nil }

// Screen turns away what another site has had a browser send. It is for every request, also one that needs no key.
func (g *Gate) Screen(r *http.Request) error {
	foreign := g.origins.Check(r) != nil
	if origin := r.Header.Get("Origin"); !g.NeedsKey() {
		name, _, err := net.SplitHostPort(r.Host)
		if err != nil {
			name = strings.Trim(r.Host, "[]")
		}
		// Another name may have been pointed here by DNS rebinding, and a proxy may lead from anywhere.
		proxied := r.Header.Get("Forwarded")+r.Header.Get("X-Forwarded-For")+r.Header.Get("X-Real-Ip") != ""
		if !IsLoopback(name) || proxied {
			return &Refusal{
				Status: http.StatusForbidden,
				Cause:  "without a key, this server answers only to localhost, and through no proxy",
				Try:    "start it without --no-auth",
			}
		}
		foreign = foreign || origin != "" && origin != "http://"+r.Host && origin != "https://"+r.Host
	}
	if foreign {
		return &Refusal{Status: http.StatusForbidden, Cause: "this request comes from a page of another site"}
	}
	return nil
}

// Admit returns nil for a request that has the key or a session, and is within its address's limit.
func (g *Gate) Admit(r *http.Request) error {
	refusal, share := g.Identify(r), g.admitted
	if refusal != nil {
		// Behind a proxy all clients have one address, and those without a key must not use up the user's share.
		share = g.anonymous
	}
	if err := share.take(r.RemoteAddr, "requests"); err != nil {
		return err
	}
	return refusal
}

// AdmitWork counts a request that calls a model, scans or starts a task.
func (g *Gate) AdmitWork(address string) error {
	err := g.work.take(address, "requests that start work")
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		refusal.Try += ", or raise --rate-limit"
	}
	return err
}

// Identify is Admit without the limit on requests.
func (g *Gate) Identify(r *http.Request) error {
	if !g.NeedsKey() {
		return nil
	}
	given := r.Header.Get("X-Api-Key")
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		given = cmp.Or(strings.TrimSpace(token), given)
	}
	if given != "" {
		return g.compare(r, given)
	}
	key, err := g.key()
	if err != nil {
		return err
	}
	live, err := g.liveSessions(r, key)
	if err != nil || len(live) > 0 {
		return err
	}
	return &Refusal{
		Status: http.StatusUnauthorized,
		Cause:  "this needs the key, as Authorization: Bearer KEY",
		Try:    "temper serve credentials",
	}
}

// Revoked reports whether a request that was admitted would now be refused for its key or its session.
func (g *Gate) Revoked(r *http.Request) bool {
	refusal, refused := errors.AsType[*Refusal](g.Identify(r))
	return refused && refusal.Status != http.StatusTooManyRequests
}

func (g *Gate) compare(r *http.Request, given string) error {
	const what = "wrong keys"
	key, err := g.key()
	if err != nil {
		return err
	}
	if err := g.wrongKeys.peek(r.RemoteAddr, what); err != nil {
		return err
	}
	if a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(key)); hmac.Equal(a[:], b[:]) {
		return nil
	}
	if err := g.wrongKeys.take(r.RemoteAddr, what); err != nil {
		return err
	}
	return &Refusal{
		Status: http.StatusForbidden, Cause: "that is not this server's key", Try: "temper serve credentials",
	}
}

// IsLoopback reports whether a host's name or address can only be this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
