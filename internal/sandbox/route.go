package sandbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"temper/internal/egress"
	"temper/internal/proc"
	"temper/internal/sandbox/gateway"
	"temper/internal/sandbox/network"
	"temper/internal/stack/registry"
	"temper/internal/task"
)

// maxResolvers is how many of resolv.conf's servers count. The first aliases stand for those, and the rest for
// the hosts of mirrors.
const maxResolvers = 3

func (b *Box) openGate() {
	settings := b.view.settings
	rules := gateway.Rules{
		Outside: b.plan.Network != task.NetworkNone, Local: b.plan.Network == task.NetworkHost,
		Hosts:   b.plan.Hosts,
		Mirrors: settings.Mirrors, Authorities: settings.Authorities, Notice: b.plan.Notice,
	}
	for _, ecosystem := range b.plan.Stacks.Ecosystems() {
		rules.Registries = append(rules.Registries, ecosystem.Hosts...)
	}
	b.gate = gateway.NewGate(rules)
	b.direct = b.gate.Proxy(httpproxy.Config{})
	for _, mirror := range settings.Mirrors {
		name := mirror.Scope.Hostname()
		needsAlias := net.ParseIP(name) == nil && gateway.IsHost(name) && !gateway.IsLoopback(name)
		if needsAlias && !slices.Contains(b.mirrorHosts, name) {
			b.mirrorHosts = append(b.mirrorHosts, name)
		}
	}
}

// dial connects for the private network.
func (b *Box) dial(ctx context.Context, kind string, to netip.AddrPort) (net.Conn, error) {
	address := to.String()
	if n, found := network.AliasNumber(to.Addr()); found && n < maxResolvers {
		// They are read anew, as a laptop may have moved to another network.
		const dns = 53
		servers, _ := resolvers()
		if n < len(servers) && to.Port() == dns && kind != "ping" && b.plan.Network == task.NetworkPrivate {
			return new(net.Dialer).DialContext(ctx, kind, net.JoinHostPort(servers[n], strconv.Itoa(dns)))
		}
		return nil, gateway.ErrRefused
	} else if found && n-maxResolvers < len(b.mirrorHosts) {
		address = net.JoinHostPort(b.mirrorHosts[n-maxResolvers], strconv.Itoa(int(to.Port())))
	} else if found {
		return nil, gateway.ErrRefused
	}
	return b.connect(ctx, kind, address)
}

func (b *Box) connect(ctx context.Context, kind, address string) (net.Conn, error) {
	if kind == "tcp" {
		return b.direct.Connect(ctx, address)
	}
	return b.gate.Dial(ctx, kind, address)
}

// resolvers returns the host's name servers, and the lines of resolv.conf that say how to ask them.
func resolvers() (servers, options []string) {
	for line := range strings.Lines(string(registry.Read(resolvConf))) {
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case words[0] == "nameserver" && len(servers) < maxResolvers:
			servers = append(servers, words[1])
		case words[0] == "search" || words[0] == "domain" || words[0] == "options":
			options = append(options, strings.Join(words, " "))
		}
	}
	if servers == nil {
		servers = []string{"127.0.0.1"}
	}
	return servers, options
}

const resolvConf, hostsFile = "/etc/resolv.conf", "/etc/hosts"

// nameFiles returns the files by which programs on the private network look names up. The host's resolvers may be on
// its loopback, and a mirror's name must lead to the gate, so both get aliases.
func (b *Box) nameFiles(linked bool) map[string][]byte {
	servers, lines := resolvers()
	for n := range servers {
		alias, _ := network.Alias(n)
		lines = append(lines, "nameserver "+alias.String())
	}
	var hosts []byte
	for n, name := range b.mirrorHosts {
		if alias, ok := network.Alias(maxResolvers + n); ok && linked {
			hosts = fmt.Appendf(hosts, "%s %s\n", alias, name)
		}
	}
	// Programs listen at the address of their machine's name, which must be one that the box has.
	own, _ := os.Hostname()
	if b.plan.Backend == task.SandboxDocker {
		own = containerName
	}
	users, named := registry.Read(hostsFile), false
	for line := range strings.Lines(string(users)) {
		named = named || strings.HasPrefix(line, "127.") && slices.Contains(strings.Fields(line), own)
	}
	if !named {
		hosts = fmt.Appendf(hosts, "127.0.1.1 %s\n", own)
	}
	return map[string][]byte{resolvConf: []byte(strings.Join(lines, "\n") + "\n"), hostsFile: append(hosts, users...)}
}

