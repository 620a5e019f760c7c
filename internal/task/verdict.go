package task

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Outcome is the judge's answer in a word.
type Outcome string

// The outcomes.
const (
	// Pass means that every rule held.
	Pass Outcome = "pass"
	// Fail means that a check failed in a way that the agent should mend.
	Fail Outcome = "fail"
	// OldFailures means that only tests that already failed on the base still fail.
	OldFailures Outcome = "old_failures"
	// Review means that the change passes its own checks, but weakened them to do so, or may have, or holds a secret.
	Review Outcome = "review"
)

// Proof says what shows that a change did something.
type Proof string

// The proofs, strongest first.
const (
	ProofFixed    Proof = "fixed"
	ProofNewTests Proof = "new_tests"
	ProofNone     Proof = "none"
)

// Words says what the proof shows.
func (p Proof) Words() string {
	return map[Proof]string{
		ProofFixed:    "a check failed on the base, and passes now",
		ProofNewTests: "new tests fail on the base, and pass now",
		ProofNone:     "the checks pass, but no test shows that the change does its job",
	}[p]
}

// A Verdict is the judge's finding on exactly one tree.
type Verdict struct {
	// Tree differs from the snapshot given to the judge when a check rewrote tracked files.
	Tree    Snapshot      `json:"tree"`
	Outcome Outcome       `json:"outcome"`
	Proof   Proof         `json:"proof"`
	Checks  []CheckResult `json:"checks"`
	// Reason says in one line why the work is not verified. It is empty for verified work.
	Reason string `json:"reason,omitempty"`
	// Doubtful is true when, besides leaving old failures, the change would need a review.
	Doubtful bool `json:"doubtful,omitempty"`
	// Secrets are the first of those that the change brings in. No setting excuses them.
	Secrets []Leak `json:"secrets,omitempty"`
	// Findings is what the agent is told, at most MaxFindings bytes.
	Findings string `json:"findings,omitempty"`
	// Guards lists the tests, runner settings and check scripts that the change touched.
	Guards []string `json:"guards,omitempty"`
	// NotRun are the steps of the project's CI that were left out.
	NotRun []SkippedStep `json:"not_run,omitempty"`
	Notes  []string      `json:"notes,omitempty"`
	Scrutiny
	// Vouched are the config files that only the project's own checks could judge, and did.
	Vouched []string `json:"-"`
	// Exam is set once the tree has taken one. It can hold work back, and changes no outcome.
	Exam *ExamResult `json:"exam,omitempty"`
}

// MaxFindings leaves room for the rest of a follow-up prompt within 4 KB.
const MaxFindings = 3000

// FailsAsBefore reports whether tests fail, and all of those that were run and fail did so on the base too.
func (v *Verdict) FailsAsBefore() bool {
	isNew := func(c CheckResult) bool {
		areAllNamed := len(c.Failing) > 0 && len(c.Failing) == c.TestsFailed
		return !c.Passed && (!areAllNamed || len(Union(c.FailedOnBase, c.Failing)) > len(c.FailedOnBase))
	}
	hasFailed := func(c CheckResult) bool { return !c.Passed }
	return v.Outcome == OldFailures ||
		v.Outcome == Fail && slices.ContainsFunc(v.Checks, hasFailed) && !slices.ContainsFunc(v.Checks, isNew)
}

// Verified reports whether the judge vouches for the tree.
func (v *Verdict) Verified() bool { return v.Outcome == Pass && v.Reason == "" }

// An Opinion is a model's on whether work does all that was asked. It can hold work back, and never verifies any.
type Opinion struct {
	Met   bool     `json:"met"`
	Unmet []string `json:"unmet,omitempty"`
}

func (o Opinion) String() string {
	switch {
	case o.Met:
		return "the review finds the goal met"
	case len(o.Unmet) == 0:
		return "the review gave no answer"
	default:
		return "the review finds unmet: " + strings.Join(o.Unmet, "; ")
	}
}

// A CheckResult is one check's outcome on the judged tree.
type CheckResult struct {
	// Command only numbers a check that is Hidden.
	Command string `json:"command"`
	Hidden  bool   `json:"hidden,omitempty"`
	// From names the file that a detected check was found in.
	From   string    `json:"from,omitempty"`
	Kind   CheckKind `json:"kind,omitempty"`
	Passed bool      `json:"passed"`
	// OldFindings is true for a check that counts as passed, since it fails only as it did on the base.
	OldFindings bool `json:"only_old_findings,omitempty"`
	ExitCode    int  `json:"exit_code"`
	// Base is the same check's outcome on the base: "passed", "failed" or "could not run".
	Base string `json:"base"`
	// Report names the test runners whose reports were read, and is empty if none was.
	Report       string   `json:"report,omitempty"`
	TestsPassed  int      `json:"tests_passed"`
	TestsFailed  int      `json:"tests_failed"`
	TestsSkipped int      `json:"tests_skipped"`
	Failing      []string `json:"failing,omitempty"`
	FailedOnBase []string `json:"failed_on_base,omitempty"`
	Flaky        []string `json:"flaky,omitempty"`
	Cached       bool     `json:"cached,omitempty"`
	DurationMS   int64    `json:"duration_ms"`
}

// Duration returns how long the check ran.
func (c CheckResult) Duration() time.Duration { return time.Duration(c.DurationMS) * time.Millisecond }

// Words says how the check went.
func (c CheckResult) Words() string {
	outcome, counts := "failed", ""
	if c.Passed {
		outcome = "passed"
	}
	if c.OldFindings {
		outcome = "found nothing new"
	}
	if c.Report != "" && c.Report != "lint" {
		counts = fmt.Sprintf("%d of %s, ", c.TestsPassed, Count(c.TestsPassed+c.TestsFailed, "test"))
		if c.TestsSkipped > 0 {
			counts += fmt.Sprintf("%d skipped, ", c.TestsSkipped)
		}
	}
	words := fmt.Sprintf("%s (%s%s; %s on the base)", outcome, counts, Lasting(c.DurationMS), c.Base)
	if c.From != "" {
		words += ", from " + c.From
	}
	return words
}

// OpenChecks returns the commands of the checks that are not hidden. There may be no verdict.
func (v *Verdict) OpenChecks() []string {
	if v == nil {
		return nil
	}
	var commands []string
	for _, check := range v.Checks {
		if !check.Hidden {
			commands = append(commands, check.Command)
		}
	}
	return commands
}
