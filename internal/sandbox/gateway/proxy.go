package gateway

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"

	"temper/internal/lazy"
	"temper/internal/sandbox/network"
)

func quiet() *log.Logger { return log.New(io.Discard, "", 0) }

func newServer(handler http.Handler) *http.Server {
	duplex := func(w http.ResponseWriter, r *http.Request) {
		// Else the answer's first byte closes a request that is still being passed on, and that breaks off the answer.
		_ = http.NewResponseController(w).EnableFullDuplex()
		handler.ServeHTTP(w, r)
	}
	return &http.Server{ErrorLog: quiet(), ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(duplex)}
}

// A Proxy is one way through a Gate: straight on, or through proxies of the user's. It is also an HTTP proxy.
type Proxy struct {
	gate *Gate
	next func(*url.URL) (*url.URL, error)
	// direct makes its own connections, and chained hands plain requests to the user's proxy.
	direct, chained *http.Transport
	// toMirrors has a transport for each address at which the gate stands in for a mirror.
	toMirrors map[string]func() (*http.Transport, error)
}

// Proxy returns the way that leads through the user's proxies, if any are given.
func (g *Gate) Proxy(users httpproxy.Config) *Proxy {
	p := &Proxy{gate: g, next: users.ProxyFunc()}
	p.direct = newTransport(func(ctx context.Context, _, address string) (net.Conn, error) {
		return p.dial(ctx, address)
	})
	p.chained = newTransport(nil)
	p.chained.Proxy = func(r *http.Request) (*url.URL, error) { return p.next(r.URL) }
	p.toMirrors = g.mirrors.transports(p.direct)
	return p
}

func newTransport(dial func(context.Context, string, string) (net.Conn, error)) *http.Transport {
	return &http.Transport{
		DialContext: dial, DisableCompression: true, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 32,
		IdleConnTimeout: 30 * time.Second, TLSHandshakeTimeout: time.Minute,
	}
}

// Serve serves until the listener is closed.
func (p *Proxy) Serve(l net.Listener) {
	_ = newServer(p).Serve(l)
	p.direct.CloseIdleConnections()
	p.chained.CloseIdleConnections()
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Method == http.MethodConnect:
		p.tunnel(w, r)
	case r.URL.Host == "":
		http.Error(w, "this is the sandbox's proxy", http.StatusBadRequest)
	default:
		p.forward(w, r, r.URL)
	}
}

// forward passes a request on to an origin, with the login if it is a download from a mirror.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, origin *url.URL) {
	target := *r.URL
	target.Scheme, target.Host = origin.Scheme, origin.Host
	mirror := p.gate.mirrors.loginFor(r, &target)
	through, err := p.transportTo(r.Context(), &target, mirror != nil)
	if err != nil {
		fail(w, r, err)
		return
	}
	(&httputil.ReverseProxy{
		Rewrite: func(request *httputil.ProxyRequest) {
			request.Out.URL, request.Out.Host = &target, ""
			logIn(request.Out, mirror)
		},
		ModifyResponse: func(response *http.Response) error {
			withholdLogin(response, mirror)
			return nil
		},
		Transport: through, ErrorHandler: fail, ErrorLog: quiet(),
	}).ServeHTTP(w, r)
}

func fail(w http.ResponseWriter, _ *http.Request, err error) {
	status := http.StatusBadGateway
	if errors.Is(err, ErrRefused) {
		status = http.StatusForbidden
	}
	http.Error(w, err.Error(), status)
}

func (p *Proxy) transportTo(ctx context.Context, target *url.URL, loggedIn bool) (*http.Transport, error) {
	address := hostAndPort(target)
	if target.Scheme == "https" {
		if own, found := p.toMirrors[transportKey(address, loggedIn)]; found {
			return own()
		}
		return p.direct, nil
	}
	next, err := p.next(target)
	if err != nil || next == nil {
		return p.direct, err
	}
	return p.chained, p.admitThrough(ctx, next, address)
}

