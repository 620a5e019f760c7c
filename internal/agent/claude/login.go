package claude

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"runtime"

	"temper/internal/agent"
	"temper/internal/proc"
	"temper/internal/sandbox"
	"temper/internal/task"
)

const (
	apiKey     = "ANTHROPIC_API_KEY"
	oauthToken = "CLAUDE_CODE_OAUTH_TOKEN"
)

// settings is the part of the user's own that Temper has to know. Claude Code lays their variables over
// the environment, and a key there was put there for it.
type settings struct {
	Env            proc.Env
	APIKeyHelper   string
	EnabledPlugins map[string]bool
}

func readSettings(home string) (own settings) {
	text, _ := os.ReadFile(filepath.Join(home, "settings.json"))
	_ = json.Unmarshal(text, &own) // What is wrong with the file is for Claude Code to say.
	return own
}

func (a *Agent) findLogin(ctx context.Context, home string, own settings) error {
	user := a.Env
	env := user.Only("ANTHROPIC_*", oauthToken, "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_USE_*", "CLAUDE_CODE_SKIP_*",
		"CLAUDE_CODE_CLIENT_*", "CLAUDE_CODE_MAX_OUTPUT_TOKENS", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
		"DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_PROMPT_CACHING",
	).With(own.Env)
	a.Login.Env = env

	service := env["ANTHROPIC_BASE_URL"] + " "
	billed := func(label, identity string, variables ...string) error {
		delete(env, apiKey)
		a.Login.Env = user.Only(variables...).With(env)
		a.Bill(label, service+identity)
		return nil
	}
	switch {
	case on(env["CLAUDE_CODE_USE_BEDROCK"]):
		return billed("your AWS account, through Bedrock", "bedrock", "AWS_*")
	case on(env["CLAUDE_CODE_USE_VERTEX"]):
		return billed("your Google Cloud account, through Vertex AI", "vertex", "CLOUD_ML_REGION",
			"GOOGLE_APPLICATION_CREDENTIALS", "VERTEX_*")
	case on(env["CLAUDE_CODE_USE_FOUNDRY"]):
		return billed("your Azure account, through Foundry", "foundry", "AZURE_*")
	case env["ANTHROPIC_AUTH_TOKEN"] != "":
		return billed("the gateway token in ANTHROPIC_AUTH_TOKEN", env["ANTHROPIC_AUTH_TOKEN"])
	case own.Env[apiKey] != "" || own.APIKeyHelper != "":
		return billed("the API key in Claude Code's settings", own.Env[apiKey]+own.APIKeyHelper)
	}
	accounts := agent.Accounts{Key: apiKey, Identity: service + home + env[oauthToken]}
	if env[oauthToken] != "" || a.subscribed(ctx, home) {
		accounts.Plan = "your Claude subscription"
	}
	err := a.ChoosePayer(accounts)
	if !a.Payer().Subscription {
		delete(env, oauthToken)
	}
	return err
}

func on(value string) bool { return value != "" && value != "0" && value != "false" }

func (a *Agent) subscribed(ctx context.Context, home string) bool {
	logins := []*storedLogin{a.loginIn(home)}
	if s := a.Sandbox; s.Backend == task.SandboxDocker {
		logins = append(logins,
			loginOn(sandbox.Volume{Docker: sandbox.Docker{Env: a.Env}, Name: s.Volume, Image: s.ImageID}))
	}
	for _, login := range logins {
		if token, _ := login.current(ctx); token != "" {
			a.login = login
			return true
		}
	}
	// On macOS the login is in the keychain, which only Claude Code may read.
	return runtime.GOOS == "darwin" &&
		regexp.MustCompile(`"authMethod":\s*"(claude\.ai|oauth_token)"`).
			MatchString(a.Ask(ctx, "CLAUDE_CONFIG_DIR", "auth", "status"))
}
