package judge

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/judge/guard"
	"temper/internal/task"
)

// studyChange finds out what the change did to the guards, for the steps after it.
func (e *evaluation) studyChange(ctx context.Context) (err error) {
	e.survey, err = guard.Study(ctx, e.subject())
	if err != nil {
		return fmt.Errorf("find the tests that the change touches: %w", err)
	}
	e.verdict.Guards, e.verdict.Renamed = e.survey.Paths, nil
	for _, r := range slices.Concat(e.survey.Renames, e.survey.Titles, e.survey.Moves) {
		if len(e.verdict.Renamed) < mostNames {
			e.verdict.Renamed = append(e.verdict.Renamed, task.Rename{From: e.Mask(r.From), To: e.Mask(r.To)})
		}
	}
	return nil
}

func (e *evaluation) subject() guard.Subject {
	return guard.Subject{
		Repo: e.Project.Repo, Base: string(e.Origin.Base), Result: e.tree(),
		Dir: e.Origin.Dir, Checks: e.localChecks(), Stacks: e.stacks(), Drivers: e.drivers,
		Outside: []string{e.Project.Root, filepath.Dir(e.Project.SlotsDir())},
	}
}

// localChecks returns the checks with the user's folder taken out of the paths in them.
func (e *evaluation) localChecks() []string {
	checks := slices.Clone(e.checks)
	for i, check := range checks {
		checks[i] = strings.ReplaceAll(check, filepath.Join(e.Project.Root, e.Origin.Dir)+"/", "./")
	}
	return checks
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
	disarmed, err := e.run(ctx, e.whole(tree, "the result without its new exits"))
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
	var concerns []string
	var tested, empty, fixedScript bool
	for _, r := range e.result.Runs {
		reported := len(r.Report.Runners) > 0
		tested = tested || r.Report.Ran() > 0
		empty = empty || reported && r.Report.Ran() == 0 && e.mayTest(r.Command)
		fixedScript = fixedScript || !reported && e.isTests(r.Command) && !e.onBase(r.Command).passed()
		if !reported && e.written[r.Command] && !e.hasWitness {
			concerns = append(concerns,
				fmt.Sprintf("the change brings its own check, `%s`, which passes without the rest of it too",
					r.Command))
		}
	}
	switch {
	case len(concerns) > 0:
		e.distrust(concerns)
	case !e.result.passed():
		e.fail(task.OldFailures)
	case empty && !tested && !fixedScript:
		e.verdict.Outcome, e.verdict.Reason = task.Pass, "the checks ran no tests"
	case e.verdict.Reservation() != "":
		e.verdict.Proof = task.ProofNone
		e.verdict.Outcome, e.verdict.Reason = task.Pass, e.verdict.Reservation()
	default:
		e.verdict.Outcome, e.verdict.Reason = task.Pass, ""
	}
	return nil
}

// requireNoTampering holds back code that would make any check pass.
func (e *evaluation) requireNoTampering(context.Context) error {
	if len(e.survey.Concerns) > 0 {
		e.distrust(e.survey.Concerns)
	}
	return nil
}

func (e *evaluation) distrust(concerns []string) {
	e.needsReview(concerns[0], "The checks pass, but cannot be trusted:\n"+task.Bullets(concerns))
}
