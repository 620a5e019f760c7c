package gateway

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"temper/internal/lazy"
	"temper/internal/stack/registry"
)

// mirrors stands in for the mirrors that have a login. Tools keep the real address, and get a certificate for it
// from an authority that only this sandbox trusts, and whose key is never stored.
type mirrors struct {
	all, withLogin []registry.Mirror
	roots          func() *x509.CertPool
	identity       func() (identity, error)
}

type identity struct {
	authority []byte
	server    tls.Certificate
}

func newMirrors(rules Rules) *mirrors {
	m := &mirrors{all: rules.Mirrors}
	m.withLogin = slices.DeleteFunc(slices.Clone(m.all), func(one registry.Mirror) bool { return !one.Given() })
	m.identity = sync.OnceValues(func() (identity, error) { return newIdentity(m.secureHosts()) })
	m.roots = sync.OnceValue(func() *x509.CertPool {
		pool, err := x509.SystemCertPool()
		if err != nil {
			pool = x509.NewCertPool()
		}
		for _, trusted := range rules.Authorities {
			pool.AppendCertsFromPEM(trusted())
		}
		return pool
	})
	return m
}

func (m *mirrors) secureHosts() (names []string) {
	for _, one := range m.withLogin {
		if one.Scope.Scheme == "https" && !slices.Contains(names, one.Scope.Hostname()) {
			names = append(names, one.Scope.Hostname())
		}
	}
	return names
}

// Authority returns the PEM certificate that the sandbox's tools must trust, or nil if there is no need.
func (g *Gate) Authority() ([]byte, error) {
	if len(g.mirrors.secureHosts()) == 0 {
		return nil, nil
	}
	made, err := g.mirrors.identity()
	return made.authority, err
}

// Logins returns the addresses at which the gate adds a login, where the rules let the sandbox go.
func (g *Gate) Logins() (addresses []string) {
	for _, one := range g.mirrors.withLogin {
		if address := hostAndPort(one.Scope); !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// newIdentity makes an authority, and one certificate for all the names.
func newIdentity(names []string) (identity, error) {
	from, until := time.Now().Add(-time.Hour), time.Now().AddDate(0, 6, 0)
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Temper sandbox " + rand.Text()[:8]}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}
	server := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Temper gateway"}, NotBefore: from, NotAfter: until,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, name := range names {
		if address := net.ParseIP(name); address != nil {
			server.IPAddresses = append(server.IPAddresses, address)
		} else {
			server.DNSNames = append(server.DNSNames, name)
		}
	}
	root, err := issue(authority, nil)
	if err != nil {
		return identity{}, fmt.Errorf("make the gateway's authority: %w", err)
	}
	leaf, err := issue(server, &root)
	if err != nil {
		return identity{}, fmt.Errorf("make a certificate for %s: %w", strings.Join(names, ", "), err)
	}
	return identity{pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate[0]}), leaf}, nil
}

// issue makes a certificate with a new key. Without an issuer, it signs itself.
func issue(template *x509.Certificate, issuer *tls.Certificate) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}

// sameAddress reports whether two hosts with ports are one. The names of loopback are.
func sameAddress(a, b string) bool {
	first, second := url.URL{Host: a}, url.URL{Host: b}
	return strings.EqualFold(a, b) || IsLoopback(a) && IsLoopback(b) && first.Port() == second.Port()
}

// originAt returns the scheme and host of a mirror with a login at an address, or nil.
func (m *mirrors) originAt(address string) *url.URL {
	for _, one := range m.withLogin {
		if sameAddress(hostAndPort(one.Scope), address) {
			return &url.URL{Scheme: one.Scope.Scheme, Host: one.Scope.Host}
		}
	}
	return nil
}

// standIn returns a connection whose requests go to a handler.
func (m *mirrors) standIn(origin *url.URL, handle http.HandlerFunc) (net.Conn, error) {
	client, server := net.Pipe()
	if origin.Scheme == "https" {
		made, err := m.identity()
		if err != nil {
			return nil, err
		}
		server = tls.Server(server, &tls.Config{Certificates: []tls.Certificate{made.server}})
	}
	go func() { _ = newServer(handle).Serve(&singleConnListener{conn: server}) }()
	return client, nil
}

// singleConnListener is a listener that has a single connection.
// A server goes on with that after the listener has ended.
type singleConnListener struct {
	conn  net.Conn
	taken bool
}

func (l *singleConnListener) Accept() (net.Conn, error) {
	if l.taken {
		return nil, net.ErrClosed
	}
	l.taken = true
	return l.conn, nil
}

func (*singleConnListener) Close() error     { return nil }
func (l *singleConnListener) Addr() net.Addr { return l.conn.LocalAddr() }

func transportKey(address string, loggedIn bool) string { return fmt.Sprint(address, " ", loggedIn) }