// route opens the ways out of a box that has started, and writes the settings that lead its tools to them.
// With a link, connections reach the gate by themselves. Without one, tools must be told of a proxy.
func (b *Box) route(linked bool) error {
	if err := b.openLoopback(); err != nil {
		return err
	}
	authority, err := b.gate.Authority()
	if err != nil {
		return err
	}
	route := registry.Route{Authority: authority}
	users := egress.Proxies(b.plan.Env)
	cutOff := b.plan.Network == task.NetworkNone || b.plan.Network == task.NetworkPrivate && !linked
	mustUse := cutOff || !linked && len(b.gate.Logins()) > 0
	if mustUse || users.HTTPProxy+users.HTTPSProxy != "" {
		proxy, err := b.serveProxy(users)
		if err != nil {
			return err
		}
		b.view.proxies = proxyVariables(proxy, users, mustUse)
		if mustUse {
			route.Gateway = proxy
		}
	}
	served := map[string]string{}
	route.Through = func(next string) string {
		if served[next] == "" && err == nil {
			served[next], err = b.serveProxy(httpproxy.Config{
				HTTPProxy: next, HTTPSProxy: next, NoProxy: users.NoProxy,
			})
		}
		return served[next]
	}
	settings := b.view.translate(route)
	if err != nil {
		return err
	}
	for _, path := range settings.Unreadable {
		b.plan.Notice(path + " cannot be parsed, so the sandbox lacks what it says")
	}
	if b.plan.Network == task.NetworkPrivate {
		maps.Copy(settings.Covers, b.nameFiles(linked))
	}
	if err := b.view.writeSettings(settings); err != nil {
		return fmt.Errorf("write the sandbox's settings: %w", err)
	}
	return nil
}

// openLoopback forwards the ports of the host's loopback that the user has allowed, or has a mirror at.
func (b *Box) openLoopback() error {
	for _, address := range b.gate.Loopback() {
		err := b.forward(address, func(ctx context.Context, kind string) (net.Conn, error) {
			return b.connect(ctx, kind, address)
		})
		// A port below 1024 may not be had inside, and is then open through the proxy alone.
		if problem, broken := errors.AsType[*task.Problem](err); broken {
			return problem
		}
	}
	return nil
}

// serveProxy returns the address inside of an HTTP proxy that leads through the gate, and then through the user's.
func (b *Box) serveProxy(users httpproxy.Config) (string, error) {
	listener, err := b.listen(0)
	if err != nil {
		return "", err
	}
	go b.gate.Proxy(users).Serve(listener)
	return "http://" + listener.Addr().String(), nil
}

// proxyVariables name the gate's proxy in place of each of the user's, which may hold a login or lead to loopback.
func proxyVariables(proxy string, users httpproxy.Config, forAll bool) proc.Env {
	const loopback = "localhost,127.0.0.1,::1"
	env := proc.Env{"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "ALL_PROXY": proxy, "NO_PROXY": loopback}
	if !forAll {
		env["ALL_PROXY"], env["NO_PROXY"] = "", strings.TrimSuffix(loopback+","+users.NoProxy, ",")
		for name, own := range map[string]string{"HTTP_PROXY": users.HTTPProxy, "HTTPS_PROXY": users.HTTPSProxy} {
			if own == "" {
				env[name] = ""
			}
		}
		if users.NoProxy == "*" {
			env["NO_PROXY"] = "*"
		}
	}
	for name, value := range env.With(nil) {
		env[strings.ToLower(name)] = value
	}
	return env
}
