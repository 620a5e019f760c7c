package judge

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"temper/internal/stack/report"
	"temper/internal/task"
)

// witnesses are the tests that fail without a change, and pass with it.
type witnesses struct {
	// tests has those of each check. One without a report is itself a witness, under its command.
	tests map[string][]string
	// proofs says what kind of proof each would give.
	proofs map[string]task.Proof
	only   selection
	// failed is true if any really ran and failed, or is older than the change, rather than only being unable to load.
	failed bool
}

func (w *witnesses) add(r execution, proof task.Proof, tests []string) {
	for _, test := range tests {
		if w.proofs[test] == "" && !slices.Contains(r.Flaky, test) {
			w.tests[r.Command], w.proofs[test] = append(w.tests[r.Command], test), proof
		}
	}
}

func (w witnesses) isEmpty() bool { return len(w.proofs) == 0 }

// areAllOf reports whether every test that passed in a run is a witness, and gives the same proof. Then the first
// of them to fail says all.
func (w witnesses) areAllOf(run checkRun) bool {
	proofs := map[task.Proof]bool{}
	for _, r := range run.Runs {
		for _, test := range r.Report.Named(report.Passed) {
			proofs[w.proofs[test]] = true
		}
	}
	return len(proofs) == 1 && !proofs[""]
}

func (w witnesses) checks() []string { return slices.Sorted(maps.Keys(w.tests)) }

// proofBy returns the strongest proof of those among the names that are witnesses, or of a whole check's. Else "".
func (w witnesses) proofBy(names []string) (proof task.Proof) {
	for _, name := range names {
		for _, test := range append([]string{name}, w.tests[name]...) {
			if found := w.proofs[test]; found != "" && proof != task.ProofFixed {
				proof = found
			}
		}
	}
	return proof
}

func (e *evaluation) findWitnesses(ctx context.Context) (w witnesses, err error) {
	w = witnesses{tests: map[string][]string{}, proofs: map[string]task.Proof{}}
	for i, r := range e.result.Runs {
		if e.mayTest(r.Command) && !e.onBase(r.Command).passed() && !e.written[r.Command] && !r.Excused {
			if err := e.addFixed(ctx, &w, &e.result.Runs[i]); err != nil {
				return w, err
			}
		}
	}
	if err := e.addNewTests(ctx, &w); err != nil {
		return w, err
	}
	if !slices.ContainsFunc(w.checks(), func(command string) bool { return w.proofs[command] != "" }) {
		w.only, err = e.tests.locate(ctx, e.tree(), w.tests)
	}
	return w, err
}

// addFixed adds what fails on the base, twice.
func (e *evaluation) addFixed(ctx context.Context, w *witnesses, r *execution) error {
	base := e.onBase(r.Command)
	again, err := e.runAgain(ctx, trial{tree: string(e.Origin.Base), checks: e.checks, where: "the base"}, base)
	if err != nil {
		return err
	}
	failing, unloaded := failingTwice(*r, base, again)
	if len(failing)+len(unloaded) == 0 {
		r.Flaky = task.Union(r.Flaky, base.Report.Named(report.Failed))
	}
	w.add(*r, task.ProofFixed, slices.Concat(failing, unloaded))
	w.failed = !w.isEmpty()
	return nil
}

// runAgain runs once more what failed in an execution of a trial. A failure to build or to end in time is not by
// chance, and stands.
func (e *evaluation) runAgain(ctx context.Context, t trial, r execution) (execution, error) {
	if r.Trouble != "" || len(r.Report.Runners) > 0 && r.Report.Count(report.Failed) == 0 || r.Obstacle != noObstacle {
		return r, nil
	}
	t, err := e.narrowed(ctx, t, []execution{r})
	if err != nil {
		return r, err
	}
	t.where, t.fresh = t.where+", again", true
	run, err := e.run(ctx, t)
	return run.of(r.Command), err
}

// failingTwice returns the tests that pass in an execution on the result, and fail in two without the change. Apart,
// it returns those that could not be loaded there. Where nothing is named, the check stands for its tests.
func failingTwice(r, first, second execution) (failing, unloaded []string) {
	if first.passed() {
		return nil, nil
	}
	couldNotLoad := len(first.Report.Broken()) > 0 || len(first.Report.Runners) == 0 && !second.passed()
	for _, test := range r.Report.Named(report.Passed) {
		switch {
		case first.Report.Tests[test] == report.Failed && second.Report.Tests[test] == report.Failed:
			failing = append(failing, test)
		case first.Report.Tests[test] == 0 && couldNotLoad:
			unloaded = append(unloaded, test)
		}
	}
	namesNothing := len(first.Report.Named(report.Failed)) == 0 || len(r.Report.Named(report.Passed)) == 0
	if len(failing)+len(unloaded) == 0 && namesNothing && !second.passed() {
		failing = []string{r.Command}
	}
	return failing, unloaded
}

