package network

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"gvisor.dev/gvisor/pkg/buffer"
	"gvisor.dev/gvisor/pkg/tcpip"
	"gvisor.dev/gvisor/pkg/tcpip/adapters/gonet"
	"gvisor.dev/gvisor/pkg/tcpip/header"
	"gvisor.dev/gvisor/pkg/tcpip/link/channel"
	"gvisor.dev/gvisor/pkg/tcpip/network/ipv4"
	"gvisor.dev/gvisor/pkg/tcpip/network/ipv6"
	"gvisor.dev/gvisor/pkg/tcpip/stack"
	"gvisor.dev/gvisor/pkg/tcpip/transport/tcp"
	"gvisor.dev/gvisor/pkg/tcpip/transport/udp"
	"gvisor.dev/gvisor/pkg/waiter"
)

// A wire is the stack's end of the link.
type wire struct {
	*channel.Endpoint
	socket syscall.RawConn
	index  int
	dial   Dialer
}

// Serve passes on the connections that come over a link, until its socket from Attach is closed.
func Serve(socket *os.File, dial Dialer) error {
	far, err := net.InterfaceByName(farEnd)
	if err != nil {
		return fmt.Errorf("find the link: %w", err)
	}
	raw, _ := socket.SyscallConn() // It is open.
	w := &wire{Endpoint: channel.New(0, mtu, ""), socket: raw, index: far.Index, dial: dial}
	// The kernel leaves checksums to a network card that is not there.
	w.LinkEPCapabilities = stack.CapabilityRXChecksumOffload

	s := stack.New(stack.Options{
		NetworkProtocols:   []stack.NetworkProtocolFactory{ipv4.NewProtocol, ipv6.NewProtocol},
		TransportProtocols: []stack.TransportProtocolFactory{tcp.NewProtocol, udp.NewProtocol},
	})
	const nic, mostConnecting, window = 1, 2048, 256 << 10
	if err := s.CreateNIC(nic, w); err != nil {
		return errors.New("start the network stack: " + err.String())
	}
	// The stack answers for every address. These fail only for a NIC that is not there.
	_, _ = s.SetPromiscuousMode(nic, true), s.SetSpoofing(nic, true)
	s.SetRouteTable([]tcpip.Route{
		{Destination: header.IPv4EmptySubnet, NIC: nic}, {Destination: header.IPv6EmptySubnet, NIC: nic},
	})
	_ = s.SetTransportProtocolOption(tcp.ProtocolNumber, new(tcpip.TCPSACKEnabled(true)))
	// A larger window would overflow the packet socket.
	_ = s.SetTransportProtocolOption(tcp.ProtocolNumber, new(tcpip.TCPModerateReceiveBufferOption(false)))
	s.SetTransportProtocolHandler(tcp.ProtocolNumber,
		tcp.NewForwarder(s, window, mostConnecting, w.connect).HandlePacket)
	s.SetTransportProtocolHandler(udp.ProtocolNumber, udp.NewForwarder(s, w.exchange).HandlePacket)
	go w.receive(socket)
	return nil
}

func (w *wire) receive(socket *os.File) {
	space := make([]byte, 2*maxChunk)
	for {
		n, err := socket.Read(space)
		if err != nil {
			return
		}
		if data := space[:n]; n >= header.IPv4MinimumSize && !w.takeICMP(data) {
			packet := stack.NewPacketBuffer(stack.PacketBufferOptions{Payload: buffer.MakeWithData(data)})
			w.InjectInbound(protocolOf(data), packet)
			packet.DecRef()
		}
	}
}

func protocolOf(packet []byte) tcpip.NetworkProtocolNumber {
	if header.IPVersion(packet) == header.IPv6Version {
		return ipv6.ProtocolNumber
	}
	return ipv4.ProtocolNumber
}

// WritePackets is how the stack sends.
func (w *wire) WritePackets(packets stack.PacketBufferList) (int, tcpip.Error) {
	for _, packet := range packets.AsSlice() {
		w.send(packet.NetworkProtocolNumber, packet.AsSlices()...)
	}
	return packets.Len(), nil
}

// send loses the packet if it fails, as any link may.
func (w *wire) send(protocol tcpip.NetworkProtocolNumber, parts ...[]byte) {
	to := &unix.SockaddrLinklayer{
		Protocol: networkOrder(uint16(protocol)), Ifindex: w.index, Halen: uint8(len(nearMAC)),
	}
	copy(to.Addr[:], nearMAC)
	_ = w.socket.Control(func(fd uintptr) { _, _ = unix.SendmsgBuffers(int(fd), parts, nil, to, 0) })
}

func destination(id stack.TransportEndpointID) string {
	return net.JoinHostPort(id.LocalAddress.String(), strconv.Itoa(int(id.LocalPort)))
}

// connect accepts a connection only once the host has made it, so a program learns of a failure as it would outside.
func (w *wire) connect(request *tcp.ForwarderRequest) {
	onward, err := w.dial("tcp", destination(request.ID()))
	if err != nil {
		request.Complete(true)
		return
	}
	var events waiter.Queue
	endpoint, failure := request.CreateEndpoint(&events)
	request.Complete(failure != nil)
	if failure != nil {
		abort(onward)
		return
	}
	Join(connection{gonet.NewTCPConn(&events, endpoint), endpoint}, onward)
}

type connection struct {
	*gonet.TCPConn
	endpoint tcpip.Endpoint
}

func (c connection) Abort() { c.endpoint.Abort() }

// exchange passes on the datagrams between two ports.
func (w *wire) exchange(request *udp.ForwarderRequest) bool {
	var events waiter.Queue
	endpoint, failure := request.CreateEndpoint(&events)
	if failure != nil {
		return false
	}
	const dns = 53
	flow := datagrams{UDPConn: gonet.NewUDPConn(&events, endpoint), patience: idleFlow}
	if request.ID().LocalPort == dns {
		flow.patience = 10 * time.Second // Each question comes from a new port.
	}
	go func() {
		defer flow.Close()
		if onward, err := w.dial("udp", destination(request.ID())); err == nil {
			Join(flow, onward)
		}
	}()
	return true
}

// datagrams is a flow that ends once nothing has crossed it for a while.
type datagrams struct {
	*gonet.UDPConn
	patience time.Duration
}

func (d datagrams) Read(p []byte) (int, error) {
	_ = d.SetReadDeadline(time.Now().Add(d.patience))
	return d.UDPConn.Read(p)
}

func (d datagrams) Write(p []byte) (int, error) {
	_ = d.SetReadDeadline(time.Now().Add(d.patience))
	return d.UDPConn.Write(p)
}
