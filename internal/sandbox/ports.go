package sandbox

import (
	"context"
	"io"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"sync"

	"temper/internal/sandbox/network"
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
	if err := b.ready(); err != nil {
		return nil, err
	}
	return b.listen(port)
}

func (b *Box) listen(port uint16) (net.Listener, error) {
	stream, port, err := b.listenInside(callListener, loopback(port).String())
	if err != nil {
		return nil, err
	}
	l := &listener{port: port, calls: make(chan net.Conn), closed: make(chan struct{}), gone: b.session.CloseChan()}
	l.close = sync.OnceFunc(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.listeners, port)
		close(l.closed)
		_ = stream.Close()
	})
	b.mu.Lock()
	defer b.mu.Unlock()
	b.listeners[port] = l
	return l, nil
}

// listenInside has the guest listen until the stream is closed, and returns the port.
func (b *Box) listenInside(call, address string) (io.Closer, uint16, error) {
	stream, replies, err := b.ask(order{Kind: orderListen, Call: call, Address: address})
	if err != nil {
		return nil, 0, err
	}
	var r reply
	if replies.Decode(&r) != nil {
		return nil, 0, b.broken()
	} else if r.Error != "" {
		_ = stream.Close()
		return nil, 0, r.err()
	}
	return stream, r.Port, nil
}

// Forward makes a port on the host's loopback reachable at one inside, where the box has a network of its own.
// It takes the place of whatever that port led to.
func (b *Box) Forward(inside, port uint16) error {
	if b == nil {
		return nil
	}
	if err := b.ready(); err != nil {
		return err
	}
	return b.forward(loopback(inside).String(), func(ctx context.Context, kind string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, kind, loopback(port).String())
	})
}

// A dialer makes a connection of the kind tcp or udp.
type dialer func(ctx context.Context, kind string) (net.Conn, error)

// forward leads a loopback address inside to what dial returns. The usual ones all stand for each other.
func (b *Box) forward(inside string, dial dialer) error {
	if b.plan.Network == task.NetworkHost {
		return nil
	}
	port := (&url.URL{Host: inside}).Port()
	addresses := []string{"127.0.0.1:" + port, "[::1]:" + port}
	if other, err := netip.ParseAddrPort(inside); err == nil && other.Addr().Is4() && inside != addresses[0] {
		addresses = []string{inside}
	}
	for i, address := range addresses {
		b.mu.Lock()
		_, listening := b.forwards[address]
		b.forwards[address] = dial
		b.mu.Unlock()
		if listening {
			continue
		}
		// There may be no IPv6.
		if _, _, err := b.listenInside(callForward, address); err != nil && i == 0 {
			return err
		}
	}
	return nil
}

// maxCalls bounds the connections that a box has at once, each of which takes a descriptor on the host.
const maxCalls = 4096

// receiveCalls answers the guest's streams until the box ends.
func (b *Box) receiveCalls() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	slots := make(chan struct{}, maxCalls)
	for {
		raw, err := b.session.Accept()
		if err != nil {
			return
		}
		call := &network.Stream{Conn: raw}
		select {
		case slots <- struct{}{}:
			go func() {
				defer func() { <-slots }()
				b.answer(ctx, call)
			}()
		default:
			call.Abort()
		}
	}
}

// answer connects a call. Nothing that the guest says is trusted: a port that the host has not asked for leads
// nowhere, and the gate decides on all else.
func (b *Box) answer(ctx context.Context, call *network.Stream) {
	request := make([]byte, 100)
	n, _ := call.Read(request) // Then it names nothing.
	kind, address, _ := strings.Cut(string(request[:n]), " ")
	to, _ := netip.ParseAddrPort(address)
	b.mu.Lock()
	l, dial := b.listeners[to.Port()], b.forwards[address]
	b.mu.Unlock()

	var onward net.Conn
	err := net.ErrClosed
	switch {
	case kind == callListener && l != nil:
		_, _ = call.Write([]byte{0})
		if !l.take(call) {
			call.Abort()
		}
		return
	case kind == callForward && dial != nil:
		onward, err = dial(ctx, "tcp")
	case kind == callForwardUDP && dial != nil:
		onward, err = dial(ctx, "udp")
	case (kind == "tcp" || kind == "udp" || kind == "ping") && to.IsValid():
		onward, err = b.dial(ctx, kind, to)
	}
	if err != nil {
		call.Abort()
		return
	}
	defer context.AfterFunc(ctx, func() { _ = onward.Close() })()
	_, _ = call.Write([]byte{0})
	network.Join(call, onward)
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
