package configs

import (
	"context"
	"fmt"
	"os"

	"temper/internal/app/catalog"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/devops"
	"temper/internal/engine"
	"temper/internal/task"
)

// Land adds a step's files to the plan's. Where another step has changed one of them meanwhile,
// or they do not pass the linters together, the step goes on from the plan's files.
func (k kind) Land(ctx context.Context, r *runner.Run, step *runner.Held) (bool, error) {
	t, tip := step.Task, r.Task.Work
	merged, verdict := t.Work, t.Verdict()
	if tip != t.Origin.Base {
		together, err := k.combine(ctx, t, tip)
		if err != nil {
			return false, err
		}
		if together.Outcome == task.Fail {
			t.Spec.Limits.Iterations = len(t.Iterations) + maxRounds
			return false, r.SendBack(step, together)
		}
		merged, verdict = together.Tree, &together
	}
	err := r.Advance(step, merged, verdict, nil)
	return err == nil, err
}

// combine returns the verdict on a step's files together with those that have landed.
func (k kind) combine(ctx context.Context, t *task.Task, tip task.Snapshot) (task.Verdict, error) {
	var sides []devops.Files
	for _, snapshot := range []task.Snapshot{t.Origin.Base, t.Work, tip} {
		files, err := devops.Load(ctx, k.scope.Store, snapshot)
		if err != nil {
			return task.Verdict{}, err
		}
		sides = append(sides, files)
	}
	base, ours, theirs := sides[0], sides[1].Since(sides[0]), sides[2]
	for name, file := range ours {
		if theirs[name].Hash != base[name].Hash {
			const findings = "Another task has changed %s meanwhile, " +
				"so none of your changes are in the files. Make them again."
			return task.Verdict{
				Tree: tip, Outcome: task.Fail, Reason: "another task has changed " + name,
				Findings: fmt.Sprintf(findings, name),
			}, nil
		}
		theirs[name] = file
	}
	merged, err := theirs.Keep(ctx, k.scope.Store)
	if err != nil {
		return task.Verdict{}, err
	}
	return judgeFiles(ctx, k.scope, t, tip, merged)
}

// judgeFiles judges proposed files with no model at work.
func judgeFiles(ctx context.Context, p *scope.Project, t *task.Task, base, work task.Snapshot) (task.Verdict, error) {
	lib, err := catalog.ModuleLibrary(p.User)
	if err != nil {
		return task.Verdict{}, err
	}
	root, err := os.OpenRoot(p.Checkout.Root)
	if err != nil {
		return task.Verdict{}, err
	}
	defer root.Close()
	return configJudge(ctx, p, root, lib, t, base).Judge(ctx, work)
}

// Conclude judges all of a plan's files together, and leaves them to await approval.
func (k kind) Conclude(ctx context.Context, r *runner.Run) task.Ending {
	if ending, stopped := r.Stopped(ctx); stopped {
		return ending
	}
	run := r.Task
	verdict, err := judgeFiles(ctx, k.scope, run, run.Origin.Base, run.Work)
	run.Run.Verdict = &verdict
	switch {
	case err != nil:
		return engine.EndingOf(err)
	case !run.Changed():
		return task.Ending{Status: task.Unchanged, Reason: "no task changed anything"}
	}
	return task.Ending{Status: task.AwaitingApproval, Reason: engine.ErrApprovalNeeded.Error()}
}

// Publish does nothing: no file is written before the plan is approved.
func (kind) Publish(context.Context, *runner.Run) error { return nil }
