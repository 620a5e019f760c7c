// Package claude drives Claude Code through its JSON stream, one process a turn.
//
// It reads none of the repository's settings, hooks or MCP servers. What comes along of them, Temper hands to it.
package claude

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"temper/internal/agent"
	"temper/internal/proc"
	"temper/internal/task"
)

// Agent is Claude Code.
type Agent struct {
	agent.Program
	// login is the subscription's, if Temper can read it.
	login *storedLogin
	kit   kit
}

// Product describes Claude Code.
func Product() agent.Product {
	return agent.Product{
		Name: "claude", Title: "Claude Code", Package: "@anthropic-ai/claude-code", Version: "2.1.358",
		SignIn: "run claude and type /login, or set a valid " + apiKey,
	}
}

// New finds Claude Code and the login that it will use.
func New(ctx context.Context, cfg agent.Config) (agent.Agent, error) {
	cfg.Spec.Model = cmp.Or(cfg.Spec.Model, "sonnet")
	a := &Agent{Program: Product().Find(cfg)}
	home := homeOf(a.Env)
	own := readSettings(home)
	if err := a.findLogin(ctx, home, own); err != nil {
		return a, err
	}
	if a.Confined() {
		if err := a.confine(home, own); err != nil {
			return a, err
		}
	}
	if a.Own != nil {
		a.findKit(home, own)
		a.findServers(home, own)
	}
	return a, nil
}

// homeOf returns the user's own Claude Code folder.
func homeOf(env proc.Env) string {
	return cmp.Or(env["CLAUDE_CONFIG_DIR"], filepath.Join(env["HOME"], ".claude"))
}

// Turn runs Claude Code until it gives its final message.
func (a *Agent) Turn(ctx context.Context, shell agent.Shell, turn task.Turn) (task.Reply, error) {
	plugin, err := a.layOutKit(shell)
	defer os.RemoveAll(plugin)
	if err != nil {
		return task.Reply{}, err
	}
	args, err := a.arguments(shell.Root(), plugin, turn)
	if err != nil {
		return task.Reply{}, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s := &stream{Session: a.Begin(shell, turn), agent: a, stop: stop}
	env := proc.Env{
		// Temper does the retrying, where a wait costs no iteration and can be cancelled.
		"CLAUDE_CODE_MAX_RETRIES": "2",
		// A background command would keep the process alive after its result.
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
		// Memory is kept by folder, and the next task in this one is about something else.
		"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
		"DISABLE_AUTOUPDATER":             "1",
	}
	if box := agent.SandboxOf(shell); box != nil {
		env["CLAUDE_CONFIG_DIR"] = box.Own()
		if err := agent.WriteInto(box.Own(), nil, map[string]string{"CLAUDE.md": a.Needs.Read[0]}); err != nil {
			return task.Reply{}, err
		}
	}
	if err := agent.Stream(ctx, s.Session, args, env, s.read); err != nil {
		return task.Reply{}, err
	}
	return s.outcome()
}

func (a *Agent) arguments(root, plugin string, turn task.Turn) ([]string, error) {
	settings, err := a.settings(root, plugin)
	args := []string{
		"--print", "--output-format=stream-json", "--verbose", "--include-partial-messages",
		"--model=" + turn.Model,
		"--setting-sources=user", "--strict-mcp-config",
		"--permission-mode=" + a.mode(), "--tools=" + strings.Join(a.tools(), ","), "--settings=" + settings,
	}
	if a.Spec.Effort != "" {
		args = append(args, "--effort="+string(a.Spec.Effort))
	}
	if !a.kit.hasSkills {
		args = append(args, "--disable-slash-commands")
	}
	if plugin != "" {
		args = append(args, "--plugin-dir="+plugin)
	}
	if len(a.Servers) > 0 {
		args = append(args, "--mcp-config="+a.serversThroughGateway())
	}
	if turn.Conversation != "" {
		args = append(args, "--resume="+turn.Conversation)
	}
	if turn.BudgetUSD > 0 {
		args = append(args, "--max-budget-usd="+strconv.FormatFloat(max(turn.BudgetUSD, 1e-6), 'f', 6, 64))
	}
	return args, err
}
