// Package agent is what the coding agents have in common. Each is a package below it.
package agent

import (
	"context"

	"temper/internal/llm"
	"temper/internal/price"
	"temper/internal/proc"
	"temper/internal/stack"
	"temper/internal/task"
)

// A Shell starts processes in the task's workspace, with the task's environment.
type Shell interface {
	Exec(ctx context.Context, cmd proc.Command) (int, error)
	Root() string
}

// A Config is all that an agent needs to be set up for one task.
type Config struct {
	Spec task.AgentSpec
	// Checks are the task's checks, and Tools the commands that build and test its project.
	Checks, Tools []string
	// Stacks know the programs, variables and caches of the languages' tools.
	Stacks stack.Stacks
	// Env is the user's whole environment, from which the agent takes its own login.
	Env    proc.Env
	Prices price.Table
	// Home is the user's checkout.
	Home string
	// Client opens the user's provider with the model in Spec, for an agent that calls the model itself.
	Client func() (llm.Client, error)
	// Access says how the user reaches a provider, for an agent that is lent one.
	Access func(provider string) (llm.Service, llm.Access, error)
	// Mask hides secrets in what an agent that calls the model itself sends to it.
	Mask func(string) string
	// Notice tells the user of something that they have asked for, and that the agent lacks.
	Notice func(string)
	// State is a folder in which the agent may keep files between tasks. It need not exist yet.
	State string
	// Sandbox is what confines the agent's processes.
	Sandbox task.SandboxSpec
	// Own is nil for an agent that is to have no skills, subagents or MCP servers.
	Own *Sources
}

// An Agent is a coding agent, set up for one task.
type Agent interface {
	// Ready fails, with the remedy, if the agent's program is not installed.
	Ready() error
	// Model returns the model that the agent will use, where it knows.
	Model() string
	// Payer says whose money or allowance the agent spends.
	Payer() task.Payer
	// Permissions says in plain words what the agent may do.
	Permissions() []string
	Turn(ctx context.Context, shell Shell, turn task.Turn) (task.Reply, error)
}
