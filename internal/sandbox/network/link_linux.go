package network

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// The link is a veth pair, since /dev/net/tun is missing in most containers, and only root's on some machines.
const (
	nearEnd, farEnd = "eth0", "temper0"
	// nearMAC is where the stack sends. Nothing is sent to the far end's own address, so the kernel ignores that end.
	nearMAC = "\x02\x74\x65\x6d\x70\x02"
	// mtu is large, as a packet costs the same whatever its size.
	mtu = 65520
)

// Attach makes a link in the current network namespace, for which it needs CAP_NET_ADMIN and CAP_NET_RAW.
// It returns the socket that Serve takes.
func Attach(ipv6 bool) (*os.File, error) {
	near := &netlink.Veth{
		LinkAttrs: netlink.LinkAttrs{
			Name: nearEnd, MTU: mtu, HardwareAddr: net.HardwareAddr(nearMAC), TxQLen: -1, NumTxQueues: 1,
			NumRxQueues: 1,
		},
		PeerName: farEnd, PeerTxQLen: -1, PeerNumTxQueues: 1, PeerNumRxQueues: 1,
	}
	if err := netlink.LinkAdd(near); err != nil {
		return nil, fmt.Errorf("add a veth link: %w", err)
	}
	far, err := netlink.LinkByName(farEnd)
	if err != nil {
		return nil, fmt.Errorf("find the veth link: %w", err)
	}
	const noAddresses = 1
	for _, end := range []netlink.Link{far, near} {
		_ = netlink.LinkSetIP6AddrGenMode(end, noAddresses) // The kernel may have no IPv6.
		if err := netlink.LinkSetARPOff(end); err != nil {
			return nil, fmt.Errorf("set up the veth link: %w", err)
		}
		if err := netlink.LinkSetUp(end); err != nil {
			return nil, fmt.Errorf("start the veth link: %w", err)
		}
	}
	if err := routeAll(near, netip.MustParseAddr(ownIPv4)); err != nil {
		return nil, fmt.Errorf("add a route: %w", err)
	}
	if ipv6 {
		_ = routeAll(near, netip.MustParseAddr(ownIPv6)) // Docker may have turned it off, and IPv4 still works.
	}
	return packetSocket(far.Attrs().Index, nil)
}

// routeAll gives a link an address, and makes it the way to all others of that family.
func routeAll(link netlink.Link, own netip.Addr) error {
	bits := own.BitLen()
	address := &netlink.Addr{
		IPNet: &net.IPNet{IP: own.AsSlice(), Mask: net.CIDRMask(bits, bits)}, Flags: unix.IFA_F_NODAD,
	}
	if err := netlink.AddrAdd(link, address); err != nil {
		return err
	}
	everywhere := &net.IPNet{IP: make(net.IP, bits/8), Mask: net.CIDRMask(0, bits)}
	return netlink.RouteAdd(&netlink.Route{LinkIndex: link.Attrs().Index, Dst: everywhere, Scope: netlink.SCOPE_LINK})
}

// OpenLowPorts lets any program in the current network namespace listen on any port, and ping, as in a container.
// Where that fails, only those two are lost.
func OpenLowPorts() {
	_ = os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0)
	_ = os.WriteFile("/proc/sys/net/ipv4/ping_group_range", fmt.Appendf(nil, "%d %[1]d", os.Getgid()), 0)
}

// packetSocket returns a socket for the IP packets that arrive at an interface and pass a filter.
func packetSocket(index int, filter []unix.SockFilter) (*os.File, error) {
	fd, err := unix.Socket(unix.AF_PACKET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, fmt.Errorf("open a packet socket: %w", err)
	}
	const wanted = 4 << 20
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF, wanted)         // The kernel gives what it may.
	_ = unix.SetsockoptInt(fd, unix.SOL_PACKET, unix.PACKET_IGNORE_OUTGOING, 1) // Those only cost time.
	if filter != nil {
		program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
		err = unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &program)
	}
	if err == nil {
		err = unix.Bind(fd, &unix.SockaddrLinklayer{Protocol: networkOrder(unix.ETH_P_ALL), Ifindex: index})
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("bind a packet socket: %w", err), unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), "packets"), nil
}

func networkOrder(n uint16) uint16 {
	return binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, n))
}
