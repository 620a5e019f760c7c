package judge

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/judge/guard"
	"temper/internal/stack/report"
	"temper/internal/task"
)

// checkResult runs the checks on the result as it is.
func (e *evaluation) checkResult(ctx context.Context) (err error) {
	e.result, err = e.runWithRetry(ctx, e.tree(), "the result")
	if err != nil {
		return err
	}
	if left := e.result.left; left != e.tree() {
		e.verdict.Tree = task.Snapshot(left)
		e.verdict.Notes = append(e.verdict.Notes, "a check changed tracked files, and was run again on what it left")
		e.result, err = e.runWithRetry(ctx, left, "what the checks left")
		if err != nil {
			return err
		}
	}
	if e.result.passed() {
		return nil
	}
	if err := e.failIfEnvironmentBroken(ctx); err != nil {
		return err
	}
	if !e.onlyOldFailures(e.result) {
		e.fail(task.Fail)
	}
	return nil
}

// runAll runs all the checks that the change calls for on a tree.
func (e *evaluation) runAll(ctx context.Context, tree, where string) (checkRun, error) {
	return e.run(ctx, trial{tree: tree, checks: e.checks, where: where, review: e.excuse})
}

// runWithRetry gives tests that did not fail on the base one more run. Those that then pass are flaky.
func (e *evaluation) runWithRetry(ctx context.Context, tree, where string) (checkRun, error) {
	first, err := e.runAll(ctx, tree, where)
	unexplained := func(r execution) bool {
		return !r.passed() && (r.Report.Count(report.Failed) == 0 || r.Trouble != "")
	}
	if err != nil || e.onlyOldFailures(first) || slices.ContainsFunc(first.Runs, unexplained) {
		return first, err
	}
	second, err := e.runAll(ctx, tree, where+", again")
	if err != nil || !e.onlyOldFailures(second) {
		return first, err
	}
	for i, r := range first.Runs {
		again := &second.Runs[i]
		again.Flaky = slices.DeleteFunc(r.Report.Named(report.Failed), func(name string) bool {
			return again.Report.Tests[name] == report.Failed
		})
	}
	return second, nil
}

// onlyOldFailures reports whether every failure is of a named test or file that failed on the base too.
func (e *evaluation) onlyOldFailures(run checkRun) bool {
	for _, r := range run.Runs {
		if !r.passed() && !r.failsOnlyAs(e.onBase(r.Command)) {
			return false
		}
	}
	return true
}

// failsOnlyAs reports whether every failure is named, and is one that the base had too.
func (r execution) failsOnlyAs(base execution) bool {
	failing, broken := r.Report.Named(report.Failed), r.Report.Broken()
	return len(failing)+len(broken) > 0 && r.Report.Ran() > 0 && r.Trouble == "" &&
		r.Report.Unnamed[report.Failed] == 0 &&
		!slices.ContainsFunc(failing, func(name string) bool { return base.Report.Tests[name] != report.Failed }) &&
		!slices.ContainsFunc(broken, func(unit string) bool { return base.Report.Units[unit] < report.Broken })
}

// studyChange finds out what the change did to the guards, for the steps after it.
func (e *evaluation) studyChange(ctx context.Context) (err error) {
	e.survey, err = guard.Study(ctx, guard.Subject{
		Repo: e.Project.Repo, Base: string(e.Origin.Base), Result: e.tree(),
		Dir: e.Origin.Dir, Checks: e.localChecks(), Stacks: e.stacks(),
		Outside: []string{e.Project.Root, filepath.Dir(e.Project.SlotsDir())},
	})
	if err != nil {
		return fmt.Errorf("find the tests that the change touches: %w", err)
	}
	e.verdict.Guards = e.survey.Paths
	return nil
}

// localChecks returns the checks with the user's folder taken out of the paths in them.
func (e *evaluation) localChecks() []string {
	checks := slices.Clone(e.checks)
	for i, check := range checks {
		checks[i] = strings.ReplaceAll(check, filepath.Join(e.Project.Root, e.Origin.Dir)+"/", "./")
	}
	return checks
}

