// Package agenttest plays a program's output to an adapter, so that it can be tested without the program.
package agenttest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"

	"temper/internal/agent"
	"temper/internal/price"
	"temper/internal/proc"
	"temper/internal/stack/stacks"
	"temper/internal/task"
)

// Config returns a Config for a user with an empty home folder, and no agent on the PATH.
func Config(t *testing.T, spec task.AgentSpec) agent.Config {
	t.Helper()
	prices, err := price.Load("")
	if err != nil {
		t.Fatal(err)
	}
	return agent.Config{
		Spec: spec, Checks: []string{"make check && ./test.sh -v"}, Tools: []string{"go build"}, Stacks: stacks.All(),
		Env: proc.Env{"HOME": t.TempDir()}, Prices: prices, Home: "/project", State: t.TempDir(),
	}
}

// A Tape is what a program does when it is run.
type Tape struct {
	Stdout, Stderr string
	Exit           int
}

// A Playback is what an adapter made of a Tape.
type Playback struct {
	task.Reply
	Err     error
	Command proc.Command
	Spend   task.Usage
	// Events holds the texts of each kind of event.
	Events map[task.EventKind][]string
}

// Ending puts the end of the turn in a word or two, and its text.
func (p Playback) Ending() string {
	if setback, ok := errors.AsType[*task.Setback](p.Err); ok {
		return map[task.SetbackKind]string{
			task.Transient: "retry", task.UsageLimit: "wait", task.LostContext: "afresh",
		}[setback.Kind]
	} else if p.Err != nil {
		return fmt.Sprint("error: ", p.Err)
	} else if p.Failure != "" {
		return "failure: " + p.Failure
	}
	return "message: " + p.Message
}

// Play builds an agent, and gives it one turn in which its program follows the tape.
func Play(
	t *testing.T, build func(context.Context, agent.Config) (agent.Agent, error), cfg agent.Config, tape Tape,
) Playback {
	t.Helper()
	built, err := build(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	p := Playback{Events: map[task.EventKind][]string{}}
	turn := task.Turn{Prompt: "mail a@example.com", Model: built.Model(), Observe: func(event task.Event) {
		p.Events[event.Kind], p.Spend = append(p.Events[event.Kind], event.Text), p.Spend.Plus(event.Usage)
	}}
	p.Reply, p.Err = built.Turn(t.Context(), player{tape, &p.Command}, turn)
	return p
}

type player struct {
	Tape
	command *proc.Command
}

func (player) Root() string { return "/worktree" }

func (p player) Exec(_ context.Context, cmd proc.Command) (int, error) {
	*p.command = cmd
	_, outErr := io.WriteString(cmd.Stdout, p.Stdout)
	_, errErr := io.WriteString(cmd.Stderr, p.Stderr)
	return p.Exit, errors.Join(outErr, errErr)
}
