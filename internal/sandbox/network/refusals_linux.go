package network

import (
	"maps"
	"os"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
	"gvisor.dev/gvisor/pkg/tcpip/header"
)

// TapLoopback returns the socket that WatchRefusals takes, for which it needs CAP_NET_RAW.
func TapLoopback() (*os.File, error) {
	const (
		loopback           = 1
		loadByte, loadWord = unix.BPF_LD | unix.BPF_B | unix.BPF_IND, unix.BPF_LD | unix.BPF_W | unix.BPF_IND
		equals, has        = unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_JMP | unix.BPF_JSET
		setStart           = unix.BPF_LDX | unix.BPF_IMM
		loadFixed          = unix.BPF_LD | unix.BPF_B | unix.BPF_ABS
		deliver            = unix.BPF_RET
	)
	// The kernel refuses a connection with a TCP reset whose sequence number is zero. The filter passes only those.
	return packetSocket(loopback, []unix.SockFilter{
		{Code: loadFixed, K: 0},
		{Code: equals, K: 0x45, Jf: 3}, // IPv4 without options
		{Code: setStart, K: header.IPv4MinimumSize},
		{Code: loadFixed, K: 9}, // its protocol
		{Code: unix.BPF_JMP | unix.BPF_JA, K: 2},
		{Code: setStart, K: header.IPv6MinimumSize},
		{Code: loadFixed, K: header.IPv6NextHeaderOffset},
		{Code: equals, K: unix.IPPROTO_TCP, Jf: 5},
		{Code: loadByte, K: header.TCPFlagsOffset},
		{Code: has, K: uint32(header.TCPFlagRst), Jf: 3},
		{Code: loadWord, K: header.TCPSeqNumOffset},
		{Code: equals, K: 0, Jf: 1},
		{Code: deliver, K: refusalSize},
		{Code: deliver, K: 0},
	})
}

const refusalSize = header.IPv6MinimumSize + header.TCPMinimumSize

// Refusals notes the loopback ports to which a connection was tried while nothing listened there.
type Refusals struct {
	tap   syscall.RawConn
	mu    sync.Mutex
	ports map[uint16]bool
}

// WatchRefusals reads a socket from TapLoopback until that is closed.
func WatchRefusals(socket *os.File) (*Refusals, error) {
	tap, err := socket.SyscallConn()
	if err != nil {
		return nil, err
	}
	r := &Refusals{tap: tap, ports: map[uint16]bool{}}
	go func() {
		_ = tap.Read(func(fd uintptr) bool {
			r.read(fd)
			return false
		})
	}()
	return r, nil
}

func (r *Refusals) read(fd uintptr) {
	r.mu.Lock()
	defer r.mu.Unlock()
	packet := make([]byte, refusalSize)
	for {
		if _, err := unix.Read(int(fd), packet); err != nil {
			return
		}
		start := header.IPv6MinimumSize
		if header.IPVersion(packet) == header.IPv4Version {
			start = header.IPv4MinimumSize
		}
		r.ports[header.TCP(packet[start:]).SourcePort()] = true
	}
}

// Take returns the ports since the last call. With no Refusals there are none.
func (r *Refusals) Take() []uint16 {
	if r == nil {
		return nil
	}
	_ = r.tap.Control(r.read) // A closed socket has nothing.
	r.mu.Lock()
	defer r.mu.Unlock()
	defer clear(r.ports)
	return slices.Sorted(maps.Keys(r.ports))
}
