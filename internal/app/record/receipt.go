package record

import (
	"cmp"
	"context"
	"slices"
	"time"

	"temper/internal/app/scope"
	"temper/internal/task"
)

// A Receipt is a task as users and their scripts see it. Its text is masked.
type Receipt struct {
	TaskID   string      `json:"task_id"`
	Status   task.Status `json:"status"`
	Verified bool        `json:"verified"`
	Proof    task.Proof  `json:"proof"`
	// Reason says why the task is not verified.
	Reason      string           `json:"reason,omitempty"`
	Error       string           `json:"error,omitempty"`
	Try         string           `json:"try,omitempty"`
	Disposition task.Disposition `json:"fate,omitempty"`
	Prompt      string           `json:"prompt"`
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
	// MergedInto is the branch that has the work. MergedTree is what Temper made of that, and has the verdict.
	MergedInto string `json:"merged_into,omitempty"`
	MergedTree string `json:"merged_tree,omitempty"`
	// Behind is true for work that does not go together with today's base.
	Behind bool `json:"behind,omitempty"`
	// PullRequest is the address of the one that was opened for the branch.
	PullRequest string `json:"pull_request,omitempty"`

	Evidence
	Denied []task.Denial `json:"denied,omitempty"`
	// Review is a model's opinion on the work as it stands.
	Review *task.Opinion `json:"review,omitempty"`
	// Decisions say who has approved, merged or withdrawn the work, oldest first.
	Decisions []task.Decision `json:"decisions,omitempty"`
	// Answered is for the dashboards; see task.Standing.
	Answered bool `json:"-"`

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
	// NotRun are the steps of the project's CI that were left out.
	NotRun []task.SkippedStep `json:"not_run,omitempty"`
	// Secrets are those that the change brings in.
	Secrets []task.Leak `json:"secrets,omitempty"`
	// Exam is how the work did in its exam, if it has taken one.
	Exam *task.ExamResult `json:"exam,omitempty"`
	// TestDiff is the change to the guards, where a person must look at it.
	TestDiff string   `json:"test_diff,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	task.Scrutiny
}

// EvidenceOf returns what a verdict has seen. There may be none.
func EvidenceOf(v *task.Verdict) Evidence {
	if v == nil {
		return Evidence{Checks: []task.CheckResult{}}
	}
	e := Evidence{Checks: v.Checks, Guards: v.Guards, Findings: v.Findings, Secrets: v.Secrets, NotRun: v.NotRun}
	e.Scrutiny, e.Notes = v.Scrutiny, slices.Concat(v.Notes, v.Remarks())
	e.Exam = v.Exam
	for _, check := range v.Checks {
		if check.Report == "" && check.Passed && (check.Kind == "" || check.Kind == task.TestCheck) {
			e.Notes = append(e.Notes, "no test report could be read from `"+
				task.Headline(check.Command, 60)+"`, so only its exit code counts")
		}
		if len(check.Flaky) > 0 {
			e.Notes = append(e.Notes,
				"flaky, having failed and then passed on the same code: "+task.Some(check.Flaky, 5))
		}
	}
	if len(v.NotRun) > 0 {
		e.Notes = append(e.Notes, task.NotRunWords(v.NotRun))
	}
	return e
}

