// Package providers tests each provider against a scripted server: by itself, and through the built binary.
package providers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"temper/internal/llm"
	"temper/internal/llm/services"
	"temper/internal/price"
	"temper/internal/proc"
	"temper/internal/task"
	"temper/test/scripted"
)

const key = "dummy-key"

// A subject is one way through one provider.
type subject struct {
	service, model string
	// path is added to the server's address.
	path string
	// env is set for a provider that is a program.
	env proc.Env
	// inProse is for one that has its tools, calls and results as text.
	inProse bool
	// schema is what a request has in it to ask for structured output.
	schema string
	// signIn is set for a cloud. It has the server check each request, and returns the user's variables.
	signIn func(*scripted.Server, *testing.T) map[string]string
}

func overHTTP() []subject {
	return []subject{
		{service: "anthropic", model: "claude-sonnet-5-6", schema: `"output_config"`},
		{service: "openai", model: "gpt-6.2-sol", path: "/v1", schema: `"json_schema"`},
		{service: "openai", model: "gpt-4.1", path: "/v1", schema: `"json_schema"`},
		{service: "gemini", model: "gemini-4-hydrogen", schema: `"responseJsonSchema"`},
		{service: "deepseek", model: "deepseek-flash", schema: `"json_object"`},
		{service: "ollama", model: scripted.LargeModel, schema: `"format"`},
		{service: "ollama", model: scripted.SmallModel, schema: `"format"`, inProse: true},
	}
}

func (s subject) String() string { return s.service + "/" + s.model }

func service(name string) llm.Service {
	all := services.All()
	return all[slices.IndexFunc(all, func(s llm.Service) bool { return s.Name == name })]
}

// start returns a client for a server that follows the script.
func (s subject) start(t *testing.T, script ...scripted.Step) (llm.Client, *scripted.Server) {
	t.Helper()
	server := scripted.Start(t, script...)
	access := llm.Access{Key: key, Address: server.URL + s.path, Env: s.env}
	if s.signIn != nil {
		access = llm.Access{Env: beAll(t, s.signIn(server, t))}
		access.Address = access.Env[service(s.service).AddressVariable]
	}
	provider, err := service(s.service).Open(access)
	prices, pricesErr := price.Load("")
	if err := errors.Join(err, pricesErr); err != nil {
		t.Fatal(err)
	}
	return llm.Client{Service: service(s.service), Provider: provider, Model: s.model, Prices: prices}, server
}

// use returns the step with which the model makes the calls.
func (s subject) use(calls ...scripted.Call) scripted.Step {
	if !s.inProse {
		return scripted.Step{Calls: calls}
	}
	var text strings.Builder
	for _, call := range calls {
		fmt.Fprintf(&text, `<tool_call>{"name": %q, "arguments": %s}</tool_call>`+"\n", call.Name, call.Input)
	}
	return scripted.Say(text.String())
}

func question() llm.Request {
	return llm.Request{
		System: "Be brief.", Messages: []llm.Message{{Text: "What is the answer?"}}, OnText: func(string) {},
	}
}

func ignore(task.Event) {}

func kindOf(err error) llm.ErrorKind {
	if failure, known := errors.AsType[*llm.Error](err); known {
		return failure.Kind
	}
	return -1
}

func TestContract(t *testing.T) {
	for _, s := range overHTTP() {
		t.Run(s.String(), func(t *testing.T) { contract(t, s) })
	}
}

// contract is what every provider must do.
func contract(t *testing.T, s subject) {
	t.Helper()
	t.Run("stream", s.streams)
	t.Run("tools", s.callsTools)
	t.Run("schema", s.keepsToASchema)
	t.Run("no content", s.givesNoBadReply)
	t.Run("failures", s.namesFailures)
	t.Run("broken stream", s.paysForABrokenStream)
}

