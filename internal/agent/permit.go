package agent

import (
	"cmp"
	"slices"
	"strings"

	"temper/internal/agent/servers"
	"temper/internal/proc"
	"temper/internal/stack"
	"temper/internal/task"
)

// Commands returns those that an agent may run unasked, with any arguments: the checks and the build tools.
func (c Config) Commands() []string {
	var commands []string
	for _, check := range c.Checks {
		calls, _ := proc.Calls(check) // A check that does not parse was refused long before.
		for _, call := range calls {
			commands = append(commands, call.Text)
		}
	}
	return append(commands, c.Tools...)
}

// ReadOnlyCommands returns the commands that change nothing, for an agent that has no such list of its own.
func ReadOnlyCommands() []string {
	return []string{
		"cd", "pwd", "ls", "head", "tail", "grep", "wc", "diff", "git status", "git diff", "git log", "git show",
	}
}

// Describe says in plain words what the agent may do, given what it may do by default.
func (c Config) Describe(byDefault ...string) []string {
	may := byDefault
	switch {
	case c.Confined() && c.Spec.ReadOnly:
		may = []string{"read a copy of the project in the sandbox, and deliver no change"}
	case c.Confined():
		return []string{
			"run any command in the sandbox, which writes only the worktree, a temporary folder and its own caches",
		}
	case c.Spec.ReadOnly:
		may = []string{"read the project, and write nothing"}
	case c.Spec.Yolo:
		return []string{"anything that you may do: every command, every file and the network"}
	}
	if len(c.Spec.Allow) > 0 {
		may = append(may, "use "+strings.Join(c.Spec.Allow, ", "))
	}
	return may
}

// Rule returns a rule in the form of --allow, which is Claude Code's.
func Rule(tool, pattern string) string {
	return tool + "(" + strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`).Replace(pattern) + ")"
}

// ParseRule undoes Rule. The pattern is empty for a rule that is a bare tool.
func ParseRule(rule string) (tool, pattern string) {
	tool, pattern, _ = strings.Cut(rule, "(")
	return tool, strings.NewReplacer(`\\`, `\`, `\(`, "(", `\)`, ")").Replace(strings.TrimSuffix(pattern, ")"))
}

// Grants are the --allow rules that carry over to any agent with a list of commands.
type Grants struct {
	// Commands may be run with any arguments.
	Commands                     []string
	AnyCommand, Fetch, WebSearch bool
}

// BringsAlong reports whether an --allow rule is about skills or MCP servers, which are brought or left out.
func BringsAlong(rule string) bool { return rule == "Skill" || servers.IsRule(rule) }

// Grants reads the task's --allow rules, and refuses one that the program could not keep exactly.
func (p *Program) Grants() (Grants, error) {
	var g Grants
	for _, rule := range p.Spec.Allow {
		pattern, shell := strings.CutPrefix(rule, "Bash(")
		command, open := strings.CutSuffix(strings.Replace(pattern, ":*)", " *)", 1), " *)")
		switch {
		case BringsAlong(rule):
		case rule == "Bash":
			g.AnyCommand = true
		case rule == "WebFetch":
			g.Fetch = true
		case rule == "WebSearch":
			g.WebSearch = true
		case shell && open && command != "" && !strings.ContainsAny(command, `*?\`):
			g.Commands = append(g.Commands, command)
		default:
			return g, task.Invalid(p.Title+" cannot enforce --allow "+rule,
				"Bash, 'Bash(COMMAND *)', WebFetch or WebSearch, or --agent claude")
		}
	}
	return g, nil
}

// A Call is a use of a tool, with the part of its input that says what it is about.
type Call struct {
	Tool string
	// Command is set for the shell, and Subject for other tools.
	Command, Subject string
}

func (c Call) describe(root string) string {
	return strings.TrimSpace(c.Tool + " " + strings.ReplaceAll(c.Command+c.Subject, root+"/", ""))
}

// Denied notes a refused call, with the --allow that would let it through, if any would.
func (s *Session) Denied(call Call, allow string) {
	s.Reply.Denied = append(s.Reply.Denied, task.Denial{Call: call.describe(s.Root), Allow: allow})
}

// AllowFor returns the narrowest --allow for a refused shell command, given the commands that were allowed.
func AllowFor(stacks stack.Stacks, script string, allowed []string) string {
	if script == "" {
		return ""
	}
	calls, _ := proc.Calls(script)
	var rules []string
	for _, call := range calls {
		rule := Rule("Bash", withSubcommand(stacks, call.Words)+" *")
		known := slices.ContainsFunc(allowed, func(command string) bool {
			return strings.HasPrefix(call.Text+" ", command+" ")
		})
		if !known && !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	// Where each program was allowed, it was a path or a redirection that was not.
	return cmp.Or(strings.Join(rules, ","), "Bash")
}

func withSubcommand(stacks stack.Stacks, words []string) string {
	general := slices.Contains([]string{"git", "docker", "sh", "bash"}, words[0])
	if len(words) > 1 && (general || stacks.HasSubcommands(words[0])) {
		return words[0] + " " + words[1]
	}
	return words[0]
}