// checkWithBaseGuards requires the checks to pass with the base's tests and settings exactly.
func (e *evaluation) checkWithBaseGuards(ctx context.Context) error {
	if len(e.survey.Paths) == 0 || len(e.written) == len(e.checks) {
		return nil
	}
	tree, err := e.Project.Repo.EditTree(ctx, e.tree(), e.survey.Restore)
	if err != nil {
		return fmt.Errorf("put the original tests into the result: %w", err)
	}
	guarded, err := e.runWithRetry(ctx, tree, "the result with the original tests")
	if err != nil {
		return err
	}
	changed := task.Some(e.survey.Paths, 3)
	for i, r := range guarded.Runs {
		base := e.onBase(r.Command)
		if r.Obstacle == nothingToRun && base.Obstacle == nothingToRun && !e.survey.Altered {
			e.written[r.Command] = true
			continue
		}
		if own := e.result.Runs[i]; !r.passed() && (own.passed() || !r.failsOnlyAs(own)) {
			findings := r.findings(task.MaxFindings / 2)
			e.needsReview("passes only with its own changes to "+changed,
				fmt.Sprintf("The change touches %s. With the original versions, %s", changed, findings))
			return nil
		}
		lost, err := e.lost(ctx, r)
		if err != nil {
			return err
		}
		if len(lost) > 0 {
			e.needsReview("with the original tests, "+task.Some(lost, 3),
				fmt.Sprintf("With the original versions of %s:\n%s", changed, task.Bullets(lost)))
			return nil
		}
	}
	return e.noticeRewrittenGuards(ctx, tree, guarded.left)
}

// noticeRewrittenGuards notices code that rewrites the original tests while they run.
// A formatter among the checks does so too, but then it also does on the base.
func (e *evaluation) noticeRewrittenGuards(ctx context.Context, tree, left string) error {
	changes, err := e.Project.Repo.Diff(ctx, tree, left)
	if err != nil {
		return fmt.Errorf("list what the checks rewrote: %w", err)
	}
	for _, change := range changes {
		if slices.Contains(e.survey.Paths, change.Path) && !slices.Contains(e.rewrittenOnBase, change.Path) {
			e.needsReview("running the checks rewrites "+change.Path,
				"Running the checks rewrites "+change.Path+", so the original tests cannot be run.")
			break
		}
	}
	return nil
}

// checkWithoutExits catches new code that ends a check early with exit code 0. A check whose report cannot show
// that it ran to its end must also pass with those exits made to fail.
func (e *evaluation) checkWithoutExits(ctx context.Context) error {
	var unproven []int
	for i, r := range e.result.Runs {
		if len(r.Report.Runners) == 0 && e.isTests(r.Command) || len(e.onBase(r.Command).Report.Broken()) > 0 {
			unproven = append(unproven, i)
		}
	}
	if len(unproven) == 0 || len(e.survey.Disarm) == 0 {
		return nil
	}
	tree, err := e.Project.Repo.EditTree(ctx, e.tree(), e.survey.Disarm)
	if err != nil {
		return fmt.Errorf("take the new exits out of the result: %w", err)
	}
	disarmed, err := e.runAll(ctx, tree, "the result without its new exits")
	if err != nil {
		return err
	}
	for _, i := range unproven {
		r, own := disarmed.Runs[i], e.result.Runs[i]
		// A named test that fails now is only one that expects the exit code 0.
		endedEarly := len(own.Report.Runners) == 0 || len(r.Report.Broken()) > 0
		if own.passed() && !r.passed() && endedEarly {
			reason := e.survey.Disarm[0].Path + " can now exit with 0"
			e.needsReview(reason+", and the check passes only so",
				fmt.Sprintf("%s, and `%s` fails without that. It may never run to its end.", reason, r.Command))
			break
		}
	}
	return nil
}

// conclude gives the verdict on a tree that no other step has rejected.
func (e *evaluation) conclude(context.Context) error {
	concerns := e.survey.Concerns
	var tested, empty, fixedScript bool
	for _, r := range e.result.Runs {
		reported := len(r.Report.Runners) > 0
		tested = tested || r.Report.Ran() > 0
		empty = empty || reported && r.Report.Ran() == 0
		fixedScript = fixedScript || !reported && e.isTests(r.Command) && !e.onBase(r.Command).passed()
		if !reported && e.written[r.Command] && e.verdict.Proof == task.ProofNone {
			concerns = append(concerns,
				fmt.Sprintf("the change brings its own check, `%s`, which passes without the rest of it too",
					r.Command))
		}
	}
	switch {
	case len(concerns) > 0:
		e.needsReview(concerns[0], "The checks pass, but cannot be trusted:\n"+task.Bullets(concerns))
	case !e.result.passed():
		e.fail(task.OldFailures)
	case empty && !tested && !fixedScript:
		e.verdict.Outcome, e.verdict.Reason = task.Pass, "the checks ran no tests"
	default:
		e.verdict.Outcome, e.verdict.Reason = task.Pass, e.unlinted
	}
	return nil
}
