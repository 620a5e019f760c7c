package network

import (
	"net"
	"slices"
	"time"

	"gvisor.dev/gvisor/pkg/tcpip"
	"gvisor.dev/gvisor/pkg/tcpip/checksum"
	"gvisor.dev/gvisor/pkg/tcpip/header"
)

// takeICMP reports whether a packet is ICMP, and passes it on if it is a ping. The stack would itself answer for
// any address.
func (w *wire) takeICMP(packet []byte) bool {
	var ip header.Network = header.IPv4(packet)
	icmp, echo := header.ICMPv4ProtocolNumber, byte(header.ICMPv4Echo)
	valid := header.IPv4(packet).IsValid(len(packet))
	if header.IPVersion(packet) == header.IPv6Version {
		ip, icmp, echo = header.IPv6(packet), header.ICMPv6ProtocolNumber, byte(header.ICMPv6EchoRequest)
		valid = header.IPv6(packet).IsValid(len(packet))
	}
	if !valid || ip.TransportProtocol() != icmp {
		return false
	}
	if message := ip.Payload(); len(message) >= header.ICMPv4MinimumSize && message[0] == echo {
		go w.ping(ip.SourceAddress(), ip.DestinationAddress(), slices.Clone(message))
	}
	return true
}

// ping has the host ask, and answers if that is answered.
func (w *wire) ping(from, to tcpip.Address, message []byte) {
	const patience, hops = 10 * time.Second, 64
	onward, err := w.dial("ping", net.JoinHostPort(to.String(), "0"))
	if err != nil {
		return
	}
	defer abort(onward)
	_, _ = onward.Write(message) // If that fails, so does the reading.
	timer := time.AfterFunc(patience, func() { abort(onward) })
	defer timer.Stop()
	if _, err := onward.Read(make([]byte, 1)); err != nil {
		return
	}
	if to.Len() == header.IPv4AddressSize {
		ip, reply := make(header.IPv4, header.IPv4MinimumSize), header.ICMPv4(message)
		ip.Encode(&header.IPv4Fields{
			TotalLength: uint16(len(ip) + len(reply)), TTL: hops, Protocol: uint8(header.ICMPv4ProtocolNumber),
			SrcAddr: to, DstAddr: from,
		})
		ip.SetChecksum(^ip.CalculateChecksum())
		reply.SetType(header.ICMPv4EchoReply)
		reply.SetChecksum(0)
		reply.SetChecksum(^checksum.Checksum(reply, 0))
		w.send(header.IPv4ProtocolNumber, ip, reply)
		return
	}
	ip, reply := make(header.IPv6, header.IPv6MinimumSize), header.ICMPv6(message)
	ip.Encode(&header.IPv6Fields{
		PayloadLength: uint16(len(reply)), HopLimit: hops, TransportProtocol: header.ICMPv6ProtocolNumber,
		SrcAddr: to, DstAddr: from,
	})
	reply.SetType(header.ICMPv6EchoReply)
	reply.SetChecksum(header.ICMPv6Checksum(header.ICMPv6ChecksumParams{Header: reply, Src: to, Dst: from}))
	w.send(header.IPv6ProtocolNumber, ip, reply)
}
