package sandbox

import (
	"errors"
	"io"
	"time"

	"github.com/hashicorp/yamux"

	"temper/internal/sandbox/network"
	"temper/internal/task"
)

// The host opens a stream for each order. The guest opens one for each connection that leaves the box. That is a
// network.Stream which starts with its kind and address, and which the host answers with one byte if it connects.

// The kinds of stream that lead from a port that the guest listens on. The others are a network.Dialer's.
const (
	// callListener is for a Listen, and has the port for its address.
	callListener = "listener"
	// callForward and callForwardUDP are for a Forward.
	callForward, callForwardUDP = "forward", "forward-udp"
)

type orderKind int

const (
	orderRun orderKind = iota
	// orderListen passes the calls to Address on to the host, as streams of the kind Call.
	orderListen
	// orderLink takes up the sockets that the guest has been given for its network.
	orderLink
)

// An order is something for the guest to do.
type order struct {
	Kind orderKind

	Argv, Env  []string
	Dir, Stdin string
	// FedLater says that the command's input follows the order, in pieces of which an empty one is the last.
	FedLater bool
	// SeparateStderr keeps the command's stderr from its stdout.
	SeparateStderr bool

	Address, Call string
}

// A reply is some of a command's output, or the final answer to an order.
type reply struct {
	Output []byte
	Stderr bool

	Done  bool
	Error string
	Exit  int
	Port  uint16
	// Refused has the loopback ports that the command tried while nothing listened there.
	Refused []uint16
}

func (r reply) err() error {
	if r.Error == "" {
		return nil
	}
	return errors.New("in the sandbox, " + r.Error)
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// guestPath is where Temper's binary is inside.
const guestPath = "/.temper/temper-guest"

// Temper's binary makes a sandbox's sockets when its first argument is linkMode, and then has one of the others.
const (
	linkMode = "--make-sandbox-link"

	noLink, linkIPv4, linkBoth = "none", "ipv4", "both"
)

// linkKind returns what a plan's network needs made.
func (p Plan) linkKind() string {
	switch {
	case p.Network != task.NetworkPrivate:
		return noLink
	case network.HasIPv6():
		return linkBoth
	}
	return linkIPv4
}

// muxConfig has no deadline that a slow start, or a laptop's sleep, could run into.
func muxConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.EnableKeepAlive, config.StreamOpenTimeout, config.StreamCloseTimeout = false, 0, 0
	config.ConnectionWriteTimeout, config.LogOutput = 24*time.Hour, io.Discard
	return config
}

// pipes is the connection between host and guest. Closing it tells the other side to go, and leaves it time to.
type pipes struct {
	io.Reader
	io.WriteCloser
}
