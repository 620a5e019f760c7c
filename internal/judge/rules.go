package judge

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/git"
	"temper/internal/judge/guard"
	"temper/internal/judge/report"
	"temper/internal/task"
)

// ownChecks runs the checks on the result as it is.
func (h *hearing) ownChecks(ctx context.Context) (err error) {
	if h.result, err = h.tryTwice(ctx, h.tree(), "the result"); err != nil {
		return err
	}
	if left := h.result.left; left != h.tree() {
		h.verdict.Tree = task.Snapshot(left)
		h.verdict.Notes = append(h.verdict.Notes, "a check changed tracked files, and was run again on what it left")
		if h.result, err = h.tryTwice(ctx, left, "what the checks left"); err != nil {
			return err
		}
	}
	if h.result.passed() {
		return nil
	}
	if err := h.hopeless(ctx); err != nil {
		return err
	}
	if !h.onlyOldFailures(h.result) {
		h.fail(task.Fail)
	}
	return nil
}

// tryTwice gives tests that did not fail on the base one more run. Those that then pass are flaky.
func (h *hearing) tryTwice(ctx context.Context, tree, where string) (trial, error) {
	first, err := h.try(ctx, tree, h.checks, where)
	unexplained := func(r run) bool { return !r.passed() && (r.Report.Count(report.Failed) == 0 || r.Trouble != "") }
	if err != nil || h.onlyOldFailures(first) || slices.ContainsFunc(first.Runs, unexplained) {
		return first, err
	}
	second, err := h.try(ctx, tree, h.checks, where+", again")
	if err != nil || !h.onlyOldFailures(second) {
		return first, err
	}
	for i, r := range first.Runs {
		again := &second.Runs[i]
		again.Flaky = slices.DeleteFunc(r.Report.Named(report.Failed), func(name string) bool { return again.Report.Tests[name] == report.Failed })
	}
	return second, nil
}

// onlyOldFailures reports whether every failure in a trial is of a named test or file that failed on the base too.
func (h *hearing) onlyOldFailures(t trial) bool {
	for i, r := range t.Runs {
		if !r.passed() && !r.failsOnlyAs(h.before(i)) {
			return false
		}
	}
	return true
}

func (r run) failsOnlyAs(base run) bool {
	failing, broken := r.Report.Named(report.Failed), r.Report.Broken()
	return len(failing)+len(broken) > 0 && r.Report.Ran() > 0 && r.Trouble == "" && r.Report.Unnamed[report.Failed] == 0 &&
		!slices.ContainsFunc(failing, func(name string) bool { return base.Report.Tests[name] != report.Failed }) &&
		!slices.ContainsFunc(broken, func(unit string) bool { return base.Report.Units[unit] < report.Broken })
}

func (h *hearing) studyChange(ctx context.Context) (err error) {
	h.survey, err = guard.Study(ctx, guard.Subject{
		Repo: h.Project.Repo, Base: string(h.Origin.Base), Result: h.tree(), Dir: h.Origin.Dir, Checks: h.localChecks(),
		Outside: []string{h.Project.Root, filepath.Dir(h.Project.SlotsDir())},
	})
	h.verdict.Guards = h.survey.Paths
	return err
}

// localChecks returns the checks with the user's folder taken out of the paths in them.
func (h *hearing) localChecks() []string {
	checks := slices.Clone(h.checks)
	for i, check := range checks {
		checks[i] = strings.ReplaceAll(check, filepath.Join(h.Project.Root, h.Origin.Dir)+"/", "./")
	}
	return checks
}

