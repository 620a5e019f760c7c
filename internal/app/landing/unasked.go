package landing

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"temper/internal/app/runner"
	"temper/internal/git"
	"temper/internal/task"
)

// An Updater moves the work of a held task onto today's base, and has its agent mend what that breaks.
type Updater func(context.Context) error

// Deliver takes finished work further than its branch, as was asked. If that fails the work stays where it is,
// and the receipt says why. update may be nil.
func Deliver(ctx context.Context, h *runner.Held, judge Judge, update Updater) error {
	t, w := h.Task, h.Task.Spec.Workspace
	if !t.Status.HasResult() || !t.Changed() || t.Disposition != "" || !w.WriteBack && !w.AutoPR && !w.AutoMerge {
		return nil
	}
	var done string
	var err error
	switch {
	case w.WriteBack:
		done, err = writeBack(context.WithoutCancel(ctx), h)
	case w.AutoPR:
		done, err = openPullRequest(ctx, h, judge)
	default:
		done, err = mergeUnasked(ctx, h, judge, update)
	}
	event := task.Event{Kind: task.EventMerge, Text: done}
	t.Delivered.DeliveryError = ""
	if err != nil {
		t.Delivered.DeliveryError = h.Scope.Mask(err.Error())
		event = task.Event{Kind: task.EventNotice, Text: t.Delivered.DeliveryError}
	}
	return h.Lease.Save(t, event)
}

// writeBack makes the task's change in the user's files, around whatever the user has edited meanwhile.
func writeBack(ctx context.Context, h *runner.Held) (string, error) {
	t, w, checkout := h.Task, &h.Task.Spec.Workspace, h.Scope.Checkout
	byHand := "; temper merge " + t.ID + " writes it"
	if t.Status != task.Completed {
		return "", errors.New("your files are unchanged until you have looked at this" + byHand)
	}
	if now, _ := h.Scope.Checkout.User.CurrentBranch(ctx); checkout.InGit && now != w.Target {
		return "", errors.New("your files are unchanged, because you have switched to another branch" + byHand)
	}
	err := checkout.Change(ctx, t.ID, t.Origin.Base, t.Work, h.Notice)
	if conflict, ok := errors.AsType[*git.Conflict](err); ok {
		return "", fmt.Errorf("your files are unchanged, because you have edited the same lines meanwhile (%s); "+
			"temper diff %s has the work", task.Some(conflict.Paths, 3), t.ID)
	}
	if err != nil {
		return "", err
	}
	// From here on it is like any work in place, which temper discard undoes.
	w.InPlace, w.Written, w.WriteBack = true, true, false
	return "written to your files", nil
}

// needProof fails unless work may be merged without a person.
func needProof(ctx context.Context, h *runner.Held, v *task.Verdict) error {
	if !h.Task.Verified() {
		return errNotVerified
	}
	return needProofIn(ctx, h, v)
}

var errNotVerified = errors.New("not merged automatically, because it is not verified")

// needProofIn is the part of needProof that does not depend on the task's status.
func needProofIn(ctx context.Context, h *runner.Held, v *task.Verdict) error {
	switch {
	case !v.Verified():
		return errNotVerified
	case len(v.Doubts) > 0:
		return errors.New("not merged automatically, because " + v.Doubts[0])
	case v.Proof == task.ProofNone:
		return errors.New("not merged automatically, because no test fails without the change")
	}
	return needExam(ctx, h, v)
}

// needExam fails unless the work has passed the exams that it was to take. A run's are those of its steps.
func needExam(ctx context.Context, h *runner.Held, v *task.Verdict) error {
	steps, err := h.Found().Steps(ctx)
	if err != nil {
		return err
	}
	t := h.Task
	hasNotPassed := func(step *task.Task) bool {
		return step.Spec.Exam && step.Changed() && slices.Contains(t.Run.Landed, step.ID) &&
			(step.Verdict() == nil || !step.Verdict().Exam.Passed())
	}
	if i := slices.IndexFunc(steps, hasNotPassed); i >= 0 {
		return errors.New("not merged automatically, because " + steps[i].Step.Name + " has passed no exam")
	}
	if t.Run == nil && t.Spec.Exam && !v.Exam.Passed() {
		return errors.New("not merged automatically, because it has passed no exam")
	}
	return nil
}

// mergeUnasked merges work that has a proof on the branch as it now is. Work that does not fit there is updated first.
func mergeUnasked(ctx context.Context, h *runner.Held, judge Judge, update Updater) (string, error) {
	const mostUpdates = 3
	t := h.Task
	m := merger{Found: h.Found(), deliverer: h.Deliverer(), judge: judge, report: h.Log}
	m.accept = func(ctx context.Context, v *task.Verdict) error { return needProof(ctx, h, v) }
	for updates := 0; ; updates++ {
		if err := needProof(ctx, h, t.Verdict()); err != nil {
			return "", err
		}
		branch, err := h.Scope.Checkout.User.CurrentBranch(ctx)
		if err != nil {
			return "", err
		}
		if branch != t.Spec.Workspace.Target {
			return "", errors.New("not merged automatically, because you have switched to another branch")
		}
		err = m.merge(ctx, branch)
		if !errors.Is(err, ErrBehind) || update == nil || updates == mostUpdates {
			return "merged into " + describe(branch) + ", as it is verified with a proof", err
		}
		h.Notice(err.Error())
		if err := update(ctx); err != nil {
			return "", fmt.Errorf("not merged automatically, because it could not be brought up to date: %w", err)
		}
	}
}
