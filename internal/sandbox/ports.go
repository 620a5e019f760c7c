package sandbox

import (
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"sync"

	"temper/internal/sandbox/gateway"
	"temper/internal/task"
)

// A listener gets, on the host, the calls to a loopback port inside.
type listener struct {
	port  uint16
	calls chan net.Conn
	// closed and gone are the ends of the listener and of its box.
	closed chan struct{}
	gone   <-chan struct{}
	close  func()
}

func loopback(port uint16) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), port)
}

// Listen listens on a loopback port inside the box. Port 0 is any that is free.
func (b *Box) Listen(port uint16) (net.Listener, error) {
	stream, replies, err := b.ask(order{Port: port})
	if err != nil {
		return nil, err
	}
	var r reply
	if replies.Decode(&r) != nil {
		return nil, b.broken()
	} else if r.Error != "" {
		_ = stream.Close()
		return nil, r.err()
	}
	l := &listener{port: r.Port, calls: make(chan net.Conn), closed: make(chan struct{}), gone: b.session.CloseChan()}
	l.close = sync.OnceFunc(func() {
		b.listeners.Delete(l.port)
		close(l.closed)
		_ = stream.Close()
	})
	b.listeners.Store(l.port, l)
	return l, nil
}

// Forward makes a port on the host's loopback reachable at one inside, where the box has a network of its own.
func (b *Box) Forward(inside, port uint16) error {
	if b == nil || b.plan.Network == task.NetworkHost {
		return nil
	}
	l, err := b.Listen(inside)
	if err == nil {
		go relay(l, func() (net.Conn, error) { return net.Dial("tcp", loopback(port).String()) })
	}
	return err
}

// relay joins each call to a connection of its own, until the listener is closed.
func relay(l net.Listener, dial func() (net.Conn, error)) {
	for {
		call, err := l.Accept()
		if err != nil {
			return
		}
		go func() {
			defer call.Close()
			if onward, err := dial(); err == nil {
				gateway.Join(call, onward)
			}
		}()
	}
}

// receiveCalls hands the guest's streams to the listeners. A port that the host has not asked for leads nowhere.
func (b *Box) receiveCalls() {
	for {
		call, err := b.session.Accept()
		if err != nil {
			return
		}
		go func() {
			var port [2]byte
			_, err := io.ReadFull(call, port[:])
			if found, ok := b.listeners.Load(binary.BigEndian.Uint16(port[:])); err != nil || !ok || !found.(*listener).take(call) {
				_ = call.Close()
			}
		}()
	}
}

func (l *listener) take(call net.Conn) bool {
	select {
	case l.calls <- call:
		return true
	case <-l.closed:
	case <-l.gone:
	}
	return false
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case call := <-l.calls:
		return call, nil
	case <-l.closed:
	case <-l.gone:
	}
	return nil, net.ErrClosed
}

func (l *listener) Close() error {
	l.close()
	return nil
}

func (l *listener) Addr() net.Addr { return net.TCPAddrFromAddrPort(loopback(l.port)) }
