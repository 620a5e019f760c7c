package network

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/hashicorp/yamux"
)

func must[T any](t *testing.T) func(T, error) T {
	t.Helper()
	return func(value T, err error) T {
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func socketPair(t *testing.T) (_, _ *net.TCPConn) {
	t.Helper()
	l := must[net.Listener](t)(net.Listen("tcp", "127.0.0.1:0"))
	defer l.Close()
	near, far := must[net.Conn](t)(net.Dial("tcp", l.Addr().String())), must[net.Conn](t)(l.Accept())
	t.Cleanup(func() { _, _ = near.Close(), far.Close() })
	return near.(*net.TCPConn), far.(*net.TCPConn)
}

// relayed returns the ends of a connection that crosses a stream, and a channel with a signal for each finished Join.
func relayed(t *testing.T) (client, server *net.TCPConn, joined chan struct{}) {
	t.Helper()
	a, b := socketPair(t)
	guest, host := must[*yamux.Session](t)(yamux.Client(a, nil)), must[*yamux.Session](t)(yamux.Server(b, nil))
	t.Cleanup(func() { _, _ = guest.Close(), host.Close() })
	client, inside := socketPair(t)
	outside, server := socketPair(t)
	joined = make(chan struct{}, 2)
	join := func(socket, stream net.Conn) {
		Join(socket, &Stream{Conn: stream})
		joined <- struct{}{}
	}
	go join(inside, must[net.Conn](t)(guest.Open()))
	go join(outside, must[net.Conn](t)(host.Accept()))
	deadline := time.Now().Add(time.Minute)
	_, _ = client.SetDeadline(deadline), server.SetDeadline(deadline)
	return client, server, joined
}

func TestAnAnswerFollowsAFinishedRequest(t *testing.T) {
	client, server, joined := relayed(t)
	_, _ = io.WriteString(client, "question")
	_ = client.CloseWrite()
	_, _ = server.Write(must[[]byte](t)(io.ReadAll(server)))
	_ = server.Close()
	if got := string(must[[]byte](t)(io.ReadAll(client))); got != "question" {
		t.Errorf("the answer is %q", got)
	}
	_, _ = <-joined, <-joined
}

func TestABrokenDownloadIsNotTakenForAWholeOne(t *testing.T) {
	client, server, joined := relayed(t)
	_, _ = io.WriteString(server, "part")
	_ = server.SetLinger(0)
	_ = server.Close()
	if got, err := io.ReadAll(client); err == nil {
		t.Errorf("%q came without an error", got)
	}
	_, _ = <-joined, <-joined
}

func TestAnAbandonedDownloadEnds(t *testing.T) {
	for _, finishFirst := range []bool{false, true} {
		client, server, joined := relayed(t)
		go func() {
			if finishFirst {
				_ = client.CloseWrite()
			}
			_, _ = io.CopyN(io.Discard, client, 1<<20)
			_ = client.Close()
		}()
		var err error
		for piece := make([]byte, 1<<16); err == nil; {
			_, err = server.Write(piece)
		}
		if errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatal("the server was left waiting")
		}
		_, _ = <-joined, <-joined
	}
}
