package claude

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"

	"temper/internal/agent"
	"temper/internal/cloud"
	"temper/internal/lazy"
	"temper/internal/proc"
	"temper/internal/sandbox/gateway"
	"temper/internal/task"
)

// In a sandbox, Claude Code speaks a cloud's API to the gateway, which signs in for it. In each function here,
// outside is the user's environment with the variables of Claude Code's settings.

const authToken = "ANTHROPIC_AUTH_TOKEN"

func remove(env proc.Env, names ...string) {
	for name := range env.Only(names...) {
		delete(env, name)
	}
}

// signUnlessSkipped returns a cloud's way to sign, or that for a company's own gateway in front of the cloud.
func signUnlessSkipped(outside proc.Env, name string, sign func(*http.Request) error) func(*http.Request) error {
	switch {
	case !on(outside["CLAUDE_CODE_SKIP_"+name+"_AUTH"]):
		return sign
	case outside[authToken] != "":
		return cloud.Fixed(outside[authToken]).Sign
	}
	return nil
}

func (a *Agent) relayBedrock(outside proc.Env) error {
	const bearer, address = "AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_BEDROCK_BASE_URL"
	aws, err := cloud.FindAWS(outside)
	if err != nil {
		return err
	}
	service := gateway.Service{
		URL:  cmp.Or(outside[address], outside["AWS_ENDPOINT_URL_BEDROCK_RUNTIME"], aws.Bedrock()),
		Sign: signUnlessSkipped(outside, "BEDROCK", aws.Sign), Paths: regexp.MustCompile(`^/model/`),
	}
	if key := outside[bearer]; key != "" {
		service.Sign = cloud.Fixed(key).Sign
	}
	env := a.Login.Env
	remove(env, "AWS_*", "CLAUDE_CODE_SKIP_BEDROCK_AUTH")
	env[address], env["AWS_REGION"], env["AWS_EC2_METADATA_DISABLED"] = agent.GatewayURL, aws.Region, "true"
	a.Relay(service, bearer)
	return nil
}

// location finds the region in a request to Vertex AI, which Claude Code may choose for each model.
var location = lazy.Regexp(`/locations/([a-z][a-z\d-]*)/`)

func (a *Agent) relayVertex(outside proc.Env) {
	const address = "ANTHROPIC_VERTEX_BASE_URL"
	login := cloud.FindGoogle(outside)
	sign := func(r *http.Request) error {
		if region := location().FindStringSubmatch(r.URL.Path); region != nil && outside[address] == "" {
			r.URL.Host = strings.TrimPrefix(cloud.Vertex(region[1]), "https://")
		}
		return login.Sign(r)
	}
	env := a.Login.Env
	env[address], env["CLAUDE_CODE_SKIP_VERTEX_AUTH"] = agent.GatewayURL, "1"
	env[customHeaders] = "Authorization: Bearer " + agent.GatewayToken
	a.Relay(gateway.Service{
		URL: cmp.Or(outside[address], cloud.Vertex("global")+"/v1"), Sign: signUnlessSkipped(outside, "VERTEX", sign),
		Paths: gateway.OnVertex(outside["ANTHROPIC_VERTEX_PROJECT_ID"], outside["GOOGLE_CLOUD_PROJECT"],
			outside["GCLOUD_PROJECT"]),
	})
}

func (a *Agent) relayFoundry(outside proc.Env) error {
	const key, address = "ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_BASE_URL"
	service := gateway.Service{
		URL:  cmp.Or(outside[address], cloud.Foundry(outside)),
		Sign: signUnlessSkipped(outside, "FOUNDRY", cloud.FoundryToken(outside).Sign),
	}
	if service.URL == "" {
		return task.Invalid("Claude Code is set to use Foundry, but no resource is named",
			"set ANTHROPIC_FOUNDRY_RESOURCE")
	}
	if outside[key] != "" {
		service = agent.WithKey(service.URL, outside[key])
	}
	delete(a.Login.Env, "CLAUDE_CODE_SKIP_FOUNDRY_AUTH")
	a.Login.Env[address] = agent.GatewayURL
	a.Relay(service, key)
	return nil
}
