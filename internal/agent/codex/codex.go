// Package codex drives OpenAI's Codex through its JSON stream, one process a turn.
//
// Its own sandbox confines it where Temper's does not. The project is marked untrusted, so that the repository's
// settings, hooks and rules are not read.
package codex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"temper/internal/agent"
	"temper/internal/agent/skills"
	"temper/internal/proc"
	"temper/internal/task"
)

// Agent is Codex.
type Agent struct {
	agent.Program
	// home is Codex's own folder.
	home string
	own  settings
	// skills are those that Codex would not find by itself in a sandbox.
	skills *skills.Set
}

// settings is the part of the user's config.toml that Temper has to know.
type settings struct {
	Provider  string `toml:"model_provider"`
	URL       string `toml:"openai_base_url"`
	Providers map[string]struct {
		URL      string `toml:"base_url"`
		Key      string `toml:"env_key"`
		OwnLogin bool   `toml:"requires_openai_auth"`
		// Headers has, by a header's name, the variable with its value.
		Headers map[string]string `toml:"env_http_headers"`
	} `toml:"model_providers"`
	Servers map[string]struct{} `toml:"mcp_servers"`
}

// New finds Codex and the login that it will use.
func New(ctx context.Context, cfg agent.Config) (agent.Agent, error) {
	for _, rule := range cfg.Spec.Allow {
		if !agent.BringsAlong(rule) {
			return nil, task.Invalid("Codex cannot enforce --allow "+rule+": its sandbox has no rules for single tools",
				"leave that out, or lift the sandbox with --yolo")
		}
	}
	a := &Agent{home: cmp.Or(cfg.Env["CODEX_HOME"], filepath.Join(cfg.Env["HOME"], ".codex")), Program: agent.Product{
		Name: "codex", Title: "Codex", Package: "@openai/codex", Version: "0.177.4",
		SignIn: "codex login, or set a valid OPENAI_API_KEY",
	}.Find(cfg)}
	file := filepath.Join(a.home, "config.toml")
	text, _ := os.ReadFile(file)
	if err := toml.Unmarshal(text, &a.own); err != nil {
		return nil, task.Invalid(file+": "+err.Error(), "")
	}
	err := a.findLogin(ctx)
	if err == nil && a.Confined() {
		err = a.confine(text)
	}
	if a.Own != nil {
		a.findOwn(file, string(text))
	}
	return a, err
}

func (a *Agent) findLogin(ctx context.Context) error {
	provider := a.own.Providers[a.own.Provider]
	a.Login.Env = a.Env.Only("CODEX_HOME", "CODEX_CA_CERTIFICATE", "OPENAI_ORGANIZATION", "OPENAI_PROJECT",
		provider.Key)
	if !a.Confined() { // Headers may hold a key.
		maps.Copy(a.Login.Env, a.Env.Only(slices.Collect(maps.Values(provider.Headers))...))
	}
	if name := a.own.Provider; name != "" && name != "openai" && !provider.OwnLogin {
		a.Bill("the provider "+name+" in Codex's settings", name+" "+a.Env[provider.Key])
		return nil
	}
	accounts := agent.Accounts{Key: "OPENAI_API_KEY", Identity: a.home}
	if a.Env["CODEX_API_KEY"] != "" {
		accounts.Key = "CODEX_API_KEY"
	}
	// The login may be in the keychain, so Codex is asked rather than its files.
	if strings.Contains(a.Ask(ctx, "CODEX_HOME", "login", "status"), "using ChatGPT") {
		accounts.Plan = "your ChatGPT subscription"
	}
	a.Login.Env[accounts.Key] = a.Env[accounts.Key]
	err := a.ChoosePayer(accounts)
	if key := a.Login.Env[accounts.Key]; key != "" {
		a.Login.Env["CODEX_API_KEY"] = key // The only name that codex exec reads.
	}
	return err
}

