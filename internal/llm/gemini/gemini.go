// Package gemini is the Gemini API, and Gemini on Vertex AI, through Google's SDK.
package gemini

import (
	"cmp"
	"context"
	"io"
	"log"
	"path"
	"slices"
	"strings"

	"google.golang.org/genai"

	"temper/internal/cloud"
	"temper/internal/egress"
	"temper/internal/llm"
	"temper/internal/task"
)

// Service describes Gemini.
func Service() llm.Service {
	return llm.Service{
		Name: "gemini", Keys: []string{"GEMINI_API_KEY"}, AddressVariable: "GOOGLE_GEMINI_BASE_URL",
		Model:            "gemini-4-hydrogen",
		Aliases:          map[string]string{"haiku": "gemini-3.5-flash-lite", "opus": "gemini-4-carbon"},
		TakesTemperature: llm.Always, Headers: egress.GeminiHeaders, Efforts: efforts,
		Open: func(access llm.Access) (llm.Provider, error) {
			address, err := access.BaseURL("https://generativelanguage.googleapis.com")
			if err != nil {
				return nil, err
			}
			return open(&genai.ClientConfig{
				// Given no key, as for a proxy that needs none, the SDK would take the process's.
				Backend: genai.BackendGeminiAPI, APIKey: cmp.Or(access.Key, "none"), HTTPClient: access.HTTP(nil),
				HTTPOptions: genai.HTTPOptions{BaseURL: address, APIVersion: "v1beta"},
			})
		},
	}
}

// Vertex describes Gemini on Vertex AI.
func Vertex() llm.Service {
	s := Service()
	s.Name, s.Cloud, s.Open = "gemini-vertex", "Google Cloud", openVertex
	// With no AddressVariable, a project's .env cannot say where the user's login is sent.
	s.Keys, s.AddressVariable = nil, ""
	return s
}

func openVertex(access llm.Access) (llm.Provider, error) {
	env := access.Env
	project, region := env["GOOGLE_CLOUD_PROJECT"], cmp.Or(env["GOOGLE_CLOUD_LOCATION"], "global")
	if project == "" {
		return nil, &task.Problem{Cause: "gemini-vertex needs a Google Cloud project", Try: "set GOOGLE_CLOUD_PROJECT"}
	}
	access.Address = cmp.Or(env["GOOGLE_VERTEX_BASE_URL"], access.Address)
	address, err := access.BaseURL(cloud.Vertex(region))
	if err != nil {
		return nil, err
	}
	return open(&genai.ClientConfig{
		Backend: genai.BackendVertexAI, Project: project, Location: region,
		HTTPClient:  access.HTTP(cloud.FindGoogle(env).Sign),
		HTTPOptions: genai.HTTPOptions{BaseURL: address, APIVersion: "v1beta1"},
	})
}

type provider struct{ models *genai.Models }

func open(config *genai.ClientConfig) (llm.Provider, error) {
	// The SDK logs each broken stream, and what it thinks of the process's variables, through the standard logger.
	// Temper itself has no use for that one.
	log.SetOutput(io.Discard)
	client, err := genai.NewClient(context.Background(), config)
	if err != nil {
		return nil, err
	}
	return provider{client.Models}, nil
}

func (p provider) Models(ctx context.Context) (models []string, err error) {
	for model, err := range p.models.All(ctx) {
		if err != nil {
			return nil, llm.Broken(err)
		}
		// Vertex AI does not say what a model can do.
		name := path.Base(model.Name)
		if slices.Contains(model.SupportedActions, "generateContent") ||
			model.SupportedActions == nil && strings.HasPrefix(name, "gemini-") {
			models = append(models, name)
		}
	}
	return models, nil
}

// Send gets one reply. Where Gemini stops with a token to go on from, the SDK asks again with that.
func (p provider) Send(ctx context.Context, request llm.Request) (llm.Response, error) {
	var reply reply
	for chunk, err := range p.models.GenerateContentStream(ctx, request.Model, contents(request.Messages),
		config(request)) {
		if err != nil && reply.begun {
			return reply.response(), llm.BrokeOff(err)
		} else if err != nil {
			return reply.response(), llm.Broken(err)
		}
		request.OnText(reply.add(chunk))
	}
	return reply.response(), ending(reply.finish)
}
