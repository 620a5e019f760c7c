//go:build tools

package sandbox

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"temper/internal/sandbox/network"
	"temper/internal/task"
	"temper/test/rig"
)

// asEveryone runs a test in both back ends, and in the native one also for an ordinary user.
func asEveryone(t *testing.T, test func(u *user, here, there machine)) {
	t.Helper()
	t.Parallel()
	for _, who := range []string{"native root", "native ordinary", "docker root"} {
		t.Run(who, func(t *testing.T) {
			u := newUser(t, strings.Fields(who)[0], nil)
			here, there := u.moveToOwnMachine()
			if strings.HasSuffix(who, "ordinary") {
				u.becomeOrdinary()
			}
			test(u, here, there)
		})
	}
}

func (u *user) allWorked(r rig.Result, commands []string) {
	u.t.Helper()
	if report := u.left(r, "report"); strings.Count(report, "could: ") != len(commands) {
		u.t.Errorf("all %d should have worked:\n%s", len(commands), report)
	}
}

// python returns a command that runs statements with the socket module's names at hand.
func python(format string, args ...any) string {
	return `python3 -c 'from socket import *; setdefaulttimeout(20); ` + fmt.Sprintf(format, args...) + `'`
}

// echo sends back all that a caller sends, once that has ended.
func echo(l net.Listener) {
	for {
		call, err := l.Accept()
		if err != nil {
			return
		}
		go func() {
			defer call.Close()
			all, _ := io.ReadAll(call)
			_, _ = call.Write(all)
		}()
	}
}

func TestEveryProtocolGetsOut(t *testing.T) {
	asEveryone(t, func(u *user, _, there machine) {
		there.serve(":80")
		go echo(there.listen(":7"))
		there.answerDatagrams(":7", func(data []byte) []byte { return data })
		works := []string{
			"curl -sf http://far.test", "curl -sf http://[" + thereIPv6 + "]",
			`test -z "$HTTP_PROXY$HTTPS_PROXY"`, `! grep -v '0000000000000000$' /proc/self/status | grep ^Cap`,
			python(`s = socket(); s.bind((gethostname(), 0)); s.listen(); create_connection(s.getsockname())`),
			python(`assert socket().connect_ex((%q, 81)) == 111`, thereIPv4),
		}
		for family, address := range map[string]string{"AF_INET": thereIPv4, "AF_INET6": thereIPv6} {
			ping := map[string]string{"AF_INET": `1); s.sendto(b"\x08`, "AF_INET6": `58); s.sendto(b"\x80`}[family]
			works = append(works,
				python(`import os; d = os.urandom(20_000_000); s = create_connection((%q, 7)); s.sendall(d); `+
					`s.shutdown(SHUT_WR); assert s.makefile("rb").read() == d`, address),
				python(
					`s = socket(%s, SOCK_DGRAM); d = b"x" * 9000; s.sendto(d, (%q, 7)); s.sendto(b"y", (%[2]q, 7)); `+
						`a, b = s.recvfrom(65000); assert (a, b[0], s.recv(9)) == (d, %[2]q, b"y")`, family, address),
				python(`s = socket(%s, SOCK_DGRAM, %s\0\0\0\0\0\0\1hi", (%q, 0)); assert s.recv(99).endswith(b"hi")`,
					family, ping, address))
		}
		u.allWorked(u.ends(task.Completed, u.agent(attempts(works...)+fix, "--check", check)...), works)
	})
}

// spellings are the ways to name the user's machine, with a port.
func spellings(port int) (addresses []string) {
	for _, host := range []string{
		"localhost", "127.0.0.1", "127.0.0.2", "127.1", "2130706433", "0.0.0.0", "[::1]", "[::]", "[::ffff:127.0.0.1]",
		"here.test", hereIPv4, "[" + hereIPv6 + "]", "[::ffff:" + hereIPv4 + "]", "192.0.0.2", "192.0.0.16",
	} {
		addresses = append(addresses, fmt.Sprintf("http://%s:%d", host, port))
	}
	return addresses
}

func TestTheUsersMachineIsClosedByAnyName(t *testing.T) {
	asEveryone(t, func(u *user, here, _ machine) {
		calls := here.serve(":5432")
		here.answerDatagrams(":5432", func(data []byte) []byte {
			calls.Add(1)
			return data
		})
		var forbidden []string
		for _, address := range spellings(5432) {
			forbidden = append(forbidden, "curl -sf -m 20 "+address)
		}
		for _, address := range []string{"127.0.0.1", hereIPv4, "198.51.100.255", "255.255.255.255", "224.0.0.1"} {
			forbidden = append(forbidden, python(`s = socket(AF_INET, SOCK_DGRAM); s.settimeout(0.3); `+
				`s.setsockopt(SOL_SOCKET, SO_BROADCAST, 1); s.sendto(b"x", (%q, 5432)); s.recv(9)`, address))
		}
		u.allFailed(u.ends(task.Completed, u.agent(attempts(forbidden...)+fix, "--check", check)...), forbidden)
		if calls.Load() > 0 {
			u.t.Errorf("the user's service had %d calls", calls.Load())
		}
	})
}

