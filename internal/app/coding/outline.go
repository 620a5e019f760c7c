package coding

import (
	"cmp"
	"fmt"

	"temper/internal/app/catalog"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/engine"
	"temper/internal/secret"
	"temper/internal/source"
	"temper/internal/task"
)

// An Outline is a run as it is planned.
type Outline struct {
	Name    string `json:"name"`
	Workers int    `json:"workers"`
	// BudgetUSD is for all steps together, and is left out if they have only their own.
	BudgetUSD float64 `json:"budget_usd,omitempty"`
	// Stages is the number of steps on the longest path.
	Stages   int           `json:"stages"`
	Steps    []StepOutline `json:"steps"`
	Warnings []string      `json:"warnings,omitempty"`
}

// A StepOutline is one step of an Outline. What is left out comes from flags and settings.
type StepOutline struct {
	Name string `json:"name"`
	// Stage is the number of steps that must run one after another, up to and including this one.
	Stage         int      `json:"stage"`
	DependsOn     []string `json:"depends_on,omitempty"`
	Group         *int     `json:"parallel_group,omitempty"`
	Agent         string   `json:"agent,omitempty"`
	Model         string   `json:"model,omitempty"`
	MaxIterations int      `json:"max_iterations,omitempty"`
	BudgetUSD     float64  `json:"budget_usd,omitempty"`
	Requirements  []string `json:"requirements,omitempty"`
	Checks        []string `json:"checks,omitempty"`
	Prompt        string   `json:"prompt"`
}

// OutlineWorkflow checks a workflow's file, and outlines it. It needs no project.
func OutlineWorkflow(c scope.Caller, file string) (Outline, error) {
	plan, err := source.ReadWorkflow(file)
	if err != nil {
		return Outline{}, err
	}
	return checkedOutline(scope.NewMasker(c), plan)
}

// checkedOutline outlines a plan, unless something in it would stop a run.
func checkedOutline(masker *secret.Masker, plan source.Plan) (Outline, error) {
	graph, err := engine.NewGraph(plan.Places())
	if err != nil {
		return Outline{}, err
	}
	for _, job := range plan.Items {
		if job.Agent != "" {
			_, err = catalog.FindAgent(job.Agent)
		}
		if err == nil {
			err = validateChecks(job.Checks)
		}
		if err != nil {
			return Outline{}, fmt.Errorf("%s: %w", job.Where, err)
		}
	}
	return outlinePlan(masker, plan, graph), nil
}

func outlinePlan(masker *secret.Masker, plan source.Plan, graph *engine.Graph) Outline {
	o := Outline{
		Name: masker.Mask(task.Headline(plan.Name, 200)), Workers: plan.Workers, BudgetUSD: plan.BudgetUSD,
		Warnings: masker.MaskAll(plan.Warnings),
	}
	for i, job := range plan.Items {
		o.Stages = max(o.Stages, graph.Stage(i))
		o.Steps = append(o.Steps, StepOutline{
			Name: masker.Mask(job.Name), Stage: graph.Stage(i), DependsOn: masker.MaskAll(job.Needs), Group: job.Group,
			Agent: cmp.Or(job.Agent, task.AgentFor(job.Command)), Model: job.Model, MaxIterations: job.MaxIterations,
			BudgetUSD:    job.BudgetUSD,
			Requirements: masker.MaskAll(job.Requirements), Checks: masker.MaskAll(job.Checks),
			Prompt: masker.Mask(job.Goal),
		})
	}
	return o
}

// outlineOf outlines a run with all that flags and settings have added.
func outlineOf(masker *secret.Masker, d runner.Draft) *Outline {
	limits := d.Task.Spec.Limits
	plan := source.Plan{Name: d.Task.Spec.Goal, Workers: d.Task.Run.Workers, BudgetUSD: limits.RunBudgetUSD}
	for _, t := range d.Steps {
		spec := t.Spec
		job := source.Item{
			Place: t.Step.Place, Goal: spec.Goal, Requirements: spec.Requirements, Checks: spec.Verify.Checks,
			Agent: spec.Agent.Name, Model: spec.Agent.Model, MaxIterations: spec.Limits.Iterations,
		}
		if spec.Limits.BudgetUSD != limits.BudgetUSD {
			job.BudgetUSD = spec.Limits.BudgetUSD
		}
		plan.Items = append(plan.Items, job)
	}
	return new(outlinePlan(masker, plan, d.Graph))
}
