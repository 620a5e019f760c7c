// Package openai is OpenAI, and any server that is compatible with it.
//
// OpenAI's reasoning models are asked through the Responses API, which alone keeps their reasoning
// between tool calls. All others are asked through Chat Completions, which every compatible server has.
package openai

import (
	"context"

	"temper/internal/lazy"
	"temper/internal/llm"
)

var reasoningModel = lazy.Regexp(`^(gpt-([5-9]|\d\d\b)|o\d)`)

// Service describes OpenAI.
func Service() llm.Service {
	return llm.Service{
		Name: "openai", Keys: []string{"OPENAI_API_KEY"}, AddressVariable: "OPENAI_BASE_URL", Model: "gpt-6.2-sol",
		Aliases:          map[string]string{"haiku": "gpt-6-luna", "opus": "gpt-6.2-astra"},
		TakesTemperature: func(model string) bool { return !reasoningModel().MatchString(model) },
		Open: func(access llm.Access) (llm.Provider, error) {
			return Open(access, "https://api.openai.com/v1")
		},
	}
}

// A Provider is a server that speaks OpenAI's API.
type Provider struct {
	// JSONMode is for a server that can be asked for JSON, but not for a schema.
	JSONMode bool
	endpoint llm.Endpoint
}

// Open returns the provider at the user's address, or else at the usual one.
func Open(access llm.Access, usual string) (Provider, error) {
	address, err := access.BaseURL(usual)
	return Provider{
		endpoint: llm.Endpoint{Address: address, KeyHeader: "Authorization", Key: "Bearer " + access.Key},
	}, err
}

// Models lists the server's models.
func (p Provider) Models(ctx context.Context) ([]string, error) {
	list, err := p.endpoint.Fetch(ctx, "/models", nil)
	return llm.Strings(list.Get("data.#.id")), err
}

// Send asks for one reply.
func (p Provider) Send(ctx context.Context, request llm.Request) (llm.Response, error) {
	if reasoningModel().MatchString(request.Model) {
		return p.respond(ctx, request)
	}
	return p.complete(ctx, request)
}
