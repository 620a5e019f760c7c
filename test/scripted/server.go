// Package scripted is a model server on loopback that follows a script.
//
// A script says what the model does and nothing of how that is sent. The request's path chooses the
// dialect, each of which is one file. The wording of replies and errors follows the services'
// documentation and what their clients accept; none of it was recorded from a live service.
package scripted

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A dialect is one service's way to put a step on the wire.
type dialect interface {
	// serves reports whether the request asks this service for a reply, and fills in what its path says.
	serves(r *Request) bool
	// failure returns the service's status, error code and message.
	failure(kind FailureKind) wording
	errorBody(w wording) string
	// refusal returns the service's words for a request that it is documented to refuse, and "" for any other.
	// reasoned is true once a reply has carried something to give back.
	refusal(r Request, reasoned bool) string
	// whole returns the body of a reply that is not streamed.
	whole(r reply) string
	// stream returns a content type and the frames of a streamed reply. A reply that is dropped or
	// hung gets the first half of them, so that half must not end it.
	stream(r reply) (string, []string)
}

func dialects() []dialect {
	return []dialect{anthropic{}, bedrock{}, vertex{}, chat{}, responses{}, gemini{}, ollama{}}
}

type wording struct {
	status        int
	code, message string
}

// A reply is a step as the answer to one request.
type reply struct {
	Step
	// serial makes the reply's ids its own.
	serial int
	model  string
}

func (r reply) id(prefix string, part int) string {
	return fmt.Sprintf(`"%s_%d_%d"`, prefix, r.serial, part)
}

// A Server answers each request with the next step of its script. The last step repeats.
type Server struct {
	// URL has no path. Any prefix, such as /v1, may be added to it.
	URL string

	mu       sync.Mutex
	script   []Step
	taken    int
	requests []Request
	reasoned bool
	asides   bool
	// admits, if set, checks a request's signature or token.
	admits func(r *http.Request, body string) bool
}

// Start serves the script until the test ends.
func Start(t *testing.T, script ...Step) *Server {
	t.Helper()
	s := &Server{script: script}
	server := httptest.NewServer(s)
	s.URL = server.URL
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return s
}

// Play replaces what is left of the script.
func (s *Server) Play(script ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script, s.taken = script, 0
}

// AnswerAsides has a request without tools, such as an agent's probe of its model, take no step of the script.
func (s *Server) AnswerAsides() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asides = true
}

// Requests returns the requests for a reply so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request, err := read(r)
	for _, d := range dialects() {
		if err == nil && d.serves(&request) {
			answer(w, r, d, s.next(d, r, request), request.Stream)
			return
		}
	}
	if !describe(w, request) {
		http.NotFound(w, r)
	}
}

func read(r *http.Request) (Request, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return Request{}, err
	}
	var asked struct {
		Model  string
		Stream bool
		Tools  []json.RawMessage
	}
	err = json.Unmarshal(body, &asked)
	return Request{
		Path: r.URL.Path, Header: r.Header, Body: string(body), Model: asked.Model, Stream: asked.Stream,
		Tools: len(asked.Tools),
	}, err
}

// next takes the script's next step, unless the request is refused.
func (s *Server) next(d dialect, r *http.Request, request Request) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	if s.admits != nil && !s.admits(r, request.Body) {
		return reply{Step: Fail(BadKey)}
	}
	if words := d.refusal(request, s.reasoned); words != "" {
		return reply{Step: Step{Failure: &Failure{Status: 400, Code: "invalid_request_error", Message: words}}}
	}
	if s.asides && request.Tools == 0 {
		return reply{Step: Say("Yes."), serial: len(s.requests), model: quote(request.Model)}
	}
	s.taken = min(s.taken+1, len(s.script))
	step := Step{Failure: &Failure{Message: "the script is empty"}}
	if s.taken > 0 {
		step = s.script[s.taken-1]
	}
	s.reasoned = s.reasoned || step.Reasoned
	return reply{Step: step, serial: len(s.requests), model: quote(request.Model)}
}

func answer(w http.ResponseWriter, r *http.Request, d dialect, reply reply, streamed bool) {
	w.Header().Set("Content-Type", "application/json")
	if f := reply.Failure; f != nil {
		for name, value := range f.Header {
			w.Header().Set(name, value)
		}
		words := d.failure(f.Kind)
		words = wording{cmp.Or(f.Status, words.status), cmp.Or(f.Code, words.code), cmp.Or(f.Message, words.message)}
		w.WriteHeader(words.status)
		fmt.Fprint(w, d.errorBody(words))
		return
	}

	body := d.whole(reply)
	frames := []string{body[:len(body)/2], body[len(body)/2:]}
	if streamed {
		var contentType string
		contentType, frames = d.stream(reply)
		w.Header().Set("Content-Type", contentType)
	}
	broken := reply.End == Dropped || reply.End == Hung
	if broken {
		frames = frames[:len(frames)/2]
	}
	for _, frame := range frames {
		fmt.Fprint(w, frame)
		_ = http.NewResponseController(w).Flush() // A client is free to go away.
	}
	if reply.End == Hung {
		<-r.Context().Done()
	}
	if broken {
		panic(http.ErrAbortHandler)
	}
}

const eventStream = "text/event-stream"

// data returns a server-sent event without a name.
func data(payload string) string { return "data: " + payload + "\n\n" }

// typed returns a server-sent event whose name is also the type in its JSON, beside the given fields.
func typed(name string, fields ...string) string {
	return "event: " +
		name + "\n" + data("{"+strings.Join(append([]string{`"type":` + quote(name)}, fields...), ",")+"}")
}