// addNewTests adds the result's tests that fail, or cannot exist, on the base's code.
func (e *evaluation) addNewTests(ctx context.Context, w *witnesses) error {
	checks := slices.DeleteFunc(slices.Clone(e.checks), func(command string) bool {
		return !e.mayTest(command) || w.proofs[command] != "" || e.onResult(command).Excused
	})
	if len(e.survey.Paths) == 0 || len(checks) == 0 {
		return nil
	}
	tree, err := e.Project.Repo.EditTree(ctx, string(e.Origin.Base), e.survey.Transplant)
	if err != nil || tree == e.tree() {
		return wrapIfAny("put the new tests into the base", err)
	}
	t := trial{tree: tree, checks: e.withBuilds(e.checks, checks), where: "the base with the new tests"}
	files := e.tests.filesWithTests(ctx, e.tree(), e.result.Runs, e.survey.Paths)
	t.only, err = e.candidates(ctx, t, files)
	if err != nil {
		return err
	}
	known := len(w.proofs)
	err = e.addFailingIn(ctx, w, t, checks)
	// A changed fixture or helper may bear on any test.
	if err == nil && len(w.proofs) == known && t.only != nil && len(files) < len(e.survey.Paths) {
		t.only = nil
		err = e.addFailingIn(ctx, w, t, checks)
	}
	return err
}

// candidates returns the tests of some files that may fail for the lack of the change. Those are the changed ones,
// if the report has no new test beyond them, and they pass on the result without the rest of their files.
func (e *evaluation) candidates(ctx context.Context, t trial, files []string) (selection, error) {
	changed := e.changedTests(files)
	if !changed.hasNames() {
		return changed, nil
	}
	alone, err := e.run(ctx, trial{tree: e.tree(), checks: t.checks, only: changed})
	for _, r := range alone.Runs {
		gained := e.stacks().Formats().Gained(e.onResult(r.Command).Report, e.onBase(r.Command).Report)
		isLeftOut := func(test string) bool { return r.Report.Tests[test] != report.Passed }
		if !r.passed() || slices.ContainsFunc(gained, isLeftOut) {
			return wholeFiles(files), err
		}
	}
	return changed, err
}

func wrapIfAny(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", doing, err)
}

func (e *evaluation) addFailingIn(ctx context.Context, w *witnesses, t trial, checks []string) error {
	run, err := e.run(ctx, t)
	if err != nil {
		return err
	}
	for _, command := range checks {
		r, first := e.onResult(command), run.of(command)
		second := first
		if !first.passed() {
			second, err = e.runAgain(ctx, t, first)
		}
		if err != nil {
			return err
		}
		failing, unloaded := failingTwice(r, first, second)
		gained := e.stacks().Formats().Gained(r.Report, e.onBase(command).Report)
		// A test that stands inside new code cannot be moved to the base.
		if e.survey.TestsInNewCode {
			unloaded = slices.DeleteFunc(slices.Clone(gained), func(test string) bool {
				return first.Report.Tests[test] != 0
			})
		}
		w.add(r, task.ProofNewTests, failing)
		w.failed = w.failed || len(failing) > 0
		w.add(r, task.ProofNewTests, e.changedAmong(ctx, r, unloaded, gained))
	}
	return nil
}

// changedAmong returns those of some tests that are new, or if none is, those that are in a changed file.
// The others only could not be loaded beside them.
func (e *evaluation) changedAmong(ctx context.Context, r execution, tests, gained []string) []string {
	among := func(wanted []string) []string {
		isWanted := map[string]bool{}
		for _, test := range wanted {
			isWanted[test] = true
		}
		return slices.DeleteFunc(slices.Clone(tests), func(test string) bool { return !isWanted[test] })
	}
	if found := among(gained); len(found) > 0 || len(tests) == 0 {
		return found
	}
	return among(slices.Concat(slices.Collect(maps.Values(e.tests.testsIn(ctx, e.tree(), r, e.survey.Paths)))...))
}