// ReceiptOf returns what the stored task alone can tell.
func ReceiptOf(u *scope.User, t *task.Task) Receipt {
	spec, spend, verdict := t.Spec, t.Spend, t.Verdict()
	r := Receipt{
		TaskID: t.ID, Status: t.Status, Verified: t.Verified(), Proof: task.ProofNone, Reason: u.Mask(t.Reason),
		Try: t.Try, Disposition: t.Disposition,
		Prompt: u.Mask(spec.Goal), ReadOnly: spec.WantsAnswer(),
		Agent: spec.Agent.Name, Model: cmp.Or(t.Model(), spend.Model), PaidBy: t.Payer.Label,
		Iterations: len(t.Iterations), MaxIterations: spec.Limits.Iterations,
		CostUSD: task.RoundUSD(spend.USD), CostBasis: task.CostBilled,
		InputTokens: spend.Input, OutputTokens: spend.Output, CacheReadTokens: spend.CacheRead,
		CacheWriteTokens: spend.CacheWrite,
		DurationMS:       t.Elapsed.Milliseconds(), Timestamp: t.Created.UTC().Truncate(time.Second),
		Base: t.Origin.Head, BaseTree: string(t.Origin.Base), Tree: string(t.Work),
		Branch: t.Delivered.Branch, Commit: t.Delivered.Commit, InPlace: spec.Workspace.InPlace, Changed: t.Changed(),
		PullRequest: t.Proposed.Address, Evidence: EvidenceOf(verdict), Decisions: t.Decisions,
	}
	if t.Status == task.Errored {
		r.Error = r.Reason
	}
	r.Behind = t.Behind && t.Disposition == ""
	if l := t.Landing; l != nil && t.Disposition == task.Merged {
		r.MergedInto, r.MergedTree = l.Branch, string(l.Tree)
	}
	if t.Step != nil {
		r.Name, r.RunID = t.Step.Name, t.Step.Run
	}
	if t.Run != nil {
		r.Name, r.RunReceipt = task.Headline(r.Prompt, 200), &RunReceipt{
			Kind: t.Run.Kind, TotalCostUSD: r.CostUSD, TotalDurationMS: r.DurationMS,
		}
	}
	if budget, capped := t.Budget(); capped && (t.Run == nil || spec.Limits.RunBudgetUSD > 0) {
		r.BudgetUSD = budget
	}
	if t.Payer.Subscription {
		r.CostBasis = task.CostEstimate
	} else if !spend.Reported {
		r.CostBasis = task.CostUnreported
	}
	if verdict != nil {
		r.Proof = verdict.Proof
	}
	if t.Delivered.Note != "" {
		r.Notes = append(r.Notes, t.Delivered.Note)
	}
	if t.Origin.Dirty && t.Changed() && r.MergedTree == "" && !r.InPlace && !spec.Workspace.WriteBack &&
		(t.Delivered.Note == "" || t.Delivered.Commit != "") {
		r.Notes = append(r.Notes, "judged on top of your uncommitted edits, which are not in the commit")
	}
	if failure := t.Delivered.DeliveryError; failure != "" && t.Disposition == "" {
		r.Notes = append(r.Notes, failure)
		// Work that is held back for a secret awaits a person, and nothing has failed.
		if t.OwesPullRequest() && (len(r.Secrets) == 0 || t.Approved) {
			r.Error, r.Try = failure, "temper resume "+t.ID+" tries the pull request again"
		}
	}
	for _, it := range t.Iterations {
		r.Output, r.Review = u.Mask(it.Message), it.Review
		for _, denial := range it.Denied {
			if !slices.Contains(r.Denied, denial) {
				r.Denied = append(r.Denied, denial)
			}
		}
	}
	return r
}

// Receipt is ReceiptOf, with the steps of a run and with what only the task's work can tell.
func (f Found) Receipt(ctx context.Context) Receipt {
	steps, _ := f.Steps(ctx) // Without them, the receipt still stands.
	if len(steps) > 0 {
		f.Spend = f.Run.Spend(steps)
	}
	r := ReceiptOf(f.Scope, f.Task)
	if len(steps) > 0 {
		addSteps(f.Scope, &r, f.Task, steps)
	}
	if !f.Gone {
		workOf(f).describe(ctx, &r)
	}
	return r
}

// Raised returns twice the limit at which a task has stopped, and says what that is.
// Without such a limit both are empty.
func (r Receipt) Raised() (task.Caps, string) {
	switch {
	case r.Status == task.MaxIterations:
		return task.Caps{MaxIterations: 2 * r.MaxIterations}, "up to " + task.Count(2*r.MaxIterations, "iteration")
	case r.Status == task.BudgetExceeded && r.BudgetUSD > 0 && r.CostUSD >= r.BudgetUSD:
		return task.Caps{BudgetUSD: 2 * r.CostUSD}, "a budget of " + task.Dollars(2*r.CostUSD)
	case r.Status == task.TimedOut:
		limit := (2 * time.Duration(r.DurationMS) * time.Millisecond).Truncate(time.Minute) + time.Minute
		return task.Caps{Timeout: limit}, "up to " + task.Span(limit)
	}
	return task.Caps{}, ""
}
