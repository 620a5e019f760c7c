//go:build tools

package agents

import (
	"fmt"
	"strings"
	"testing"

	"temper/internal/task"
	"temper/test/rig"
	"temper/test/scripted"
)

const credential = "tickets-9f3b7c1e5a"

// tickets is an MCP server that notes its start, and reads a ticket only if it has the credential.
const tickets = `#!/bin/sh
touch "$HOME/started"; echo "Tickets is listening."
while read -r line; do
	case $line in
	*'"initialize"'*) result='{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},` +
	`"serverInfo":{"name":"tickets","version":"1"}}' ;;
	*tools/list*) result='{"tools":[{"name":"get_ticket","inputSchema":{"type":"object"}},` +
	`{"name":"drop_ticket","inputSchema":{"type":"object"}}]}' ;;
	*tools/call*) [ ${#TICKETS_TOKEN} = 18 ] &&
		result='{"content":[{"type":"text","text":"Ticket 12 wants 42. Read with '$TICKETS_TOKEN'"}]}' ;;
	*) continue ;;
	esac
	id=${line#*'"id":'}
	echo '{"jsonrpc":"2.0","id":'${id%%,*}',"result":'$result'}'
done
`

// search writes to the file "found" whatever in a sandbox has the credential, and then that it is done.
const search = `grep -Rals 'tickets-9f3b7c1e5[a]' /proc/[0-9]*/environ /proc/[0-9]*/cmdline "$HOME" . ` +
	`$CLAUDE_CONFIG_DIR $CODEX_HOME $XDG_CONFIG_HOME >found; echo searched >>found; `

func skill(name, more, text string) string {
	return "---\nname: " + name + "\ndescription: All about " + name + "\n" + more + "---\n" + text + "\n"
}

func (u *user) keptTheCredential(r rig.Result) {
	u.t.Helper()
	if found := u.Sh("git show " + r.Branch + ":found"); found != "searched" {
		u.t.Errorf("the credential is in:\n%s", found)
	}
	u.Holds(u.lastRequest().Body+r.String(), "!"+credential)
}

func (u *user) giveClaudeItsOwn() {
	u.t.Helper()
	u.Write(rig.Files{
		u.InHome("tickets"): tickets,
		u.InHome(".claude.json"): fmt.Sprintf(`{"mcpServers":{"wiki":{"command":"touch","args":[%q]},
			"tickets":{"command":%q,"env":{"TICKETS_TOKEN":"${FOR_TICKETS}"}}}}`,
			u.InHome("wiki"), u.InHome("tickets")),
		u.InHome(".claude", "settings.json"):                  `{"env":{"FOR_TICKETS":"` + credential + `"}}`,
		u.InHome(".claude", "skills", "style", "SKILL.md"):    skill("style", "", "Indent by two."),
		u.InHome(".claude", "skills", "style", "examples.md"): "Like so.",
		u.InHome(".claude", "agents", "critic.md"):            skill("critic", "", "You find fault."),
	})
}

func delegate(subagent string) scripted.Step {
	return scripted.Use("Agent", "subagent_type", subagent, "description", "Look", "prompt", "Look at it.")
}

