package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"temper/internal/git"
	"temper/internal/gitflow"
	"temper/internal/task"
	"temper/internal/workspace"
)

// A pull request's CI has checksGrace to show up, and checksTime to pass.
const (
	checksGrace = time.Minute
	checksTime  = 2 * time.Hour
)

// planHandover settles what becomes of a new task's branch, and makes sure of the means before anything is spent.
func (a *App) planHandover(ctx context.Context, project *workspace.Project, t *task.Task, kind task.RunKind, r Request) (err error) {
	settings, w := a.loaded.Git, &t.Spec.Workspace
	if r.watching || a.Server || t.Spec.WantsAnswer() || !project.InGit || kind == "" && w.InPlace {
		if r.AutoPR != nil && *r.AutoPR {
			return task.Invalid("--auto-pr needs a branch, and there is none for an answer, for work in place or outside git", "")
		} else if r.watching && project.InGit {
			w.Target, _ = a.checkoutOf(project).CurrentBranch(ctx)
		}
		return nil
	}
	if w.AutoMerge = settings.AutoMerge && !r.NoAutoMerge; !*cmp.Or(r.AutoPR, &settings.AutoPR) && !w.AutoMerge {
		return nil
	}
	checkout := a.checkoutOf(project)
	if w.Target, err = checkout.CurrentBranch(ctx); err != nil {
		return err
	}
	if w.AutoPR = *cmp.Or(r.AutoPR, &settings.AutoPR); !w.AutoPR {
		return nil
	}
	if w.Target == "" || t.Origin.Head == "" {
		return task.Invalid("a pull request needs a branch to go into, and you are not on one that has a commit", "switch to one, or pass --auto-pr=false")
	}
	if err := checkout.CanPropose(ctx, w.Target); err != nil {
		return fmt.Errorf("no pull request could be opened: %w", err)
	}
	if !checkout.Pushed(ctx, "", w.Target) {
		return task.Invalid("no pull request could be opened: your branch "+w.Target+", which it would go into, has not been pushed", "push it, or pass --auto-pr=false")
	}
	return nil
}

// idleGitSettings names those that the others leave without effect.
func (a *App) idleGitSettings() []string {
	switch settings := a.loaded.Git; {
	case a.loaded.InPlace() && (settings.AutoPR || settings.AutoMerge):
		return []string{"auto_pr and auto_merge under [git] have no effect on work in place"}
	case !a.loaded.InPlace() && !settings.AutoCommit:
		return []string{"auto_commit = false under [git] has no effect without auto_branch = false: the commit goes on the task's own branch"}
	}
	return nil
}

func describeHandover(w task.WorkspaceSpec) (lines []string) {
	if w.WriteBack {
		lines = append(lines, "completed work is written into your files")
	}
	if w.AutoPR {
		lines = append(lines, "finished work is pushed, and proposed for "+w.Target)
	}
	if w.AutoMerge {
		lines = append(lines, "work that is verified with a proof is merged without asking")
	}
	return lines
}

// handOn takes finished work further than its branch, as was asked. If that fails the work stays where it is, and the receipt says why.
func (j *job) handOn(ctx context.Context) error {
	t, w := j.task, j.task.Spec.Workspace
	if !t.Status.Offered() || !t.Changed() || t.Fate != "" || !w.WriteBack && !w.AutoPR && !w.AutoMerge {
		return nil
	}
	var done string
	var err error
	switch {
	case w.WriteBack:
		done, err = j.writeBack(context.WithoutCancel(ctx))
	case w.AutoPR:
		done, err = j.openPullRequest(ctx)
	default:
		done, err = j.mergeUnasked(ctx)
	}
	event := task.Event{Kind: task.EventMerge, Text: done}
	if t.Delivered.Shortfall = ""; err != nil {
		t.Delivered.Shortfall = j.Mask(err.Error())
		event = task.Event{Kind: task.EventNotice, Text: t.Delivered.Shortfall}
	}
	return j.lease.Save(t, event)
}

// proposeAgain opens the pull request that a finished task is still owed.
func (j *job) proposeAgain(ctx context.Context) (Receipt, error) {
	if err := j.configure(ctx, j.onDisk, false); err != nil {
		return Receipt{}, err
	}
	j.lease.OnEvent = j.journal()
	err := j.lease.Holding(ctx, false, j.handOn)
	return j.fullReceipt(context.WithoutCancel(ctx), j.project, j.task), err
}

// writeBack makes the task's change in the user's files, around whatever the user has edited meanwhile.
func (j *job) writeBack(ctx context.Context) (string, error) {
	t := j.task
	if t.Status != task.Completed {
		return "", errors.New("your files are unchanged until you have looked at this; temper merge " + t.ID + " writes it")
	}
	if now, _ := j.checkoutOf(j.project).CurrentBranch(ctx); j.project.InGit && now != t.Spec.Workspace.Target {
		return "", errors.New("your files are unchanged, because you have switched to another branch; temper merge " + t.ID + " writes it")
	}
	err := j.project.Change(ctx, t.ID, t.Origin.Base, t.Work, j.courier().Notify)
	if conflict, ok := errors.AsType[*git.Conflict](err); ok {
		return "", fmt.Errorf("your files are unchanged, because you have edited the same lines meanwhile (%s); temper diff %s has the work", task.Some(conflict.Paths, 3), t.ID)
	} else if err != nil {
		return "", err
	}
	// From here on it is like any work in place, which temper discard undoes.
	t.Spec.Workspace.InPlace, t.Spec.Workspace.Written, t.Spec.Workspace.WriteBack = true, true, false
	return "written to your files", nil
}