func (s subject) streams(t *testing.T) {
	const text = "The answer, “as ever”, is 42.\nNothing else is."
	client, server := s.start(t, scripted.Step{
		Text: text, Usage: scripted.Usage{Input: 300, CacheRead: 700, Output: 50},
	})
	var pieces []string
	var used task.Usage
	request := question()
	request.OnText = func(piece string) { pieces = append(pieces, piece) }
	client.Temperature = new(0.25)
	reply, err := client.Ask(t.Context(), request, func(e task.Event) { used = used.Plus(e.Usage) })
	if err != nil || reply.Text != text || strings.Join(pieces, "") != text || len(pieces) < 3 {
		t.Fatalf("%q in pieces %q: %v", reply.Text, pieces, err)
	}
	if used.Input+used.CacheRead != 1000 || used.Output != 50 ||
		used.CacheRead != 700 && s.service != "ollama" || (used.USD == 0) != (s.service == "ollama") {
		t.Errorf("used %+v", used)
	}
	sent := server.Requests()[0]
	if !sent.Stream || !sent.Mentions("Be brief.") || !sent.Mentions("What is the answer?") ||
		strings.Contains(sent.Body, `"temperature":0.25`) == client.IgnoresTemperature() {
		t.Errorf("sent %s", sent.Body)
	}
	if len(client.Service.Keys) > 0 && s.env == nil && s.signIn == nil &&
		!strings.Contains(fmt.Sprint(sent.Header), key) {
		t.Errorf("no key in %v", sent.Header)
	}
}

