package anthropic

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2/bedrock"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/vertex"
	"golang.org/x/oauth2/google"

	"temper/internal/cloud"
	"temper/internal/llm"
	"temper/internal/task"
)

// Bedrock describes Anthropic's models on Amazon Bedrock. Its aliases are the profiles that any region can call.
func Bedrock() llm.Service {
	s := Service()
	s.Name, s.Cloud, s.Open = "bedrock", "AWS", openBedrock
	s.Keys, s.AddressVariable = []string{"AWS_BEARER_TOKEN_BEDROCK"}, "ANTHROPIC_BEDROCK_BASE_URL"
	const profile = "global.anthropic."
	s.Model = profile + s.Model
	for alias, model := range s.Aliases {
		s.Aliases[alias] = profile + model
	}
	return s
}

func openBedrock(access llm.Access) (llm.Provider, error) {
	aws, err := cloud.FindAWS(access.Env)
	if err != nil {
		return nil, err
	}
	var sign func(*http.Request) error
	if access.Key != "" {
		aws.Credentials, aws.BearerAuthTokenProvider = nil, bedrock.NewStaticBearerTokenProvider(access.Key)
		// The SDK prefers the process's key, which may be for another address than this one.
		sign = cloud.Fixed(access.Key).Sign
	}
	address, err := access.BaseURL(aws.Bedrock())
	p := newProvider(access.HTTP(sign), address, bedrock.WithConfig(aws.Config))
	p.marksLastBlock = true
	return hosted{p, "aws bedrock list-inference-profiles"}, err
}

// Vertex describes Anthropic's models on Vertex AI.
func Vertex() llm.Service {
	s := Service()
	s.Name, s.Cloud, s.Open = "vertex", "Google Cloud", openVertex
	// With no AddressVariable, a project's .env cannot say where the user's login is sent.
	s.Keys, s.AddressVariable = nil, ""
	return s
}

func openVertex(access llm.Access) (llm.Provider, error) {
	env := access.Env
	project := cmp.Or(env["ANTHROPIC_VERTEX_PROJECT_ID"], env["GOOGLE_CLOUD_PROJECT"])
	region := cmp.Or(env["CLOUD_ML_REGION"], env["GOOGLE_CLOUD_LOCATION"], "global")
	if project == "" {
		return nil, &task.Problem{Cause: "vertex needs a Google Cloud project", Try: "set ANTHROPIC_VERTEX_PROJECT_ID"}
	}
	access.Address = cmp.Or(env["ANTHROPIC_VERTEX_BASE_URL"], access.Address)
	address, err := access.BaseURL(cloud.Vertex(region))
	address = strings.TrimSuffix(address, "/v1") // Claude Code wants it there, and the SDK adds it.
	login := cloud.FindGoogle(env)
	p := newProvider(access.HTTP(login.Sign), address,
		vertex.WithCredentials(context.Background(), region, project, &google.Credentials{TokenSource: login}))
	p.marksLastBlock = true
	return hosted{p, "gcloud ai model-garden models list"}, err
}

// Foundry describes Anthropic's models on Microsoft Foundry, where a model's name is its deployment's.
func Foundry() llm.Service {
	s := Service()
	s.Name, s.Cloud, s.Open = "foundry", "Azure", openFoundry
	s.Keys, s.AddressVariable = []string{"ANTHROPIC_FOUNDRY_API_KEY"}, "ANTHROPIC_FOUNDRY_BASE_URL"
	return s
}

func openFoundry(access llm.Access) (llm.Provider, error) {
	const list = "az cognitiveservices account deployment list"
	access.Address = cmp.Or(access.Address, cloud.Foundry(access.Env))
	if access.Address == "" {
		return nil, &task.Problem{Cause: "foundry needs a resource", Try: "set ANTHROPIC_FOUNDRY_RESOURCE"}
	}
	address, err := access.BaseURL("https://RESOURCE.services.ai.azure.com/anthropic")
	if access.Key != "" {
		return hosted{newProvider(access.HTTP(nil), address, option.WithHeader("X-Api-Key", access.Key)), list}, err
	}
	return hosted{newProvider(access.HTTP(cloud.FoundryToken(access.Env).Sign), address), list}, err
}

// hosted is a provider in a cloud, none of which serves Anthropic's list of models.
type hosted struct {
	provider
	// lister is the cloud's own command for that.
	lister string
}

func (h hosted) Models(context.Context) ([]string, error) {
	return nil, &task.Problem{Cause: "this cloud does not serve Anthropic's list of models", Try: h.lister}
}
