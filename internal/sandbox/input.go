package sandbox

import (
	"encoding/gob"
	"io"
)

// A standing is the host's end of an order that the guest is working on.
type standing struct {
	io.Closer
	encoder *gob.Encoder
}

// sendInput passes a command's input on as it comes, until either that or the order ends.
func (s *standing) sendInput(input io.Reader) {
	piece := make([]byte, 32<<10)
	for {
		n, _ := input.Read(piece) // A file gives either bytes or an error.
		if s.encoder.Encode(piece[:n]) != nil || n == 0 {
			return
		}
	}
}
