// Package landing takes a task's finished work on from its branch: into the user's branch or files, to a pull request,
// or away. It also has the other decisions that a person makes about such work.
//
// A tree that it puts on the user's branch as verified has been judged, on whatever that branch has become.
package landing

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"temper/internal/app/record"
	"temper/internal/committer"
	"temper/internal/deliver"
	"temper/internal/git"
	"temper/internal/task"
)

// A Judge gives the verdict on a tree by the rules of a task, against another base than the task's own.
type Judge func(
	ctx context.Context, f record.Found, base task.Origin, tree task.Snapshot, report func(task.Event),
) (task.Verdict, error)

// ErrBehind is in the error for work that does not go together with today's base, and that an update may mend.
var ErrBehind = errors.New("nothing was merged")

func behind(t *task.Task, cause, orElse string) error {
	return fmt.Errorf("%w: %w", ErrBehind, &task.Problem{Cause: cause, Try: "temper update " + t.ID + orElse})
}

// Merge brings a task's work into the user's checkout. Work that is not completed needs a yes first, and so does
// another branch than the one that the task started on. With no judge, it skips the checks and the commit hooks.
func Merge(ctx context.Context, f record.Found, judge Judge) (record.Receipt, error) {
	return f.DecideSlowly(ctx, func(ctx context.Context, report func(task.Event)) (string, error) {
		if err := f.RefuseDiscarded(ctx); err != nil && !f.MergeRestores() {
			return "", err
		}
		switch {
		case !f.Changed() && len(f.Scope.Checkout.Spares(f.ID).Changed()) == 0:
			return "", task.Invalid("task "+f.ID+" changed nothing, so there is nothing to merge", "")
		case f.Spec.Workspace.InPlace && f.Disposition != task.Discarded:
			return "already in your files", nil
		case f.Status != task.Completed && f.Disposition != task.Merged:
			if err := confirm(f, fmt.Sprintf("task %s is %s: %s", f.ID, f.Status, f.Reason)); err != nil {
				return "", err
			}
		}
		m := merger{Found: f, deliverer: f.Scope.Deliverer(), judge: judge, report: report}
		m.accept = m.acceptAsAsked
		if err := m.mergeAsked(ctx); err != nil {
			return "", err
		}
		if f.Status == task.NeedsReview {
			approve(f.Task)
		}
		return "merged", nil
	})
}

func confirm(f record.Found, situation string) error {
	return f.Scope.Confirm(situation, "Merge it all the same?",
		"read temper diff "+f.ID+", then temper merge --yes "+f.ID)
}

// A merger merges one task, whose lease is held.
type merger struct {
	record.Found
	deliverer deliver.Deliverer
	judge     Judge
	report    func(task.Event)
	// accept fails unless the verdict on the merged tree is good enough.
	accept func(context.Context, *task.Verdict) error
}

func (m merger) mergeAsked(ctx context.Context) error {
	if m.Delivered.Branch == "" {
		return m.writeFiles(ctx)
	}
	branch, err := m.Scope.Checkout.User.CurrentBranch(ctx)
	if err != nil {
		return err
	}
	if branch == m.Delivered.Branch {
		return task.Invalid("you are on the task's own branch", "switch to the branch that it is to go into")
	}
	if started := m.Spec.Workspace.Target; started != "" && started != branch {
		situation := fmt.Sprintf("task %s started on %s, and you are on %s", m.ID, started, describe(branch))
		if err := m.Scope.Confirm(situation, "Merge it here?",
			"git switch "+started+", or temper merge --yes "+m.ID); err != nil {
			return err
		}
	}
	return m.merge(ctx, branch)
}

// writeFiles lands work that has no commit, once what the user's files would become has been judged.
func (m merger) writeFiles(ctx context.Context) (err error) {
	landing := &task.Landing{Tree: m.Work}
	// Work in place only gets back what a discard took.
	if !m.Spec.Workspace.InPlace && m.Disposition != task.Merged {
		landing, err = m.judgeFiles(ctx)
	}
	if err == nil {
		err = m.deliverer.WriteFiles(ctx, m.Task)
	}
	switch {
	case err != nil:
		m.Behind = m.Behind || errors.Is(err, ErrBehind)
	case landing.Tree == m.Work:
		m.Disposition, m.Behind = task.Merged, false
	default:
		m.landed(landing, false)
	}
	return err
}

