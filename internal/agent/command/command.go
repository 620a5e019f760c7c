// Package command makes an agent of any shell command: the prompt comes on its standard input,
// the workspace is its directory, and its standard output is its final message.
package command

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"temper/internal/agent"
	"temper/internal/proc"
	"temper/internal/secret"
	"temper/internal/task"
)

const (
	// maxMessage is how much of the end of standard output is the final message.
	maxMessage = 1 << 20
	// maxLogged is how many lines of each stream are logged in one turn.
	maxLogged = 2000
)

// Agent is a shell command as a coding agent.
type Agent struct {
	spec task.AgentSpec
	// confined is what the command may do, if a sandbox limits that.
	confined []string
}

// New refuses permissions that it could not enforce.
func New(_ context.Context, cfg agent.Config) (agent.Agent, error) {
	switch spec := cfg.Spec; {
	case strings.TrimSpace(spec.Command) == "":
		return nil, task.Invalid("the command agent needs a command", "--agent-command 'sh agent.sh'")
	case len(spec.Allow) > 0:
		return nil, task.Invalid("--allow has no meaning for the command agent, which may already run anything",
			"leave --allow out")
	case cfg.Confined():
		return Agent{spec: spec, confined: cfg.Describe()}, nil
	default:
		return Agent{spec: spec}, nil
	}
}

// Ready cannot tell: only the shell knows what the command needs.
func (a Agent) Ready() error { return nil }

// Model returns the model that the command is told of.
func (a Agent) Model() string { return a.spec.Model }

// Payer is whoever the command bills.
func (a Agent) Payer() task.Payer {
	return task.Payer{Account: "command", Label: "whatever account your command uses"}
}

// Permissions are the user's own: only a sandbox can limit a command.
func (a Agent) Permissions() []string {
	if a.confined != nil {
		return a.confined
	}
	if a.spec.ReadOnly {
		return []string{"your command runs with your rights, in a copy of the project whose changes are thrown away"}
	}
	return []string{"your command runs with your rights"}
}

// Turn runs the command once. It has no conversation, so each prompt is whole.
func (a Agent) Turn(ctx context.Context, shell agent.Shell, turn task.Turn) (task.Reply, error) {
	temp := agent.SandboxOf(shell).Temp()
	scratch, err := os.MkdirTemp(temp, "temper-cost-")
	if err != nil {
		return task.Reply{}, err
	}
	defer os.RemoveAll(scratch)
	env := proc.Env{
		"TEMPER_COST_FILE":  filepath.Join(scratch, "usd"),
		"TEMPER_BUDGET_USD": strconv.FormatFloat(turn.BudgetUSD, 'f', 4, 64),
	}
	if turn.Model != "" {
		env["TEMPER_MODEL"] = turn.Model
	}
	if a.spec.Effort != "" {
		env["TEMPER_EFFORT"] = string(a.spec.Effort)
	}
	message, complaint := &proc.Tail{Max: maxMessage}, &proc.Tail{Max: 1000}
	stdout, stderr := newLog(turn.Observe), newLog(turn.Observe)
	exit, err := shell.Exec(ctx, proc.Command{
		Argv: proc.Script(a.spec.Command), Env: env.List(), Stdin: turn.Prompt,
		Stdout: io.MultiWriter(message, stdout), Stderr: io.MultiWriter(complaint, stderr),
	})
	stdout.Flush()
	stderr.Flush()
	if costErr := reportCost(temp, filepath.Join(filepath.Base(scratch), "usd"), turn.Observe); err == nil {
		err = costErr
	}

	const notExecutable, notFound = 126, 127
	reply := task.Reply{Message: message.String()}
	switch said := strings.TrimSuffix(": "+complaint.String(), ": "); {
	case err != nil:
		return reply, err
	case exit == notExecutable || exit == notFound:
		try := "give its full path: it runs at the top of a copy of the project that has no ignored files"
		if a.confined != nil {
			try += "; list what else it needs of your files as read under [sandbox]"
		}
		return reply, &task.Problem{
			Cause: fmt.Sprintf("the agent's command %q could not start%s", a.spec.Command, said), Try: try,
		}
	case exit != 0:
		reply.Failure = fmt.Sprintf("the agent's command exited with code %d%s", exit, said)
	}
	return reply, nil
}

// reportCost reads the dollars that the command says this turn cost, if it says so.
func reportCost(dir, name string, observe func(task.Event)) error {
	file, err := agent.OpenUntrusted(dir, name)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxMessage)) // What cannot be read is no amount.
	usd, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(string(text)), "$"), 64)
	if err != nil || usd < 0 || math.IsNaN(usd) || math.IsInf(usd, 0) {
		return fmt.Errorf("the agent's command wrote %q to TEMPER_COST_FILE, which is not an amount of dollars",
			task.Headline(string(text), 40))
	}
	observe(task.Event{Kind: task.EventSpend, Usage: task.Usage{USD: usd, Reported: true}})
	return nil
}

// A log passes a stream on in whole lines, so that a secret is whole when it is masked.
type log struct {
	proc.Lines
	observe func(task.Event)
	keys    secret.KeyFilter
	count   int
}

func newLog(observe func(task.Event)) *log {
	l := &log{observe: observe}
	l.Lines = proc.Lines{Each: l.line, Max: maxMessage}
	return l
}

func (l *log) Write(p []byte) (int, error) {
	l.observe(task.Event{Kind: task.EventAlive})
	return l.Lines.Write(p)
}

func (l *log) line(text []byte) {
	l.count++
	switch {
	case l.count <= maxLogged && len(text) > 0:
		l.observe(task.Event{Kind: task.EventSaid, Text: l.keys.Line(string(text))})
	case l.count == maxLogged+1:
		l.observe(task.Event{
			Kind: task.EventNotice,
			Text: fmt.Sprintf("the agent's output is not logged past %d lines a turn", maxLogged),
		})
	}
}