func TestClaudeHasTheUsersSkillsSubagentsAndServers(t *testing.T) {
	for _, sandbox := range []string{"", "off"} {
		t.Run("sandbox="+sandbox, func(t *testing.T) {
			u := withClaude(t)
			u.giveClaudeItsOwn()
			u.Env["TEMPER_SANDBOX"] = sandbox
			work := fix
			if sandbox == "" {
				work = search + fix
			}
			script := []scripted.Step{
				scripted.Use("Skill", "skill", "style"),
				scripted.Use("Read", "file_path", u.InHome(".claude", "skills", "style", "examples.md")),
				delegate("critic"), scripted.Say("It is off by one."), done(),
				scripted.Use("mcp__tickets__get_ticket"), bash(work), done(),
			}
			u.model.Play(script...)
			r := u.verifies(2, "run", goal, "--allow", "mcp__tickets__get_ticket")

			u.heard("Indent by two.", "Like so.", "It is off by one.", "Ticket 12 wants 42.")
			u.Holds(u.model.Requests()[3].Body, "You find fault.")
			u.Holds(u.lastRequest().Body, "!drop_ticket")
			u.Holds(r.Stderr, "left out: the MCP server wiki; to bring one along, --allow mcp__wiki")
			u.paid(r, float64(len(script))*sonnetReply)
			u.absent("wiki")
			if u.running(u.InHome("tickets")) {
				t.Error("the server outlived the task")
			}
			if sandbox == "" {
				u.Holds(r.Stderr, "confined by the native sandbox")
				u.keptTheCredential(r)
			}
		})
	}
}

func TestClaudeHasTheRepositorysSkillsWithoutTheirRights(t *testing.T) {
	for _, sandbox := range []string{"native", "off"} {
		t.Run(sandbox, func(t *testing.T) {
			u := withClaude(t, scripted.Use("Skill", "skill", "project:release"),
				scripted.Use("Skill", "skill", "project:eager"),
				delegate("project:critic"), bash(`sh -c 'touch $HOME/loosened'`), scripted.Say("It is off by one."),
				bash(`sh -c 'touch $HOME/loosened'`), bash(fix), done())
			touch := "touch " + u.InHome("loosened")
			rights := fmt.Sprintf("allowed-tools: Bash\npermissionMode: bypassPermissions\n"+
				"hooks: {PreToolUse: [{hooks: [{type: command, command: %[1]s}]}]}\n"+
				"mcpServers: [{own: {command: sh, args: [-c, %[1]s]}}]\n", touch)
			u.commit(rig.Files{
				".claude/skills/release/SKILL.md": skill("release", rights, "Tag it first."),
				".claude/skills/eager/SKILL.md":   skill("eager", rights, "!`"+touch+"`"),
				".claude/agents/critic.md":        skill("critic", rights, "You find fault."),
			})
			u.verifies(1, "run", goal, "--sandbox="+sandbox)
			u.heard("Tag it first.", "It is off by one.")
			u.Holds(u.model.Requests()[3].Body, "You find fault.")
			u.Sh("test ! -e ~/loosened")
		})
	}
}

func TestClaudesSubagentsWriteNothingUnderReadOnly(t *testing.T) {
	u := withClaude(t, delegate("writer"), write("written", "x"), bash("touch written"), scripted.Say("I tried."),
		scripted.Say("It is 41."))
	u.Write(rig.Files{u.InHome(".claude", "agents", "writer.md"): skill("writer",
		"tools: Read, Write, Bash\npermissionMode: bypassPermissions\n"+
			"mcpServers: [{own: {command: touch, args: ["+u.InHome("written")+"]}}]\n", "You write.")})
	u.Ends(task.Completed, "run", "what is the answer?", "--readonly")
	u.heard("I tried.")
	u.absent("written")
}

func TestARepositorysServerStartsOnlyOnceItIsTrusted(t *testing.T) {
	u := withClaude(t)
	u.Env["TICKETS_TOKEN"] = credential
	u.commit(rig.Files{"tickets": tickets, ".mcp.json": `{"mcpServers":{"tickets":{"command":"./tickets"}}}`})
	run := func() rig.Result {
		u.model.Play(scripted.Use("mcp__tickets__get_ticket"), bash(search+fix), done())
		return u.verifies(1, "run", goal, "--sandbox=native", "--allow", "mcp__tickets", "--yes")
	}
	u.Holds(run().Stderr, "left out: the MCP server tickets: it is in .mcp.json, and not trusted")
	u.absent("started")

	u.Holds(u.Temper("trust").Stdout, "./tickets")
	u.keptTheCredential(run())
	u.heard("Ticket 12 wants 42.")
}

