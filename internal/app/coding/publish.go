package coding

import (
	"cmp"
	"context"
	"fmt"

	"temper/internal/app/landing"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/deliver"
	"temper/internal/task"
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
			w.Target, _ = checkout.Repo.CurrentBranch(ctx)
		}
		return nil
	}
	w.AutoMerge, w.AutoPR = settings.AutoMerge && !r.NoAutoMerge, *cmp.Or(r.AutoPR, &settings.AutoPR)
	w.Target, err = checkout.Repo.CurrentBranch(ctx)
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

// Deliver takes finished work further than its branch, as was asked.
func (k *kind) Deliver(ctx context.Context, h *runner.Held) (notes []string, _ error) {
	var update landing.Updater
	if h.Task.Run == nil {
		update = func(ctx context.Context) error { return k.updateHeld(ctx, h) }
	}
	return nil, landing.Deliver(ctx, h, JudgeOn, update)
}
