package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"
)

// An Endpoint is a service that takes and gives JSON. KeyHeader, if set, names the header that carries Key.
type Endpoint struct{ Address, KeyHeader, Key string }

// Open posts a body, or with none gets the path, and returns the reply.
func (e Endpoint) Open(ctx context.Context, path string, body []byte) (io.ReadCloser, error) {
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(ctx, method, e.Address+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if e.KeyHeader != "" {
		request.Header.Set(e.KeyHeader, e.Key)
	}
	response, err := HTTP().Do(request)
	if err != nil {
		return nil, Broken(err)
	}
	return response.Body, nil
}

// Fetch is Open for a reply that is one value.
func (e Endpoint) Fetch(ctx context.Context, path string, body []byte) (gjson.Result, error) {
	reply, err := e.Open(ctx, path, body)
	if err != nil {
		return gjson.Result{}, err
	}
	defer reply.Close()
	text, err := io.ReadAll(reply)
	if err != nil {
		return gjson.Result{}, Broken(err)
	}
	return parse(string(text))
}

// Stream is Open for a reply in server-sent events. It gives take each one's value, until take says that it has all.
func (e Endpoint) Stream(ctx context.Context, path string, body []byte, take func(gjson.Result) (done bool)) error {
	reply, err := e.Open(ctx, path, body)
	if err != nil {
		return err
	}
	defer reply.Close()
	for event, err := range sse.Read(reply, &sse.ReadConfig{MaxEventSize: maxReply}) {
		if err != nil || event.Data == "[DONE]" {
			return BrokeOff(err)
		} else if event.Data == "" {
			continue
		}
		if value, err := parse(event.Data); err != nil || take(value) {
			return err
		}
	}
	return nil
}

// parse fails on a value that reports an error, as one may that follows a good status.
func parse(text string) (gjson.Result, error) {
	value := gjson.Parse(text)
	if !gjson.Valid(text) {
		return value, Broken(errors.New("the service's reply is not JSON"))
	} else if failure := value.Get("error"); failure.Type != gjson.Null {
		return value, Broken(errors.New(cmp.Or(failure.Str, failure.Raw)))
	}
	return value, nil
}

// Strings returns the texts in a list.
func Strings(list gjson.Result) (all []string) {
	for _, item := range list.Array() {
		all = append(all, item.Str)
	}
	return all
}

// Quoted returns a text as JSON.
func Quoted(text string) json.RawMessage {
	quoted, _ := json.Marshal(text) // Any text can be written.
	return quoted
}
