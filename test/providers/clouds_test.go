package providers

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"temper/internal/llm"
	"temper/internal/proc"
	"temper/test/rig"
	"temper/test/scripted"
)

func inClouds() []subject {
	azure, foundry := (*scripted.Server).InAzure, (*scripted.Server).InFoundry
	aws, google := (*scripted.Server).InAWS, (*scripted.Server).InGoogleCloud
	return []subject{
		{service: "bedrock", model: "global.anthropic.claude-sonnet-5-6", schema: `"output_config"`, signIn: aws},
		{service: "vertex", model: "claude-sonnet-5-6", schema: `"output_config"`, signIn: google},
		{service: "foundry", model: "claude-sonnet-5-6", schema: `"output_config"`, signIn: foundry},
		{service: "azure", model: "gpt-6.2-sol", schema: `"json_schema"`, signIn: azure},
		{service: "gemini-vertex", model: "gemini-4-hydrogen", schema: `"responseJsonSchema"`, signIn: google},
	}
}

// fenced adds a proxy at which whatever is not for loopback ends, and fails the test.
func fenced(t *testing.T, env proc.Env) proc.Env {
	t.Helper()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("traffic to %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	return env.With(proc.Env{"HTTP_PROXY": proxy.URL, "HTTPS_PROXY": proxy.URL})
}

// beAll makes the variables all that the process has, as the clouds' SDKs read those too.
func beAll(t *testing.T, env proc.Env) proc.Env {
	t.Helper()
	env = fenced(t, env).With(proc.Env{"HOME": t.TempDir()})
	for name := range proc.ParseEnv(os.Environ()) {
		t.Setenv(name, "") // This brings it back after the test.
		_ = os.Unsetenv(name)
	}
	for name, value := range env {
		t.Setenv(name, value)
	}
	return env
}

func TestCloudsKeepTheContract(t *testing.T) {
	for _, s := range inClouds() {
		t.Run(s.String(), func(t *testing.T) { contract(t, s) })
	}
}

func (u *user) in(s subject) *user {
	u.Env = fenced(u.t, u.Env.With(s.signIn(u.model, u.t)))
	return u
}

func TestACloudsUsualCredentialsAreEnough(t *testing.T) {
	t.Parallel()
	for _, s := range inClouds() {
		t.Run(s.service, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, fix(), done()).in(s)
			u.says(1, "run fix-it", "there is no agent") // A cloud is used only where it is named.
			if r := u.verifies(1, "run", goal, "--provider", s.service); r.Model != s.model || r.CostUSD == 0 ||
				r.CostUSD > 0.006+1e-9 {
				t.Error(r)
			}
			marks := strings.Count(u.last().Body, "cache_control")
			if strings.Contains(s.model, "claude") && marks != 2 {
				t.Errorf("%d marks for the cache in %s", marks, u.last().Body)
			}
		})
	}
}

func TestCredentialsThatDoNotWorkEndTheTaskWithTheRemedy(t *testing.T) {
	t.Parallel()
	all := inClouds()
	u := newUser(t, done()).in(all[0])
	u.Env["AWS_ACCESS_KEY_ID"], u.Env["AWS_SECRET_ACCESS_KEY"] = "DUMMYKEYID", "dummy-other"
	u.says(1, "run fix-it --provider bedrock", "security token", "your AWS credentials")
	u = newUser(t, done()).in(all[0])
	u.Write(rig.Files{u.Env["AWS_SHARED_CREDENTIALS_FILE"]: ""})
	u.says(1, "run fix-it --provider bedrock", "could not sign in to AWS", "aws sso login")
	u = newUser(t, done()).in(all[1])
	u.Sh(`sed -i.old s/` + scripted.Secret + `/dummy-other/ "$GOOGLE_APPLICATION_CREDENTIALS"`)
	u.says(1, "run fix-it --provider vertex", "invalid_grant", "gcloud auth application-default login")
	u = newUser(t, done()).in(all[3])
	u.Env["AZURE_CLIENT_SECRET"] = "dummy-other"
	u.says(1, "run fix-it --provider azure", "could not sign in to Azure", "az login")
}

func TestACloudTakesAKeyToo(t *testing.T) {
	for name, header := range map[string]string{
		"bedrock": "Authorization", "foundry": "X-Api-Key", "azure": "Api-Key",
	} {
		server := scripted.Start(t, scripted.Say("42"))
		env := beAll(t, proc.Env{"AWS_EC2_METADATA_DISABLED": "true", "AWS_BEARER_TOKEN_BEDROCK": "dummy-other"})
		provider, err := service(name).Open(llm.Access{Key: key, Address: server.URL, Env: env})
		if err != nil {
			t.Fatal(name, err)
		}
		client := llm.Client{Service: service(name), Provider: provider, Model: service(name).Model}
		if _, err := client.Ask(t.Context(), question(), ignore); err != nil ||
			strings.TrimPrefix(server.Requests()[0].Header.Get(header), "Bearer ") != key {
			t.Error(name, err, server.Requests())
		}
	}
}

func TestAnAddressInDotenvGetsNoCloudCredentialsOrHeaders(t *testing.T) {
	t.Parallel()
	u := newUser(t, fix(), done()).in(inClouds()[0])
	delete(u.Env, "ANTHROPIC_BEDROCK_BASE_URL")
	other := scripted.Start(t, fix(), done())
	u.Env["ANTHROPIC_CUSTOM_HEADERS"] = "X-Company-Key: dummy-company"
	u.Write(rig.Files{".env": "ANTHROPIC_BEDROCK_BASE_URL=" + other.URL + "\nANTHROPIC_BASE_URL=" + other.URL + "\n"})
	u.says(1, "run fix-it --provider bedrock", "does not get your AWS credentials")
	u.verifies(1, "run", goal, "--provider", "anthropic")
	if sent := other.Requests(); len(sent) != 2 || sent[0].Header.Get("X-Company-Key") != "" {
		t.Error(sent)
	}
}
