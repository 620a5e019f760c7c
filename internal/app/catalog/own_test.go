package catalog_test

import (
	"slices"
	"strings"
	"testing"

	"temper/internal/agent"
	"temper/internal/agent/claude"
	"temper/internal/agent/codex"
	"temper/internal/agent/opencode"
	"temper/internal/agent/skills"
	at "temper/internal/app/apptest"
	"temper/internal/app/catalog"
	"temper/internal/stack"
	"temper/internal/task"
)

func withClaude() catalog.Agent {
	return catalog.Agent{Name: "claude", New: claude.New, Servers: claude.Servers()}
}

func sources(t *testing.T, w *at.World, a catalog.Agent, spec task.Spec) (*agent.Sources, stack.Project) {
	t.Helper()
	p := w.Project()
	base := stack.Project{Files: p.Checkout.Repo.Files(t.Context(), "HEAD")}
	own, unread, err := a.Sources(t.Context(), p, spec, base)
	if err != nil || unread != nil {
		t.Fatal(unread, err)
	}
	return own, base
}

// says returns what the agent may do and what it lacks, when the server "tickets" is allowed.
func says(t *testing.T, w *at.World, a catalog.Agent, spec task.Spec) string {
	t.Helper()
	spec.Agent = task.AgentSpec{Model: "some/model", Allow: []string{"mcp__tickets"}}
	own, base := sources(t, w, a, spec)
	set := at.Must(a.SetUp(t.Context(), w.Project(), spec, spec.Agent, base, own))
	return strings.Join(slices.Concat(set.Permissions(), agent.LeftOutOf(set)), "\n")
}

const comesAlong = "call the MCP server tickets"

func TestAProjectsServerNeedsTrustUntilItChanges(t *testing.T) {
	for text, a := range map[string]catalog.Agent{
		`{"mcpServers":{"tickets":{"command":"./serve"}}}`: withClaude(),
		"mcp_servers.tickets.command = './serve'":          {New: codex.New, Servers: codex.Servers()},
		`{"mcp":{"tickets":{"command":["./serve"]}}}`:      {New: opencode.New, Servers: opencode.Servers()},
	} {
		t.Run(a.Servers.Files[0], func(t *testing.T) {
			w := at.New(t)
			w.Write(a.Servers.Files[0], text)
			for _, change := range []func(){
				func() { w.Write("serve", "first") },
				func() { w.Write("serve", "second") },
				func() { w.Write(a.Servers.Files[0], strings.Replace(text, "./serve", "./other", 1)) },
			} {
				change()
				at.Holds(t, says(t, w, a, task.Spec{}), "accept it with temper trust", "!"+comesAlong)
				at.Must(catalog.TrustServers(t.Context(), w.User()))
				at.Holds(t, says(t, w, a, task.Spec{}), comesAlong)
			}
			w.Server = true
			at.Holds(t, says(t, w, a, task.Spec{}), "only for your own checkout", "!"+comesAlong)
		})
	}
}

func TestNoServerRunsWhatASandboxedAgentWrites(t *testing.T) {
	w := at.New(t)
	var inPlace task.Spec
	inPlace.Workspace.InPlace, inPlace.Sandbox.Backend = true, task.SandboxNative
	w.Write(".mcp.json", `{"mcpServers":{"tickets":{"command":"./serve"}}}`)
	at.Must(catalog.TrustServers(t.Context(), w.User()))
	at.Holds(t, says(t, w, withClaude(), inPlace), agent.InPlace, "!"+comesAlong)

	w.Sh(`echo '{"mcpServers":{"tickets":{"command":"node","args":["'$PWD'/serve.js"]}}}' >~/.claude.json`)
	at.Holds(t, says(t, w, withClaude(), inPlace), agent.InPlace, "!"+comesAlong)
	w.Sh(`echo '{"mcpServers":{"tickets":{"command":"node","args":["/opt/serve.js"]}}}' >~/.claude.json`)
	at.Holds(t, says(t, w, withClaude(), inPlace), comesAlong)
}

func TestAServerThatNobodyDefinesIsNamed(t *testing.T) {
	w := at.New(t)
	w.Sh(`echo '{"mcpServers":{"wiki":{"command":"wiki"}}}' >~/.claude.json`)
	at.Holds(t, says(t, w, withClaude(), task.Spec{}), "mcp__tickets, as Claude Code's settings have no such server",
		"--allow mcp__wiki", "!call the MCP server")
}

func TestASkillsLinksLeadOnlyToTheProjectsOwnFiles(t *testing.T) {
	w := at.New(t)
	w.Write(".claude/skills/a/SKILL.md", "Read on.")
	w.Sh(`echo .env >.gitignore; echo secret | tee .env ~/private; echo open >guide
		cd .claude/skills/a; ln -s ../../../.env ../../../guide ~/private .; git add -A :/; git commit -qm skill`)
	own, _ := sources(t, w, withClaude(), task.Spec{})
	if got := skills.Copied(own.Files, own.In(".claude/skills")...).Files; len(got) != 2 || got["a/guide"] != "open\n" {
		t.Errorf("got %q", got)
	}
}
