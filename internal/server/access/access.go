// Package access decides who may use the server: a program with a key, or a browser that has signed in.
//
// A sign-in link works once, and a session until it is signed out of. Each is made with one key and does not hold it.
// It has that key's name, and ends with that key.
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

// Keys returns the keys that work now, by their names. The server's own has none.
type Keys func() (map[string]string, error)

// A Gate admits requests.
type Gate struct {
	// keys is nil where none is needed.
	keys Keys
	// These limit the requests with a key, those without one, those that start work, and wrong keys.
	admitted, anonymous, work, wrongKeys *limit
	origins                              *http.CrossOriginProtection
	sessions                             Sessions
}

// NewGate returns a gate that lets each address start work perMinute times a minute, and make 100 times as many
// other requests.
// With no key, it admits all that comes from this machine and from no other site.
func NewGate(keys Keys, sessions Sessions, perMinute int) *Gate {
	return &Gate{
		keys: keys, sessions: sessions, origins: http.NewCrossOriginProtection(),
		admitted:  newLimit(100*perMinute, time.Minute),
		anonymous: newLimit(100*perMinute, time.Minute),
		work:      newLimit(perMinute, time.Minute),
		wrongKeys: newLimit(5, 15*time.Minute),
	}
}

// NeedsKey reports whether the gate asks for one.
func (g *Gate) NeedsKey() bool { return g.keys != nil }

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

// Admit returns the name of a request's key, if it has that key or a session of it, and is within its address's limit.
func (g *Gate) Admit(r *http.Request) (name string, _ error) {
	name, refusal := g.Identify(r)
	share := g.admitted
	if refusal != nil {
		// Behind a proxy all clients have one address, and those without a key must not use up the user's share.
		share = g.anonymous
	}
	if err := share.take(r.RemoteAddr, "requests"); err != nil {
		return "", err
	}
	return name, refusal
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
func (g *Gate) Identify(r *http.Request) (name string, _ error) {
	if !g.NeedsKey() {
		return "", nil
	}
	given := r.Header.Get("X-Api-Key")
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		given = cmp.Or(strings.TrimSpace(token), given)
	}
	if given != "" {
		return g.nameOf(r, given)
	}
	live, err := g.liveSessions(r)
	if err != nil {
		return "", err
	}
	if len(live) > 0 {
		return live[0].name, nil
	}
	return "", &Refusal{
		Status: http.StatusUnauthorized,
		Cause:  "this needs the key, as Authorization: Bearer KEY",
		Try:    "temper serve credentials",
	}
}

// Revoked reports whether a request that was admitted would now be refused for its key or its session.
func (g *Gate) Revoked(r *http.Request) bool {
	_, err := g.Identify(r)
	refusal, refused := errors.AsType[*Refusal](err)
	return refused && refusal.Status != http.StatusTooManyRequests
}

// nameOf returns the name of a key, and fails if it is none of the server's.
func (g *Gate) nameOf(r *http.Request, given string) (string, error) {
	const what = "wrong keys"
	keys, err := g.keys()
	if err != nil {
		return "", err
	}
	if err := g.wrongKeys.peek(r.RemoteAddr, what); err != nil {
		return "", err
	}
	for name, key := range keys {
		if a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(key)); hmac.Equal(a[:], b[:]) {
			return name, nil
		}
	}
	if err := g.wrongKeys.take(r.RemoteAddr, what); err != nil {
		return "", err
	}
	return "", &Refusal{
		Status: http.StatusForbidden, Cause: "that is not this server's key", Try: "temper serve credentials",
	}
}

// IsLoopback reports whether a host's name or address can only be this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