func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	onward, err := p.Connect(r.Context(), r.URL.Host)
	if err != nil {
		fail(w, r, err)
		return
	}
	call, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		_ = onward.Close()
		return
	}
	fmt.Fprint(call, "HTTP/1.1 200 OK\r\n\r\n")
	_, _ = io.CopyN(onward, buffered, int64(buffered.Reader.Buffered()))
	network.Join(call, onward)
}

// Connect returns a TCP connection to an address. Where that has a mirror with a login, the gate answers in its place.
func (p *Proxy) Connect(ctx context.Context, address string) (net.Conn, error) {
	origin := p.gate.mirrors.originAt(address)
	if origin == nil {
		return p.dial(ctx, address)
	}
	if _, err := p.gate.admit(address); err != nil {
		return nil, err
	}
	return p.gate.mirrors.standIn(origin, func(w http.ResponseWriter, r *http.Request) { p.forward(w, r, origin) })
}

// dial connects to an address, through the user's own proxy if that applies.
func (p *Proxy) dial(ctx context.Context, address string) (net.Conn, error) {
	next, err := p.next(&url.URL{Scheme: "https", Host: address})
	if err != nil {
		return nil, err
	}
	if next == nil {
		return p.gate.Dial(ctx, "tcp", address)
	}
	if err := p.admitThrough(ctx, next, address); err != nil {
		return nil, err
	}
	if strings.HasPrefix(next.Scheme, "socks") {
		socks, err := proxy.FromURL(next, proxy.Direct)
		if err != nil {
			return nil, err
		}
		return socks.Dial("tcp", address)
	}
	return connectThrough(ctx, next, address)
}

// numeric matches the names that a proxy may read as an address and Go does not, such as 127.1 and 0x7f000001.
var numeric = lazy.Regexp(`(?i)(^|\.)(\d+|0x[0-9a-f]*)\.?$`)

// admitThrough is the gate's rule for an address that the user's proxy will resolve and dial.
func (p *Proxy) admitThrough(ctx context.Context, next *url.URL, address string) error {
	local, err := p.gate.admit(address)
	if local || err != nil {
		return err
	}
	name := strings.TrimSuffix((&url.URL{Host: address}).Hostname(), ".")
	leadsHere := func(name string) bool {
		// Behind a proxy, names may not resolve at all.
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		found, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", name)
		return IsLoopback(name) || slices.ContainsFunc(found, isThisMachine)
	}
	if literal, err := netip.ParseAddr(name); err == nil {
		local = isThisMachine(literal)
	} else {
		local = numeric().MatchString(name) || IsLoopback(name) || leadsHere(next.Hostname()) && leadsHere(name)
	}
	if local {
		return ErrRefused
	}
	return nil
}

// connectThrough asks an HTTP proxy for a tunnel.
func connectThrough(ctx context.Context, next *url.URL, address string) (net.Conn, error) {
	dial := new(net.Dialer).DialContext
	if next.Scheme == "https" {
		dial = new(tls.Dialer).DialContext
	}
	conn, err := dial(ctx, "tcp", hostAndPort(next))
	if err != nil {
		return nil, err
	}
	request := &http.Request{
		Method: http.MethodConnect, URL: &url.URL{Host: address}, Host: address, Header: http.Header{},
	}
	if password, _ := next.User.Password(); next.User != nil {
		login := base64.StdEncoding.EncodeToString([]byte(next.User.Username() + ":" + password))
		request.Header.Set("Proxy-Authorization", "Basic "+login)
	}
	_ = request.Write(conn) // If that fails, so does the reading.
	// The server's first bytes may follow the answer at once, and must stay in the connection.
	//nolint:bodyclose // The body is the tunnel.
	response, err := http.ReadResponse(bufio.NewReader(byteByByte{conn}), request)
	if err == nil && response.StatusCode != http.StatusOK {
		err = errors.New("your proxy answered " + response.Status)
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

type byteByByte struct{ io.Reader }

func (b byteByByte) Read(p []byte) (int, error) { return b.Reader.Read(p[:1]) }
