package coding

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"temper/internal/agent"
	"temper/internal/app/catalog"
	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/stack"
	"temper/internal/task"
)

// An agentSet is the agents for one task: one for each of its models, and as many reviewers if it has a review.
type agentSet struct {
	workers, reviewers map[string]agent.Agent
	// spec is what was asked for, with what was left open filled in.
	spec  task.AgentSpec
	payer task.Payer
	// missing says, with the remedy, why the agent cannot start.
	missing error
	// leftOut names the skills, subagents and MCP servers that do not come along.
	leftOut []string
}

// withProvider takes --provider and --temperature to ask for the built-in agent. Of the others, only an ACP agent
// has a use for a provider.
func withProvider(flags config.Provider, r Request) (Request, error) {
	if flags.Temperature == nil && (flags.Name == "" || r.Agent == task.ACPAgent) {
		return r, nil
	}
	r.Agent = cmp.Or(r.Agent, task.AgentFor(r.Command), task.BuiltInAgent)
	if r.Agent != task.BuiltInAgent {
		return r, task.Invalid("--provider and --temperature are for the built-in agent, not for "+r.Agent,
			"leave them out, or pass --agent "+task.BuiltInAgent)
	}
	return r, nil
}

// refuseUntrustedAgent fails if the choice of agent is left to a project that is not trusted with it.
func refuseUntrustedAgent(p *scope.Project, r Request) error {
	if p.Server || !p.Settings.WantsOtherAgent() || r.Agent != "" || r.Command != "" {
		return nil
	}
	return &task.Problem{
		Kind: task.ApprovalNeeded, Cause: scope.Untrusted(p.Settings),
		Try: "temper trust, or choose an agent with --agent",
	}
}

// resolveAgents finds the agents that the tasks want, once for all that want the same.
func (k *kind) resolveAgents(ctx context.Context, tasks ...*task.Task) error {
	type wish struct {
		name, command, model string
		review               bool
	}
	sets := map[wish]*agentSet{}
	k.agents = nil
	for _, t := range tasks {
		// The rest is up to what the worker has.
		if t.Delegated() {
			applyAgentDefaults(k.scope.Settings, &t.Spec.Agent)
			continue
		}
		wanted := wish{t.Spec.Agent.Name, t.Spec.Agent.Command, t.Spec.Agent.Model, t.Spec.Review}
		if sets[wanted] == nil {
			set, err := newAgentSet(ctx, k.scope, t.Spec, k.files)
			if err != nil && t.Step != nil && t.Step.Where != "" {
				err = fmt.Errorf("%s: %w", t.Step.Where, err)
			}
			if err != nil {
				return err
			}
			sets[wanted], k.agents = set, append(k.agents, set)
		}
		t.Spec.Agent, t.Payer = sets[wanted].spec, sets[wanted].payer
	}
	return nil
}

// missingAgent fails unless every agent can start.
func (k *kind) missingAgent() error {
	for _, set := range k.agents {
		if set.missing != nil {
			return set.missing
		}
	}
	return nil
}

// leftOut returns a line for each thing of the user's or the project's that an agent goes without.
func (k *kind) leftOut() (lines []string) {
	for _, set := range k.agents {
		for _, what := range set.leftOut {
			lines = task.Union(lines, []string{"left out: " + what})
		}
	}
	return lines
}

// applyAgentDefaults fills in the provider and the model that the user has chosen in their settings.
func applyAgentDefaults(settings config.Loaded, spec *task.AgentSpec) {
	if choice := settings.Provider; spec.Name == task.BuiltInAgent && spec.Provider == "" && choice.Name != "" {
		spec.Provider, spec.Temperature, spec.Model = choice.Name, choice.Temperature, cmp.Or(spec.Model, choice.Model)
	}
	if spec.Name == task.ACPAgent {
		spec.Provider = cmp.Or(spec.Provider, settings.Provider.Name)
	}
	spec.Model, spec.Effort = task.ModelName(cmp.Or(spec.Model, settings.Model)), cmp.Or(spec.Effort, settings.Effort)
}

var errNoAgent = &task.Problem{
	Cause: "there is no agent to do the work: claude, codex, gemini and opencode are not on PATH, " +
		"and no provider is set up",
	Try: `any one of these
  install Claude Code (npm install -g @anthropic-ai/claude-code), Codex, Gemini CLI or OpenCode, and sign in
  set OPENAI_API_KEY, ANTHROPIC_API_KEY, GEMINI_API_KEY or DEEPSEEK_API_KEY, or run temper config
  start Ollama, and pass --provider ollama --model NAME
  pass --agent-command with a command of your own
  temper demo, which needs none of them`,
}

// newAgentSet sets up the agent that the spec names, or else the first that the user has.
func newAgentSet(ctx context.Context, p *scope.Project, spec task.Spec, files stack.Project) (*agentSet, error) {
	chosen, err := catalog.ChooseAgent(p, spec.Agent.Name)
	if err != nil {
		return nil, err
	}
	set := &agentSet{workers: map[string]agent.Agent{}, reviewers: map[string]agent.Agent{}, spec: spec.Agent}
	set.spec.Name = chosen.Name
	settings := p.Settings
	if chosen.Name == task.BuiltInAgent && spec.Agent.Provider == "" {
		service, err := p.Service("")
		if err != nil {
			return nil, err
		}
		settings.Provider.Name = service.Name
	}
	applyAgentDefaults(settings, &set.spec)
	own, unread, err := chosen.Sources(ctx, p, spec, files)
	if err != nil {
		return nil, err
	}
	err = set.build(spec.Review, own, func(wanted task.AgentSpec, own *agent.Sources) (agent.Agent, error) {
		return chosen.SetUp(ctx, p, spec, wanted, files, own)
	})
	set.leftOut = append(set.leftOut, unread...)
	if err != nil {
		return nil, err
	}
	if spec.Agent.Name == "" && !chosen.AtHand(p) && spec.Sandbox.Backend != task.SandboxDocker {
		set.missing = errNoAgent
	}
	return set, files.Files.Err()
}

// build makes a worker for each model, and with review a reviewer too, which gets nothing from own.
func (set *agentSet) build(
	review bool, own *agent.Sources, newAgent func(task.AgentSpec, *agent.Sources) (agent.Agent, error),
) error {
	models := set.spec.Models()
	for i, model := range models {
		wanted := set.spec
		wanted.Model = model
		worker, err := newAgent(wanted, own)
		if err != nil {
			return err
		}
		models[i], set.workers[worker.Model()] = worker.Model(), worker
		set.payer, set.missing, set.leftOut = worker.Payer(), worker.Ready(), agent.LeftOutOf(worker)
		if !review {
			continue
		}
		wanted.ReadOnly, wanted.Yolo, wanted.Allow = true, false, nil
		set.reviewers[worker.Model()], err = newAgent(wanted, nil)
		if err != nil {
			return fmt.Errorf("no review can be had: %w", err)
		}
	}
	set.spec.Model = strings.Join(models, ",")
	return nil
}
