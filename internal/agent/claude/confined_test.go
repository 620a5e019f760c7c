package claude_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"temper/internal/agent/agenttest"
	"temper/internal/agent/claude"
	"temper/internal/proc"
	"temper/internal/task"
)

func TestNoCredentialEntersASandboxWhicheverIsUsed(t *testing.T) {
	const settings = `{"env":{"AWS_BEARER_TOKEN_BEDROCK":"dummy-secret","AWS_SECRET_ACCESS_KEY":"dummy-secret",` +
		`"AZURE_CLIENT_SECRET":"dummy-secret","ANTHROPIC_AWS_API_KEY":"dummy-secret",` +
		`"https_proxy":"http://me:dummy-secret@127.0.0.1:1"}}`
	for _, way := range []string{"", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY", "ANTHROPIC_AUTH_TOKEN"} {
		cfg, home := agenttest.Config(t, task.AgentSpec{}), t.TempDir()
		if err := os.WriteFile(filepath.Join(home, "settings.json"), []byte(settings), 0o600); err != nil {
			t.Fatal(err)
		}
		cfg.Sandbox.Backend = task.SandboxNative
		cfg.Env = cfg.Env.With(proc.Env{
			way: "1", "CLAUDE_CONFIG_DIR": home, "ANTHROPIC_FOUNDRY_BASE_URL": "http://127.0.0.1:1",
			"ANTHROPIC_API_KEY": "dummy-secret", "CLAUDE_CODE_OAUTH_TOKEN": "dummy-secret",
			"ANTHROPIC_FOUNDRY_API_KEY": "dummy-secret", "ANTHROPIC_FOUNDRY_AUTH_TOKEN": "dummy-secret",
		})
		found, err := claude.New(t.Context(), cfg)
		if err != nil {
			t.Fatal(way, err)
		}
		a := found.(*claude.Agent)
		if inside := strings.Join(a.Login.Env.List(), " "); strings.Contains(inside, "dummy-secret") || !a.Relayed() {
			t.Errorf("%s: %s", way, inside)
		}
	}
}
