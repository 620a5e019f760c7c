package network

import (
	"net"
	"sync"
	"time"
)

// idleFlow is how long the way back stays open after a datagram.
const idleFlow = 2 * time.Minute

// RelayDatagrams gives each sender to a socket a connection of its own, until the socket is closed.
func RelayDatagrams(socket net.PacketConn, dial func() (net.Conn, error)) {
	var mu sync.Mutex
	flows := map[string]net.Conn{}
	answer := func(flow net.Conn, sender net.Addr) {
		for space := make([]byte, maxChunk); ; {
			n, err := flow.Read(space)
			if err != nil {
				break
			}
			_, _ = socket.WriteTo(space[:n], sender) // A datagram may be lost.
		}
		mu.Lock()
		defer mu.Unlock()
		delete(flows, sender.String())
		abort(flow)
	}
	for space := make([]byte, maxChunk); ; {
		n, sender, err := socket.ReadFrom(space)
		if err != nil {
			return
		}
		mu.Lock()
		flow, open := flows[sender.String()]
		if !open {
			flow, err = dial()
		}
		if !open && err == nil {
			flows[sender.String()] = flow
			go answer(flow, sender)
		}
		mu.Unlock()
		if err == nil {
			_ = flow.SetReadDeadline(time.Now().Add(idleFlow))
			_, _ = flow.Write(space[:n])
		}
	}
}