// Permissions says what Codex may do.
func (a *Agent) Permissions() []string {
	return a.Describe(
		"run any command in Codex's sandbox, which reads everything, writes only the worktree and has no network",
		"do what your own Codex settings allow")
}

// Turn runs Codex until it gives its final message.
func (a *Agent) Turn(ctx context.Context, shell agent.Shell, turn task.Turn) (task.Reply, error) {
	// The sandbox leaves TMPDIR open, so that must be a folder with nothing else in it.
	box := agent.SandboxOf(shell)
	scratch, err := os.MkdirTemp(box.Temp(), "temper-codex-")
	if err != nil {
		return task.Reply{}, err
	}
	defer os.RemoveAll(scratch)
	// A compiler may not work at all without writing to its cache.
	caches := a.Stacks.CacheEnv(a.State)
	writable := slices.Sorted(maps.Values(caches))
	home, env := a.home, caches.With(proc.Env{"TMPDIR": scratch})
	if box == nil {
		for _, dir := range writable {
			err = errors.Join(err, os.MkdirAll(dir, 0o700))
		}
	} else {
		home, env, err = box.Own(), proc.Env{"CODEX_HOME": box.Own()}, a.prepareHome(box.Own())
	}
	if err != nil {
		return task.Reply{}, err
	}

	s := &stream{Session: a.Begin(shell, turn)}
	rollout := func(id string) string { return "sessions/*/*/*/rollout-*" + id + ".jsonl" }
	s.journal = agent.Follow(s.Session, home, rollout, s.recorded)
	err = agent.Stream(ctx, s.Session, a.arguments(s.Root, writable, turn), env, s.read)
	s.journal.CatchUp(s.Conversation)
	switch {
	case err != nil:
		return task.Reply{}, err
	case s.usedTokens && !s.Meter.Total().Reported:
		return task.Reply{}, a.Mismatch("left no record of what it spent, so no budget can be kept")
	}
	return s.outcome()
}

func (a *Agent) arguments(root string, writable []string, turn task.Turn) []string {
	args := []string{"exec", "--json", "--skip-git-repo-check"}
	overrides := []string{
		`approval_policy="never"`,
		fmt.Sprintf(`projects={%s={trust_level="untrusted"}}`, strconv.Quote(root)),
		"project_doc_max_bytes=0", // AGENTS.md is in the prompt already.
		"allow_login_shell=false", // A profile would undo the task's PATH.
		"sandbox_workspace_write.exclude_slash_tmp=true",
		// A subagent's spending is recorded elsewhere, and Temper does the waiting.
		"features.multi_agent=false", "features.unbounded_connection_retries=false",
	}
	switch {
	case a.Spec.Yolo, a.Confined():
		args = append(args, "--sandbox=danger-full-access")
	case a.Spec.ReadOnly:
		// The user's own rules, hooks, apps and MCP servers all work outside the sandbox.
		args = append(args, "--sandbox=read-only", "--ignore-rules")
		overrides = append(overrides, "notify=[]", "features.hooks=false", "features.apps=false",
			"features.plugins=false")
		for name := range a.own.Servers {
			overrides = append(overrides, "mcp_servers."+name+".enabled=false")
		}
	default:
		args = append(args, "--sandbox=workspace-write")
		for _, dir := range writable {
			args = append(args, "--add-dir="+dir)
		}
	}
	if !a.Spec.Yolo {
		overrides = append(overrides, `web_search="disabled"`)
	}
	if a.Spec.Effort != "" {
		overrides = append(overrides, "model_reasoning_effort="+strconv.Quote(string(a.Spec.Effort)))
	}
	if a.Relayed() {
		overrides = append(overrides, a.throughGateway())
	}
	for _, override := range append(overrides, a.serversThroughGateway()...) {
		args = append(args, "--config="+override)
	}
	if turn.Model != "" {
		args = append(args, "--model="+turn.Model)
	}
	if turn.Conversation != "" {
		args = append(args, "resume", turn.Conversation)
	}
	return append(args, "-")
}
