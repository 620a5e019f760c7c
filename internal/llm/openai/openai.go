// Package openai is OpenAI, Azure OpenAI and any server that is compatible with them, through OpenAI's SDK.
//
// OpenAI's reasoning models are asked through the Responses API, which alone keeps their reasoning
// between tool calls. All others are asked through Chat Completions, which every compatible server has.
package openai

import (
	"context"
	"net/http"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"temper/internal/cloud"
	"temper/internal/egress"
	"temper/internal/lazy"
	"temper/internal/llm"
	"temper/internal/proc"
	"temper/internal/task"
)

var (
	reasoningModel = lazy.Regexp(`^(gpt-([5-9]|\d\d\b)|o\d)`)
	// These take no effort, or fewer than the newest models do.
	withoutEffort = lazy.Regexp(`^(gpt-[34]|gpt-.*-chat|chatgpt-)`)
	upToHigh      = lazy.Regexp(`^(o\d|gpt-5(\.1)?($|-))`)
	upToXHigh     = lazy.Regexp(`^gpt-5\.[2-5]($|-)`)
)

// Service describes OpenAI.
func Service() llm.Service {
	return llm.Service{
		Name: "openai", Keys: []string{"OPENAI_API_KEY"}, AddressVariable: "OPENAI_BASE_URL", Model: "gpt-6.2-sol",
		Aliases:          map[string]string{"haiku": "gpt-6-luna", "opus": "gpt-6.2-astra"},
		TakesTemperature: func(model string) bool { return !reasoningModel().MatchString(model) },
		Headers:          headers, Efforts: efforts, StrictSchemas: true,
		Open: func(access llm.Access) (llm.Provider, error) {
			return Open(access, "https://api.openai.com/v1")
		},
	}
}

func headers(env proc.Env) http.Header { return egress.Headers(env["OPENAI_CUSTOM_HEADERS"]) }

// efforts takes a model that is not OpenAI's to have the three that compatible servers know.
func efforts(model string) []task.Effort {
	all := task.Efforts()
	switch {
	case withoutEffort().MatchString(model):
		return nil
	case strings.HasPrefix(model, "gpt-5-pro"):
		return []task.Effort{task.EffortHigh}
	case upToHigh().MatchString(model), !reasoningModel().MatchString(model):
		all = all[:3]
	case upToXHigh().MatchString(model):
		all = all[:4]
	}
	if strings.HasPrefix(model, "gpt-") && strings.Contains(model, "-pro") {
		return all[1:]
	}
	return all
}

// Azure describes OpenAI's models on Azure, through its v1 API. A model's name is its deployment's.
func Azure() llm.Service {
	s := Service()
	s.Name, s.Cloud, s.Open = "azure", "Azure", openAzure
	s.Keys, s.AddressVariable = []string{"AZURE_OPENAI_API_KEY"}, "AZURE_OPENAI_ENDPOINT"
	return s
}

func openAzure(access llm.Access) (llm.Provider, error) {
	const example = "https://RESOURCE.openai.azure.com"
	if access.Address == "" {
		return nil, &task.Problem{Cause: "azure needs an endpoint", Try: "set AZURE_OPENAI_ENDPOINT to " + example}
	}
	address, err := access.BaseURL(example)
	address = strings.TrimSuffix(strings.TrimSuffix(address, "/v1"), "/openai") + "/openai/v1"
	if access.Key != "" {
		return newProvider(access.HTTP(nil), address, option.WithHeader("Api-Key", access.Key)), err
	}
	return newProvider(access.HTTP(cloud.Azure(access.Env, cloud.ForAzureOpenAI).Sign), address), err
}

// A Provider is a server that speaks OpenAI's API.
type Provider struct {
	// JSONMode is for a server that can be asked for JSON, but not for a schema.
	JSONMode bool
	// options are for the SDK's services. Its whole client would read the environment, and link every other service.
	options []option.RequestOption
}

// Open returns the provider at the user's address, or else at the usual one.
func Open(access llm.Access, usual string) (Provider, error) {
	address, err := access.BaseURL(usual)
	return newProvider(access.HTTP(nil), address, option.WithAPIKey(access.Key)), err
}

func newProvider(client *http.Client, address string, signIn ...option.RequestOption) Provider {
	return Provider{
		options: append(signIn, option.WithHTTPClient(client), option.WithBaseURL(address), option.WithMaxRetries(0)),
	}
}

// Models lists the server's models.
func (p Provider) Models(ctx context.Context) (models []string, err error) {
	service := sdk.NewModelService(p.options...)
	list, err := service.List(ctx)
	if err != nil {
		return nil, llm.Broken(err)
	}
	for _, model := range list.Data {
		models = append(models, model.ID)
	}
	return models, nil
}

// Send asks for one reply.
func (p Provider) Send(ctx context.Context, request llm.Request) (llm.Response, error) {
	if reasoningModel().MatchString(request.Model) {
		return p.respond(ctx, request)
	}
	return p.complete(ctx, request)
}

// broken is the error of a stream, which is paid for if it had begun.
func broken(err error, begun bool) error {
	if begun {
		return llm.BrokeOff(err)
	}
	return llm.Broken(err)
}
