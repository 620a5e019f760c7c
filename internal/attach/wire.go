package attach

import (
	"encoding/binary"
	"io"
)

// deputyMode is the deputy's first argument. The others are the command.
const deputyMode = "--attend-to-command"

// A brief is what the deputy reads on its standard input, as JSON.
type brief struct {
	// Address is where it connects, and Token what it says first.
	Address, Token string
	// Terminal gives the command a terminal of that Size. With ErrorsToo, its standard error goes there as well.
	Terminal, ErrorsToo bool
	Size                size
	// WatchPorts has it report the ports that the command listens on.
	WatchPorts bool
}

// The user's side opens these streams first. Each later one is a network.Stream that starts with a port to connect to.
const (
	// inputStream has the command's input.
	inputStream = iota
	// sizeStream has a size for each change of the user's window.
	sizeStream
	// portStream has the deputy's portNews.
	portStream
)

type size struct{ Columns, Rows uint16 }

// portNews says that something has begun, or ceased, to listen on a port.
type portNews struct {
	Port uint16
	Open bool
}

// A message has a fixed length.
type message interface{ size | portNews | uint16 }

func send[M message](to io.Writer, m M) error { return binary.Write(to, binary.BigEndian, m) }

func receive[M message](from io.Reader, m *M) error { return binary.Read(from, binary.BigEndian, m) }
