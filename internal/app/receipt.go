package app

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"temper/internal/task"
	"temper/internal/workspace"
)

// A Receipt is a task as users and their scripts see it. Its text is masked.
type Receipt struct {
	TaskID   string      `json:"task_id"`
	Status   task.Status `json:"status"`
	Verified bool        `json:"verified"`
	Proof    task.Proof  `json:"proof"`
	// Reason says why the task is not verified.
	Reason string    `json:"reason,omitempty"`
	Error  string    `json:"error,omitempty"`
	Try    string    `json:"try,omitempty"`
	Fate   task.Fate `json:"fate,omitempty"`
	Prompt string    `json:"prompt"`
	// Output is the agent's last message, which for a read-only task is its result.
	Output   string `json:"output,omitempty"`
	ReadOnly bool   `json:"readonly,omitempty"`

	Agent         string  `json:"agent"`
	Model         string  `json:"model"`
	PaidBy        string  `json:"paid_by"`
	Iterations    int     `json:"iterations"`
	MaxIterations int     `json:"max_iterations"`
	CostUSD       float64 `json:"cost_usd"`
	// CostBasis is "billed", "estimate" for a subscription, or "unreported" where the cost is not known.
	CostBasis        string    `json:"cost_basis"`
	BudgetUSD        float64   `json:"budget_usd,omitempty"`
	InputTokens      int64     `json:"input_tokens"`
	OutputTokens     int64     `json:"output_tokens"`
	CacheReadTokens  int64     `json:"cache_read_tokens"`
	CacheWriteTokens int64     `json:"cache_write_tokens"`
	DurationMS       int64     `json:"duration_ms"`
	Timestamp        time.Time `json:"timestamp"`

	// Base is the commit that the task started on, and BaseTree what the user saw then.
	Base     string `json:"base"`
	BaseTree string `json:"base_tree"`
	// Tree is the task's work, and what its verdict is about.
	Tree    string   `json:"tree"`
	Branch  string   `json:"branch"`
	Commit  string   `json:"commit,omitempty"`
	InPlace bool     `json:"in_place,omitempty"`
	Changed bool     `json:"changed"`
	Files   []string `json:"files,omitempty"`
	// PullRequest is the address of the one that was opened for the branch.
	PullRequest string `json:"pull_request,omitempty"`

	Evidence
	Denied []task.Denial `json:"denied,omitempty"`
	// Review is a model's opinion on the work as it stands.
	Review *task.Opinion `json:"review,omitempty"`

	// Name is a step's, or a run's.
	Name string `json:"name,omitempty"`
	// RunID and Landed are a step's: its run, and whether the run's work has the step's in it.
	RunID  string `json:"run_id,omitempty"`
	Landed bool   `json:"landed,omitempty"`
	*RunReceipt
	*Change
}

