package coding

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/git"
	"temper/internal/gitflow"
	"temper/internal/task"
)

// openPullRequest pushes the task's commit and opens a pull request with its receipt, or brings its earlier one up
// to date.
func openPullRequest(ctx context.Context, h *runner.Held) (string, error) {
	t := h.Task
	err := refuseLeakyCommits(ctx, h.Scope.User, t)
	if errors.Is(err, errNotPushed) {
		return "", fmt.Errorf("%w; if it may be published, temper approve %[2]s and temper resume %[2]s", err, t.ID)
	}
	if err != nil {
		return "", err
	}
	verdict, err := judgeCommit(ctx, h)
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
	return mergePullRequest(ctx, h, verdict)
}

// judgeCommit returns the verdict on the task's commit, which lacks the uncommitted edits that its work was judged
// on top of.
func judgeCommit(ctx context.Context, h *runner.Held) (*task.Verdict, error) {
	t := h.Task
	if t.Delivered.Commit == "" || t.Delivered.Branch == "" {
		return nil, errors.New(cmp.Or(t.Delivered.Note, "the work has no commit"))
	}
	if !t.Origin.Dirty {
		return t.Verdict(), nil
	}
	trees, err := h.Scope.Checkout.Repo.TreesOf(ctx, t.Origin.Head, t.Delivered.Commit)
	if err != nil {
		return nil, err
	}
	h.Log(task.Event{Kind: task.EventMerge, Text: "judging the commit without your uncommitted edits"})
	o, tree := t.Origin, task.Snapshot(trees[1])
	o.Base, o.Dirty, o.Tip = task.Snapshot(trees[0]), false, t.Delivered.Commit
	verdict, err := judgeTree(ctx, h.Scope, o, t.Spec, tree, h.Log)
	verdict = asItStands(verdict, tree)
	withEdits := cmp.Or(t.Verdict(), &task.Verdict{})
	if err == nil && !verdict.Verified() && (t.Verified() || verdict.Outcome != withEdits.Outcome) {
		err = errors.New("without your uncommitted edits, " + verdict.Reason)
	}
	if err == nil {
		err = regrade(ctx, h, o, &verdict)
	}
	return &verdict, err
}

// propose returns the address of the pull request, which has a receipt with the verdict on the commit.
func propose(ctx context.Context, h *runner.Held, verdict *task.Verdict) (string, error) {
	t, checkout := h.Task, h.Scope.Git()
	t.Delivered.DeliveryError = ""
	receipt := h.Found().Receipt(ctx)
	if t.Origin.Dirty && verdict != nil {
		receipt.Evidence, receipt.Proof, receipt.Tree = record.EvidenceOf(verdict), verdict.Proof, string(verdict.Tree)
		receipt.TestDiff = record.TestDiff(ctx, h.Scope.User, t.Origin.Base, t.Verdict())
	}
	proposal := gitflow.Proposal{
		Head: t.Delivered.Branch, Commit: t.Delivered.Commit, Base: t.Spec.Workspace.Target,
		Replaces: t.Proposed.Commit,
		Title:    git.Subject(t.Spec.Goal), Body: receipt.Markdown(), Draft: t.Status == task.NeedsReview,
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

func mergePullRequest(ctx context.Context, h *runner.Held, verdict *task.Verdict) (string, error) {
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
	if err := checkout.MergeWhenGreen(ctx, t.Proposed.Address, t.Proposed.Commit, checksGrace); err != nil {
		return "", fmt.Errorf("not merged automatically: %w", err)
	}
	t.Disposition = task.Merged
	return "the pull request is merged", nil
}
