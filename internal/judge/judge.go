// Package judge decides whether a tree is verified, by running the project's checks on it in a
// checkout of its own. It takes nothing from the agent but the tree.
//
// It holds the rules, and asks the project's stacks for all that depends on a language.
// docs/verdict.md states the rules, and what they cannot catch.
package judge

import (
	"context"
	"sync"
	"time"

	"temper/internal/configcheck"
	"temper/internal/git"
	"temper/internal/judge/guard"
	"temper/internal/lint"
	"temper/internal/secret"
	"temper/internal/stack"
	"temper/internal/task"
	"temper/internal/workspace"
)

// Passes remembers checks that passed.
type Passes interface {
	// Pass returns nothing for a digest that it does not know.
	Pass(ctx context.Context, digest string) ([]byte, error)
	KeepPass(ctx context.Context, digest string, result []byte) error
}

// A Judge judges changes to one base.
type Judge struct {
	Project *workspace.Project
	Site    *workspace.JudgeCheckout
	Origin  task.Origin
	Spec    task.VerifySpec
	// Goal may ask for something that the checks cannot run without.
	Goal   string
	Passes Passes
	// Formats are the kinds of config file, and Configs, if set, judges what a change does to them.
	Formats []lint.Format
	Configs func(context.Context, configcheck.Change) (configcheck.Result, error)
	// Secrets, if set, knows the secrets that a change must not bring in.
	Secrets *secret.Masker
	Mask    func(string) string
	Report  func(task.Event)
	// MustMendAll, if set, reports whether the work goes back to its agent even for a test that failed on the base.
	MustMendAll func() bool

	// base has the checks' executions on the base, and rerun second ones, which are made only when they are needed.
	base, rerun map[string]execution
	// rewrittenOnBase are the files that the checks change there.
	rewrittenOnBase []string
	// projects has the folder of each check that was detected from a result.
	projects map[string]string
	// last is the verdict on the tree before.
	last task.Verdict
	// ignoresSelection is true once the runners have been asked for some tests, and have run all.
	ignoresSelection bool
}

// An evaluation is the judging of one tree.
type evaluation struct {
	*Judge
	changes []git.Change
	checks  []string
	// result is the run on the tree as it is, and survey what the change did to the guards.
	result  checkRun
	survey  guard.Survey
	verdict task.Verdict
	// written holds the checks that had nothing to run before the change.
	written map[string]bool
	configs configcheck.Result
	// drivers are the changed scripts that were seen to run the checks.
	drivers []string
	// withOriginals is the result's tree with the base's guards.
	withOriginals string
	// hasWitness is true if something fails without the change, and noticed has the files in which a fault was caught.
	hasWitness bool
	noticed    map[string]bool
	// started is when the base had been checked, and deadline when the planting of faults ends.
	started, deadline time.Time

	trees trees
	tests testIndex
}

// A step is one rule of the verdict. It ends the evaluation by setting an outcome, or else leaves that to the later
// ones. An error means that the judge could not do its work, and never that the change is bad.
type step func(context.Context) error

// steps returns the rules in the order in which they apply.
func (e *evaluation) steps() []step {
	return []step{
		e.chooseChecks,
		e.rejectEarly,
		e.checkResult,
		e.studyChange,
		e.findDrivers,
		e.checkConfigs,
		e.requireKeptTests,
		e.checkWithBaseGuards,
		e.checkWithoutExits,
		e.requireNoTampering,
		e.requireSameReach,
		e.checkWithoutSilencers,
		e.requireSameStrength,
		e.prove,
		e.requireChecked,
		e.conclude,
	}
}

// Judge gives the verdict on a tree.
func (j *Judge) Judge(ctx context.Context, work task.Snapshot) (task.Verdict, error) {
	if work == j.last.Tree && j.last.Outcome == task.Pass {
		return j.last, nil
	}
	e := &evaluation{
		Judge: j, verdict: task.Verdict{Tree: work, Proof: task.ProofNone}, written: map[string]bool{},
		noticed: map[string]bool{}, trees: trees{j.Project.Repo, map[string]*git.Files{}},
	}
	e.tests = testIndex{trees: e.trees, stacks: j.stacks(), projectOf: j.projectOf, isGuard: e.subject().IsGuardPath}
	j.projects = map[string]string{}
	// The search for secrets runs beside the checks.
	leaks := sync.OnceValues(func() ([]task.Leak, error) { return j.Leaks(ctx, work) })
	var searching sync.WaitGroup
	defer searching.Wait()
	searching.Go(func() { _, _ = leaks() })
	for _, step := range e.steps() {
		if err := step(ctx); err != nil {
			return task.Verdict{}, err
		}
		if e.verdict.Outcome != "" {
			break
		}
	}
	found, err := leaks()
	if e.verdict.Tree != work {
		found, err = j.Leaks(ctx, e.verdict.Tree)
	}
	if err != nil {
		return task.Verdict{}, err
	}
	e.holdForSecrets(found)
	e.verdict.Checks = append(e.checkResults(), e.configs.Checks...)
	e.verdict.Reason = j.Mask(e.verdict.Reason)
	e.verdict.Findings = task.Clip(j.Mask(e.verdict.Findings), task.MaxFindings)
	j.last = e.verdict
	return e.verdict, nil
}

func (j *Judge) stacks() stack.Stacks { return j.Project.Stacks }

func (e *evaluation) tree() string { return string(e.verdict.Tree) }