func (m merger) judgeFiles(ctx context.Context) (*task.Landing, error) {
	base, tree, err := m.deliverer.PlanFiles(ctx, m.Task)
	landing := &task.Landing{Tree: tree}
	// Writing finds the conflict again and words it, unless it can merge that within a submodule.
	if errors.As(err, new(*git.Conflict)) {
		return landing, nil
	}
	if err != nil || tree == m.Work || m.judge == nil || !m.Status.HasResult() {
		return landing, err
	}
	landing.Verdict, err = m.judgeOn(ctx, base, tree, "your files", func(v task.Verdict) error {
		cause := "with your files as they are now, " + v.Reason
		if m.Spec.Workspace.WriteBack {
			return &task.Problem{Cause: "nothing was merged: " + cause, Try: m.unjudged()}
		}
		return behind(m.Task, cause, " has the agent mend it; "+m.unjudged())
	})
	return landing, err
}

func (m merger) unjudged() string { return "temper merge --no-verify " + m.ID + " lands it unjudged" }

func describe(branch string) string { return cmp.Or(branch, "a detached HEAD") }

// merge lands the work on the branch that the user is on. It starts again if that moves while the judge is at work.
func (m merger) merge(ctx context.Context, branch string) error {
	const attempts = 5
	err := deliver.ErrMoved
	for try := 0; try < attempts && errors.Is(err, deliver.ErrMoved); try++ {
		err = m.attempt(ctx, branch)
	}
	if errors.Is(err, ErrBehind) {
		m.Behind, m.Spec.Workspace.Target = true, branch
	}
	return err
}

func (m merger) attempt(ctx context.Context, branch string) error {
	plan, err := m.plan(ctx, branch)
	if err != nil {
		return err
	}
	if plan.Next == plan.Head {
		if m.Landing == nil && m.Disposition != task.Merged {
			m.MergeByHand(branch, m.deliverer.HasHadWork(ctx, m.Task, plan.Head))
		}
		m.Disposition, m.Behind = task.Merged, false
		return nil
	}
	landing := &task.Landing{Branch: branch, Tree: plan.To}
	isJudged := plan.To == m.Work && m.Verdict() != nil
	// Work that has failed has been asked about, and is not called verified.
	if !isJudged && m.judge != nil && m.Status.HasResult() {
		landing.Verdict, err = m.judgeMerged(ctx, plan, branch)
		if err != nil {
			return err
		}
	}
	now, err := m.Scope.Checkout.User.CurrentBranch(ctx)
	if err != nil {
		return err
	}
	if now != branch {
		return errors.New("nothing was merged, because you have switched to another branch meanwhile")
	}
	if err := m.deliverer.Merge(ctx, m.Task, plan); err != nil {
		return err
	}
	m.landed(landing, isJudged)
	// The work is merged, whether or not its branch can follow.
	_ = m.deliverer.Advance(context.WithoutCancel(ctx), m.Task, plan.Own)
	for id, work := range m.BuiltOn {
		m.mergeEarlier(context.WithoutCancel(ctx), id, work)
	}
	return nil
}

// mergeEarlier records that a task whose work has landed within this one's is merged, unless it has gone on since.
// One that is gone or held is left as it is.
func (m merger) mergeEarlier(ctx context.Context, id string, work task.Snapshot) {
	t, lease, err := m.Scope.Store.Claim(ctx, id)
	if err != nil {
		return
	}
	defer lease.Release()
	tip, err := m.deliverer.Tip(ctx, t)
	if err != nil || !t.HasOpenBranch() || t.Work != work || tip != t.Delivered.Commit {
		return
	}
	t.Disposition, t.Behind = task.Merged, false
	t.Landing = &task.Landing{Branch: m.Landing.Branch, Tree: m.Landing.Tree, Verdict: m.Verdict()}
	if t.Status == task.Completed && !t.Verified() {
		t.Reason = m.Reason
	}
	if err := lease.Save(t, task.Event{Kind: task.EventMerge, Text: "merged with task " + m.ID}); err != nil {
		m.Scope.Notice("task " + id + " is merged too, but that is not on record: " + err.Error())
	}
}

