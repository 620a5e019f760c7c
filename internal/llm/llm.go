// Package llm calls language models. Each provider is a package below it.
//
// A Provider makes one try at one request. A Client adds all that providers have in common:
// retries, prices, and the rule that a reply which was cut off, refused, empty or against its
// schema is never returned as content.
package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"temper/internal/price"
	"temper/internal/proc"
	"temper/internal/task"
)

// A Provider is a way to reach models.
type Provider interface {
	// Send returns the tokens that were used also when it fails. The request's OnText is set.
	Send(ctx context.Context, request Request) (Response, error)
	Models(ctx context.Context) ([]string, error)
}

// A Service describes a provider, and opens it.
type Service struct {
	// Name is what users call it.
	Name string
	// Keys are the variables that may hold its key, the usual one first. A service that takes no key has none.
	Keys []string
	// AddressVariable may hold another address for it.
	AddressVariable string
	// Headers, if set, returns those that the user wants on each request, from the variables of its maker's own tools.
	Headers func(proc.Env) http.Header
	// Cloud names the cloud whose usual credentials it takes where there is no key. As users have those for other
	// purposes too, such a service is used only where it is named.
	Cloud string
	// Model is its default model. It has none where that depends on what the user has installed.
	Model string
	// Aliases has its models that stand for haiku, sonnet and opus: the cheap, the usual and the strong one.
	Aliases map[string]string
	// TakesTemperature reports whether a model does. It is nil where none does.
	TakesTemperature func(model string) bool
	// Efforts returns those that a model takes, the lowest first. It is nil where none takes any.
	Efforts func(model string) []task.Effort
	// StrictSchemas is true where the service refuses a schema that is not strict.
	StrictSchemas bool
	Billing       Billing
	// Login is the command with which a user signs in, for a service that has a sign-in of its own.
	Login []string
	// Open contacts nothing. It fails, with the remedy, where a program that it needs is not installed.
	Open func(Access) (Provider, error)
}

// Resolve returns the id of the model that a user's name for it means here.
func (s Service) Resolve(model string) string {
	if model == "" || task.IsModelAlias(model) {
		return cmp.Or(s.Aliases[model], s.Model)
	}
	return model
}

// Always is the TakesTemperature of a service whose models all do.
func Always(string) bool { return true }

// Billing is how a service is paid for.
type Billing int

// The ways to pay.
const (
	ByToken Billing = iota
	// BySubscription has its cost shown as an estimate.
	BySubscription
	// Free is the user's own hardware.
	Free
)

// Access is what a provider is opened with. Only a cloud's sign-in reads the process's environment.
type Access struct {
	Key string
	// Address is empty for the service's usual one.
	Address string
	// Headers go on each request.
	Headers http.Header
	// Env is the user's environment, with their proxies, certificates and cloud settings.
	Env proc.Env
	// ToolVariables names those of its variables that such a program may need, as for proc.Env.Harmless.
	ToolVariables []string
}

// A Request is a whole conversation, for the model to continue.
type Request struct {
	Model    string
	System   string
	Messages []Message
	Tools    []Tool
	// Schema, if set, is the JSON Schema of the reply's text. Some services can bind a model only to a strict one,
	// such as Object builds. Any other is then put into words.
	Schema      json.RawMessage
	Temperature *float64
	// Effort is one that the model takes, or none.
	Effort task.Effort
	// Reason asks a model that can to think before it replies, also where no Effort is set.
	Reason bool
	// MaxTokens bounds the reply. Zero is as much as the model can write.
	MaxTokens int
	// OnText, if set, gets the reply's text as it arrives, and "" for any other sign of life.
	// Until the reply is whole, that is no content.
	OnText func(string)
}

// SystemWithSchema returns the system prompt for a model that has to be told of the Schema in words.
func (r Request) SystemWithSchema() string {
	if r.Schema == nil {
		return r.System
	}
	return strings.TrimSpace(r.System + "\n\nReply with nothing but JSON that fits this schema:\n" + string(r.Schema))
}

// Size returns about how many bytes the model has to read.
func (r Request) Size() int {
	size := len(r.System) + len(r.Schema)
	for _, tool := range r.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Input)
	}
	for _, message := range r.Messages {
		size += message.size()
	}
	return size
}

// A Message is the user's, or with FromModel the model's. The user's Results come before its Text.
type Message struct {
	FromModel bool     `json:"from_model,omitempty"`
	Text      string   `json:"text,omitempty"`
	Calls     []Call   `json:"calls,omitempty"`
	Results   []Result `json:"results,omitempty"`
	// Native is what the provider wants back with this message, such as signed reasoning.
	Native json.RawMessage `json:"native,omitempty"`
}

func (m Message) size() int {
	const framing = 50
	size := framing + len(m.Text)
	for _, call := range m.Calls {
		size += framing + len(call.Input)
	}
	for _, result := range m.Results {
		size += framing + len(result.Text)
	}
	return size + len(m.Native)/2
}

// A Tool is something that the model may call.
type Tool struct {
	Name, Description string
	// Input is the JSON Schema of its arguments.
	Input json.RawMessage
}

// A Call is the model's request to run a tool. From a Client, it has an ID and its Input is a JSON object.
type Call struct {
	ID    string          `json:"id"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
}

// A Result answers the Call with the same ID.
type Result struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Text   string `json:"text"`
	Failed bool   `json:"failed,omitempty"`
}

// A Response is the model's next message.
type Response struct {
	Message
	Tokens price.Tokens
	// USD is the cost where the provider states one, which wins over the price list.
	USD *float64
	// Streamed is how many bytes of the reply arrived, with calls and reasoning. A provider sets it where the
	// Message may lack some of them after a failure.
	Streamed int
}

// ThinkingBudget returns the tokens that stand for an effort, on a model that takes those instead. None is medium.
func ThinkingBudget(effort task.Effort) int32 {
	return cmp.Or(map[task.Effort]int32{task.EffortLow: 1024, task.EffortHigh: 24_576}[effort], 8192)
}
