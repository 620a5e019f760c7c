package proc

import (
	"net"
	"slices"
	"strconv"

	"github.com/prometheus/procfs"
)

// Listening returns an address for each TCP port that something listens on in this network. It needs Linux's /proc.
func Listening() (map[uint16]string, error) {
	const listenState = 0x0a
	system, err := procfs.NewDefaultFS()
	if err != nil {
		return nil, err
	}
	v4, err := system.NetTCP() //nolint:staticcheck // Its successor needs a kernel module.
	v6, _ := system.NetTCP6()  //nolint:staticcheck // The same. There may be no IPv6.
	addresses := map[uint16]string{}
	for _, socket := range slices.Concat(v6, v4) {
		if socket.St == listenState {
			port := uint16(socket.LocalPort)
			addresses[port] = net.JoinHostPort(socket.LocalAddr.String(), strconv.Itoa(int(port)))
		}
	}
	return addresses, err
}
