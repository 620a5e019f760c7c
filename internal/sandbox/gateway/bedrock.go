package gateway

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"
)

// A bedrockStream is a response in AWS's binary frames, each of which wraps one of Anthropic's events.
// It is read as it came, and each gets every event before its frame is passed on.
type bedrockStream struct {
	io.ReadCloser
	each   func(event []byte)
	unread bytes.Buffer
}

func (s *bedrockStream) Read(p []byte) (int, error) {
	if s.unread.Len() == 0 {
		copied := io.TeeReader(io.LimitReader(s.ReadCloser, maxEvent), &s.unread)
		frame, err := eventstream.NewDecoder().Decode(copied, nil)
		if err != nil {
			return 0, err
		}
		var chunk struct{ Bytes []byte }
		if json.Unmarshal(frame.Payload, &chunk) == nil {
			s.each(chunk.Bytes)
		}
	}
	return s.unread.Read(p)
}
