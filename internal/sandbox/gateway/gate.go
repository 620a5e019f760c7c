// Package gateway is the ways out of a sandbox, all of which run on the host: a Gate that decides on each
// connection and adds mirrors' logins, and a Gateway to the model, which holds the key and the budget.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"syscall"

	"temper/internal/lazy"
	"temper/internal/stack/registry"
)

// Registries is the name that stands for the common package registries, and the user's mirrors.
const Registries = "registries"

var hostPattern = lazy.Regexp(`^(\*\.)?([\w-]+(\.[\w-]+)*|\[[0-9a-fA-F:]+\])(:\d{1,5})?$`)

// IsHost reports whether the text is HOST or *.DOMAIN, with or without a port.
func IsHost(text string) bool { return hostPattern().MatchString(text) }

// IsLoopback reports whether a host, with or without a port, is localhost or a loopback address.
func IsLoopback(host string) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	address, err := netip.ParseAddr(name)
	return name == "localhost" || strings.HasSuffix(name, ".localhost") || err == nil && address.IsLoopback()
}

// ClosesNetwork reports whether allowing these hosts means allowing no others. Ports on loopback only add.
func ClosesNetwork(hosts []string) bool {
	return slices.ContainsFunc(hosts, func(host string) bool { return !IsLoopback(host) })
}

// Rules say where a sandbox may connect.
type Rules struct {
	// Outside opens every other machine, and Local this one.
	Outside, Local bool
	// Hosts are open in any case. One without a port is open on 80 and 443.
	Hosts []string
	// Registries are the hosts that the name Registries stands for, besides the Mirrors.
	Registries []string
	// Mirrors are open with Outside or Registries.
	Mirrors []registry.Mirror
	// Authorities return the certificates that the user's tools trust besides the system's, as PEM.
	Authorities []func() []byte
	// Notice is told of each of the first few hosts that are refused.
	Notice func(string)
}

// A Gate connects a sandbox to what its Rules allow.
type Gate struct {
	rules Rules
	// open has the allowed hosts, each with a port.
	open    []*url.URL
	mirrors *mirrors

	mu      sync.Mutex
	refused []string
}

// NewGate returns a gate that holds nothing until it is used.
func NewGate(rules Rules) *Gate {
	g := &Gate{rules: rules, mirrors: newMirrors(rules)}
	hosts := slices.DeleteFunc(slices.Clone(rules.Hosts), func(host string) bool { return host == Registries })
	registries := len(hosts) < len(rules.Hosts)
	if registries {
		hosts = append(hosts, rules.Registries...)
	}
	for _, m := range rules.Mirrors {
		if (registries || rules.Outside) && !m.FromProject {
			hosts = append(hosts, hostAndPort(m.Scope))
		}
	}
	for _, host := range hosts {
		parsed := &url.URL{Host: strings.ToLower(host)}
		ports := []string{parsed.Port()}
		if parsed.Port() == "" {
			ports = []string{"80", "443"}
		}
		for _, port := range ports {
			g.open = append(g.open, &url.URL{Host: net.JoinHostPort(parsed.Hostname(), port)})
		}
	}
	return g
}

// hostAndPort returns where an HTTP address leads.
func hostAndPort(address *url.URL) string {
	port := address.Port()
	if port == "" && address.Scheme == "https" {
		port = "443"
	} else if port == "" {
		port = "80"
	}
	return net.JoinHostPort(strings.ToLower(address.Hostname()), port)
}

// Loopback returns the open addresses that are on the host's loopback.
func (g *Gate) Loopback() []string {
	var addresses []string
	for _, open := range g.open {
		if IsLoopback(open.Host) && !slices.Contains(addresses, open.Host) {
			addresses = append(addresses, open.Host)
		}
	}
	return addresses
}

// ErrRefused is the error for a connection that the rules do not allow.
var ErrRefused = errors.New("the sandbox may not reach that")

// admit returns ErrRefused for an address that is not allowed by its name. Else it reports whether the address may
// turn out to be this machine.
func (g *Gate) admit(address string) (local bool, err error) {
	asked := url.URL{Host: strings.ToLower(address)}
	name, allowed := asked.Hostname(), g.rules.Outside
	for _, open := range g.open {
		if open.Port() != asked.Port() {
			continue
		}
		domain, wild := strings.CutPrefix(open.Hostname(), "*")
		if name == domain && !wild || IsLoopback(open.Host) && (IsLoopback(address) || g.rules.Outside) {
			return true, nil
		}
		allowed = allowed || wild && strings.HasSuffix(name, domain)
	}
	if !allowed {
		return false, g.refuse(address)
	}
	return g.rules.Local, nil
}

// Dial connects without a proxy. The kind is tcp, udp or ping.
func (g *Gate) Dial(ctx context.Context, kind, address string) (net.Conn, error) {
	local, err := g.admit(address)
	if err != nil {
		return nil, err
	}
	if kind == "ping" {
		return dialPing(address)
	}
	// The address is judged once it is resolved, so no name or spelling leads around the rule.
	dialer := net.Dialer{Control: func(_, resolved string, socket syscall.RawConn) error {
		to, err := netip.ParseAddrPort(resolved)
		if local || err != nil {
			return err
		}
		if isThisMachine(to.Addr()) {
			return g.refuseLocal(kind, to.Port())
		}
		// A broadcast would reach this machine too.
		return socket.Control(func(fd uintptr) {
			_ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_BROADCAST, 0)
		})
	}}
	name, port, _ := net.SplitHostPort(address)
	if !IsLoopback(address) || net.ParseIP(name) != nil {
		return dialer.DialContext(ctx, kind, address)
	}
	// Whatever /etc/hosts says, localhost is both.
	if conn, err := dialer.DialContext(ctx, kind, "127.0.0.1:"+port); err == nil {
		return conn, nil
	}
	return dialer.DialContext(ctx, kind, "[::1]:"+port)
}

// refuse tells of each of the first few hosts once, and returns ErrRefused.
func (g *Gate) refuse(address string) error {
	const mostNotices = 10
	g.mu.Lock()
	defer g.mu.Unlock()
	host := strings.TrimSuffix(strings.TrimSuffix(address, ":443"), ":80")
	if IsHost(host) && len(g.refused) < mostNotices && !slices.Contains(g.refused, host) {
		g.refused = append(g.refused, host)
		g.rules.Notice(refusal(host))
	}
	return ErrRefused
}

func refusal(host string) string {
	return fmt.Sprintf("the sandbox refused a connection to %s (to permit it: --allow-host %[1]s)", host)
}

// refuseLocal is refuse for a port of this machine. Only one on which something listens is worth telling of.
func (g *Gate) refuseLocal(kind string, port uint16) error {
	if kind == "tcp" {
		g.Missed([]uint16{port})
	}
	return ErrRefused
}

// Missed is told of loopback ports that a command tried in vain. For those on which the host listens, it says which
// flag opens them, and returns those lines.
func (g *Gate) Missed(ports []uint16) (lines []string) {
	if len(ports) == 0 {
		return nil
	}
	for _, port := range listening() {
		if address := fmt.Sprint("localhost:", port); slices.Contains(ports, port) {
			_ = g.refuse(address)
			lines = append(lines, refusal(address))
		}
	}
	return lines
}