// transports returns copies of a transport that trust what the user's tools do. A client certificate is a login
// too, so each address has one that shows it and one that does not.
func (m *mirrors) transports(base *http.Transport) map[string]func() (*http.Transport, error) {
	all := map[string]func() (*http.Transport, error){}
	for _, mirror := range m.withLogin {
		address := hostAndPort(mirror.Scope)
		for _, loggedIn := range []bool{false, true} {
			all[transportKey(address, loggedIn)] = sync.OnceValues(func() (t *http.Transport, err error) {
				t = base.Clone()
				t.TLSClientConfig, err = m.clientConfig(address, loggedIn)
				return t, err
			})
		}
	}
	return all
}

func (m *mirrors) clientConfig(address string, loggedIn bool) (*tls.Config, error) {
	config := &tls.Config{RootCAs: m.roots()}
	for _, one := range m.all {
		if hostAndPort(one.Scope) != address {
			continue
		}
		config.InsecureSkipVerify = config.InsecureSkipVerify || one.Insecure
		if loggedIn && len(one.KeyPair) > 0 {
			pair, err := tls.X509KeyPair(one.KeyPair, one.KeyPair)
			if err != nil {
				return nil, fmt.Errorf("read your client certificate for %s: %w", address, err)
			}
			config.Certificates = []tls.Certificate{pair}
		}
	}
	return config, nil
}

// ambiguousPath matches a decoded path that a server may read as leading somewhere else than it seems to.
var ambiguousPath = lazy.Regexp(`(?i)/\.\.?(/|$)|//|[\\;\x00-\x1f]|%(2e|2f|5c|25)`)

// loginFor returns the mirror whose login a request gets, or nil. Only a download gets one, so nothing can be
// published or deleted with it. Each request is judged alone, so a redirect elsewhere gets none.
func (m *mirrors) loginFor(r *http.Request, target *url.URL) (found *registry.Mirror) {
	download := (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.ContentLength == 0 &&
		!target.Query().Has("_method") && !strings.Contains(target.RawQuery, ";")
	if !download || ambiguousPath().MatchString(target.Path) {
		return nil
	}
	for i, one := range m.withLogin {
		if one.Scope.Scheme != target.Scheme || !sameAddress(hostAndPort(one.Scope), hostAndPort(target)) {
			continue
		}
		if slices.ContainsFunc(one.AccountPaths, func(pattern string) bool {
			return doublestar.MatchUnvalidated(pattern, strings.ToLower(strings.Trim(target.Path, "/")))
		}) {
			return nil
		}
		if strings.HasPrefix(target.Path+"/", one.Scope.Path) && (found == nil || outranks(one, *found)) {
			found = &m.withLogin[i]
		}
	}
	return found
}

// outranks reports whether a later mirror takes the place of an earlier one. A certificate alone replaces no token.
func outranks(later, earlier registry.Mirror) bool {
	onlyCertificate := func(m registry.Mirror) bool { return len(m.Header) == 0 && m.Query == "" }
	return onlyCertificate(earlier) || !onlyCertificate(later) && len(later.Scope.Path) >= len(earlier.Scope.Path)
}

// logIn adds a mirror's login to a request, and takes out the headers that could have it read as another request.
func logIn(request *http.Request, mirror *registry.Mirror) {
	if mirror == nil {
		return
	}
	maps.DeleteFunc(request.Header, func(name string, _ []string) bool {
		return strings.HasPrefix(name, "X-") ||
			slices.Contains([]string{"Authorization", "Cookie", "Connection", "Upgrade", "Http2-Settings"}, name)
	})
	maps.Copy(request.Header, mirror.Header)
	if mirror.Query != "" {
		request.URL.RawQuery = strings.TrimSuffix(mirror.Query+"&"+request.URL.RawQuery, "&")
	}
}

// withholdLogin takes out of a mirror's answer what may be as good as the login: a session's cookie, a header that
// repeats it, and the page of an error, which may show the request.
func withholdLogin(response *http.Response, mirror *registry.Mirror) {
	if mirror == nil {
		return
	}
	secrets := []string{mirror.Query}
	for _, values := range mirror.Header {
		secrets = append(secrets, values[0][strings.LastIndex(values[0], " ")+1:])
	}
	const shortestSecret = 8
	maps.DeleteFunc(response.Header, func(name string, values []string) bool {
		return name == "Set-Cookie" || slices.ContainsFunc(secrets, func(secret string) bool {
			return len(secret) >= shortestSecret && strings.Contains(strings.Join(values, " "), secret)
		})
	})
	if response.StatusCode >= http.StatusBadRequest {
		_ = response.Body.Close()
		response.Body = io.NopCloser(strings.NewReader("the mirror answered " + response.Status + "\n"))
		response.ContentLength = -1
		response.Header.Set("Content-Type", "text/plain")
		response.Header.Del("Content-Length")
		response.Header.Del("Content-Encoding")
	}
}
