package agent

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"temper/internal/agent/servers"
	"temper/internal/config"
	"temper/internal/proc"
	"temper/internal/sandbox/gateway"
	"temper/internal/task"
)

// A Product describes another maker's coding agent.
type Product struct {
	// Name is both the agent's and its program's.
	Name, Title string
	// Package and Version are what Temper is tested with, from npm.
	Package, Version string
	// SignIn is the remedy for bad credentials.
	SignIn string
}

// A Program is a Product set up for one task. An adapter embeds it, and adds permissions and the turn.
type Program struct {
	Product
	Config
	// Path is empty where the program is not installed.
	Path  string
	Login Login
	Needs Needs
	// Network has the proxies and certificates in the program's own settings, for the gateway.
	Network proc.Env
	// Servers are the MCP servers that come along. The adapter must point the program at AddressOf each.
	Servers []servers.Server

	leftOut []string
	service gateway.Service
}

// Find looks for the product's program. In a sandbox, it gets a free shell.
func (p Product) Find(cfg Config) Program {
	path, _ := cfg.Env.LookPath(p.Name)
	if cfg.Confined() && !cfg.Spec.ReadOnly {
		cfg.Spec.Allow = append(slices.Clone(cfg.Spec.Allow), "Bash")
	}
	return Program{Product: p, Config: cfg, Path: path}
}

// Ready fails if the program is not installed. A container has its own.
func (p *Program) Ready() error {
	if p.Path != "" || p.Sandbox.Backend == task.SandboxDocker {
		return nil
	}
	return &task.Problem{
		Cause: fmt.Sprintf("%s is not installed: %s is not on PATH", p.Title, p.Name),
		Try: "npm install -g " + p.Package +
			", choose another agent with --agent or --agent-command, or see temper demo",
	}
}

// Model returns the task's model.
func (p *Program) Model() string { return p.Spec.Model }

// Payer says whether a subscription or an API key pays.
func (p *Program) Payer() task.Payer { return p.Login.Payer }

// Ask returns all that the program prints when it is asked about its login, with one more variable and no key.
func (p *Program) Ask(ctx context.Context, variable string, args ...string) string {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	ask := exec.CommandContext(ctx, p.Path, args...)
	ask.Dir, ask.WaitDelay = "/", time.Second
	ask.Env = p.Env.Harmless(p.Stacks.Variables()).With(p.Env.Only(variable)).List()
	text, _ := ask.CombinedOutput() // Not being signed in is a failure to some, and an answer here.
	return string(text)
}

// A Login is who pays, and the variables that make the program charge just them.
type Login struct {
	Payer task.Payer
	Env   proc.Env
}

// Bill makes an account that is charged by the token pay. Only a hash of its identity is kept.
func (p *Program) Bill(label, identity string) {
	p.Login.Payer = task.Payer{Account: fmt.Sprintf("%s:%.8x", p.Name, sha256.Sum256([]byte(identity))), Label: label}
}

// Accounts are the ways in which a user might pay.
type Accounts struct {
	// Key is the variable of the Login that would hold an API key.
	Key string
	// Plan names the subscription that the user is signed in to, if any.
	Plan string
	// Identity tells this user's stored login, and its service, from another's.
	Identity string
}

// ChoosePayer prefers a subscription to an API key that merely sits in the environment, which it
// then takes out of the Login. Left to themselves, the programs do the opposite.
func (p *Program) ChoosePayer(a Accounts) error {
	key, wantsKey := p.Login.Env[a.Key], p.Spec.Auth == config.AuthAPIKey
	switch {
	case key != "" && (wantsKey || a.Plan == ""):
		p.Bill("the API key in "+a.Key, a.Identity+" "+key)
	case a.Plan == "":
		p.Bill("the account that "+p.Title+" is signed in to", a.Identity)
	case wantsKey:
		return task.Invalid(`auth is "api-key", but `+a.Key+" is not set",
			"set it, or take auth out of the settings to use "+a.Plan)
	default:
		if key != "" {
			a.Plan += ", not " + a.Key
		}
		delete(p.Login.Env, a.Key)
		p.Bill(a.Plan, a.Identity)
		p.Login.Payer.Subscription = true
	}
	return nil
}
