package opencode

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"temper/internal/agent"
)

const agentName = "temper"

// Permissions says what OpenCode may do.
func (a *Agent) Permissions() []string {
	return a.Describe("read and edit its worktree", "run "+strings.Join(a.commands(), ", "),
		"redirect their output to any file, which OpenCode cannot always prevent")
}

// commands are those that may be run with any arguments. OpenCode keeps the last five inside the worktree.
func (a *Agent) commands() []string {
	return slices.Concat(a.Commands(), agent.ReadOnlyCommands(), a.grants.Commands,
		[]string{"mkdir", "touch", "rm", "mv", "cp"})
}

// settings returns OpenCode's configuration. It is written out by hand because the last rule that matches decides.
// skills is the folder that the turn's are in.
func (a *Agent) settings(skills string) string {
	rules := []string{member("*", deny)}
	permit := func(when bool, tools ...string) {
		for _, tool := range tools {
			if when {
				rules = append(rules, member(tool, allow))
			}
		}
	}
	yolo, writes := a.Spec.Yolo, !a.Spec.ReadOnly
	permit(true, "read", "glob", "grep", "list")
	permit(writes, "edit")
	permit(yolo || a.Confined(), "external_directory")
	permit(a.skills != nil, "skill")
	for _, s := range a.Servers {
		permit(true, s.ID()+"_*") // The gateway has only the tools that are allowed.
	}
	permit(yolo || a.grants.Fetch, "webfetch")
	permit(yolo || a.grants.WebSearch, "websearch")
	permit(yolo || a.grants.AnyCommand, "bash")
	if writes && !yolo && !a.grants.AnyCommand {
		rules = append(rules, member("bash", object(a.shellRules())))
	}
	// Formatters and language servers run what the repository names, whatever the rules say.
	return fmt.Sprintf(`{%s"share":"disabled","snapshot":false,"formatter":false,"lsp":false,`+
		`"skills":{"paths":[%s]},"mcp":%s,"agent":{%q:{"mode":"primary","permission":%s}}}`,
		a.throughGateway(), literal(skills), a.serversThroughGateway(), agentName, object(rules))
}

func (a *Agent) shellRules() []string {
	rules := []string{member("*", deny)}
	for _, command := range a.commands() {
		rules = append(rules, member(command+" *", allow))
	}
	// These catch the usual ways out, though OpenCode shows them only a simple command's redirection.
	// /dev/null is left open by the habit of writing it without a space.
	for _, target := range []string{"> /", ">~", "> ~", ">$", "> $", ">..", "> .."} {
		rules = append(rules, member("*"+target+"*", deny))
	}
	return rules
}

const allow, deny = `"allow"`, `"deny"`

func member(name, value string) string { return literal(name) + ":" + value }

func literal(text string) string {
	quoted, _ := json.Marshal(text) // A string always encodes.
	// OpenCode would put a variable or a file in place of {env:…} and {file:…}.
	return strings.ReplaceAll(string(quoted), "{", `\u007b`)
}

func object(members []string) string { return "{" + strings.Join(members, ",") + "}" }
