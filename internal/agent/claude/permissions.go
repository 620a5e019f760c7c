package claude

import (
	"encoding/json"
	"slices"
	"strings"

	"temper/internal/agent"
	"temper/internal/agent/servers"
	"temper/internal/task"
)

// Permissions says what Claude Code may do.
func (a *Agent) Permissions() []string {
	return a.Describe("read and edit its worktree, with shell commands that stay inside it",
		"run "+strings.Join(a.commands(), ", "), "do what your own Claude Code settings allow")
}

// tools are the only ones that the model is offered, whatever the user's own settings allow.
func (a *Agent) tools() []string {
	tools := []string{"Read", "Grep", "Glob"}
	if !a.Spec.ReadOnly {
		tools = append(tools, "Bash", "Edit", "Write")
	}
	if a.Spec.Yolo {
		tools = append(tools, "NotebookEdit", "WebFetch", "WebSearch")
	}
	tools = append(tools, a.kit.tools()...)
	for _, rule := range a.Spec.Allow {
		if tool, _, _ := strings.Cut(rule, "("); !slices.Contains(tools, tool) && !servers.IsRule(rule) {
			tools = append(tools, tool)
		}
	}
	return tools
}

// mode is never bypassPermissions, which Claude Code refuses to root. Rules do the same for --yolo.
func (a *Agent) mode() string {
	if a.Spec.ReadOnly {
		return "dontAsk"
	}
	return "acceptEdits"
}

// commands are those that may be run with any arguments.
func (a *Agent) commands() []string {
	// Claude Code keeps mv and cp inside the worktree even when they are allowed. It would not do that for chmod.
	return append(a.Commands(), "mv", "cp")
}

func (a *Agent) settings(root, plugin string) (string, error) {
	var settings struct {
		Permissions struct {
			Allow []string `json:"allow,omitempty"`
			Deny  []string `json:"deny,omitempty"`
		} `json:"permissions"`
		DisableAllHooks bool `json:"disableAllHooks,omitempty"`
		NoSkillShell    bool `json:"disableSkillShellExecution,omitempty"`
		// Claude Code's own skills are about Claude Code, or need tools that it lacks here.
		NoBundledSkills bool `json:"disableBundledSkills"`
	}
	settings.NoBundledSkills = true
	rules := &settings.Permissions
	rules.Allow = slices.Concat(a.Spec.Allow, a.kit.rules(plugin))
	for _, s := range a.Servers {
		rules.Allow = append(rules.Allow, s.Rule()) // The gateway has only the tools that are allowed.
	}
	switch {
	case a.Spec.ReadOnly:
		// The user's own hooks could write, too, and so could the commands in a skill's text.
		settings.DisableAllHooks, settings.NoSkillShell = true, true
	case a.Spec.Yolo:
		rules.Allow = append(rules.Allow, a.tools()...)
	default:
		for _, command := range a.commands() {
			rules.Allow = append(rules.Allow, agent.Rule("Bash", command), agent.Rule("Bash", command+" *"))
		}
	}
	if !task.Holds(a.Home, root) {
		rules.Deny = []string{agent.Rule("Edit", "/"+a.Home+"/**")}
	}
	text, err := json.Marshal(settings)
	return string(text), err
}

// allowFor returns the narrowest --allow that would let a refused call through.
func (a *Agent) allowFor(call agent.Call, root string) string {
	switch call.Tool {
	case "Bash":
		return agent.AllowFor(a.Stacks, call.Command,
			slices.Concat(a.commands(), agent.ReadOnlyCommands(), []string{"echo"}))
	case "Edit", "Write":
		if task.Holds(a.Home, call.Subject) || task.Holds(root, call.Subject) {
			return "" // The user's checkout, or a file that Claude Code protects.
		}
		return agent.Rule("Edit", "/"+call.Subject)
	case "Read":
		return agent.Rule("Read", "/"+call.Subject)
	}
	return call.Tool
}
