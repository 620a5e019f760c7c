package coding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/deliver"
	"temper/internal/git"
	"temper/internal/task"
)

// A pull request's CI has checksGrace to show up, and checksTime to pass.
const (
	checksGrace = time.Minute
	checksTime  = 2 * time.Hour
)

// planPublishing settles what becomes of a new task's branch, and makes sure of the means before anything is spent.
func planPublishing(ctx context.Context, p *scope.Project, t *task.Task, runKind task.RunKind, r Request) (err error) {
	settings, w, checkout := p.Settings.Git, &t.Spec.Workspace, p.Git()
	if w.BranchPrefix != config.Defaults().Git.BranchPrefix {
		if _, err := p.Checkout.Repo.Run(ctx, "check-ref-format", "--branch", deliver.BranchName(t)); err != nil {
			return task.Invalid(fmt.Sprintf("the branch prefix %q does not make a valid branch name", w.BranchPrefix),
				"")
		}
	}
	if r.watching || p.Server || t.Spec.WantsAnswer() || !p.Checkout.InGit || runKind == "" && w.InPlace {
		if r.AutoPR != nil && *r.AutoPR {
			return task.Invalid(
				"--auto-pr needs a branch, and there is none for an answer, for work in place or outside git", "")
		}
		if r.watching && p.Checkout.InGit {
			w.Target, _ = checkout.CurrentBranch(ctx)
		}
		return nil
	}
	w.AutoMerge, w.AutoPR = settings.AutoMerge && !r.NoAutoMerge, *cmp.Or(r.AutoPR, &settings.AutoPR)
	if !w.AutoPR && !w.AutoMerge {
		return nil
	}
	w.Target, err = checkout.CurrentBranch(ctx)
	if err != nil || !w.AutoPR {
		return err
	}
	if w.Target == "" || t.Origin.Head == "" {
		return task.Invalid("a pull request needs a branch to go into, and you are not on one that has a commit",
			"switch to one, or pass --auto-pr=false")
	}
	if err := checkout.CanPropose(ctx, w.Target); err != nil {
		return fmt.Errorf("no pull request could be opened: %w", err)
	}
	if !checkout.Pushed(ctx, "", w.Target) {
		return task.Invalid(
			"no pull request could be opened: your branch "+w.Target+", which it would go into, has not been pushed",
			"push it, or pass --auto-pr=false")
	}
	return nil
}

// idleGitSettings names those that the others leave without effect.
func idleGitSettings(s config.Loaded) []string {
	switch {
	case s.InPlace() && (s.Git.AutoPR || s.Git.AutoMerge):
		return []string{"auto_pr and auto_merge under [git] have no effect on work in place"}
	case !s.InPlace() && !s.Git.AutoCommit:
		return []string{"auto_commit = false under [git] has no effect without auto_branch = false: " +
			"the commit goes on the task's own branch"}
	}
	return nil
}

// Deliver takes finished work further than its branch, as was asked. If that fails the work stays where it is,
// and the receipt says why.
func (k *kind) Deliver(ctx context.Context, h *runner.Held) (notes []string, _ error) {
	t, w := h.Task, h.Task.Spec.Workspace
	if !t.Status.HasResult() || !t.Changed() || t.Disposition != "" || !w.WriteBack && !w.AutoPR && !w.AutoMerge {
		return nil, nil
	}
	var done string
	var err error
	switch {
	case w.WriteBack:
		done, err = writeBack(context.WithoutCancel(ctx), h)
	case w.AutoPR:
		done, err = openPullRequest(ctx, h)
	default:
		done, err = mergeUnasked(ctx, h)
	}
	event := task.Event{Kind: task.EventMerge, Text: done}
	t.Delivered.DeliveryError = ""
	if err != nil {
		t.Delivered.DeliveryError = h.Scope.Mask(err.Error())
		event = task.Event{Kind: task.EventNotice, Text: t.Delivered.DeliveryError}
	}
	return nil, h.Lease.Save(t, event)
}

// writeBack makes the task's change in the user's files, around whatever the user has edited meanwhile.
func writeBack(ctx context.Context, h *runner.Held) (string, error) {
	t, w, checkout := h.Task, &h.Task.Spec.Workspace, h.Scope.Checkout
	byHand := "; temper merge " + t.ID + " writes it"
	if t.Status != task.Completed {
		return "", errors.New("your files are unchanged until you have looked at this" + byHand)
	}
	if now, _ := h.Scope.Git().CurrentBranch(ctx); checkout.InGit && now != w.Target {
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
	switch {
	case !h.Task.Verified() || !v.Verified():
		return errors.New("not merged automatically, because it is not verified")
	case len(v.Doubts) > 0:
		return errors.New("not merged automatically, because " + v.Doubts[0])
	case v.Proof == task.ProofNone:
		return errors.New("not merged automatically, because no test fails without the change")
	}
	return needExam(ctx, h, v)
}

func mergeUnasked(ctx context.Context, h *runner.Held) (string, error) {
	t := h.Task
	if err := needProof(ctx, h, t.Verdict()); err != nil {
		return "", err
	}
	now, err := h.Scope.Git().CurrentBranch(ctx)
	if err != nil {
		return "", err
	}
	if now != t.Spec.Workspace.Target {
		return "", errors.New("not merged automatically, because you have switched to another branch")
	}
	if err := h.Deliverer().Merge(ctx, t); err != nil {
		return "", err
	}
	t.Disposition = task.Merged
	return "merged, as it is verified with a proof", nil
}
