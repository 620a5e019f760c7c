package coding

import (
	"context"
	"errors"

	"temper/internal/app/runner"
	"temper/internal/checklist"
	"temper/internal/git"
	"temper/internal/task"
)

const mergedMeanwhile = "Other work has been merged into your files. "

// Land merges a finished step into the run's work. What has landed always passes the checks of every step in it.
// A step that would break that is sent back to its agent, on top of what has landed.
func (k *kind) Land(ctx context.Context, r *runner.Run, step *runner.Held) (bool, error) {
	t, tip := step.Task, r.Tip()
	if r.Task.Run.Kind == task.BestOf {
		return t.Verified() && t.Verdict().Proof != task.ProofNone && r.PickWinner(t), nil
	}
	merged, err := k.scope.Checkout.Repo.Merge(ctx, string(t.Origin.Base), string(tip.Base), string(t.Work))
	if conflict, ok := errors.AsType[*git.Conflict](err); ok {
		t.Step.Conflicts = conflict.Paths
		return false, k.sendBack(ctx, r, step, conflicted(task.Snapshot(conflict.Tree), conflict.Paths))
	}
	if err != nil {
		return false, err
	}

	verdict, spec := t.Verdict(), t.Spec
	spec.Sandbox = r.Task.Spec.Sandbox // A worker's is not this machine's.
	own := task.Union(t.Spec.Verify.Checks, verdict.OpenChecks())
	spec.Verify = t.Spec.Verify.Ran(verdict).With(r.Task.Spec.Verify)
	if verdict != nil && (merged != string(t.Work) || len(task.Union(own, spec.Verify.Checks)) > len(own)) {
		step.Log(task.Event{Kind: task.EventMerge, Text: "judging it together with what has landed meanwhile"})
		together, err := judgeTree(ctx, k.scope, tip, spec, task.Snapshot(merged), step.Log)
		if err != nil {
			return false, err
		}
		if task.IsWorse(together, *verdict) {
			const failsTogether = "Your work passed alone, and fails together with theirs. Keep what both are for.\n\n"
			together.Findings = task.Clip(mergedMeanwhile+failsTogether+together.Findings, task.MaxFindings)
			return false, k.sendBack(ctx, r, step, together)
		}
		verdict, merged = &together, string(together.Tree)
	}
	merged, err = checklist.Tick(ctx, k.scope.Checkout.Repo, t.Step.Box, string(tip.Base), merged, step.Notice)
	if err != nil {
		return false, err
	}
	err = r.Advance(step, task.Snapshot(merged), verdict, func(run *task.Task) error {
		ctx := context.WithoutCancel(ctx)
		if err := k.scope.Checkout.Snapshots.Keep(ctx, run.ID, run.Work); err != nil {
			return err
		}
		return step.Deliverer().Integrate(ctx, run, t)
	})
	return err == nil, err
}

func conflicted(tree task.Snapshot, paths []string) task.Verdict {
	files := task.Some(paths, 20)
	findings := mergedMeanwhile + "There is a merge conflict in " + files + ". Resolve it so that both their change " +
		"and yours hold, and leave no conflict marker (<<<<<<<, =======, >>>>>>>)."
	return task.Verdict{
		Tree: tree, Outcome: task.Fail, Proof: task.ProofNone, Checks: []task.CheckResult{},
		Reason: "merge conflict in " + files, Findings: task.Clip(findings, task.MaxFindings),
	}
}

// sendBack gives a step the merged tree, and all the checks that it must then pass.
func (k *kind) sendBack(ctx context.Context, r *runner.Run, step *runner.Held, v task.Verdict) error {
	t := step.Task
	if err := k.scope.Checkout.Snapshots.Keep(ctx, t.ID, v.Tree); err != nil {
		return err
	}
	t.Spec.Verify = t.Spec.Verify.Ran(t.Verdict()).With(r.Task.Spec.Verify)
	return r.SendBack(step, v)
}

// Publish puts what has landed on the run's branch.
func (k *kind) Publish(ctx context.Context, r *runner.Run) error {
	delivered, err := r.Deliverer().Deliver(ctx, r.Task)
	if err == nil {
		r.Task.Delivered = delivered
	}
	return err
}