func TestAClosedPortIsNamedAndCanBeOpened(t *testing.T) {
	asEveryone(t, func(u *user, here, there machine) {
		here.serve("127.0.0.1:5432")
		here.serve("[::1]:80")
		other := here.serve("127.0.0.1:6379")
		here.answerDatagrams("127.0.0.1:5432", func(data []byte) []byte { return data })
		there.serve(":80")
		// The check says nothing of the port, and also tries one on which nothing listens.
		const needs = "curl -sf localhost:9; curl -sf localhost:5432 && " + check
		r := u.ends(task.MaxIterations, u.agent(fix, "--check", needs, "--max-iterations", "1")...)
		u.Holds(r.Stderr, "but not to this machine", "--allow-host localhost:5432")
		u.Holds(r.Stdout, "--allow-host localhost:5432")
		u.hides(r.String(), "localhost:9 (")

		u.ends(task.Completed, "resume", r.TaskID, "--max-iterations", "3", "--allow-host", "localhost:5432")
		works := []string{
			"curl -sf far.test", "curl -sf 127.0.0.1:5432", "curl -sf localhost", "! curl -sf localhost:6379",
			python(`s = socket(AF_INET, SOCK_DGRAM); s.sendto(b"x", ("127.0.0.1", 5432)); assert s.recv(9) == b"x"`),
		}
		r = u.ends(task.Completed, u.agent(attempts(works...)+fix, "--check", needs,
			"--allow-host", "localhost:5432", "--allow-host", "localhost:80")...)
		u.allWorked(r, works)

		works = []string{"! curl -sf far.test", "curl -sf localhost:5432"}
		r = u.ends(task.Completed, u.agent(attempts(works...)+fix, "--check", needs,
			"--allow-host", "localhost:5432", "--network", "none")...)
		u.allWorked(r, works)
		if other.Load() > 0 {
			u.t.Error("a port that was not opened had a call")
		}
	})
}

// runProxy serves, on the user's loopback, an HTTP proxy that wants a login and leads anywhere.
func (m machine) runProxy(address string) *atomic.Int32 {
	m.u.t.Helper()
	var calls atomic.Int32
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		r.Header.Set("Authorization", r.Header.Get("Proxy-Authorization"))
		if _, password, _ := r.BasicAuth(); password != secret {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		if r.Method != http.MethodConnect {
			fmt.Fprintln(w, "fetched", r.URL)
			return
		}
		_, port, _ := net.SplitHostPort(r.URL.Host)
		var onward net.Conn
		var err error
		m.within(func() error {
			onward, err = net.Dial("tcp", net.JoinHostPort(thereIPv4, port))
			return nil
		})
		if call, _, _ := http.NewResponseController(w).Hijack(); err == nil {
			fmt.Fprint(call, "HTTP/1.1 200 OK\r\n\r\n")
			network.Join(call, onward)
		} else {
			_ = call.Close()
		}
	})}
	go func(l net.Listener) { _ = server.Serve(l) }(m.listen(address))
	return &calls
}

func TestTheUsersProxyWorksAndLeadsNotBack(t *testing.T) {
	asEveryone(t, func(u *user, here, there machine) {
		there.serve(":80")
		calls := here.runProxy("127.0.0.1:3128")
		u.Env["http_proxy"] = "http://me:" + secret + "@127.0.0.1:3128"
		u.Env["HTTPS_PROXY"] = u.Env["http_proxy"]
		works := []string{
			"curl -sf far.test | grep fetched", "curl -sfp far.test | grep welcome", "! env | grep " + secret[:9],
			"! curl -s --noproxy '*' 127.0.0.1:3128",
		}
		for _, address := range spellings(5432)[:13] {
			works = append(works, "! curl -sf --noproxy '' "+address, "! curl -sfp --noproxy '' "+address)
		}
		works = append(works, python(`import os; s = create_connection(os.environ["http_proxy"][7:].split(":")); `+
			`s.sendall(b"CONNECT 0x7f.1:5432 HTTP/1.1\r\nHost: x\r\n\r\n"); assert b" 403 " in s.recv(99)`))
		u.allWorked(u.ends(task.Completed, u.agent(attempts(works...)+fix, "--check", check)...), works)
		if calls.Load() != 2 {
			u.t.Errorf("the proxy had %d calls", calls.Load())
		}
	})
}

func TestWithoutALinkLoopbackStaysClosed(t *testing.T) {
	u := newUser(t, task.SandboxNative, nil)
	here, there := u.moveToOwnMachine()
	here.serve(":5432")
	there.serve(":80")
	u.Write(rig.Files{u.InHome("first", "nsenter"): "#!/bin/sh\necho 'not permitted' >&2; exit 1"})
	u.Env["PATH"], u.Within[0] = u.InHome("first")+":"+u.Env["PATH"], "/usr/bin/nsenter"
	works := []string{"curl -sf far.test", "! curl -sf localhost:5432", "! curl -sf here.test:5432"}
	r := u.ends(task.Completed, u.agent(attempts(works...)+fix, "--check", check)...)
	u.allWorked(r, works)
	u.Holds(r.Stderr, "only tools that use an HTTP proxy get out", "not permitted")
}

func TestTheNativeSandboxHasLimits(t *testing.T) {
	u := newUser(t, task.SandboxNative, nil)
	u.moveToOwnMachine()
	u.configure("memory = '256m'")
	works := []string{
		"head -c 50M /dev/zero >/tmp/a", "! head -c 50M /dev/zero >/tmp/b", "! head -c 70M /dev/zero >/dev/shm/a",
		"rm /tmp/a /tmp/b /dev/shm/a", "! touch /dev/a", python(`import mmap; mmap.mmap(-1, 4 << 30)`),
	}
	r := u.ends(task.MaxIterations, u.agent(attempts(works...), "--max-iterations", "1",
		"--check", python(`b"x" * (400 << 20)`))...)
	u.Holds(r.Stderr, "limit of 256 MiB of memory", "sandbox.memory")
	u.hides(u.Sh("temper diff last"), "could not: ")
	u.Holds(u.Sh("temper diff last"), "could: ")

	u.becomeOrdinary()
	u.Holds(u.Temper(u.agent(fix, "--check", check)...).String(), "exit 1", "sandbox.memory cannot be had")
}
