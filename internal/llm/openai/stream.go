package openai

import (
	"bytes"
	"net/http"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// streamOf is the SDK's NewStreaming, for the streams of compatible servers too. send makes the request.
func streamOf[Event any](send func(...option.RequestOption) error) *ssestream.Stream[Event] {
	var response *http.Response
	if err := send(option.WithJSONSet("stream", true), option.WithResponseBodyInto(&response)); err != nil {
		return ssestream.NewStream[Event](nil, err)
	}
	return ssestream.NewStream[Event](lenient{ssestream.NewDecoder(response)}, nil)
}

// lenient leaves out what the SDK would take for a failure: an empty event that keeps a connection alive, and an
// error that is null.
type lenient struct{ ssestream.Decoder }

func (l lenient) Next() bool {
	for l.Decoder.Next() {
		if len(bytes.TrimSpace(l.Decoder.Event().Data)) > 0 {
			return true
		}
	}
	return false
}

func (l lenient) Event() ssestream.Event {
	event := l.Decoder.Event()
	if gjson.GetBytes(event.Data, "error").Raw == "null" {
		event.Data, _ = sjson.DeleteBytes(event.Data, "error") // The path is a plain name.
	}
	return event
}
