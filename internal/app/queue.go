package app

import (
	"cmp"
	"context"
	"errors"

	"temper/internal/git"
	"temper/internal/task"
)

// land merges a finished step into the run's work, one step at a time. What has landed always
// passes the checks of every step in it. A step that would break that is made ready for its
// agent to mend, on top of what has landed.
func (c *crew) land(ctx context.Context, j *job) (bool, error) {
	c.queue.Lock()
	defer c.queue.Unlock()
	if c.run.task.Run.Kind == task.BestOf {
		return c.crown(j.task), nil
	}
	t, tip := j.task, c.tip()
	merged, err := j.project.Repo.Merge(ctx, string(t.Origin.Base), string(tip.Base), string(t.Work))
	if conflict, ok := errors.AsType[*git.Conflict](err); ok {
		t.Step.Conflicts = conflict.Paths
		return false, c.rebase(ctx, j, conflicted(task.Snapshot(conflict.Tree), conflict.Paths))
	} else if err != nil {
		return false, err
	}

	verdict, spec := t.Verdict(), t.Spec
	spec.Sandbox = c.run.task.Spec.Sandbox // A worker's is not this machine's.
	spec.Verify.Checks = union(c.run.task.Spec.Verify.Checks, checksOf(verdict))
	if verdict != nil && (merged != string(t.Work) || len(spec.Verify.Checks) > len(checksOf(verdict))) {
		j.log(task.Event{Kind: task.EventMerge, Text: "judging it together with what has landed meanwhile"})
		together, err := j.hear(ctx, j.project, tip, spec, task.Snapshot(merged), j.log)
		if err != nil {
			return false, err
		}
		if together.Outcome != task.Pass && (together.Outcome != verdict.Outcome || together.Doubtful && !verdict.Doubtful) {
			together.Findings = task.Clip(mergedMeanwhile+"Your work passed alone, and fails together with theirs. Keep what both are for.\n\n"+together.Findings, task.MaxFindings)
			return false, c.rebase(ctx, j, together)
		}
		verdict, merged = &together, string(together.Tree)
	}
	err = c.advance(j, task.Snapshot(merged), verdict, func(run *task.Task) error {
		ctx := context.WithoutCancel(ctx)
		if err := j.project.Snapshots.Keep(ctx, run.ID, run.Work); err != nil {
			return err
		}
		return j.courier().Integrate(ctx, run, t)
	})
	return err == nil, err
}

const mergedMeanwhile = "Other tasks' work has been merged into your files. "

func conflicted(tree task.Snapshot, paths []string) task.Verdict {
	files := task.Some(paths, 20)
	return task.Verdict{
		Tree: tree, Outcome: task.Fail, Proof: task.ProofNone, Checks: []task.CheckResult{}, Reason: "merge conflict in " + files,
		Findings: task.Clip(mergedMeanwhile+"There is a merge conflict in "+files+
			". Resolve it so that both their change and yours hold, and leave no conflict marker (<<<<<<<, =======, >>>>>>>).", task.MaxFindings),
	}
}

func checksOf(v *task.Verdict) []string {
	var commands []string
	for _, check := range cmp.Or(v, &task.Verdict{}).Checks {
		if !check.Hidden {
			commands = append(commands, check.Command)
		}
	}
	return commands
}

// rebase sends a step back with the merged tree, and with all the checks that it must then pass.
func (c *crew) rebase(ctx context.Context, j *job, v task.Verdict) error {
	t := j.task
	if err := j.project.Snapshots.Keep(ctx, t.ID, v.Tree); err != nil {
		return err
	}
	t.Spec.Verify.Checks = union(c.run.task.Spec.Verify.Checks, checksOf(t.Verdict()))
	return c.sendBack(j, v)
}

// sendBack moves a step onto what has landed, with a verdict that tells its agent what to mend.
func (c *crew) sendBack(j *job, v task.Verdict) error {
	t := j.task
	last := t.Last()
	t.Origin, t.Work, t.Reopened, t.Status = c.tip(), v.Tree, len(t.Iterations), task.Queued
	last.Snapshot, last.Verdict, last.Review = v.Tree, &v, nil
	return j.lease.Save(t, task.Event{Kind: task.EventMerge, Text: "sent back: " + v.Reason})
}

// advance makes the merged tree the run's work, once keep has made it last. One save records both that and the step as landed.
func (c *crew) advance(j *job, merged task.Snapshot, verdict *task.Verdict, keep func(run *task.Task) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	t, run := j.task, c.run.task
	next, progress := *run, *run.Run
	next.Run, next.Work, progress.Landed = &progress, merged, append(progress.Landed, t.ID)
	next.Spec.Verify.Checks = union(run.Spec.Verify.Checks, checksOf(verdict))
	// Until something has landed, a verdict against the tip is one against the run's start.
	if progress.Verdict = nil; !run.Changed() {
		progress.Verdict = verdict
	}
	if merged != run.Work {
		if err := keep(&next); err != nil {
			return err
		}
	}
	if err := c.run.lease.Save(&next, task.Event{Kind: task.EventMerge, Text: t.Step.Name + " has landed"}); err != nil {
		return err
	}
	run.Work, run.Spec.Verify.Checks, c.landed[t.ID] = merged, next.Spec.Verify.Checks, true
	run.Run.Landed, run.Run.Tip, run.Run.Verdict = progress.Landed, progress.Tip, progress.Verdict
	return nil
}

// publish puts what has landed on the run's branch.
func (c *crew) publish(ctx context.Context) error {
	delivered, err := c.run.courier().Deliver(ctx, c.run.task)
	if err == nil {
		c.run.task.Delivered = delivered
	}
	return err
}
