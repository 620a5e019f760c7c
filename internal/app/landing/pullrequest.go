package landing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/deliver"
	"temper/internal/git"
	"temper/internal/gitflow"
	"temper/internal/task"
)

// A pull request's CI has checksGrace to show up, and checksTime to pass.
const (
	checksGrace = time.Minute
	checksTime  = 2 * time.Hour
)

// openPullRequest pushes the task's commit and opens a pull request with its receipt, or brings its earlier one up
// to date.
func openPullRequest(ctx context.Context, h *runner.Held, judge Judge) (string, error) {
	t := h.Task
	err := RefuseLeakyCommits(ctx, h.Scope.User, t)
	if errors.Is(err, ErrNotPushed) {
		return "", fmt.Errorf("%w; if it may be published, temper approve %[2]s and temper resume %[2]s", err, t.ID)
	}
	if err != nil {
		return "", err
	}
	verdict, err := readyCommit(ctx, h, judge)
	if err != nil {
		return "", fmt.Errorf("no pull request was opened: %w", err)
	}
	address, err := propose(ctx, h, verdict)
	if err != nil {
		return "", fmt.Errorf("no pull request was opened: %w", err)
	}
	t.Proposed = task.Proposed{Address: address, Commit: t.Delivered.Commit}
	if !t.Spec.Workspace.AutoMerge {
		return "proposed as " + address, nil
	}
	return mergePullRequest(ctx, h, judge, verdict)
}

// readyCommit makes the task's commit as the user's git would, and returns the verdict on it. Its tree is not the
// judged work where that has uncommitted edits of the user's, or where a hook has rewritten files.
func readyCommit(ctx context.Context, h *runner.Held, judge Judge) (*task.Verdict, error) {
	t := h.Task
	if t.Delivered.Commit == "" || t.Delivered.Branch == "" {
		return nil, errors.New(cmp.Or(t.Delivered.Note, "the work has no commit"))
	}
	commit, err := h.Deliverer().ForPushing(ctx, t)
	if err != nil {
		return nil, err
	}
	trees, err := h.Scope.Checkout.Repo.TreesOf(ctx, t.Origin.Head, commit)
	if err != nil {
		return nil, err
	}
	o, tree, verdict := t.Origin, task.Snapshot(trees[1]), t.Verdict()
	if tree != t.Work || verdict == nil {
		how := "as it is to be pushed"
		if o.Dirty {
			how = "without your uncommitted edits"
		}
		h.Log(task.Event{Kind: task.EventMerge, Text: "judging the commit " + how})
		o.Base, o.Dirty, o.Tip = task.Snapshot(trees[0]), false, commit
		now, err := judge(ctx, h.Found(), o, tree, h.Log)
		if err != nil {
			return nil, err
		}
		if !now.Verified() && (t.Verified() || now.Outcome != cmp.Or(verdict, &task.Verdict{}).Outcome) {
			return nil, errors.New(how + ", " + now.Reason)
		}
		verdict = &now
	}
	return verdict, h.Deliverer().Advance(ctx, t, commit)
}

// propose returns the address of the pull request, which has a receipt with the verdict on the commit.
func propose(ctx context.Context, h *runner.Held, verdict *task.Verdict) (string, error) {
	t, checkout := h.Task, h.Scope.Git()
	t.Delivered.DeliveryError = ""
	receipt := h.Found().Receipt(ctx)
	if verdict != t.Verdict() {
		receipt.Evidence, receipt.Proof, receipt.Tree = record.EvidenceOf(verdict), verdict.Proof, string(verdict.Tree)
		receipt.TestDiff = record.TestDiff(ctx, h.Scope.User, t.Origin.Base, t.Verdict())
	}
	proposal := gitflow.Proposal{
		Head: t.Delivered.Branch, Commit: t.Delivered.Commit, Base: t.Spec.Workspace.Target,
		Replaces: t.Proposed.Commit,
		Title:    title(t), Body: receipt.Markdown(), Draft: t.Status == task.NeedsReview,
	}
	if t.Proposed.Address == "" {
		return checkout.Propose(ctx, proposal)
	}
	earlier, err := checkout.PullRequest(ctx, t.Proposed.Address)
	if err != nil {
		return "", err
	}
	if earlier.State != "open" || earlier.Head != proposal.Head {
		return checkout.Propose(ctx, proposal)
	}
	return earlier.URL, checkout.Revise(ctx, earlier, proposal)
}

// title is the subject of the task's commit, where that has all of the work.
func title(t *task.Task) string {
	if t.Onto != "" {
		return git.Subject(t.Spec.Goal)
	}
	return deliver.Subject(t)
}

func mergePullRequest(ctx context.Context, h *runner.Held, judge Judge, verdict *task.Verdict) (string, error) {
	t, checkout := h.Task, h.Scope.Git()
	if err := needProof(ctx, h, verdict); err != nil {
		return "", err
	}
	if !checkout.Pushed(ctx, t.Origin.Head, t.Spec.Workspace.Target) {
		return "", errors.New(
			"not merged automatically, because the pull request also has commits of yours that were not pushed before")
	}
	// The task is live while it waits, so that it can be followed and cancelled.
	defer func(ending task.Ending) { t.Ending = ending }(t.Ending)
	if err := h.Become(task.Ending{Status: task.Waiting, Reason: "for the CI of " + t.Proposed.Address}); err != nil {
		return "", err
	}
	ctx, stop := context.WithTimeoutCause(ctx, checksTime, errors.New("it took more than "+task.Span(checksTime)))
	defer stop()
	if err := checkout.AwaitGreen(ctx, t.Proposed.Address, checksGrace); err != nil {
		return "", fmt.Errorf("not merged automatically: %w", err)
	}
	if err := needProofOnRemote(ctx, h, judge); err != nil {
		return "", err
	}
	merged, err := checkout.Land(ctx, t.Proposed.Address, t.Proposed.Commit)
	if err != nil {
		return "", fmt.Errorf("not merged automatically: %w", err)
	}
	if !merged {
		return "", errors.New("the pull request is in the merge queue, and is not merged yet")
	}
	t.Disposition = task.Merged
	return "the pull request is merged", nil
}

// needProofOnRemote judges what the remote's branch would become, for as long as that has moved since it was last seen.
func needProofOnRemote(ctx context.Context, h *runner.Held, judge Judge) error {
	t, repo := h.Task, h.Scope.Checkout.Repo
	for judged := t.Origin.Head; ; {
		tip, err := h.Scope.Git().Fetch(ctx, t.Spec.Workspace.Target)
		if err != nil {
			return fmt.Errorf("not merged automatically: %w", err)
		}
		if tip == judged {
			return nil
		}
		trees, err := repo.TreesOf(ctx, t.Origin.Head, tip, t.Proposed.Commit)
		if err != nil {
			return err
		}
		merged, err := repo.Merge(ctx, trees[0], trees[1], trees[2])
		if err != nil {
			return fmt.Errorf("not merged automatically, because its base has moved: %w", err)
		}
		h.Log(task.Event{Kind: task.EventMerge, Text: "judging it on the remote's " + t.Spec.Workspace.Target})
		base := t.Origin
		base.Head, base.Base, base.Dirty = tip, task.Snapshot(trees[1]), false
		verdict, err := judge(ctx, h.Found(), base, task.Snapshot(merged), h.Log)
		if err != nil {
			return err
		}
		// The task was verified before it began to wait.
		if err := needProofIn(ctx, h, &verdict); err != nil {
			return fmt.Errorf("its base has moved, and it is %w", err)
		}
		judged = tip
	}
}