// Evidence is what the judge saw.
type Evidence struct {
	Checks []task.CheckResult `json:"checks"`
	// Guards are the tests and check settings that the change touched.
	Guards   []string `json:"guard_files,omitempty"`
	Findings string   `json:"findings,omitempty"`
	// Secrets are those that the change brings in.
	Secrets []task.Leak `json:"secrets,omitempty"`
	// TestDiff is the change to the guards, where a person must look at it.
	TestDiff string   `json:"test_diff,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}

func evidence(v *task.Verdict) Evidence {
	if v == nil {
		return Evidence{Checks: []task.CheckResult{}}
	}
	e := Evidence{Checks: v.Checks, Guards: v.Guards, Findings: v.Findings, Secrets: v.Secrets}
	e.Notes = slices.Clone(v.Notes)
	for _, check := range v.Checks {
		if check.Report == "" && check.Passed {
			e.Notes = append(e.Notes, "no test report could be read from `"+task.Headline(check.Command, 60)+"`, so only its exit code counts")
		}
		if len(check.Flaky) > 0 {
			e.Notes = append(e.Notes, "flaky, having failed and then passed on the same code: "+task.Some(check.Flaky, 5))
		}
	}
	return e
}

func (a *App) receipt(t *task.Task) Receipt {
	spec, spend, verdict := t.Spec, t.Spend, t.Verdict()
	r := Receipt{
		TaskID: t.ID, Status: t.Status, Verified: t.Verified(), Proof: task.ProofNone, Reason: a.Mask(t.Reason), Try: t.Try, Fate: t.Fate,
		Prompt: a.Mask(spec.Goal), ReadOnly: spec.WantsAnswer(),
		Agent: spec.Agent.Name, Model: cmp.Or(t.Model(), spend.Model), PaidBy: t.Payer.Label,
		Iterations: len(t.Iterations), MaxIterations: spec.Limits.Iterations,
		CostUSD: round(spend.USD), CostBasis: "billed",
		InputTokens: spend.Input, OutputTokens: spend.Output, CacheReadTokens: spend.CacheRead, CacheWriteTokens: spend.CacheWrite,
		DurationMS: t.Elapsed.Milliseconds(), Timestamp: t.Created.UTC().Truncate(time.Second),
		Base: t.Origin.Head, BaseTree: string(t.Origin.Base), Tree: string(t.Work),
		Branch: t.Delivered.Branch, Commit: t.Delivered.Commit, InPlace: spec.Workspace.InPlace, Changed: t.Changed(),
		PullRequest: t.Proposed.Address, Evidence: evidence(verdict),
	}
	if t.Status == task.Errored {
		r.Error = r.Reason
	}
	if t.Step != nil {
		r.Name, r.RunID = t.Step.Name, t.Step.Run
	}
	if t.Run != nil {
		r.Name, r.RunReceipt = task.Headline(r.Prompt, 200), &RunReceipt{Kind: t.Run.Kind, TotalCostUSD: r.CostUSD, TotalDurationMS: r.DurationMS}
	}
	if budget, capped := t.Budget(); capped && (t.Run == nil || spec.Limits.RunBudgetUSD > 0) {
		r.BudgetUSD = budget
	}
	if t.Payer.Subscription {
		r.CostBasis = "estimate"
	} else if !spend.Reported {
		r.CostBasis = "unreported"
	}
	if verdict != nil {
		r.Proof = verdict.Proof
	}
	if t.Origin.Dirty && t.Changed() && !r.InPlace && !spec.Workspace.WriteBack {
		r.Notes = append(r.Notes, cmp.Or(t.Delivered.Note, "judged on top of your uncommitted edits, which are not in the commit"))
	}
	if shortfall := t.Delivered.Shortfall; shortfall != "" && t.Fate == "" {
		r.Notes = append(r.Notes, shortfall)
		// Work that is held back for a secret awaits a person, and nothing has failed.
		if t.OwesPullRequest() && (len(r.Secrets) == 0 || t.Approved) {
			r.Error, r.Try = shortfall, "temper resume "+t.ID+" tries the pull request again"
		}
	}
	for _, it := range t.Iterations {
		r.Output, r.Review = a.Mask(it.Message), it.Review
		for _, denial := range it.Denied {
			if !slices.Contains(r.Denied, denial) {
				r.Denied = append(r.Denied, denial)
			}
		}
	}
	return r
}

// fullReceipt adds what only the repository knows. Without that, the receipt still stands.
func (a *App) fullReceipt(ctx context.Context, project *workspace.Project, t *task.Task) Receipt {
	steps, _ := a.stepsOf(ctx, found{t, project})
	if len(steps) > 0 {
		t.Spend = spendOf(steps)
	}
	r := a.receipt(t)
	if len(steps) > 0 {
		a.addSteps(&r, t, steps)
	}
	if project == nil {
		return r
	}
	if t.Spec.Config != nil {
		change, _ := a.changeOf(ctx, found{t, project})
		r.Change, r.Files, r.Changed = &change, change.proposed.Paths(), len(change.proposed) > 0
		return r
	}
	changes, _ := project.Repo.Diff(ctx, r.BaseTree, r.Tree)
	for _, change := range changes {
		r.Files = append(r.Files, change.Path)
	}
	aside := workspace.Oversize(a.paths.State, t.ID)
	if _, err := os.Stat(aside); err == nil {
		r.Notes = append(r.Notes, "files that were too large for a snapshot are no part of the work, and are in "+aside)
	}
	r.TestDiff = a.testDiff(ctx, project, t.Origin.Base, t.Verdict())
	a.noteUnjudgedLeaks(ctx, &r, project, t)
	return r
}

func (a *App) testDiff(ctx context.Context, project *workspace.Project, base task.Snapshot, v *task.Verdict) string {
	if v == nil || len(v.Guards) == 0 || v.Outcome != task.Review && !v.Doubtful {
		return ""
	}
	const mostFiles, mostBytes = 100, 6000
	patch, _ := project.Repo.Patch(ctx, string(base), string(v.Tree), false, v.Guards[:min(len(v.Guards), mostFiles)]...)
	return task.Clip(a.secrets().MaskPatch(patch), mostBytes)
}
