package gateway

import (
	"maps"
	"net"
	"net/netip"
	"os"
	"slices"
	"syscall"

	"temper/internal/proc"
)

// isThisMachine reports whether an address leads to the host. A service that listens on every address, as a port
// that Docker publishes does, answers on its network cards as it does on loopback.
func isThisMachine(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	if address.IsLoopback() || address.IsUnspecified() || address.IsMulticast() {
		return true
	}
	own, err := net.InterfaceAddrs()
	return err != nil || slices.ContainsFunc(own, func(one net.Addr) bool {
		prefix, ok := one.(*net.IPNet)
		return ok && prefix.IP.Equal(address.AsSlice())
	})
}

// listening returns the TCP ports on which the host listens, where it can tell without connecting to them.
func listening() []uint16 {
	addresses, _ := proc.Listening()
	return slices.Sorted(maps.Keys(addresses))
}

// dialPing returns a socket that sends echo requests to an address, where the user may ping.
func dialPing(address string) (net.Conn, error) {
	resolved, err := net.ResolveUDPAddr("udp", address)
	if err != nil {
		return nil, err
	}
	to := resolved.AddrPort().Addr().Unmap()
	family, protocol := syscall.AF_INET6, syscall.IPPROTO_ICMPV6
	var peer syscall.Sockaddr = &syscall.SockaddrInet6{Addr: to.As16()}
	if to.Is4() {
		family, protocol, peer = syscall.AF_INET, syscall.IPPROTO_ICMP, &syscall.SockaddrInet4{Addr: to.As4()}
	}
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Socket(family, syscall.SOCK_DGRAM, protocol)
	if err != nil {
		return nil, err
	}
	socket := os.NewFile(uintptr(fd), "ping")
	defer socket.Close()
	if err := syscall.Connect(fd, peer); err != nil {
		return nil, err
	}
	return net.FileConn(socket)
}
