package app

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"temper/internal/agent"
	"temper/internal/config"
	"temper/internal/llm"
	"temper/internal/stack"
	"temper/internal/task"
	"temper/internal/workspace"
)

// builtIn is the name of the agent that Temper has itself.
const builtIn = "builtin"

// A team is the agents for one task: one for each of its models, and as many reviewers if it has a review.
type team struct {
	workers, reviewers map[string]agent.Agent
	// spec is what was asked for, with what was left open filled in.
	spec  task.AgentSpec
	payer task.Payer
	// missing says, with the remedy, why the agent cannot start.
	missing error
}

// withProvider takes --provider and --temperature to ask for the built-in agent, as no other has a use for them.
func (a *App) withProvider(r Request) (Request, error) {
	if a.Provider.Name == "" && a.Provider.Temperature == nil {
		return r, nil
	}
	if r.Agent = cmp.Or(r.Agent, agentFor(r.Command), builtIn); r.Agent != builtIn {
		return r, task.Invalid("--provider and --temperature are for the built-in agent, not for "+r.Agent, "leave them out, or pass --agent "+builtIn)
	}
	return r, nil
}

// staff finds the agents that a draft's tasks want, once for all that want the same.
func (a *App) staff(ctx context.Context, project *workspace.Project, d *draft, tasks ...*task.Task) error {
	teams := map[string]*team{}
	for _, t := range tasks {
		if t.Spec.Config != nil {
			continue
		} else if t.Delegated() {
			a.wishFor(&t.Spec.Agent)
			continue
		}
		wish := fmt.Sprintf("%q %q %q %t", t.Spec.Agent.Name, t.Spec.Agent.Command, t.Spec.Agent.Model, t.Spec.Review)
		if teams[wish] == nil {
			hired, err := a.hire(ctx, project, t.Spec, d.files)
			if err != nil && t.Step != nil && t.Step.Where != "" {
				return fmt.Errorf("%s: %w", t.Step.Where, err)
			} else if err != nil {
				return err
			}
			teams[wish], d.teams = hired, append(d.teams, hired)
		}
		t.Spec.Agent, t.Payer = teams[wish].spec, teams[wish].payer
	}
	return nil
}

// ready fails unless every agent can start.
func (d *draft) ready() error {
	for _, hired := range d.teams {
		if hired.missing != nil {
			return hired.missing
		}
	}
	return nil
}

// hire sets up the agent that the spec names, or else the first that the user has.
func (a *App) hire(ctx context.Context, project *workspace.Project, spec task.Spec, files stack.Project) (*team, error) {
	chosen, err := a.choose(spec.Agent.Name)
	if err != nil {
		return nil, err
	}
	unasked := spec.Agent.Name == ""
	spec.Agent.Name = chosen.name
	hired, err := a.assemble(ctx, project, chosen, spec, files)
	if err == nil && unasked && !chosen.atHand() && spec.Sandbox.Backend != task.SandboxDocker {
		hired.missing = &task.Problem{Cause: "there is no agent to do the work: claude, codex, gemini and opencode are not on PATH, and no provider is set up", Try: `any one of these
  install Claude Code (npm install -g @anthropic-ai/claude-code), Codex, Gemini CLI or OpenCode, and sign in
  set OPENAI_API_KEY, ANTHROPIC_API_KEY, GEMINI_API_KEY or DEEPSEEK_API_KEY, or run temper config
  start Ollama, and pass --provider ollama --model NAME
  pass --agent-command with a command of your own
  temper demo, which needs none of them`}
	}
	return hired, err
}

func (a *App) assemble(ctx context.Context, project *workspace.Project, chosen candidate, spec task.Spec, files stack.Project) (*team, error) {
	prices, err := a.prices()
	if err != nil {
		return nil, err
	}
	hired := &team{workers: map[string]agent.Agent{}, reviewers: map[string]agent.Agent{}, spec: spec.Agent}
	if spec.Agent.Name == builtIn && spec.Agent.Provider == "" {
		service, err := a.service("")
		if err != nil {
			return nil, err
		}
		choice := a.loaded.Provider
		hired.spec.Provider, hired.spec.Temperature, hired.spec.Model = service.Name, choice.Temperature, cmp.Or(spec.Agent.Model, choice.Model)
	}
	hired.spec.Model = task.ModelName(cmp.Or(hired.spec.Model, a.loaded.Model))
	one := func(wanted task.AgentSpec) (agent.Agent, error) {
		return chosen.build(ctx, agent.Brief{
			Spec: wanted, Checks: spec.Verify.Checks, Tools: files.Tools(), Env: a.Env, Prices: prices, Home: project.Root, Sandbox: spec.Sandbox, Mask: a.Mask,
			State: filepath.Join(a.paths.State, "agents", chosen.name),
			Client: func() (llm.Client, error) {
				return a.client(config.Provider{Name: wanted.Provider, Model: wanted.Model, Temperature: wanted.Temperature})
			},
		})
	}
	models := hired.spec.Models()
	for i, model := range models {
		wanted := hired.spec
		wanted.Model = model
		worker, err := one(wanted)
		if err != nil {
			return nil, err
		}
		models[i], hired.workers[worker.Model()] = worker.Model(), worker
		if hired.payer, hired.missing = worker.Payer(), worker.Ready(); spec.Review {
			wanted.ReadOnly, wanted.Yolo, wanted.Allow = true, false, nil
			if hired.reviewers[worker.Model()], err = one(wanted); err != nil {
				return nil, fmt.Errorf("no review can be had: %w", err)
			}
		}
	}
	hired.spec.Model = strings.Join(models, ",")
	return hired, files.Files.Err()
}

// seated is agents in their workspace, as the engine wants them.
type seated struct {
	byModel map[string]agent.Agent
	shell   agent.Shell
}

func (s seated) Turn(ctx context.Context, turn task.Turn) (task.Reply, error) {
	return s.byModel[turn.Model].Turn(ctx, s.shell, turn)
}

// A reviewer reads the work in a folder of its own, so that nothing that it does can change it.
type reviewer struct {
	seated
	job     *job
	scratch *workspace.Worktree
}

func (r *reviewer) Present(ctx context.Context, work task.Snapshot) (_ string, err error) {
	if r.scratch == nil {
		if r.scratch, err = r.job.project.Scratch(ctx, r.job.agentBrief(r.byModel)); err != nil {
			return "", err
		}
		r.shell = r.scratch
	}
	if err := r.scratch.Restore(ctx, work); err != nil {
		return "", err
	}
	patch, err := r.job.project.Repo.Patch(ctx, string(r.job.task.Origin.Base), string(work), false)
	return r.job.Mask(patch), err
}

func (r *reviewer) close() {
	if r.scratch != nil {
		r.scratch.Close()
	}
}
