package app

import (
	"cmp"
	"context"
	"slices"

	"temper/internal/engine"
	"temper/internal/task"
)

// stopped says how a run ends of which not every step has landed.
func (c *crew) stopped(ctx context.Context) (task.Ending, bool) {
	switch {
	case ctx.Err() != nil:
		return engine.EndingOf(context.Cause(ctx)), true
	case c.failed != nil:
		for i, step := range c.steps {
			if step.Status == task.Pending {
				c.skip(i, "the run stopped because "+c.failed.Step.Name+" failed")
			}
		}
		return task.Ending{Status: c.failed.Status, Reason: c.failed.Step.Name + ": " + c.failed.Reason, Try: c.failed.Try}, true
	case c.trouble != nil:
		return engine.EndingOf(c.trouble), true
	}
	return task.Ending{}, false
}

// conclude says how a run ends, once none of its steps is running.
func (c *crew) conclude(ctx context.Context) task.Ending {
	run := c.run.task
	if run.Run.Kind == task.BestOf && (len(run.Run.Landed) > 0 || ctx.Err() == nil) {
		return c.settleForBest(ctx)
	} else if ending, stopped := c.stopped(ctx); stopped {
		return ending
	} else if run.Spec.WantsAnswer() {
		return task.Ending{Status: task.Completed, Reason: "an answer is not checked"}
	}

	// Steps that were each judged against the last could between them have weakened a check.
	if run.Verdict() == nil {
		c.run.log(task.Event{Kind: task.EventMerge, Text: "judging all of it against where the run started"})
		verdict, err := c.run.hear(ctx, c.run.project, run.Origin, run.Spec, run.Work, c.run.log)
		if err != nil {
			return engine.EndingOf(task.CauseOr(ctx, err))
		}
		run.Run.Verdict = new(asItStands(verdict, run.Work))
	}
	verdict := run.Verdict()
	if at := slices.IndexFunc(c.steps, doubted); at >= 0 {
		return task.Ending{Status: task.NeedsReview, Reason: c.steps[at].Step.Name + ": " + c.steps[at].Reason}
	}
	switch {
	case verdict.Outcome != task.Pass && !run.Spec.Verify.Excuses(verdict):
		return task.Ending{Status: task.NeedsReview, Reason: verdict.Reason}
	case !run.Changed():
		return task.Ending{Status: task.Unchanged, Reason: "no task changed anything"}
	}
	// What a person has waved through is not verified by being merged.
	for _, step := range c.steps {
		if v := step.Verdict(); verdict.Reason == "" && (step.Approved || v != nil && (v.Outcome == task.Review || v.Doubtful)) {
			verdict.Reason = step.Step.Name + ": " + step.Reason
		}
	}
	return task.Ending{Status: task.Completed, Reason: verdict.Reason}
}

// crown ends a race if the candidate is verified with a proof, and the first to be.
func (c *crew) crown(t *task.Task) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if run := c.run.task.Run; len(run.Landed) == 0 && t.Verified() && t.Verdict().Proof != task.ProofNone {
		run.Landed = []string{t.ID}
		c.stop(task.Ending{Status: task.Cancelled, Reason: t.Step.Name + " has won"})
		return true
	}
	return false
}

// settleForBest makes the winner's work and ending the run's, or else the best candidate's.
func (c *crew) settleForBest(ctx context.Context) task.Ending {
	run := c.run.task
	best := slices.MaxFunc(c.steps, func(a, b *task.Task) int { return slices.Compare(c.merit(a), c.merit(b)) })
	run.Work, run.Run.Landed, run.Run.Verdict = best.Work, []string{best.ID}, best.Verdict()
	run.Run.Tip = cmp.Or(best.Delivered.Commit, run.Origin.Head)
	if err := c.run.project.Snapshots.Keep(context.WithoutCancel(ctx), run.ID, run.Work); err != nil {
		return engine.EndingOf(err)
	}
	return best.Ending
}

// merit ranks a candidate: by how it ended, then by its tests, then by what it cost.
func (c *crew) merit(t *task.Task) []float64 {
	var merit []float64
	for _, has := range []bool{
		slices.Contains(c.run.task.Run.Landed, t.ID), t.Verified(), t.Status == task.Completed, t.Status == task.NeedsReview,
		t.Status == task.Unchanged, t.Changed(), t.Verdict() != nil, t.Status != task.Errored,
	} {
		merit = append(merit, map[bool]float64{true: 1}[has])
	}
	var failures, passes float64
	for _, check := range cmp.Or(t.Verdict(), &task.Verdict{}).Checks {
		if passes += float64(check.TestsPassed); !check.Passed {
			failures += float64(max(check.TestsFailed, 1))
		}
	}
	return append(merit, -failures, passes, -t.Spend.USD)
}
