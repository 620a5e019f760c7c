// Package catalog has what a user picks by name: coding agents, modules, specialists, templates and tools.
package catalog

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/agent"
	"temper/internal/agent/acp"
	"temper/internal/agent/builtin"
	"temper/internal/agent/claude"
	"temper/internal/agent/codex"
	"temper/internal/agent/command"
	"temper/internal/agent/gemini"
	"temper/internal/agent/opencode"
	"temper/internal/agent/servers"
	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/devops/specialist"
	"temper/internal/llm"
	"temper/internal/stack"
	"temper/internal/task"
)

// An Agent is a coding agent that Temper can work with.
type Agent struct {
	Name string
	New  func(context.Context, agent.Config) (agent.Agent, error)
	// AtHand reports whether the user has it, so that it may be chosen when none is named.
	AtHand func(*scope.Project) bool
	// Servers is how its settings define MCP servers, if it has any.
	Servers servers.Format
}

// SetUp returns the agent for a task, as wanted says. own may be nil.
func (a Agent) SetUp(
	ctx context.Context, p *scope.Project, spec task.Spec, wanted task.AgentSpec, files stack.Project,
	own *agent.Sources,
) (agent.Agent, error) {
	prices, err := p.Prices()
	if err != nil {
		return nil, err
	}
	return a.New(ctx, agent.Config{
		Spec: wanted, Checks: spec.Verify.Checks, Tools: p.Stacks.Commands(files), Sandbox: spec.Sandbox,
		Env: p.Env, Prices: prices, Mask: p.Mask, Stacks: p.Stacks, Own: own, Notice: p.NoticeOnce,
		Home: p.Checkout.Root, State: filepath.Join(p.Paths.State, "agents", a.Name),
		Access: func(provider string) (llm.Service, llm.Access, error) {
			service, err := p.NamedService(provider)
			access, _ := p.Access(service)
			return service, access, err
		},
		Client: func() (llm.Client, error) {
			return p.Client(config.Provider{
				Name: wanted.Provider, Model: wanted.Model, Temperature: wanted.Temperature, Effort: wanted.Effort,
			})
		},
	})
}

// codingAgents lists the agents in the order in which they are preferred.
func codingAgents() []Agent {
	installed := func(program string) func(*scope.Project) bool {
		return func(p *scope.Project) bool { return p.HasProgram(program) }
	}
	hasProvider := func(p *scope.Project) bool {
		_, configured := p.ConfiguredService()
		return configured
	}
	return []Agent{
		{"claude", claude.New, installed("claude"), claude.Servers()},
		{task.BuiltInAgent, builtin.New, hasProvider, servers.Format{}},
		{"codex", codex.New, installed("codex"), codex.Servers()},
		{"gemini", gemini.New, installed("gemini"), gemini.Servers()},
		{"opencode", opencode.New, installed("opencode"), opencode.Servers()},
		{task.ACPAgent, acp.New, func(*scope.Project) bool { return false }, servers.Format{}},
		{task.CommandAgent, command.New, func(*scope.Project) bool { return false }, servers.Format{}},
	}
}

// FindAgent returns the coding agent with a name.
func FindAgent(name string) (Agent, error) {
	var names []string
	for _, a := range codingAgents() {
		if a.Name == name {
			return a, nil
		}
		names = append(names, a.Name)
	}
	return Agent{}, task.Invalid("there is no agent "+name, "--agent with one of "+strings.Join(names, ", "))
}

// ChooseAgent returns the named agent, or else the first at hand. With none at hand it is the first.
func ChooseAgent(p *scope.Project, name string) (Agent, error) {
	if name != "" {
		return FindAgent(name)
	}
	all := codingAgents()
	return all[max(slices.IndexFunc(all, func(a Agent) bool { return a.AtHand(p) }), 0)], nil
}

// AgentList has both kinds of agent. Its names in JSON are DojOps'.
type AgentList struct {
	Specialists []specialist.Specialist `json:"agents"`
	Coding      []CodingAgent           `json:"codingAgents"`
}

// A CodingAgent is an Agent as it is listed.
type CodingAgent struct {
	Name string `json:"name"`
	// Ready is true if it is installed or set up, and Default if it works when none is named.
	Ready   bool `json:"ready"`
	Default bool `json:"default"`
}

// Agents lists the specialists, without their prompts, and the coding agents.
// It names the files that could not be read.
func Agents(p *scope.Project) AgentList {
	lib := Specialists(p.User)
	for _, err := range lib.Errors() {
		p.Notice(err.Error())
	}
	var list AgentList
	for _, s := range lib.Sorted() {
		s.Prompt, s.Description = "", p.Mask(s.Description)
		list.Specialists = append(list.Specialists, s)
	}
	byCommand := task.AgentFor(p.Settings.Agent.Command)
	if byCommand != "" && p.Settings.Agent.Name == task.ACPAgent {
		byCommand = task.ACPAgent
	}
	// Where the settings name no agent that there is, none is the default.
	usual, _ := ChooseAgent(p, cmp.Or(p.Settings.Agent.Name, byCommand))
	for _, a := range codingAgents() {
		ready := a.AtHand(p) || a.Name == byCommand
		list.Coding = append(list.Coding, CodingAgent{Name: a.Name, Ready: ready, Default: a.Name == usual.Name})
	}
	return list
}
