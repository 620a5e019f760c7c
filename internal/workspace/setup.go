package workspace

import (
	"context"
	"path/filepath"
	"slices"

	"temper/internal/git"
	"temper/internal/proc"
	"temper/internal/stack"
	"temper/internal/task"
	"temper/internal/workspace/setup"
)

// A SetupFailure is a set-up command that did not succeed.
type SetupFailure = setup.Failure

// planSetup works out how to make a tree usable for some checks, and for the projects in some folders.
// The plan goes on reading the tree, so ctx must last until it has been carried out.
func (r *preparedSlot) planSetup(ctx context.Context, tree string, checks, projects []string) (err error) {
	r.plan, err = setup.NewPlan(setup.Request{
		Stacks: r.project.Stacks, Projects: projects, Checks: checks, Detection: r.Detection, Commands: r.Spec.Setup,
		Slot: r.dir, Root: r.Root(), Image: r.Sandbox.ImageID,
		Origin: stack.Project{
			Files: r.files.Files(ctx, tree), Dir: r.Origin.Dir, Home: r.project.Root, Env: r.Env,
			InContainer: r.Sandbox.Backend == task.SandboxDocker,
		},
	})
	return err
}

// setUp copies files in, and carries out as much of the plan as the checkout lacks.
func (r *preparedSlot) setUp(ctx context.Context, tree string) ([]*SetupFailure, error) {
	sharing := setup.Sharing{
		Group: "sandbox " + r.Sandbox.Backend, Gives: r.givesInstallations, SelfContained: r.box.KeepsOnlyDownloads,
		TakesUsers: !r.Sandbox.EmptyCaches,
	}
	if tree != string(r.Origin.Base) {
		sharing.Private = r.token
	}
	record, failures, err := r.plan.Apply(ctx, setup.Checkout{
		Files: setupFiles{r}, Tree: tree, Env: r.ownEnvironment, Report: r.Report, Sharing: sharing,
		Offline: r.Sandbox.Offline(), Sealed: r.sealsInstallations,
		Exec: func(ctx context.Context, env proc.Env, cmd proc.Command) (int, error) {
			return r.exec(ctx, r.Root(), env, cmd)
		},
	})
	r.files.foreign = record.Foreign()
	return failures, err
}

// isNeeded reports whether a task is lost without a set-up. It is not where another project has tests of its own, and
// so may be all that the task is about.
func (r *preparedSlot) isNeeded(failure *SetupFailure) bool {
	var here, elsewhere bool
	for _, command := range r.Checks {
		check, detected := r.Detection.Detected[command]
		switch {
		case !detected:
			return true
		case check.Kind == task.TestCheck:
			here = here || check.Dir == r.Origin.Dir && task.Holds(failure.Dir, check.Dir)
			elsewhere = elsewhere || !task.Holds(failure.Dir, check.Dir)
		}
	}
	return here || !elsewhere
}

// setupFiles is a slot's checkout as set-up needs it.
type setupFiles struct{ *preparedSlot }

func (s setupFiles) Diff(ctx context.Context, from, to string) ([]git.Change, error) {
	return s.files.Diff(ctx, from, to)
}

func (s setupFiles) Untracked(ctx context.Context, except []string) ([]string, error) {
	return s.files.strays(except)(ctx)
}

func (s setupFiles) Unignored(ctx context.Context) ([]string, error) {
	all := s.files
	all.foreign = nil
	return all.added(ctx)
}

func (s setupFiles) Reset(ctx context.Context, tree string, untracked []string) error {
	return s.files.set(ctx, tree, func(context.Context) ([]string, error) { return untracked, nil })
}

func (s setupFiles) CopyIn(ctx context.Context) ([]string, error) {
	sources, err := s.project.CopySources(s.Origin.Dir, s.Spec.Copy)
	if err != nil {
		return nil, err
	}
	return s.files.copyIn(ctx, sources)
}

// strays lists all that is untracked, except the given paths and compilers' own caches.
func (c checkout) strays(keep []string) func(context.Context) ([]string, error) {
	return func(ctx context.Context) ([]string, error) {
		untracked, err := c.everythingUntracked(ctx)
		kept := newPathSet(keep)
		return slices.DeleteFunc(untracked, func(name string) bool {
			return kept.covers(name) || c.stacks.IsBuildCache(filepath.Join(c.WorkTree, name))
		}), err
	}
}

func nothing(context.Context) ([]string, error) { return nil, nil }
