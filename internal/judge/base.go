package judge

import (
	"context"
	"fmt"
	"path"
	"slices"

	"temper/internal/proc"
	"temper/internal/stack"
	"temper/internal/task"
)

// Prepare runs on the base the checks that a change is likely to call for, while the agent is still at work.
// It fails if one of the project's own names a program that is not installed.
func (j *Judge) Prepare(ctx context.Context) error {
	const few = 6
	isElsewhere := func(command string) bool { return j.projectOf(command) != j.Origin.Dir }
	likely := slices.DeleteFunc(slices.Clone(j.Spec.Checks), isElsewhere)
	if !slices.ContainsFunc(likely, j.isTests) && len(j.Spec.Checks) <= few {
		likely = slices.Clone(j.Spec.Checks)
	}
	if err := j.runOnBase(ctx, likely); err != nil {
		return err
	}
	return j.missingProgram(slices.DeleteFunc(likely, func(command string) bool {
		return isElsewhere(command) || !j.isTests(command)
	}))
}

// isTests reports whether a check may run tests. Of one that the user has named, nothing else is known.
func (j *Judge) isTests(command string) bool {
	check, detected := j.Spec.Detected[command]
	return !detected || check.Kind == task.TestCheck
}

// isLinter reports whether a check is a detected one that neither tests nor builds.
func (j *Judge) isLinter(command string) bool { return j.Spec.Detected[command].Kind == task.LintCheck }

// mayTest is isTests, but false also for a named check that is seen to only lint or build.
func (j *Judge) mayTest(command string) bool {
	calls, _ := proc.Calls(command)
	return j.isTests(command) && (len(calls) == 0 || slices.ContainsFunc(calls, func(call proc.Call) bool {
		words := j.stacks().Launched(call.Words)
		purpose := j.stacks().PurposeOf(stack.Call{Program: path.Base(words[0]), Args: words[1:]})
		return purpose != stack.Lints && purpose != stack.Builds && words[0] != "cd"
	}))
}

// runOnBase runs the checks on the base, unless that has been done. One may need what an earlier one builds,
// so builds are run again with any that is new.
func (j *Judge) runOnBase(ctx context.Context, checks []string) error {
	isKnown := func(command string) bool { return j.base[command].Command != "" }
	if !slices.ContainsFunc(checks, func(command string) bool { return !isKnown(command) }) {
		return nil
	}
	checks = slices.DeleteFunc(slices.Clone(checks), func(command string) bool {
		return isKnown(command) && j.Spec.Detected[command].Kind != task.BuildCheck
	})
	run, err := j.run(ctx, trial{tree: string(j.Origin.Base), checks: checks, where: "the base", isBase: true})
	if err != nil {
		return err
	}
	if j.base == nil {
		j.base = map[string]execution{}
	}
	for _, r := range run.Runs {
		j.base[r.Command] = r
	}
	changes, err := j.Project.Repo.Diff(ctx, string(j.Origin.Base), run.left)
	if err != nil {
		return fmt.Errorf("list what the checks rewrote on the base: %w", err)
	}
	for _, change := range changes {
		j.rewrittenOnBase = append(j.rewrittenOnBase, change.Path)
	}
	return nil
}

// onBase returns a check's execution on the base, which is empty for a check that the base did not have.
func (j *Judge) onBase(command string) execution {
	if r, known := j.base[command]; known {
		return r
	}
	return execution{Exit: -1, Obstacle: nothingToRun}
}

// baseAgain returns a second execution of a check on the base, which shows what in the first was flaky.
func (j *Judge) baseAgain(ctx context.Context, checks []string, command string) (execution, error) {
	if r, known := j.rerun[command]; known {
		return r, nil
	}
	again := trial{tree: string(j.Origin.Base), where: "the base, again", fresh: true}
	again.checks = j.withBuilds(checks, []string{command})
	run, err := j.run(ctx, again)
	r := run.of(command)
	if j.rerun == nil {
		j.rerun = map[string]execution{}
	}
	j.rerun[command] = r
	return r, err
}
