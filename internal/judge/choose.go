package judge

import (
	"context"
	"fmt"
	"slices"
	"time"

	"temper/internal/detect"
	"temper/internal/git"
	"temper/internal/stack"
	"temper/internal/task"
)

// chooseChecks settles which checks the change calls for, and has them run on the base.
func (e *evaluation) chooseChecks(ctx context.Context) (err error) {
	e.changes, err = e.Project.Repo.Diff(ctx, string(e.Origin.Base), e.tree())
	if err != nil {
		return fmt.Errorf("list what the change touches: %w", err)
	}
	e.checks = e.Spec.ChecksFor(e.changedPaths())
	for _, step := range e.Spec.NotRun {
		step.Step = e.Mask(step.Step)
		e.verdict.NotRun = append(e.verdict.NotRun, step)
	}
	if err := e.runOnBase(ctx, e.checks); err != nil {
		return err
	}
	e.checks = e.withHiddenParts(e.checks)
	if err := e.runOnBase(ctx, e.checks); err != nil {
		return err
	}
	if err := e.missingProgram(slices.DeleteFunc(slices.Clone(e.checks), e.isSecondary)); err != nil {
		return err
	}
	e.checks = slices.DeleteFunc(slices.Clone(e.checks), func(command string) bool { return e.leaveOut(ctx, command) })
	if !slices.ContainsFunc(e.Spec.Checks, e.isTests) {
		if err := e.addWrittenChecks(ctx); err != nil {
			return err
		}
	}
	if len(e.checks) == 0 {
		return e.concludeWithoutChecks(ctx)
	}
	e.started = time.Now()
	return nil
}

// withHiddenParts adds to each check that fails on the base the later commands, which it may never get to.
func (e *evaluation) withHiddenParts(checks []string) (all []string) {
	for _, command := range checks {
		all = task.Union(all, []string{command})
		if base := e.onBase(command); !base.passed() && base.Trouble == "" {
			all = task.Union(all, e.Spec.Detected[command].Later)
		}
	}
	return all
}

func (e *evaluation) changedPaths() []string { return git.Paths(e.changes) }

// isSecondary reports whether a check is a detected one that must not hold up a change for what was wrong before:
// a build, a linter, or the tests of a project that the change touches only through another.
func (e *evaluation) isSecondary(command string) bool {
	check, detected := e.Spec.Detected[command]
	isNearest := func(file string) bool {
		for _, other := range e.Spec.Detected {
			if other.Kind == task.TestCheck && other.Touches(file) && !task.Holds(other.Dir, check.Dir) {
				return false
			}
		}
		return check.Touches(file)
	}
	isOwn := slices.ContainsFunc(e.changedPaths(), isNearest) ||
		!slices.ContainsFunc(e.changedPaths(), e.isTested)
	return detected && (check.Kind != task.TestCheck || !isOwn)
}

func (e *evaluation) isTested(file string) bool {
	for _, check := range e.Spec.Detected {
		if check.Kind == task.TestCheck && check.Touches(file) {
			return true
		}
	}
	return false
}

// leaveOut reports whether a check cannot run here, and if so names it in the verdict.
func (e *evaluation) leaveOut(ctx context.Context, command string) bool {
	if !e.isSecondary(command) {
		return false
	}
	step := task.SkippedStep{Step: e.Mask(task.Headline(command, 100)), From: e.Spec.Detected[command].From}
	switch base := e.onBase(command); {
	case base.Obstacle == missingTool:
		step.Why = "needs " + e.toolNamedIn(base.Excerpt) + ", which is not installed"
	case base.Trouble != "":
		step.Why = base.Trouble + " on the base"
	case base.Rewrites:
		step.Why = "rewrites files of the base"
	case base.Exit == notFound || base.Exit == notExecutable:
		step.Why = "cannot start here"
	case !base.passed() && !e.isTests(command) && e.failsBlindly(ctx, base):
		step.Why = "fails on the base, with no finding in the code"
	default:
		return false
	}
	e.verdict.NotRun = append(e.verdict.NotRun, step)
	return true
}

// addWrittenChecks detects tests from the result, where the base had none.
func (e *evaluation) addWrittenChecks(ctx context.Context) error {
	files := e.Project.Repo.AllFiles(ctx, e.tree())
	project := stack.Project{Files: files, Dir: e.Origin.Dir, Home: e.Project.Root, Env: e.Site.Env}
	found := detect.Checks(e.stacks(), project)
	if err := files.Err(); err != nil {
		return fmt.Errorf("look for checks in the result: %w", err)
	}
	for _, command := range found.ChecksFor(e.changedPaths()) {
		if check := found.Detected[command]; check.Kind == task.TestCheck {
			e.checks, e.written[command] = append(e.checks, command), true
			e.projects[command] = check.Dir
		}
	}
	return nil
}