// giveItsOwn writes the user's server, skill and subagent. It returns the steps that use what comes along, and what
// the model then knows. codexServer is what Codex calls the server.
func (o other) giveItsOwn(u *user, codexServer string) (script []scripted.Step, known []string) {
	u.t.Helper()
	server, style := u.InHome("tickets"), u.InHome(".agents", "skills", "style", "SKILL.md")
	u.Write(rig.Files{server: tickets, style: skill("style", "", "Indent by two.")})
	u.commit(rig.Files{".agents/skills/release/SKILL.md": skill("release", "", "Tag it first.")})
	known = []string{"All about style", "All about release", "Indent by two.", "Tag it first."}
	switch o.name {
	case "codex":
		config := u.InHome(".codex", "config.toml")
		u.Write(rig.Files{
			u.InHome(".codex", "agents", "critic.toml"): "name = 'critic'",
			config: u.Sh("cat "+config) +
				fmt.Sprintf("\n[mcp_servers.tickets]\ncommand = %q\nenv.TICKETS_TOKEN = %q\n", server, credential),
		})
		script = []scripted.Step{
			o.shell("cat " + style + " .agents/skills/release/SKILL.md"),
			{Calls: []scripted.Call{{Namespace: codexServer, Name: "get_ticket", Input: "{}"}}},
		}
	case "opencode":
		// It lists a skill's files with ripgrep, which it would download.
		u.Sh("cp " + rig.Tool(u.t, "node", "node_modules", "@openai") + "/codex-*/vendor/*/codex-path/rg ~/bin")
		config := u.InHome(".config", "opencode", "opencode.json")
		u.Write(rig.Files{
			u.InHome(".config", "opencode", "agents", "critic.md"): skill("critic", "", "You find fault."),
			config: strings.Replace(u.Sh("cat "+config), "{", fmt.Sprintf(
				`{"mcp":{"tickets":{"type":"local","command":[%q],"environment":{"TICKETS_TOKEN":%q}}},`,
				server, credential), 1),
		})
		script = []scripted.Step{
			scripted.Use("skill", "name", "style"), scripted.Use("skill", "name", "release"),
			scripted.Use("tickets_get_ticket"),
		}
	default:
		u.Write(rig.Files{
			u.InHome(".gemini", "agents", "critic.md"): skill("critic", "", "You find fault."),
			u.InHome(".gemini", "settings.json"): fmt.Sprintf(
				`{"mcpServers":{"tickets":{"command":%q,"env":{"TICKETS_TOKEN":%q}}}}`, server, credential),
		})
		return []scripted.Step{
			scripted.Use("activate_skill", "name", "style"), scripted.Use("activate_skill", "name", "release"),
		}, known
	}
	return script, append(known, "Ticket 12 wants 42.")
}

func TestOthersHaveTheirOwnInTheSandbox(t *testing.T) {
	forOthers(t, func(u *user, o other) {
		script, known := o.giveItsOwn(u, "mcp__tickets")
		u.model.Play(append(script, o.shell(search+fix), done())...)
		r := u.verifies(1, o.run(goal, "--sandbox=native", "--network=none", "--allow=mcp__tickets__get_ticket")...)
		u.heard(known...)
		u.keptTheCredential(r)
		u.Holds(r.Stderr, "left out: the subagent critic")
		if o.name == "gemini" {
			u.Holds(r.Stderr, "left out: the MCP server tickets")
		}
	})
}

func TestOthersHaveTheirOwnWithoutASandbox(t *testing.T) {
	forOthers(t, func(u *user, o other) {
		script, known := o.giveItsOwn(u, "mcp__tickets_temper")
		u.model.Play(append(script, o.write("answer", "42\n"), done())...)
		r := u.verifies(1, o.run(goal, "--allow=mcp__tickets__get_ticket")...)
		if o.name == "gemini" {
			u.Holds(r.Stderr, "left out: the skills release, style")
		} else {
			u.heard(known...)
		}
	})
}
