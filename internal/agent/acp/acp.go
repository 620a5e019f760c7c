// Package acp drives any agent that speaks the Agent Client Protocol, one process a turn.
//
// The protocol does not confine an agent, nor keep it from a repository's settings, so it works only in a sandbox.
// There it uses its own tools, and is given leave for whatever it asks.
package acp

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"temper/internal/agent"
	"temper/internal/proc"
	"temper/internal/task"
)

// Agent is a command that speaks the protocol on its standard streams.
type Agent struct{ agent.Program }

// New refuses to work without a sandbox, or with permissions that it could not enforce.
func New(_ context.Context, cfg agent.Config) (agent.Agent, error) {
	switch {
	case strings.TrimSpace(cfg.Spec.Command) == "":
		return nil, task.Invalid("the acp agent needs a command", "--agent-command 'qwen --acp'")
	case !cfg.Confined():
		return nil, task.Invalid("the acp agent needs a sandbox, as nothing else limits what it does",
			"--sandbox, or see temper sandbox status")
	case len(cfg.Spec.Allow) > 0:
		return nil, task.Invalid("--allow has no meaning for the acp agent, which may run anything in its sandbox",
			"leave --allow out")
	}
	a := &Agent{agent.Program{Config: cfg, Product: agent.Product{
		Name: task.ACPAgent, Title: "the agent",
		SignIn: "set the key that it takes and name its --provider, or list its login as write under [sandbox]",
	}}}
	return a, a.lendKey()
}

// Ready cannot tell: only the shell knows what the command needs.
func (a *Agent) Ready() error { return nil }

// Permissions says what the agent may do.
func (a *Agent) Permissions() []string { return a.Describe() }

// leaveTime is how long an agent may take to store its conversation and exit, once its input has ended.
const leaveTime = 3 * time.Second

var errStayed = errors.New("the agent did not exit when its input ended")

// Turn starts the agent, gives it the prompt, and ends it once it has answered.
func (a *Agent) Turn(ctx context.Context, shell agent.Shell, turn task.Turn) (task.Reply, error) {
	input, toAgent, err := os.Pipe()
	if err != nil {
		return task.Reply{}, err
	}
	defer input.Close()
	fromAgent, output := io.Pipe()
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	own := agent.SandboxOf(shell).Own()
	s := newSession(a.Begin(shell, turn), a, own)
	var outcome outcome
	talked := make(chan struct{})
	go func() {
		outcome = s.talk(running, toAgent, fromAgent)
		_ = toAgent.Close()
		close(talked)
		time.AfterFunc(leaveTime, func() { stop(errStayed) })
		_, _ = io.Copy(io.Discard, fromAgent)
	}()
	env := a.Login.Env.With(proc.Env{"TEMPER_AGENT_DIR": own, "TEMPER_MODEL": turn.Model})
	stderr := &proc.Tail{Max: 1000}
	stdout := s.takeUpdates(output)
	hangUp := func() {
		stdout.Flush()
		_, _ = output.Close(), toAgent.Close()
		<-talked
	}
	err = s.Exec(running, proc.Command{
		Argv: proc.Script(a.Spec.Command), Env: env.List(), Input: input, Stdout: stdout, Stderr: stderr,
	}, hangUp)
	hangUp()
	if err != nil && err != errStayed { //nolint:errorlint // Joined to another error, it must not hide that.
		return task.Reply{}, err
	}
	return s.end(outcome, ansi.Strip(stderr.String()))
}
