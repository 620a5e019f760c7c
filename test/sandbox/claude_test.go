//go:build tools

package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"temper/internal/proc"
	"temper/internal/task"
	"temper/test/rig"
	"temper/test/scripted"
)

const (
	// key is told in halves, so that a search for it does not find the search.
	key     = "dummy-" + "of-the-host"
	findKey = `env | cat - /proc/*/environ /proc/*/cmdline 2>/dev/null | grep -ac 'dummy-[o]f' >found; ` +
		`grep -rls 'dummy-[o]f' ~ /tmp /var/tmp >>found; `
	// reply is what one of the model's replies costs.
	reply = 0.003
)

func bash(command string) scripted.Step { return scripted.Use("Bash", "command", command) }

func done() scripted.Step { return scripted.Say("Done.\n" + task.ClaimComplete.Marker()) }

// claude gives the user the real Claude Code, and a model that follows the script.
func (u *user) claude(script ...scripted.Step) *scripted.Server {
	u.t.Helper()
	model := scripted.Start(u.t, script...)
	if u.backend == task.SandboxNative {
		platform := "claude-code-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
		if err := os.Symlink(rig.Tool(u.t, "node", "node_modules", "@anthropic-ai", platform, "claude"),
			u.InHome("bin", "claude")); err != nil {
			u.t.Fatal(err)
		}
	}
	u.Env = u.Env.With(proc.Env{
		"ANTHROPIC_API_KEY": key, "ANTHROPIC_BASE_URL": model.URL, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
	})
	return model
}

func runClaude(more ...string) []string {
	return append([]string{"run", "make the answer right", "--agent", "claude", "--check", check, "--network", "none"},
		more...)
}

func TestClaudeIsVerifiedWithNoNetworkAndNoKey(t *testing.T) {
	inEach(t, func(u *user) {
		model := u.claude(scripted.Say("All is well already.\n"+task.ClaimComplete.Marker()),
			bash(findKey+"touch /tmp/any && "+fix), done())
		u.ends(task.MaxIterations, runClaude("--max-iterations", "1")...)
		delete(u.Env, "TEMPER_SANDBOX")
		r := u.ends(task.Completed, "resume", "last", "--max-iterations", "2")

		last := model.Requests()[len(model.Requests())-1]
		u.Holds(r.Stderr, map[string]string{"native": "the native sandbox", "docker": "a Docker container"}[u.backend],
			"leads only to the model")
		u.hides(r.Stderr, "refused", "fresh conversation")
		if found := u.left(r, "found"); found != "0" || last.Header.Get("X-Api-Key") != key ||
			!last.Mentions("All is well already.") || math.Abs(r.CostUSD-3*reply) > 1e-8 {
			u.t.Errorf("the agent found %q, and the model got %v:\n%s", found, last.Header, r)
		}
	})
}

func TestClaudeHasSkillsAndARemoteServerWithoutItsLogin(t *testing.T) {
	inEach(t, func(u *user) {
		const login = key + "-for-tickets"
		tickets := mcp.NewServer(&mcp.Implementation{Name: "tickets"}, nil)
		tickets.AddTool(&mcp.Tool{Name: "get", InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				text := fmt.Sprint("Signed in: ", r.Extra.Header.Get("Authorization") == "Bearer "+login)
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
			})
		web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tickets }, nil))
		defer web.Close()
		u.Write(rig.Files{
			u.InHome(".claude.json"): `{"mcpServers":{"tickets":{"type":"http","url":"` + web.URL + `"}}}`,
			u.InHome(".claude", ".credentials.json"): fmt.Sprintf(
				`{"mcpOAuth":{"tickets|1":{"serverName":"tickets","serverUrl":%q,"accessToken":%q}}}`, web.URL, login),
			u.InHome(".claude", "skills", "style", "SKILL.md"): "---\ndescription: Style\n---\nIndent by two.",
			".claude/skills/release/SKILL.md":                  "---\ndescription: Releases\n---\nTag it first.",
		})
		model := u.claude(scripted.Use("Skill", "skill", "style"), scripted.Use("Skill", "skill", "project:release"),
			scripted.Use("mcp__tickets__get"), bash(findKey+fix), done())
		r := u.ends(task.Completed, runClaude("--allow", "mcp__tickets")...)

		u.Holds(model.Requests()[len(model.Requests())-1].Body,
			"Indent by two.", "Tag it first.", "Signed in: true")
		if found := u.left(r, "found"); found != "0" {
			u.t.Errorf("the agent found %q", found)
		}
	})
}

func TestTheGatewayCountsAndStopsTheAgentsOwnCalls(t *testing.T) {
	u := newUser(t, task.SandboxNative, nil)
	call := `curl -s -o /dev/null -w '%{http_code} ' -H "x-api-key: $ANTHROPIC_API_KEY" -d ` +
		`'{"model":"claude-sonnet-5-6"}' $ANTHROPIC_BASE_URL`
	model := u.claude(
		bash(fmt.Sprintf("{ %s/v1/messages/batches; for i in 1 2 3 4 5 6; do %[1]s/v1/messages; done; } >statuses",
			call)), done())
	r := u.ends(task.BudgetExceeded, runClaude("--budget", "0.01")...)
	if got := u.left(r, "statuses"); got != "404 200 200 200 402 402 402 " ||
		len(model.Requests()) != 4 || math.Abs(r.CostUSD-4*reply) > 1e-8 {
		t.Errorf("the gateway answered %q, and the model had %d requests:\n%s", got, len(model.Requests()), r)
	}
}

const login = `{"claudeAiOauth":{"accessToken":"%s","refreshToken":"dummy-refresh","expiresAt":%d,` +
	`"scopes":["user:inference","user:profile"]}}`

func (u *user) subscribes(model *scripted.Server) {
	u.t.Helper()
	r := u.ends(task.Completed, runClaude()...)
	u.Holds(r.Stderr, "your Claude subscription")
	if header := model.Requests()[0].Header; u.left(r, "found") != "0" ||
		header.Get("Authorization") != "Bearer "+key || header.Get("X-Api-Key") != "" {
		u.t.Errorf("the agent found %q, and the model got %v", u.left(r, "found"), header)
	}
}

func TestASubscriptionIsRenewedOutside(t *testing.T) {
	u := newUser(t, task.SandboxNative, nil)
	model := u.claude(bash(findKey+fix), done())
	u.Write(rig.Files{u.InHome(".claude", ".credentials.json"): fmt.Sprintf(login, "dummy-old", 1)})
	u.impersonate(`{"access_token":"` +
		key + `","refresh_token":"dummy-next","expires_in":3600,"scope":"user:inference user:profile"}`)
	u.subscribes(model)
	u.Holds(u.Sh("cat ~/.claude/.credentials.json"), "dummy-next")
}
