//go:build tools

package providers

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"temper/internal/llm"
	"temper/internal/proc"
	"temper/test/rig"
	"temper/test/scripted"
)

// install puts a pinned program on a user's PATH, from the npm package that has it for this platform.
func install(t *testing.T, env proc.Env, npmPackage, name string) proc.Env {
	t.Helper()
	npmPackage += "-" + runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	if err := os.Symlink(rig.Tool(t, "node", "node_modules", npmPackage, name),
		filepath.Join(env["HOME"], "bin", name)); err != nil {
		t.Fatal(err)
	}
	return env
}

func claudeCode(t *testing.T, env proc.Env) subject {
	t.Helper()
	env["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy-token"
	return subject{
		service: "claude-code", model: "sonnet", inProse: true, schema: "StructuredOutput",
		env: install(t, env, "@anthropic-ai/claude-code", "claude"),
	}
}

func TestClaudeCode(t *testing.T) {
	t.Parallel()
	s := claudeCode(t, rig.Env(t.TempDir()).With(proc.Env{"ANTHROPIC_API_KEY": "dummy-billed"}))
	contract(t, s)
	t.Run("sends only what it is given", s.sendsOnlyItsPrompt)
	t.Run("models", func(t *testing.T) {
		client, _ := s.start(t)
		if models, err := client.Provider.Models(t.Context()); err != nil || !slices.Contains(models, "haiku") {
			t.Error(models, err)
		}
	})
	t.Run("signed out", func(t *testing.T) {
		delete(s.env, "CLAUDE_CODE_OAUTH_TOKEN")
		client, server := s.start(t, scripted.Say("42"))
		if _, err := client.Ask(t.Context(), question(), ignore); kindOf(err) != llm.BadCredentials ||
			len(server.Requests()) > 0 {
			t.Errorf("the API key paid: %v", err)
		}
	})
}

// The real CLI is offline here, with the scripted server in GitHub's place.
func TestCopilot(t *testing.T) {
	t.Parallel()
	env := install(t, rig.Env(t.TempDir()), "@github/copilot", "copilot")
	s := subject{
		service: "github-copilot", model: "claude-sonnet-5.5", path: "/v1", inProse: true,
		schema: `"json_schema"`, env: env,
	}
	contract(t, s)
	t.Run("sends only what it is given", s.sendsOnlyItsPrompt)
	t.Run("signed out", func(t *testing.T) {
		client, _ := s.start(t)
		if _, err := client.Provider.Models(t.Context()); kindOf(err) != llm.BadCredentials {
			t.Error(err)
		}
	})
	if left, _ := filepath.Glob(filepath.Join(env["HOME"], ".copilot", "session-state", "*",
		"events.jsonl")); len(left) > 0 {
		t.Errorf("sessions were left behind: %q", left)
	}
}

func (s subject) sendsOnlyItsPrompt(t *testing.T) {
	private := filepath.Join(s.env["HOME"], "private.txt")
	if err := os.WriteFile(private, []byte("for my eyes only"), 0o600); err != nil {
		t.Fatal(err)
	}
	client, server := s.start(t, scripted.Say("42"))
	reply, err := client.Ask(t.Context(),
		llm.Request{Messages: []llm.Message{{Text: "/usage of @" + private + " please"}}}, ignore)
	if err != nil || reply.Text != "42" {
		t.Fatal(reply, err)
	}
	if sent := server.Requests()[0]; sent.Mentions("for my eyes only") || sent.Tools > 0 || len(sent.Body) > 3000 {
		t.Errorf("sent %s", sent.Body)
	}
}

func TestTheBuiltInAgentWorksOnAProgram(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s := claudeCode(t, u.Env)
	u.Env["ANTHROPIC_BASE_URL"] = u.model.URL
	u.model.Play(s.use(theFix()), done())
	if r := u.verifies(1, "run", goal, "--provider", "claude-code"); !strings.Contains(r.Stderr, "subscription") ||
		r.CostUSD == 0 {
		t.Error(r)
	}
}

func TestProgramsAreGivenTheEffort(t *testing.T) {
	t.Parallel()
	copilot := subject{
		service: "github-copilot", model: "gpt-5.4", path: "/v1",
		env: install(t, rig.Env(t.TempDir()), "@github/copilot", "copilot"),
	}
	for _, s := range []subject{claudeCode(t, rig.Env(t.TempDir())), copilot} {
		client, server := s.start(t, scripted.Say("42"))
		client.Effort = "xhigh"
		if _, err := client.Ask(t.Context(), question(), ignore); err != nil ||
			!strings.Contains(server.Requests()[0].Body, `effort":"xhigh"`) {
			t.Error(s, err, server.Requests())
		}
	}
}