// provenEnough fails unless work may be merged without a person.
func provenEnough(verified bool, v *task.Verdict) error {
	switch {
	case !verified || !v.Verified():
		return errors.New("not merged automatically, because it is not verified")
	case v.Proof == task.ProofNone:
		return errors.New("not merged automatically, because no test fails without the change")
	}
	return nil
}

func (j *job) mergeUnasked(ctx context.Context) (string, error) {
	t := j.task
	if err := provenEnough(t.Verified(), t.Verdict()); err != nil {
		return "", err
	}
	now, err := j.checkoutOf(j.project).CurrentBranch(ctx)
	if err != nil {
		return "", err
	}
	if now != t.Spec.Workspace.Target {
		return "", errors.New("not merged automatically, because you have switched to another branch")
	}
	if err := j.courier().Merge(ctx, t); err != nil {
		return "", err
	}
	t.Fate = task.Merged
	return "merged, as it is verified with a proof", nil
}

// openPullRequest pushes the task's commit and opens a pull request with its receipt, or brings its earlier one up to date.
func (j *job) openPullRequest(ctx context.Context) (string, error) {
	t, checkout := j.task, j.checkoutOf(j.project)
	if err := j.refuseLeakyCommits(ctx); errors.Is(err, errNotPushed) {
		return "", fmt.Errorf("%w; if it may be published, temper approve %[2]s and temper resume %[2]s", err, t.ID)
	} else if err != nil {
		return "", err
	}
	verdict, err := j.judgeAlone(ctx)
	if err != nil {
		return "", fmt.Errorf("no pull request was opened: %w", err)
	}
	// The receipt is to be about what is pushed.
	t.Delivered.Shortfall = ""
	receipt := j.fullReceipt(ctx, j.project, t)
	if t.Origin.Dirty && verdict != nil {
		receipt.Evidence, receipt.Proof, receipt.Tree = evidence(verdict), verdict.Proof, string(verdict.Tree)
		receipt.TestDiff = j.testDiff(ctx, j.project, t.Origin.Base, t.Verdict())
	}
	proposal := gitflow.Proposal{
		Head: t.Delivered.Branch, Commit: t.Delivered.Commit, Base: t.Spec.Workspace.Target,
		Title: git.Subject(t.Spec.Goal), Body: receipt.Markdown(), Draft: t.Status == task.NeedsReview,
	}
	var open gitflow.PullRequest
	if t.Proposed.Address != "" {
		open, err = checkout.PullRequest(ctx, t.Proposed.Address)
		proposal.Replaces = t.Proposed.Commit
	}
	if err == nil && open.State == "open" && open.Head == proposal.Head {
		err = checkout.Revise(ctx, open, proposal)
	} else if err == nil {
		open.URL, err = checkout.Propose(ctx, proposal)
	}
	if err != nil {
		return "", fmt.Errorf("no pull request was opened: %w", err)
	}
	if t.Proposed = (task.Proposed{Address: open.URL, Commit: proposal.Commit}); !t.Spec.Workspace.AutoMerge {
		return "proposed as " + open.URL, nil
	}
	return j.mergePullRequest(ctx, checkout, verdict)
}

// judgeAlone returns the verdict on the task's commit, which lacks the uncommitted edits that its work was judged on top of.
func (j *job) judgeAlone(ctx context.Context) (*task.Verdict, error) {
	t, repo := j.task, j.project.Repo
	if t.Delivered.Commit == "" || t.Delivered.Branch == "" {
		return nil, errors.New(cmp.Or(t.Delivered.Note, "the work has no commit"))
	}
	if !t.Origin.Dirty {
		return t.Verdict(), nil
	}
	base, err := repo.TreeOf(ctx, t.Origin.Head)
	if err != nil {
		return nil, err
	}
	tree, err := repo.TreeOf(ctx, t.Delivered.Commit)
	if err != nil {
		return nil, err
	}
	j.close()
	j.log(task.Event{Kind: task.EventMerge, Text: "judging the commit without your uncommitted edits"})
	o := t.Origin
	o.Base, o.Dirty = task.Snapshot(base), false
	verdict, err := j.hear(ctx, j.project, o, t.Spec, task.Snapshot(tree), j.log)
	verdict = asItStands(verdict, task.Snapshot(tree))
	if err == nil && !verdict.Verified() && (t.Verified() || verdict.Outcome != cmp.Or(t.Verdict(), &task.Verdict{}).Outcome) {
		err = errors.New("without your uncommitted edits, " + verdict.Reason)
	}
	return &verdict, err
}

func (j *job) mergePullRequest(ctx context.Context, checkout gitflow.Checkout, verdict *task.Verdict) (string, error) {
	t := j.task
	if err := provenEnough(t.Verified(), verdict); err != nil {
		return "", err
	}
	if !checkout.Pushed(ctx, t.Origin.Head, t.Spec.Workspace.Target) {
		return "", errors.New("not merged automatically, because the pull request also has commits of yours that were not pushed before")
	}
	// The task is live while it waits, so that it can be followed and cancelled.
	defer func(ending task.Ending) { t.Ending = ending }(t.Ending)
	if err := j.become(task.Ending{Status: task.Waiting, Reason: "for the CI of " + t.Proposed.Address}); err != nil {
		return "", err
	}
	j.close()
	ctx, stop := context.WithTimeoutCause(ctx, checksTime, errors.New("it took more than "+task.Span(checksTime)))
	defer stop()
	if err := checkout.MergeWhenGreen(ctx, t.Proposed.Address, t.Proposed.Commit, checksGrace); err != nil {
		return "", fmt.Errorf("not merged automatically: %w", err)
	}
	t.Fate = task.Merged
	return "the pull request is merged", nil
}
