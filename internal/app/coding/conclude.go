package coding

import (
	"cmp"
	"context"
	"slices"

	"temper/internal/app/runner"
	"temper/internal/engine"
	"temper/internal/task"
)

// Conclude judges all that has landed, and says how the run ends.
func (k *kind) Conclude(ctx context.Context, r *runner.Run) task.Ending {
	run := r.Task
	if run.Run.Kind == task.BestOf && (len(run.Run.Landed) > 0 || ctx.Err() == nil) {
		return k.takeBest(ctx, r)
	}
	if ending, stopped := r.Stopped(ctx); stopped {
		return ending
	}
	if run.Spec.WantsAnswer() {
		return task.Ending{Status: task.Completed, Reason: "an answer is not checked"}
	}

	// Steps that were each judged against the last could between them have weakened a check.
	if run.Verdict() == nil {
		r.Log(task.Event{Kind: task.EventMerge, Text: "judging all of it against where the run started"})
		verdict, err := judgeTree(ctx, k.scope, run.Origin, run.Spec, run.Work, r.Log)
		if err != nil {
			return engine.EndingOf(task.CauseOr(ctx, err))
		}
		run.Run.Verdict = new(asItStands(verdict, run.Work))
	}
	verdict := run.Verdict()
	if at := slices.IndexFunc(r.Steps, runner.NeedsOwnReview); at >= 0 {
		return task.Ending{Status: task.NeedsReview, Reason: r.Steps[at].Step.Name + ": " + r.Steps[at].Reason}
	}
	switch {
	case verdict.Outcome != task.Pass && !run.Spec.Verify.Excuses(verdict):
		return task.Ending{Status: task.NeedsReview, Reason: verdict.Reason}
	case !run.Changed():
		return task.Ending{Status: task.Unchanged, Reason: "no task changed anything"}
	}
	// What a person has waved through is not verified by being merged.
	for _, step := range r.Steps {
		v := step.Verdict()
		if verdict.Reason == "" && (step.Approved || v != nil && (v.Outcome == task.Review || v.Doubtful)) {
			verdict.Reason = step.Step.Name + ": " + step.Reason
		}
	}
	return task.Ending{Status: task.Completed, Reason: verdict.Reason}
}

// takeBest makes the winner's work and ending the run's, or else the best candidate's.
func (k *kind) takeBest(ctx context.Context, r *runner.Run) task.Ending {
	run := r.Task
	best := slices.MaxFunc(r.Steps, func(a, b *task.Task) int { return slices.Compare(merit(run, a), merit(run, b)) })
	run.Work, run.Run.Landed, run.Run.Verdict = best.Work, []string{best.ID}, best.Verdict()
	run.Run.Tip = cmp.Or(best.Delivered.Commit, run.Origin.Head)
	if err := k.scope.Checkout.Snapshots.Keep(context.WithoutCancel(ctx), run.ID, run.Work); err != nil {
		return engine.EndingOf(err)
	}
	return best.Ending
}

// merit ranks a candidate: by how it ended, then by its tests, then by what it cost.
func merit(run, t *task.Task) []float64 {
	goods := []bool{
		slices.Contains(run.Run.Landed, t.ID), t.Verified(), t.Status == task.Completed, t.Status == task.NeedsReview,
		t.Status == task.Unchanged, t.Changed(), t.Verdict() != nil, t.Status != task.Errored,
	}
	merit := make([]float64, len(goods))
	for i, has := range goods {
		if has {
			merit[i] = 1
		}
	}
	var failures, passes float64
	for _, check := range cmp.Or(t.Verdict(), &task.Verdict{}).Checks {
		passes += float64(check.TestsPassed)
		if !check.Passed {
			failures += float64(max(check.TestsFailed, 1))
		}
	}
	return append(merit, -failures, passes, -t.Spend.USD)
}
