package builtin

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"temper/internal/agent"
	"temper/internal/agent/browse"
	"temper/internal/llm"
	"temper/internal/stack"
	"temper/internal/task"
)

// access is what is to be done with a path. Its values are the tools that --allow names.
type access string

const (
	reading access = "Read"
	writing access = "Edit"
)

// rules are what the agent may do.
type rules struct {
	readOnly, anyCommand, confined bool
	// commands are the checks and build tools, and patterns match the commands that --allow names.
	commands []string
	patterns []*regexp.Regexp
	// paths are the globs that --allow names. One that is not absolute is within the worktree.
	paths map[access][]string
	// home is the user's checkout, which no rule opens to the file tools.
	home   string
	stacks stack.Stacks
}

func newRules(cfg agent.Config) (rules, error) {
	r := rules{
		readOnly: cfg.Spec.ReadOnly, confined: cfg.Confined(), paths: map[access][]string{},
		home: resolve(cfg.Home), stacks: cfg.Stacks,
	}
	allow := cfg.Spec.Allow
	if !r.readOnly {
		r.commands = cfg.Commands()
		if cfg.Spec.Yolo {
			allow = append([]string{"Bash", "Read", "Edit"}, allow...)
		}
	}
	if cfg.Confined() && r.readOnly {
		allow = nil
	} else if cfg.Confined() {
		// The file tools work outside the sandbox, so they keep to the worktree. The shell reaches the rest.
		allow = []string{"Bash"}
	}
	for _, rule := range allow {
		tool, pattern := agent.ParseRule(rule)
		want, isFile := map[string]access{
			"Read": reading, "Grep": reading, "Glob": reading, "Edit": writing, "Write": writing,
		}[tool]
		switch {
		case tool == "Bash":
			r.allowCommand(pattern)
		case !isFile:
			return r, task.Invalid("the built-in agent has no tool for --allow "+rule,
				"Bash, Read or Edit, each with or without a pattern, or --agent claude")
		case pattern == "":
			r.paths[want] = append(r.paths[want], "/**")
		case strings.HasPrefix(pattern, "//") || strings.HasPrefix(pattern, "~/"):
			base, rest := doublestar.SplitPattern(strings.TrimPrefix(pattern, "/"))
			if base[0] == '~' {
				base = cfg.Env["HOME"] + base[1:]
			}
			r.paths[want] = append(r.paths[want], filepath.Join(resolve(base), rest))
		default:
			r.paths[want] = append(r.paths[want], filepath.Join(".", pattern))
		}
	}
	return r, nil
}

// allowCommand adds a pattern in which * stands for any text.
// A last one, after a space or a colon, stands for any arguments.
func (r *rules) allowCommand(pattern string) {
	r.anyCommand = r.anyCommand || pattern == "" || pattern == "*"
	end := "$"
	if strings.HasSuffix(pattern, " *") || strings.HasSuffix(pattern, ":*") {
		pattern, end = pattern[:len(pattern)-2], "( |$)"
	}
	quoted := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "")), `\*`, ".*")
	r.patterns = append(slices.Clip(r.patterns), regexp.MustCompile("(?s)^"+quoted+end))
}

// tools returns those that the rules let the model use.
func (r rules) tools() (tools []llm.Tool, err error) {
	err = json.Unmarshal(toolsPrompt, &tools)
	for i := range tools {
		tools[i].Input, _ = json.Marshal(tools[i].Input) // This takes the spaces out of JSON that has just been read.
	}
	return slices.DeleteFunc(append(browse.Tools(), tools...), func(tool llm.Tool) bool {
		writes := tool.Name == "edit" || tool.Name == "write"
		return r.readOnly && (tool.Name == "shell" && r.patterns == nil || writes && r.paths[writing] == nil)
	}), err
}

// permitPath returns a denial unless the path, which is resolved, may be used so.
func (r rules) permitPath(root, path string, want access) error {
	inside, isInside := strings.TrimPrefix(path, root+"/"), task.Holds(root, path)
	globs := r.paths[writing]
	if want == reading {
		globs = slices.Concat(globs, r.paths[reading])
	}
	matches := func(glob string) bool {
		return glob == path || filepath.IsAbs(glob) && doublestar.MatchUnvalidated(glob, path) ||
			isInside && doublestar.MatchUnvalidated(glob, inside)
	}
	switch {
	case want == writing && slices.Contains(strings.Split(strings.ToLower(inside), "/"), ".git"):
		return denial{reason: "git's own files are not to be changed"}
	case want == writing && !isInside && task.Holds(r.home, path):
		return denial{reason: path + " is in the user's checkout; use a path relative to the project"}
	case isInside && (want == reading || !r.readOnly), slices.ContainsFunc(globs, matches):
		return nil
	case isInside:
		return denial{reason: "this task is read-only"}
	case r.confined:
		return denial{reason: path + " is outside the project, where only the shell reaches"}
	}
	return denial{fmt.Sprintf("%s is outside the project", path), agent.Rule(string(want), "/"+path)}
}

// resolveFrom resolves a path as a process in dir would. Joining the two would wrongly cancel a link against a "..".
func resolveFrom(dir, path string) string {
	if filepath.IsAbs(path) {
		return resolve(path)
	}
	return resolve(dir + "/" + path)
}

// resolve returns where an absolute path leads through all links, also if nothing is there yet.
func resolve(path string) string {
	const mostLinks = 40
	at, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(at, rest[0])
		target, err := os.Readlink(next)
		rest = rest[1:]
		if err != nil || links == mostLinks {
			at = next
			continue
		}
		links, rest = links+1, append(strings.Split(target, "/"), rest...)
		if filepath.IsAbs(target) {
			at = "/"
		}
	}
	return at
}
