// Package judge decides whether a tree is verified, by running the project's checks on it in a
// checkout of its own. It takes nothing from the agent but the tree.
//
// docs/verdict.md states the rules, and what they cannot catch.
package judge

import (
	"context"
	"sync"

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
	Site    *workspace.Site
	Origin  task.Origin
	Spec    task.VerifySpec
	// Goal may ask for something that the checks cannot run without.
	Goal   string
	Passes Passes
	// Formats are the kinds of config file that are linted where a change touches them.
	Formats []lint.Format
	// Secrets, if set, knows the secrets that a change must not bring in.
	Secrets *secret.Masker
	Mask    func(string) string
	Report  func(task.Event)

	base, rerun trial
}

// Prepare runs the checks on the base. It fails if one of them names a program that is not installed.
func (j *Judge) Prepare(ctx context.Context) (err error) {
	if j.base, err = j.try(ctx, string(j.Origin.Base), j.Spec.Checks, "the base"); err != nil {
		return err
	}
	return j.missingProgram(j.base)
}

// A hearing is the judging of one tree.
type hearing struct {
	*Judge
	checks  []string
	result  trial
	survey  guard.Survey
	verdict task.Verdict
	// written holds the checks that had nothing to run before the change.
	written map[int]bool
	// unlinted says why a config file that the change touches could not be checked, on the base too.
	unlinted string
}

// Judge gives the verdict on a tree. Each stage may end the hearing by setting an outcome.
func (j *Judge) Judge(ctx context.Context, work task.Snapshot) (task.Verdict, error) {
	h := &hearing{Judge: j, checks: j.Spec.Checks, verdict: task.Verdict{Tree: work, Proof: task.ProofNone}, written: map[int]bool{}}
	// The search for secrets runs beside the checks.
	leaks := sync.OnceValues(func() ([]task.Leak, error) { return j.Leaks(ctx, work) })
	var searching sync.WaitGroup
	defer searching.Wait()
	searching.Go(func() { _, _ = leaks() })
	for _, stage := range []func(context.Context) error{h.findChecks, h.ownChecks, h.studyChange, h.lintConfigs, h.keptTests, h.baseGuards, h.earlyExits, h.prove, h.conclude} {
		if err := stage(ctx); err != nil {
			return task.Verdict{}, err
		}
		if h.verdict.Outcome != "" {
			break
		}
	}
	found, err := leaks()
	if h.verdict.Tree != work {
		found, err = j.Leaks(ctx, h.verdict.Tree)
	}
	if err != nil {
		return task.Verdict{}, err
	}
	h.holdForSecrets(found)
	h.verdict.Checks = h.checkResults()
	h.verdict.Reason = j.Mask(h.verdict.Reason)
	h.verdict.Findings = task.Clip(j.Mask(h.verdict.Findings), task.MaxFindings)
	return h.verdict, nil
}

// findChecks detects checks from the result, where the base had none.
func (h *hearing) findChecks(ctx context.Context) error {
	if len(h.checks) > 0 {
		return nil
	}
	project := stack.Project{Files: h.Project.Repo.Files(ctx, h.tree()), Dir: h.Origin.Dir, Home: h.Project.Root, Env: h.Site.Env}
	h.checks = project.Checks()
	if err := project.Files.Err(); err != nil {
		return err
	}
	for i := range h.checks {
		h.written[i] = true
	}
	if len(h.checks) == 0 {
		h.verdict.Outcome, h.verdict.Reason = task.Pass, "there is no check to run; name one with --check"
		return h.lintAlone(ctx)
	}
	return nil
}

func (h *hearing) tree() string { return string(h.verdict.Tree) }

// before returns check i's run on the base, which is empty for a check that the base did not have.
func (h *hearing) before(i int) run {
	if i < len(h.base.Runs) {
		return h.base.Runs[i]
	}
	return run{Exit: -1, Obstacle: nothingToRun}
}
