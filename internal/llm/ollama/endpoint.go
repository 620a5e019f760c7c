package ollama

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/tidwall/gjson"

	"temper/internal/llm"
)

// An endpoint is the server, which takes and gives JSON.
type endpoint struct {
	address string
	client  *http.Client
}

// open posts a body, or with none gets the path, and returns the reply.
func (e endpoint) open(ctx context.Context, path string, body []byte) (io.ReadCloser, error) {
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(ctx, method, e.address+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := e.client.Do(request)
	if err != nil {
		return nil, llm.Broken(err)
	}
	return response.Body, nil
}

// fetch is open for a reply that is one value.
func (e endpoint) fetch(ctx context.Context, path string, body []byte) (gjson.Result, error) {
	reply, err := e.open(ctx, path, body)
	if err != nil {
		return gjson.Result{}, err
	}
	defer reply.Close()
	text, err := io.ReadAll(reply)
	if err == nil && !gjson.ValidBytes(text) {
		err = errors.New("the service's reply is not JSON")
	}
	return gjson.ParseBytes(text), llm.Broken(err)
}