// baseGuards requires the checks to pass with the base's tests and settings exactly.
func (h *hearing) baseGuards(ctx context.Context) error {
	if len(h.survey.Paths) == 0 || len(h.written) == len(h.checks) {
		return nil
	}
	tree, err := h.Project.Repo.EditTree(ctx, h.tree(), h.survey.Restore)
	if err != nil {
		return err
	}
	guarded, err := h.tryTwice(ctx, tree, "the result with the original tests")
	if err != nil {
		return err
	}
	changed := task.Some(h.survey.Paths, 3)
	for i, r := range guarded.Runs {
		base := h.before(i)
		if r.Obstacle == nothingToRun && base.Obstacle == nothingToRun && !h.survey.Altered {
			h.written[i] = true
			continue
		}
		if own := h.result.Runs[i]; !r.passed() && (own.passed() || !r.failsOnlyAs(own)) {
			h.doubt("passes only with its own changes to "+changed,
				fmt.Sprintf("The change touches %s. With the original versions, %s", changed, r.findings(task.MaxFindings/2)))
			return nil
		}
		lost, err := h.lost(ctx, i, r)
		if err != nil {
			return err
		}
		if len(lost) > 0 {
			h.doubt("with the original tests, "+task.Some(lost, 3), fmt.Sprintf("With the original versions of %s:\n%s", changed, bullets(lost)))
			return nil
		}
	}
	return h.guardsStayed(ctx, tree, guarded.left)
}

// guardsStayed notices code that rewrites the original tests while they run.
// A formatter among the checks does so too, but then it also does on the base.
func (h *hearing) guardsStayed(ctx context.Context, tree, left string) error {
	changes, err := h.Project.Repo.Diff(ctx, tree, left)
	if err != nil {
		return err
	}
	usual, err := h.Project.Repo.Diff(ctx, string(h.Origin.Base), h.base.left)
	for _, change := range changes {
		if slices.Contains(h.survey.Paths, change.Path) && !slices.ContainsFunc(usual, func(c git.Change) bool { return c.Path == change.Path }) {
			h.doubt("running the checks rewrites "+change.Path, "Running the checks rewrites "+change.Path+", so the original tests cannot be run.")
			break
		}
	}
	return err
}

// earlyExits requires that a check which cannot show that it ran to its end also passes where new code cannot exit with 0.
func (h *hearing) earlyExits(ctx context.Context) error {
	var blind []int
	for i, r := range h.result.Runs {
		if len(r.Report.Runners) == 0 || len(h.before(i).Report.Broken()) > 0 {
			blind = append(blind, i)
		}
	}
	if len(blind) == 0 || len(h.survey.Disarm) == 0 {
		return nil
	}
	tree, err := h.Project.Repo.EditTree(ctx, h.tree(), h.survey.Disarm)
	if err != nil {
		return err
	}
	disarmed, err := h.try(ctx, tree, h.checks, "the result without its new exits")
	if err != nil {
		return err
	}
	for _, i := range blind {
		// A named test that now fails has only looked at the exit code.
		if r, own := disarmed.Runs[i], h.result.Runs[i]; own.passed() && !r.passed() && (len(own.Report.Runners) == 0 || len(r.Report.Broken()) > 0) {
			reason := h.survey.Disarm[0].Path + " can now exit with 0"
			h.doubt(reason+", and the check passes only so", fmt.Sprintf("%s, and `%s` fails without that. It may never run to its end.", reason, r.Command))
			break
		}
	}
	return nil
}

// conclude gives the verdict on a tree that no run has found fault with.
func (h *hearing) conclude(context.Context) error {
	concerns := h.survey.Concerns
	var tested, empty, fixedScript bool
	for i, r := range h.result.Runs {
		reported := len(r.Report.Runners) > 0
		tested = tested || r.Report.Ran() > 0
		empty = empty || reported && r.Report.Ran() == 0
		fixedScript = fixedScript || !reported && !h.before(i).passed()
		if !reported && h.written[i] && h.verdict.Proof == task.ProofNone {
			concerns = append(concerns, fmt.Sprintf("the change brings its own check, `%s`, which passes without the rest of it too", r.Command))
		}
	}
	switch {
	case len(concerns) > 0:
		h.doubt(concerns[0], "The checks pass, but cannot be trusted:\n"+bullets(concerns))
	case !h.result.passed():
		h.fail(task.OldFailures)
	case empty && !tested && !fixedScript:
		h.verdict.Outcome, h.verdict.Reason = task.Pass, "the checks ran no tests"
	default:
		h.verdict.Outcome, h.verdict.Reason = task.Pass, h.unlinted
	}
	return nil
}
