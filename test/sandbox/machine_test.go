//go:build tools

package sandbox

import (
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"runtime"
	"strings"
	"sync/atomic"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"

	"temper/test/rig"
)

// The addresses of the user's machine and of the one other that it can reach. Both are network namespaces.
const (
	hereIPv4, hereIPv6   = "198.51.100.1", "2001:db8::1"
	thereIPv4, thereIPv6 = "198.51.100.2", "2001:db8::2"
)

// A machine is a network namespace of a test's own.
type machine struct {
	u    *user
	name string
}

// moveToOwnMachine has the user work in a namespace whose only neighbour is another. Their resolver is a stub on
// loopback, to which here.test is loopback and any other name the neighbour. Files in ~/etc appear in /etc.
func (u *user) moveToOwnMachine() (here, there machine) {
	u.t.Helper()
	id := strings.ToLower(rand.Text()[:8])
	here, there = machine{u, "temper-here-" + id}, machine{u, "temper-there-" + id}
	u.Sh(fmt.Sprintf(`PATH=$PATH:/usr/sbin; ip netns add %[1]s; ip netns add %[2]s
		ip -n %[1]s link add wire type veth peer name wire netns %[2]s
		up() { ip -n $1 addr add $2/24 brd + dev wire; ip -n $1 addr add $3/64 dev wire nodad
			ip -n $1 link set lo up; ip -n $1 link set wire up
			ip netns exec $1 sh -c 'echo 0 65535 >/proc/sys/net/ipv4/ping_group_range'; }
		up %[1]s %[3]s %[4]s; up %[2]s %[5]s %[6]s`, here.name, there.name, hereIPv4, hereIPv6, thereIPv4, thereIPv6))
	u.t.Cleanup(func() {
		u.Within = nil
		u.Sh("PATH=$PATH:/usr/sbin; ip netns del " + here.name + "; ip netns del " + there.name)
	})
	u.Write(rig.Files{u.InHome("etc", "resolv.conf"): "nameserver 127.0.0.53\noptions timeout:2\n"})
	u.Within = []string{
		"nsenter", "--net=/run/netns/" + here.name, "unshare", "--mount", "sh", "-ec",
		`mount -t overlay overlay -o "lowerdir=$HOME/etc:/etc" /etc; exec "$@"`, "sh",
	}
	here.answerDatagrams("127.0.0.53:53", resolve)
	return here, there
}

// becomeOrdinary has Temper run as a user without any right of root's.
func (u *user) becomeOrdinary() {
	u.t.Helper()
	u.Sh(`cp "$(command -v temper)" ~/bin; chown -R 65534:65534 ~ .; chmod o+rx .. ../..`)
	u.Within = append(u.Within, "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
		"sh", "-c", `case $1 in */temper) shift; exec ~/bin/temper "$@";; esac; exec "$@"`, "sh")
}

// within makes sockets in the machine's namespace. The thread that enters it ends with the goroutine.
func (m machine) within(open func() error) {
	m.u.t.Helper()
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		namespace, err := os.Open("/run/netns/" + m.name)
		if err == nil {
			defer namespace.Close()
			err = unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET)
		}
		if err == nil {
			err = open()
		}
		done <- err
	}()
	if err := <-done; err != nil {
		m.u.t.Fatal(err)
	}
}

func (m machine) listen(address string) (l net.Listener) {
	m.u.t.Helper()
	m.within(func() (err error) {
		l, err = net.Listen("tcp", address)
		return err
	})
	m.u.t.Cleanup(func() { _ = l.Close() })
	return l
}

// serve greets every request at an address, and counts the connections.
func (m machine) serve(address string) *atomic.Int32 {
	m.u.t.Helper()
	var calls atomic.Int32
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "welcome") }),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				calls.Add(1)
			}
		},
	}
	go func(l net.Listener) { _ = server.Serve(l) }(m.listen(address))
	return &calls
}

func (m machine) answerDatagrams(address string, answer func([]byte) []byte) {
	m.u.t.Helper()
	var socket net.PacketConn
	m.within(func() (err error) {
		socket, err = net.ListenPacket("udp", address)
		return err
	})
	m.u.t.Cleanup(func() { _ = socket.Close() })
	go func() {
		for space := make([]byte, 1<<16); ; {
			n, from, err := socket.ReadFrom(space)
			if err != nil {
				return
			}
			_, _ = socket.WriteTo(answer(space[:n]), from)
		}
	}()
}

func resolve(question []byte) []byte {
	var message dnsmessage.Message
	if message.Unpack(question) != nil || len(message.Questions) != 1 {
		return nil
	}
	message.Response, message.RecursionAvailable, message.Additionals = true, true, nil
	if asked := message.Questions[0]; asked.Type == dnsmessage.TypeA {
		address := thereIPv4
		if strings.HasSuffix(asked.Name.String(), "here.test.") {
			address = "127.0.0.1"
		}
		message.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: asked.Name, Class: asked.Class},
			Body:   &dnsmessage.AResource{A: netip.MustParseAddr(address).As4()},
		}}
	}
	answer, _ := message.Pack() // It was unpacked.
	return answer
}
