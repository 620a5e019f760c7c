package judge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"temper/internal/git"
	"temper/internal/stack"
	"temper/internal/stack/report"
	"temper/internal/task"
)

// requireKeptTests requires every test that ran on the base to run on the result.
func (e *evaluation) requireKeptTests(ctx context.Context) error {
	for _, r := range e.result.Runs {
		lost, err := e.lost(ctx, r)
		if err != nil {
			return err
		}
		if len(lost) > 0 {
			e.needsReview(task.Some(lost, 3),
				fmt.Sprintf("`%s` no longer runs all the tests that it ran before:\n%s", r.Command, task.Bullets(lost)))
			return nil
		}
	}
	return nil
}

// lost describes the tests that a check ran on the base, or would have, and that this execution of it did not.
func (e *evaluation) lost(ctx context.Context, r execution) ([]string, error) {
	if !e.mayTest(r.Command) {
		return nil, nil
	}
	base, formats := e.onBase(r.Command).Report, e.stacks().Formats()
	base = base.Renamed(r.Report, e.survey.Renamed)
	lost := formats.Lost(r.Report, base)
	if len(lost) > 0 && len(formats.Gained(r.Report, base)) > 0 {
		// A name with a temporary path or a random value in it never comes back.
		again, err := e.baseAgain(ctx, e.checks, r.Command)
		if err != nil {
			return nil, err
		}
		lost = formats.Lost(r.Report, base.Steady(again.Report.Renamed(r.Report, e.survey.Renamed)))
	}
	unbuilt := slices.DeleteFunc(e.stacks().Builds(), func(b *stack.Build) bool { return base.Units[b.Unit] == 0 })
	if len(base.Broken()) > 0 && len(r.Report.Runners) == 0 && len(lost) == 0 && len(unbuilt) == 0 {
		return []string{task.Some(base.Broken(), 2) + " reports no tests"}, nil
	}
	if len(r.Report.Runners) == 0 || r.Report.Unnamed[report.Passed] > 0 {
		return lost, nil
	}
	for _, build := range unbuilt {
		files, err := e.filesNotRun(ctx, build, r.Report)
		if err != nil {
			return nil, fmt.Errorf("find the tests that the base declares: %w", err)
		}
		for _, file := range files {
			lost = append(lost, file+" reports no tests")
		}
	}
	return lost, nil
}

// filesNotRun returns the base's files that declare tests, of which the report has none.
// It serves where the base did not compile, so that its runner named nothing.
func (e *evaluation) filesNotRun(ctx context.Context, build *stack.Build, r report.Report) ([]string, error) {
	base, formats := string(e.Origin.Base), e.stacks().Formats()
	hits, err := e.Project.Repo.List(ctx, "grep", "-z", "-l", "-F", "-e", build.Marker, base, "--", e.Origin.Dir)
	if err != nil && !git.Exited(err, 1) {
		return nil, err
	}
	ran := map[string]bool{}
	for _, name := range slices.Concat(r.Named(report.Passed), r.Named(report.Failed)) {
		name, _, _ = strings.Cut(formats.OwnName(name), " ")
		ran[name] = true
	}
	var notRun []string
	files := e.Project.Repo.Files(ctx, base)
	for _, hit := range hits {
		_, file, _ := strings.Cut(hit, ":")
		names := build.TestsIn(file, files.Read(file))
		if len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return ran[name] }) {
			notRun = append(notRun, file)
		}
	}
	return notRun, files.Err()
}
