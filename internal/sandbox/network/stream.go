package network

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// maxChunk is the most that is copied in one piece. It holds any datagram.
const maxChunk = 64 << 10

// A Stream is a connection between host and sandbox. It adds what a multiplexed stream lacks: each write arrives
// whole, and a connection that is finished in one direction differs from one that is closed, or broken off.
//
// Each write is a frame that starts with its length. An empty frame ends the writing.
type Stream struct {
	net.Conn

	reading sync.Mutex
	header  [4]byte
	// inHeader counts the bytes of the header that have come, and left those of the frame that have not.
	inHeader, left int
	ended          bool
	peerGone       atomic.Bool

	writing  sync.Mutex
	frame    []byte
	finished bool
}

func (s *Stream) Read(p []byte) (int, error) {
	s.reading.Lock()
	defer s.reading.Unlock()
	if s.left == 0 && !s.ended {
		n, err := io.ReadFull(s.Conn, s.header[s.inHeader:])
		s.inHeader += n
		if err != nil {
			return 0, brokenOff(err)
		}
		s.inHeader, s.left = 0, int(binary.BigEndian.Uint32(s.header[:]))
		if s.left == 0 {
			s.ended = true
			go s.awaitClose()
		}
	}
	if s.ended {
		return 0, io.EOF
	}
	n, err := io.ReadFull(s.Conn, p[:min(len(p), s.left)])
	s.left -= n
	return n, brokenOff(err)
}

func brokenOff(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return syscall.ECONNRESET
	}
	return err
}

// awaitClose has writing fail once the peer, which has finished writing, also stops reading.
func (s *Stream) awaitClose() {
	_, err := io.Copy(io.Discard, s.Conn)
	s.peerGone.Store(err == nil)
}

func (s *Stream) Write(p []byte) (int, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.finished || s.peerGone.Load() {
		return 0, syscall.EPIPE
	}
	if len(p) == 0 {
		return 0, nil
	}
	s.frame = append(binary.BigEndian.AppendUint32(s.frame[:0], uint32(len(p))), p...)
	if _, err := s.Conn.Write(s.frame); err != nil {
		return 0, err
	}
	return len(p), nil
}

// CloseWrite tells the peer that all has been written.
func (s *Stream) CloseWrite() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.finished {
		return nil
	}
	s.finished = true
	_, err := s.Conn.Write(make([]byte, len(s.header)))
	return err
}

// Close ends both directions. What has been written still arrives.
func (s *Stream) Close() error {
	go func() { _, _ = s.CloseWrite(), s.Conn.Close() }()
	go s.discard()
	return nil
}

// Abort closes the stream so that the peer's reading fails.
func (s *Stream) Abort() {
	_ = s.Conn.Close()
	go s.discard()
}

// discard reads what is still under way, so that the peer never waits to write.
func (s *Stream) discard() {
	_ = s.SetReadDeadline(time.Time{})
	_, _ = io.Copy(io.Discard, s)
}

// Join copies both ways between two connections until both ways have ended or one has failed, and closes them.
func Join(a, b net.Conn) {
	var back sync.WaitGroup
	back.Go(func() { copyOneWay(a, b) })
	copyOneWay(b, a)
	back.Wait()
	_, _ = a.Close(), b.Close()
}

func copyOneWay(to, from net.Conn) {
	buffer := make([]byte, maxChunk)
	for {
		n, err := from.Read(buffer)
		if n > 0 {
			if _, err := to.Write(buffer[:n]); err != nil {
				// Its peer has gone, so the other direction ends too, once it has passed on what is left.
				finish(to)
				return
			}
		}
		if errors.Is(err, io.EOF) {
			finish(to)
			return
		} else if err != nil {
			abort(to)
			return
		}
	}
}

func finish(conn net.Conn) {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	} else {
		_ = conn.Close()
	}
}

// abort closes a connection so that its peer does not take a part for the whole.
func abort(conn net.Conn) {
	switch conn := conn.(type) {
	case interface{ Abort() }:
		conn.Abort()
		return
	case *net.TCPConn:
		_ = conn.SetLinger(0)
	}
	_ = conn.Close()
}
