package coding

import (
	"context"

	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/engine"
	"temper/internal/task"
)

// A Preview is what a request would do.
type Preview struct {
	DryRun  bool     `json:"dry_run"`
	Agent   string   `json:"agent"`
	Model   string   `json:"model"`
	PaidBy  string   `json:"paid_by"`
	InPlace bool     `json:"in_place"`
	Dir     string   `json:"dir"`
	Checks  []string `json:"checks"`
	// Sources says for each detected check where it was found, and NotRun has the other steps of CI.
	Sources       map[string]string  `json:"check_sources,omitempty"`
	NotRun        []task.SkippedStep `json:"not_run,omitempty"`
	Setup         []string           `json:"setup"`
	Copy          []string           `json:"copy"`
	Env           []string           `json:"env"`
	Permissions   []string           `json:"permissions"`
	Sandbox       string             `json:"sandbox"`
	HiddenChecks  []string           `json:"hidden_checks,omitempty"`
	Services      []string           `json:"services,omitempty"`
	MaxIterations int                `json:"max_iterations"`
	// BudgetUSD is nil when nothing caps the spending.
	BudgetUSD      *float64 `json:"budget_usd"`
	Timeout        string   `json:"timeout"`
	IdleIterations int      `json:"idle_iterations"`
	SilenceTimeout string   `json:"silence_timeout"`
	Review         bool     `json:"review"`
	Exam           bool     `json:"exam"`
	// Notifies has hosts, and Afterwards what becomes of finished work besides its branch.
	Hooks      []string `json:"hooks,omitempty"`
	Notifies   []string `json:"notifies,omitempty"`
	Afterwards []string `json:"afterwards,omitempty"`
	// A task has a Prompt. A run has a Plan, and the names of its Tasks in order.
	Tasks  []string `json:"tasks,omitempty"`
	Prompt string   `json:"prompt,omitempty"`
	Plan   *Outline `json:"plan,omitempty"`
}

// CheckLines returns each check with where it comes from.
func (p Preview) CheckLines() (lines []string) {
	for _, command := range p.Checks {
		if from := p.Sources[command]; from != "" {
			command += "  (from " + from + ")"
		}
		lines = append(lines, command)
	}
	return lines
}

// NotRunLines returns each step of CI that is left out, with the reason.
func (p Preview) NotRunLines() (lines []string) {
	for _, step := range p.NotRun {
		lines = append(lines, step.String())
	}
	return lines
}

// rehearse returns the draft of a request without changing anything, and the function that removes its snapshot.
func rehearse(ctx context.Context, p *scope.Project, r Request) (_ *draft, forget func(), _ error) {
	rehearsal, forget, err := p.Checkout.Rehearsal()
	if err != nil {
		return nil, nil, err
	}
	r.Queue = false // What an agent may do is shown for this machine's.
	d, err := newDraft(ctx, p.With(p.In(rehearsal)), r)
	if err != nil {
		forget()
		return nil, nil, err
	}
	return d, forget, nil
}

// A Trial is what a task with no flags would get here.
type Trial struct {
	Spec  task.Spec
	Payer task.Payer
	// Missing says, with the remedy, why its agent could not start.
	Missing error
}

// Try works out a Trial. It spends and changes nothing.
func Try(ctx context.Context, p *scope.Project) (Trial, error) {
	d, forget, err := rehearse(ctx, p, Request{Sources: Sources{Goal: "see what works"}})
	if err != nil {
		return Trial{}, err
	}
	defer forget()
	return Trial{Spec: d.Task.Spec, Payer: d.Task.Payer, Missing: d.kind.missingAgent()}, nil
}

// PreviewRun works a request out without spending or changing anything.
func PreviewRun(ctx context.Context, p *scope.Project, r Request) (Preview, error) {
	d, forget, err := rehearse(ctx, p, r)
	if err != nil {
		return Preview{}, err
	}
	defer forget()
	if err := d.kind.missingAgent(); err != nil {
		d.Notices = append(d.Notices, err.Error())
	}
	p = d.Scope
	p.Notice(append(d.Notices, d.kind.leftOut()...)...)
	first := d.kind.agents[0]
	t, spec := d.Task, d.Task.Spec
	setup := spec.Workspace.Setup
	if setup == nil {
		setup = p.Stacks.SetupNames(d.kind.files, spec.Verify.Checks)
	}
	preview := Preview{
		DryRun: true, Agent: spec.Agent.Name, Model: spec.Agent.Model, PaidBy: t.Payer.Label,
		InPlace: spec.Workspace.InPlace, Dir: t.Origin.Dir,
		Checks: p.MaskAll(spec.Verify.Checks), Setup: p.MaskAll(setup), Copy: p.MaskAll(spec.Workspace.Copy),
		Env:           p.MaskAll(spec.Agent.Env),
		Permissions:   p.MaskAll(first.workers[first.spec.Models()[0]].Permissions()),
		MaxIterations: spec.Limits.Iterations, Timeout: task.Span(spec.Limits.Timeout),
		IdleIterations: spec.Limits.Idle, SilenceTimeout: task.Span(spec.Limits.Silence),
		Review: spec.Review, Sandbox: DescribeSandbox(spec.Sandbox), HiddenChecks: p.MaskAll(spec.Verify.Hidden),
		Services: p.MaskAll(spec.Workspace.Services.Start), Exam: spec.Exam,
	}
	preview.Sources = map[string]string{}
	for command, check := range spec.Verify.Detected {
		preview.Sources[p.Mask(command)] = check.From
	}
	for _, step := range spec.Verify.NotRun {
		step.Step = p.Mask(step.Step)
		preview.NotRun = append(preview.NotRun, step)
	}
	preview.Hooks, preview.Notifies = runner.DescribeHooks(p)
	preview.Afterwards = describePublishing(spec.Workspace)
	if t.Run == nil {
		preview.Prompt = p.Mask(engine.Prompt(t))
	} else {
		preview.Plan = outlineOf(p.Masker(), d.Draft)
		for _, step := range preview.Plan.Steps {
			preview.Tasks = append(preview.Tasks, step.Name)
		}
	}
	if budget, capped := t.Budget(); capped {
		preview.BudgetUSD = &budget
	}
	return preview, d.kind.files.Files.Err()
}