// landed records a merge. isJudged says that the task's own verdict is on the tree that came of it.
func (m merger) landed(landing *task.Landing, isJudged bool) {
	m.Disposition, m.Landing, m.Behind = task.Merged, landing, false
	if isJudged || m.Status != task.Completed {
		return
	}
	m.Reason = "the tree that was merged has not been judged"
	if v := landing.Verdict; v != nil {
		m.Reason = v.Reason
		if landing.Tree == m.Work {
			m.SetVerdict(v)
		}
	}
}

func (m merger) plan(ctx context.Context, branch string) (deliver.Plan, error) {
	t := *m.Task
	if m.judge == nil {
		t.Approved = true // A commit that is made for this merge must not say verified.
	}
	tip, err := m.deliverer.Tip(ctx, &t)
	if err != nil {
		return deliver.Plan{}, err
	}
	plan, err := m.deliverer.PlanMerge(ctx, &t, tip, m.judge != nil)
	if conflict, ok := errors.AsType[*git.Conflict](err); ok {
		return plan, behind(&t, "it has a "+conflict.Error()+" with "+describe(branch), " has the agent resolve it")
	}
	if refusal, ok := errors.AsType[*committer.Refusal](err); ok {
		m.Reword = refusal.OfMessage
		m.News = task.Union(m.News, []string{m.Scope.Mask("The project's " + refusal.Hook +
			" hook has refused to commit your work, and said:\n\n" + refusal.Output)})
		return plan, &task.Problem{
			Cause: "nothing was merged: " + refusal.Error(),
			Try:   "temper tell " + t.ID + ` "make the hook pass", or temper merge --no-verify ` + t.ID,
		}
	}
	return plan, err
}

func (m merger) judgeMerged(ctx context.Context, plan deliver.Plan, branch string) (*task.Verdict, error) {
	base := m.Origin
	base.Head, base.Base, base.Dirty, base.Tip = plan.Head, plan.From, false, plan.Next
	return m.judgeOn(ctx, base, plan.To, describe(branch), func(v task.Verdict) error {
		return m.failsThere(v, plan, branch)
	})
}

// judgeOn returns the verdict on what a place would become, if that is good enough. refuse words one that fails.
func (m merger) judgeOn(
	ctx context.Context, base task.Origin, tree task.Snapshot, place string, refuse func(task.Verdict) error,
) (*task.Verdict, error) {
	m.report(task.Event{Kind: task.EventMerge, Text: "judging what " + place + " would become"})
	verdict, err := m.judge(ctx, m.Found, base, tree, m.report)
	if err != nil {
		return nil, err
	}
	if verdict.Outcome == task.Fail || verdict.Outcome == task.OldFailures && m.isWorse(verdict) {
		return nil, refuse(verdict)
	}
	return &verdict, m.accept(ctx, &verdict)
}

func (m merger) isWorse(together task.Verdict) bool {
	alone := cmp.Or(m.Verdict(), &task.Verdict{Outcome: task.Pass})
	return task.IsWorse(together, *alone) && !m.Spec.Verify.Excuses(&together) ||
		together.Exam.Failed() && !alone.Exam.Failed()
}

func (m merger) failsThere(v task.Verdict, plan deliver.Plan, branch string) error {
	skip := "; " + m.unjudged()
	if m.Origin.Dirty && plan.Head == m.Origin.Head && !m.Amended {
		return &task.Problem{
			Cause: "nothing was merged: without your uncommitted edits, " + v.Reason, Try: "commit those first" + skip,
		}
	}
	return behind(m.Task, "on today's "+describe(branch)+", "+v.Reason, " has the agent mend it"+skip)
}

// acceptAsAsked asks again where the merged tree needs a review that the work alone did not.
func (m merger) acceptAsAsked(_ context.Context, v *task.Verdict) error {
	if !m.isWorse(*v) {
		return nil
	}
	return confirm(m.Found, "the tree that would result needs review: "+cmp.Or(v.Reason, "it fails its exam"))
}
