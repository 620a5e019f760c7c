// Package gemini drives Google's Gemini CLI through its JSON stream, one process a turn.
//
// It runs with the project untrusted and in a home folder of Temper's, which shares only the
// user's login. So no settings, hooks, extensions or MCP servers are read but Temper's own.
package gemini

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"temper/internal/agent"
	"temper/internal/agent/skills"
	"temper/internal/proc"
	"temper/internal/task"
)

// Agent is Gemini CLI.
type Agent struct {
	agent.Program
	grants agent.Grants
	// userDir is the user's own .gemini folder, and method the way of signing in, by Gemini CLI's name for it.
	userDir, method string
	// skills are the user's and the project's, if any come along.
	skills []*skills.Set
}

// New finds Gemini CLI and the login that it will use.
func New(_ context.Context, cfg agent.Config) (_ agent.Agent, err error) {
	a := &Agent{Program: agent.Product{
		Name: "gemini", Title: "Gemini CLI", Package: "@google/gemini-cli", Version: "0.72.0",
		SignIn: "run gemini and sign in, or set a valid " + apiKey,
	}.Find(cfg)}
	a.grants, err = a.Grants()
	if err != nil {
		return nil, err
	}
	err = a.findLogin()
	if err == nil && a.Confined() {
		a.confine()
	}
	if a.Own != nil {
		a.findOwn()
	}
	return a, err
}

// Turn runs Gemini CLI until it gives its final message.
func (a *Agent) Turn(ctx context.Context, shell agent.Shell, turn task.Turn) (task.Reply, error) {
	box := agent.SandboxOf(shell)
	home, err := a.prepareHome(box)
	if err != nil {
		return task.Reply{}, err
	}
	scratch, err := os.MkdirTemp(box.Temp(), "temper-gemini-")
	if err != nil {
		return task.Reply{}, err
	}
	defer os.RemoveAll(scratch)
	policy := filepath.Join(scratch, "policy.toml")
	if err := a.writePolicy(policy); err != nil {
		return task.Reply{}, err
	}
	args := []string{"--output-format=stream-json", "--policy=" + policy}
	if turn.Model != "" {
		args = append(args, "--model="+turn.Model)
	}
	if turn.Conversation != "" {
		args = append(args, "--resume="+turn.Conversation)
	}

	turn.Prompt = literal(turn.Prompt)
	s := &stream{Session: a.Begin(shell, turn), agent: a, began: time.Now(), calls: map[string]agent.Call{}}
	s.journal = agent.Follow(s.Session, home, func(id string) string {
		start, _, _ := strings.Cut(id, "-")
		return ".gemini/tmp/*/chats/session-*-" + start + ".jsonl"
	}, s.recorded)
	err = agent.Stream(ctx, s.Session, args, proc.Env{
		"GEMINI_CLI_HOME": home, "GEMINI_CLI_TRUST_WORKSPACE": "false",
		"GEMINI_CLI_NO_RELAUNCH": "true", // It would start a second time, only to raise its memory limit.
	}, s.read)
	s.journal.CatchUp(s.Conversation)
	if err != nil {
		return task.Reply{}, err
	}
	return s.outcome()
}

// literal keeps Gemini CLI from taking each @ for a file to attach. It passes the escape on to the model.
func literal(prompt string) string {
	if !strings.Contains(prompt, "@") {
		return prompt
	}
	return "In this message, a backslash has been put before each at sign. It is not part of the text.\n\n" +
		strings.ReplaceAll(prompt, "@", `\@`)
}
