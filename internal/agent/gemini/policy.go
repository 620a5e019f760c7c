package gemini

import (
	"os"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"temper/internal/agent"
)

const shellTool = "run_shell_command"

// housekeeping matches, in a call's JSON, a command on relative paths that do not climb.
// Each command of a list is matched again by itself. Gemini CLI takes no pattern with nested repeats.
const housekeeping = `(mkdir|touch|rm|mv|cp) (-[a-z] |-[a-z][a-z] |)(\w|\w[-./]|\.\w| )+("|&&|;)`

// A rule is one of Gemini CLI's policy engine. That of the highest priority decides.
type rule struct {
	Tool         string   `toml:"toolName"`
	Prefixes     []string `toml:"commandPrefix,omitempty"`
	Pattern      string   `toml:"commandRegex,omitempty"`
	Decision     string   `toml:"decision"`
	Priority     int      `toml:"priority"`
	Redirection  bool     `toml:"allowRedirection,omitempty"`
	Substitution bool     `toml:"allowCommandSubstitution,omitempty"`
}

// Permissions says what Gemini CLI may do.
func (a *Agent) Permissions() []string {
	return a.Describe("read and edit its worktree, and make, move and remove files in it",
		"run, without redirection, "+strings.Join(a.commands(), ", "))
}

func (a *Agent) commands() []string {
	return slices.Concat(a.Commands(), agent.ReadOnlyCommands(), a.grants.Commands)
}

func (a *Agent) writePolicy(file string) error {
	rules := []rule{{Tool: "*", Decision: "deny", Priority: 100}}
	allow := func(when bool, r rule, tools ...string) {
		for _, tool := range tools {
			r.Tool, r.Decision, r.Priority = tool, "allow", 200
			if when {
				rules = append(rules, r)
			}
		}
	}
	writes, yolo := !a.Spec.ReadOnly, a.Spec.Yolo
	anyCommand := yolo || a.grants.AnyCommand
	allow(true, rule{}, "read_file", "read_many_files", "list_directory", "glob", "grep_search")
	allow(writes, rule{}, "write_file", "replace") // These never leave the worktree.
	// A rule without a pattern would leave out git, and whatever else Gemini CLI finds risky.
	allow(anyCommand, rule{Pattern: ".", Redirection: true, Substitution: true}, shellTool)
	allow(writes && !anyCommand, rule{Prefixes: a.commands()}, shellTool)
	allow(writes && !anyCommand, rule{Pattern: housekeeping}, shellTool)
	allow(a.skills != nil, rule{}, "activate_skill")
	allow(yolo || a.grants.Fetch, rule{}, "web_fetch")
	allow(yolo || a.grants.WebSearch, rule{}, "google_web_search")
	text, err := toml.Marshal(map[string][]rule{"rule": rules})
	if err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o600)
}
