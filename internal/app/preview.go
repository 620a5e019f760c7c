package app

import (
	"context"

	"temper/internal/engine"
	"temper/internal/task"
)

// A Preview is what a request would do.
type Preview struct {
	DryRun        bool     `json:"dry_run"`
	Agent         string   `json:"agent"`
	Model         string   `json:"model"`
	PaidBy        string   `json:"paid_by"`
	InPlace       bool     `json:"in_place"`
	Dir           string   `json:"dir"`
	Checks        []string `json:"checks"`
	Setup         []string `json:"setup"`
	Copy          []string `json:"copy"`
	Env           []string `json:"env"`
	Permissions   []string `json:"permissions"`
	Sandbox       string   `json:"sandbox"`
	HiddenChecks  []string `json:"hidden_checks,omitempty"`
	Services      []string `json:"services,omitempty"`
	MaxIterations int      `json:"max_iterations"`
	// BudgetUSD is nil when nothing caps the spending.
	BudgetUSD      *float64 `json:"budget_usd"`
	Timeout        string   `json:"timeout"`
	IdleIterations int      `json:"idle_iterations"`
	SilenceTimeout string   `json:"silence_timeout"`
	Review         bool     `json:"review"`
	// Notifies has hosts, and Afterwards what becomes of finished work besides its branch.
	Hooks      []string `json:"hooks,omitempty"`
	Notifies   []string `json:"notifies,omitempty"`
	Afterwards []string `json:"afterwards,omitempty"`
	// A task has a Prompt, and a run a Plan.
	Prompt string   `json:"prompt,omitempty"`
	Plan   *Outline `json:"plan,omitempty"`
}

// Preview works a request out without spending or changing anything.
func (a *App) Preview(ctx context.Context, r Request) (Preview, error) {
	if err := a.consult(ctx); err != nil {
		return Preview{}, err
	}
	rehearsal, forget, err := a.project.Rehearsal()
	if err != nil {
		return Preview{}, err
	}
	defer forget()
	r.Queue = false // What an agent may do is shown for this machine's.
	d, err := a.draft(ctx, rehearsal, r)
	if err != nil {
		return Preview{}, err
	}
	if err := d.ready(); err != nil {
		d.notices = append(d.notices, err.Error())
	}
	a.notifyAll(d.notices)

	t, spec := d.task, d.task.Spec
	setup := spec.Workspace.Setup
	if setup == nil {
		setup = d.files.SetupNames(spec.Verify.Checks)
	}
	preview := Preview{
		DryRun: true, Agent: spec.Agent.Name, Model: spec.Agent.Model, PaidBy: t.Payer.Label, InPlace: spec.Workspace.InPlace, Dir: t.Origin.Dir,
		Checks: a.maskAll(spec.Verify.Checks), Setup: a.maskAll(setup), Copy: a.maskAll(spec.Workspace.Copy), Env: a.maskAll(spec.Agent.Env),
		Permissions:   a.maskAll(d.teams[0].workers[d.teams[0].spec.Models()[0]].Permissions()),
		MaxIterations: spec.Limits.Iterations, Timeout: task.Span(spec.Limits.Timeout),
		IdleIterations: spec.Limits.Idle, SilenceTimeout: task.Span(spec.Limits.Silence),
		Review: spec.Review, Sandbox: describeSandbox(spec.Sandbox), HiddenChecks: a.maskAll(spec.Verify.Hidden), Services: a.maskAll(spec.Workspace.Services.Start),
	}
	preview.Hooks, preview.Notifies = a.describeAudience()
	if preview.Afterwards = describeHandover(spec.Workspace); t.Run == nil {
		preview.Prompt = a.Mask(engine.Prompt(t))
	} else {
		preview.Plan = a.outlineOf(d)
	}
	if budget, capped := t.Budget(); capped {
		preview.BudgetUSD = &budget
	}
	return preview, d.files.Files.Err()
}
