package attach

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/hashicorp/yamux"

	"temper/internal/poll"
	"temper/internal/proc"
	"temper/internal/sandbox/network"
)

// maxPorts bounds the ports that a command can have opened on the user's side at once.
const maxPorts = 32

// watchPorts is the deputy's part: it reports the ports that are opened from now on, and connects the calls to them.
// Those that are open already are the sandbox's own, and lead to the user's side.
func watchPorts(session *yamux.Session, news io.Writer) {
	own, _ := proc.Listening() // An error comes again below.
	go func() {
		var known map[uint16]string
		_ = poll.Until(context.Background(), 200*time.Millisecond, func() (bool, error) {
			now, err := proc.Listening()
			maps.DeleteFunc(now, func(port uint16, _ string) bool { return own[port] != "" })
			for port := range known {
				if now[port] == "" {
					_ = send(news, portNews{Port: port}) // It fails only as the command ends.
				}
			}
			for _, port := range slices.Sorted(maps.Keys(now)) {
				if known[port] == "" {
					_ = send(news, portNews{Port: port, Open: true})
				}
			}
			known = now
			return false, err
		})
	}()
	go func() {
		for {
			raw, err := session.Accept()
			if err != nil {
				return
			}
			go answer(&network.Stream{Conn: raw})
		}
	}()
}

// answer connects a call from the user's side to what listens on its port.
func answer(call *network.Stream) {
	var port uint16
	if receive(call, &port) != nil {
		call.Abort()
		return
	}
	addresses, _ := proc.Listening() // Without an address, dialling fails.
	server, err := net.Dial("tcp", addresses[port])
	if err != nil {
		call.Abort()
		return
	}
	network.Join(call, server)
}

// forwardPorts is the user's part: until the news end, it listens on loopback for each port that is open inside.
func forwardPorts(session *yamux.Session, news io.Reader, notice func(string)) {
	listeners := map[uint16]net.Listener{}
	// outside has the port that each one inside had last, so that a server which restarts keeps its address.
	outside := map[uint16]int{}
	for n := (portNews{}); receive(news, &n) == nil; {
		if listener := listeners[n.Port]; listener != nil {
			_ = listener.Close()
			delete(listeners, n.Port)
		}
		if !n.Open {
			continue
		}
		if len(listeners) == maxPorts {
			notice(fmt.Sprintf("port %d is not forwarded, as %d others are", n.Port, maxPorts))
			continue
		}
		listener, err := listenOnLoopback(outside[n.Port], int(n.Port))
		if err != nil {
			notice(fmt.Sprintf("port %d is not forwarded: %v", n.Port, err))
			continue
		}
		if port := listener.Addr().(*net.TCPAddr).Port; port != outside[n.Port] {
			outside[n.Port] = port
			notice(fmt.Sprintf("port %d of the sandbox is at http://%s", n.Port, listener.Addr()))
		}
		listeners[n.Port] = listener
		go passCalls(listener, session, n.Port)
	}
	for _, listener := range listeners {
		_ = listener.Close()
	}
}

// listenOnLoopback takes the first of the ports that is free and not reserved for the system, or else any.
func listenOnLoopback(ports ...int) (net.Listener, error) {
	const firstUnreserved = 1024
	for _, port := range ports {
		if port < firstUnreserved {
			continue
		}
		if listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			return listener, nil
		}
	}
	return net.Listen("tcp", "127.0.0.1:0")
}

func passCalls(listener net.Listener, session *yamux.Session, port uint16) {
	for {
		caller, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer caller.Close()
			raw, err := session.Open()
			if err != nil {
				return
			}
			call := &network.Stream{Conn: raw}
			_ = send(call, port) // If that fails, so does the copying.
			network.Join(caller, call)
		}()
	}
}
