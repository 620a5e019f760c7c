package sandbox

import (
	"encoding/gob"
	"os"
)

// maxUnread is how many pieces of its input a command may leave unread, before the guest stops listening to the host.
const maxUnread = 4096

// receiveInput returns the input of an order's command, if that is fed later. It calls withdraw once the host has
// closed the order's stream, also if the command does not read.
func receiveInput(o order, decoder *gob.Decoder, withdraw func()) (input *os.File, err error) {
	pieces := make(chan []byte, maxUnread)
	go func() {
		defer withdraw()
		defer close(pieces)
		for {
			var piece []byte
			if decoder.Decode(&piece) != nil {
				return
			}
			pieces <- piece
		}
	}()
	if !o.FedLater {
		return nil, nil
	}
	input, feed, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		defer feed.Close()
		for piece := range pieces {
			if len(piece) == 0 {
				return
			}
			_, _ = feed.Write(piece) // A command is free to leave its input unread.
		}
	}()
	return input, nil
}