func (s subject) callsTools(t *testing.T) {
	inputs := []string{`{"path":"a \"b\" </tool_call>.txt"}`, `{"path":"ü"}`}
	client, server := s.start(t, s.use(scripted.Call{Name: "look", Input: inputs[0]},
		scripted.Call{Name: "look", Input: inputs[1]}), scripted.Say("42"))
	request := question()
	request.Tools = []llm.Tool{
		{
			Name: "look", Description: "Look at a file.",
			Input: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}}}`),
		},
	}
	reply, err := client.Ask(t.Context(), request, ignore)
	if err != nil || len(reply.Calls) != 2 || reply.Calls[0].ID == reply.Calls[1].ID {
		t.Fatalf("%+v: %v", reply, err)
	}
	var answer llm.Message
	for i, call := range reply.Calls {
		var got, want struct{ Path string }
		if err := errors.Join(json.Unmarshal(call.Input, &got), json.Unmarshal([]byte(inputs[i]), &want)); err != nil ||
			got != want || call.Name != "look" {
			t.Errorf("called %s with %s: %v", call.Name, call.Input, err)
		}
		answer.Results = append(answer.Results, llm.Result{
			ID: call.ID, Name: call.Name, Text: fmt.Sprint("result number ", i),
		})
	}
	request.Messages = append(request.Messages, reply, answer)
	reply, err = client.Ask(t.Context(), request, ignore)
	if err != nil || reply.Text != "42" {
		t.Fatalf("%+v: %v", reply, err)
	}
	sent := server.Requests()[1]
	if !sent.Mentions("Look at a file.") || !sent.Mentions("ü") ||
		!sent.Mentions("result number 0") || !sent.Mentions("result number 1") || (sent.Tools == 0) != s.inProse {
		t.Errorf("sent %s", sent.Body)
	}
}

func (s subject) keepsToASchema(t *testing.T) {
	say := scripted.Say
	if s.service == "claude-code" {
		say = func(text string) scripted.Step {
			return scripted.Step{Calls: []scripted.Call{{Name: "StructuredOutput", Input: text}}}
		}
	}
	client, server := s.start(t, say(`{"answer":42}`), scripted.Say(`{"answer":"many"}`))
	request := question()
	request.Schema = json.RawMessage(
		`{"type":"object","required":["answer"],"additionalProperties":false,` +
			`"properties":{"answer":{"type":"integer"}}}`)
	if reply, err := client.Ask(t.Context(), request, ignore); err != nil || reply.Text != `{"answer":42}` {
		t.Errorf("%q: %v", reply.Text, err)
	}
	if sent := server.Requests()[0]; !strings.Contains(sent.Body, s.schema) || !sent.Mentions("additionalProperties") {
		t.Errorf("sent %s", sent.Body)
	}
	if reply, err := client.Ask(t.Context(), request, ignore); kindOf(err) != llm.Malformed || reply.Text != "" {
		t.Errorf("%q: %v", reply.Text, err)
	}
}

func (s subject) givesNoBadReply(t *testing.T) {
	type trial struct {
		step scripted.Step
		want llm.ErrorKind
	}
	cutOff := s.use(scripted.Call{Name: "look", Input: `{}`})
	cutOff.End = scripted.CutOff
	trials := map[string]trial{
		"cut off":           {scripted.Step{Text: "The answer is", End: scripted.CutOff}, llm.CutOff},
		"cut off in a call": {cutOff, llm.CutOff},
		"empty":             {scripted.Step{}, llm.Malformed},
	}
	if s.service != "ollama" { // Its API has no refusals.
		trials["filtered"] = trial{scripted.Step{End: scripted.Refused}, llm.Refused}
		trials["refused"] = trial{scripted.Step{Text: "I cannot.", End: scripted.Refused}, llm.Refused}
	}
	for name, c := range trials {
		client, _ := s.start(t, c.step)
		var used task.Usage
		reply, err := client.Ask(t.Context(), question(), func(e task.Event) { used = used.Plus(e.Usage) })
		if kindOf(err) != c.want || reply.Text != "" || reply.Calls != nil || used.Output == 0 {
			t.Errorf("%s: %+v, of %+v: kind %d: %v", name, reply, used, kindOf(err), err)
		}
	}
}

func (s subject) paysForABrokenStream(t *testing.T) {
	long := strings.Repeat("a", 8000)
	call := scripted.Call{Name: "look", Input: `{"path":"` + long + `"}`}
	for name, step := range map[string]scripted.Step{"call": s.use(call), "text": scripted.Say(long)} {
		// Half of the stream arrives, which is about 1,000 tokens.
		least, most := int64(700), int64(1200)
		if step.Calls != nil && (strings.HasPrefix(s.service, "gemini") || s.service == "ollama") {
			least = 1 // These send a call whole, at the end.
		}
		ctx, stop := context.WithCancel(t.Context())
		request, shown := question(), 0
		step.End = scripted.Dropped
		if s.service == "claude-code" {
			// It passes on nothing of a stream that ends so soon, so this one is stopped from here.
			step.End, request.OnText = scripted.Hung, func(text string) {
				shown += len(text)
				if shown > 3000 {
					stop()
				}
			}
		}
		client, _ := s.start(t, step)
		var used task.Usage
		_, err := client.Ask(ctx, request, func(e task.Event) {
			used = used.Plus(e.Usage)
			if e.Kind == task.EventNotice {
				stop() // It would try again.
			}
		})
		stop()
		free := s.service == "ollama"
		if err == nil || used.Input == 0 || used.Output < least || used.Output > most || (used.USD == 0) != free {
			t.Errorf("%s: counted as %+v: %v", name, used, err)
		}
	}
}

func (s subject) namesFailures(t *testing.T) {
	for name, c := range map[string]struct {
		step scripted.Step
		want llm.ErrorKind
		wait time.Duration
	}{
		"401":          {step: scripted.Fail(scripted.BadKey), want: llm.BadCredentials},
		"429":          {scripted.Fail(scripted.RateLimited, "Retry-After", "7"), llm.RateLimited, 7 * time.Second},
		"500":          {step: scripted.Fail(scripted.ServerError), want: llm.Unavailable},
		"no credit":    {step: scripted.Fail(scripted.NoCredit), want: llm.NoCredit},
		"full context": {step: scripted.Fail(scripted.ContextFull), want: llm.TooLong},
		"no model":     {step: scripted.Fail(scripted.NoSuchModel), want: llm.NoModel},
		"dropped": {
			step: scripted.Step{
				Text: "The answer to that is, of course, as everybody knows, 42.", End: scripted.Dropped,
			}, want: llm.Unavailable,
		},
	} {
		client, server := s.start(t, c.step)
		request := question()
		request.Model = s.model
		_, err := client.Provider.Send(t.Context(), request)
		if kindOf(err) != c.want {
			t.Errorf("%s: kind %d: %v", name, kindOf(err), err)
		} else if failure, _ := errors.AsType[*llm.Error](err); s.env == nil &&
			failure.RetryAfter != c.wait { // The programs do not pass the header on.
			t.Errorf("%s: wait %s", name, failure.RetryAfter)
		}
		if tries := len(server.Requests()); tries != 1 && c.want != llm.TooLong && s.env == nil {
			t.Errorf("%s: the SDK made %d tries", name, tries)
		}
	}
}
