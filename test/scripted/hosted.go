package scripted

import (
	"encoding/base64"
	"path"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"
)

// bedrock is the Messages API as Amazon Bedrock wraps it.
type bedrock struct{ anthropic }

func (bedrock) serves(r *Request) bool {
	found := regexp.MustCompile(`/model/(.+)/invoke(-with-response-stream)?$`).FindStringSubmatch(r.Path)
	if found != nil {
		r.Model, r.Stream = found[1], found[2] != ""
	}
	return found != nil
}

func (bedrock) failure(kind FailureKind) wording {
	return map[FailureKind]wording{
		ServerError: {status: 500, message: "The server encountered an internal error."},
		Overloaded:  {status: 503, message: "Bedrock is unable to process your request."},
		BadKey:      {status: 403, message: "The security token included in the request is invalid."},
		NoCredit:    {status: 403, message: "Model access is denied: A valid payment instrument must be provided."},
		RateLimited: {status: 429, message: "Too many tokens, please wait before trying again."},
		ContextFull: {status: 400, message: "Input is too long for requested model."},
		NoSuchModel: {status: 400, message: "The provided model identifier is invalid."},
	}[kind]
}

func (bedrock) errorBody(w wording) string { return `{"message":` + quote(w.message) + `}` }

func (b bedrock) stream(r reply) (string, []string) {
	_, frames := b.anthropic.stream(r)
	for i, event := range frames {
		_, payload, _ := strings.Cut(strings.TrimSpace(event), "data: ")
		var frame strings.Builder
		_ = eventstream.NewEncoder().Encode(&frame, eventstream.Message{ // A Builder takes every write.
			Headers: eventstream.Headers{
				{Name: ":message-type", Value: eventstream.StringValue("event")},
				{Name: ":event-type", Value: eventstream.StringValue("chunk")},
				{Name: ":content-type", Value: eventstream.StringValue("application/json")},
			},
			Payload: []byte(`{"bytes":"` + base64.StdEncoding.EncodeToString([]byte(payload)) + `"}`),
		})
		frames[i] = frame.String()
	}
	return "application/vnd.amazon.eventstream", frames
}

// vertex is the Messages API as Vertex AI wraps it.
type vertex struct{ anthropic }

func (vertex) serves(r *Request) bool {
	model, method, _ := strings.Cut(path.Base(r.Path), ":")
	if method != "rawPredict" && method != "streamRawPredict" {
		return false
	}
	r.Model = model
	return true
}

func (v vertex) failure(kind FailureKind) wording {
	if kind == BadKey {
		return wording{401, "UNAUTHENTICATED", "Request had invalid authentication credentials."}
	}
	return v.anthropic.failure(kind)
}

// errorBody is Google's for what fails before it reaches the model. To a stream, that answers in a list.
func (v vertex) errorBody(w wording) string {
	if w.code == "UNAUTHENTICATED" {
		return "[" + gemini{}.errorBody(w) + "]"
	}
	return v.anthropic.errorBody(w)
}
