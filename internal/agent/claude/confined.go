package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"temper/internal/agent"
	"temper/internal/egress"
	"temper/internal/sandbox"
	"temper/internal/sandbox/gateway"
	"temper/internal/task"
)

const (
	credentialsFile = ".credentials.json"
	customHeaders   = "ANTHROPIC_CUSTOM_HEADERS"
)

// confine keeps the login that findLogin has chosen out of the sandbox. home is the user's own Claude Code folder.
func (a *Agent) confine(home string, own settings) error {
	env := a.Login.Env
	a.Needs.Read = []string{filepath.Join(home, "CLAUDE.md")}
	if a.Sandbox.Network == task.NetworkNone {
		env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
	}
	outside, login := a.Env.With(env), maps.Clone(env)
	a.Network = login
	// The credentials of the ways that are not taken stay outside too, as do those for the gateway's connection.
	remove(env, apiKey, authToken, oauthToken, "ANTHROPIC_FOUNDRY_*", "AZURE_*", "GOOGLE_APPLICATION_CREDENTIALS",
		"AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN",
		"ANTHROPIC_AWS_API_KEY", customHeaders, "CLAUDE_CODE_CLIENT_*")
	maps.DeleteFunc(env, func(name, value string) bool {
		return strings.HasSuffix(strings.ToUpper(name), "_PROXY") && strings.Contains(value, "@")
	})
	defer a.SendHeaders(egress.Headers(login[customHeaders]))
	switch {
	case on(env["CLAUDE_CODE_USE_BEDROCK"]):
		return a.relayBedrock(outside)
	case on(env["CLAUDE_CODE_USE_VERTEX"]):
		a.relayVertex(outside)
		return nil
	case on(env["CLAUDE_CODE_USE_FOUNDRY"]):
		return a.relayFoundry(outside)
	}
	url := cmp.Or(env["ANTHROPIC_BASE_URL"], "https://api.anthropic.com")
	env["ANTHROPIC_BASE_URL"] = agent.GatewayURL
	var console struct{ PrimaryAPIKey string }
	switch {
	case login[authToken] != "":
		a.Relay(agent.WithKey(url, login[authToken]), authToken)
	case login[oauthToken] != "":
		a.Relay(agent.WithKey(url, login[oauthToken]), oauthToken)
	case a.Payer().Subscription && a.login == nil:
		return task.Invalid("your Claude login is in the keychain, which a sandbox cannot use", "temper sandbox login")
	case a.Payer().Subscription:
		a.Relay(gateway.Service{URL: url, Key: cached(a.login.token)}, oauthToken)
	case cmp.Or(own.Env[apiKey], login[apiKey]) != "":
		a.Relay(agent.WithKey(url, cmp.Or(own.Env[apiKey], login[apiKey])), apiKey)
	case own.APIKeyHelper != "":
		a.Relay(gateway.Service{URL: url, Key: cached(func(ctx context.Context) (string, error) {
			helper := exec.CommandContext(ctx, "/bin/sh", "-c", own.APIKeyHelper)
			helper.Dir, helper.Env = a.Env["HOME"], a.Env.List()
			key, err := helper.Output()
			return strings.TrimSpace(string(key)), err
		})}, apiKey)
	default:
		// Without a key, Claude Code itself says that it is not signed in.
		text, _ := os.ReadFile(filepath.Join(cmp.Or(a.Env["CLAUDE_CONFIG_DIR"], a.Env["HOME"]), ".claude.json"))
		env["ANTHROPIC_BASE_URL"] = url
		if json.Unmarshal(text, &console) == nil && console.PrimaryAPIKey != "" {
			env["ANTHROPIC_BASE_URL"] = agent.GatewayURL
			a.Relay(agent.WithKey(url, console.PrimaryAPIKey), apiKey)
		}
	}
	return nil
}

// A storedLogin is a subscription's, in the user's folder or in Docker's credentials volume.
type storedLogin struct {
	read func(context.Context) string
	// renew has Claude Code, outside any task's sandbox, replace a token that is running out.
	renew func(context.Context)
}

// renewal returns the arguments that have Claude Code renew its token without calling a model.
func renewal() []string { return []string{"auth", "status"} }

func (a *Agent) loginIn(home string) *storedLogin {
	return &storedLogin{
		read: func(context.Context) string {
			text, _ := os.ReadFile(filepath.Join(home, credentialsFile))
			return string(text)
		},
		renew: func(ctx context.Context) { a.Ask(ctx, "CLAUDE_CONFIG_DIR", renewal()...) },
	}
}

func loginOn(volume sandbox.Volume) *storedLogin {
	return &storedLogin{
		read: func(ctx context.Context) string {
			if !volume.Exists(ctx) {
				return ""
			}
			text, _ := volume.Output(ctx, task.NetworkNone, "cat", ".claude/"+credentialsFile)
			return text
		},
		renew: func(ctx context.Context) {
			// What counts is the file afterwards.
			_, _ = volume.Output(ctx, task.NetworkBridge, append([]string{"claude"}, renewal()...)...)
		},
	}
}

// current returns the access token, which is empty if there is none, and whether it is about to run out.
func (l *storedLogin) current(ctx context.Context) (token string, stale bool) {
	var stored struct {
		Login struct {
			AccessToken string
			ExpiresAt   int64
		} `json:"claudeAiOauth"`
	}
	_ = json.Unmarshal([]byte(l.read(ctx)), &stored)
	expires := stored.Login.ExpiresAt
	return stored.Login.AccessToken, expires > 0 && time.Until(time.UnixMilli(expires)) < 2*keyLife
}

func (l *storedLogin) token(ctx context.Context) (string, error) {
	token, stale := l.current(ctx)
	if stale {
		// Cut short, a renewal could lose the only copy of the new login.
		l.renew(context.WithoutCancel(ctx))
		token, _ = l.current(ctx)
	}
	if token == "" {
		return "", errors.New("not logged in")
	}
	return token, nil
}

// keyLife is how long a key is used before it is looked up again.
const keyLife = time.Minute

// cached has a key looked up at most once in keyLife.
func cached(find func(context.Context) (string, error)) func(context.Context) (string, error) {
	var mu sync.Mutex
	var key string
	var until time.Time
	return func(ctx context.Context) (_ string, err error) {
		mu.Lock()
		defer mu.Unlock()
		// Without its monotonic reading, the time counts a laptop's sleep too.
		if now := time.Now().Round(0); now.After(until) {
			key, err = find(ctx)
			if err == nil {
				until = now.Add(keyLife)
			}
		}
		return key, err
	}
}
