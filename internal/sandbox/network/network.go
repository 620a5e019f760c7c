// Package network is a sandbox's private network.
//
// The sandbox has a link whose far end is a TCP/IP stack in its own first process. That stack turns each connection
// into a request to the host, which decides on it and dials. No packet reaches the host, and no socket of the host's
// enters the sandbox.
package network

import (
	"net"
	"net/netip"
)

// The sandbox's addresses, and its aliases, are in ranges that lead nowhere on a real network.
const (
	ownIPv4 = "192.0.0.2"
	ownIPv6 = "fd74:656d:7065::2"

	firstAlias, lastAlias = 16, 160
)

// Alias returns the nth of the addresses that stand for something which only the host can find, if there is one.
func Alias(n int) (netip.Addr, bool) {
	return netip.AddrFrom4([4]byte{192, 0, 0, byte(firstAlias + n)}), firstAlias+n <= lastAlias
}

// AliasNumber returns which Alias an address is, if it is one.
func AliasNumber(address netip.Addr) (int, bool) {
	n := int(address.As16()[15]) - firstAlias
	alias, found := Alias(n)
	return n, found && n >= 0 && alias == address
}

// A Dialer connects through the host. The kind is tcp, udp or ping. A ping's connection carries ICMP messages.
type Dialer func(kind, address string) (net.Conn, error)

// HasIPv6 reports whether this machine has an IPv6 address that leads anywhere.
func HasIPv6() bool {
	addresses, _ := net.InterfaceAddrs() // Without them, it has none.
	for _, address := range addresses {
		if own, ok := address.(*net.IPNet); ok && own.IP.To4() == nil && own.IP.IsGlobalUnicast() {
			return true
		}
	}
	return false
}
