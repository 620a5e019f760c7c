package coding

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/detect"
	"temper/internal/git"
	"temper/internal/task"
)

// A VerifyRequest asks the judge about a change that no task made.
type VerifyRequest struct {
	CheckOptions
	// Ref is the commit to judge. Empty means the files as they are now.
	Ref string
	// Base is what the change is measured from. Empty means the default branch.
	Base string
	// Exam, if set, has a change whose checks pass take one.
	Exam *ExamRequest
}

// VerifyStatus is the judge's answer to a VerifyRequest.
type VerifyStatus string

// The statuses.
const (
	VerifyVerified VerifyStatus = "verified"
	// VerifyAccepted is a change that only the user's own leniency lets through.
	VerifyAccepted    VerifyStatus = "accepted"
	VerifyNeedsReview VerifyStatus = "needs_review"
	VerifyFailed      VerifyStatus = "failed"
	// VerifyUnverified is a change that nothing tested.
	VerifyUnverified VerifyStatus = "unverified"
)

// A Verification is the receipt of a VerifyRequest.
type Verification struct {
	Status   VerifyStatus `json:"status"`
	Verified bool         `json:"verified"`
	Proof    task.Proof   `json:"proof"`
	Reason   string       `json:"reason,omitempty"`
	Base     string       `json:"base"`
	Tree     string       `json:"tree"`
	record.Evidence
}

// Verify judges a commit or the working tree. Settings come from the base, so a change cannot choose its own checks.
func Verify(ctx context.Context, u *scope.User, r VerifyRequest) (Verification, error) {
	if !u.Checkout.InGit {
		return Verification{}, task.Invalid(
			"this folder is not in a git repository, so there is no base to judge against", "")
	}
	if err := u.Checkout.Attach(ctx); err != nil {
		return Verification{}, err
	}
	o, tree, err := baseAndTree(ctx, u, r)
	if err != nil {
		return Verification{}, err
	}
	p, err := u.Project(ctx, scope.Source{Files: scope.SettingsIn(u.Checkout.Repo.Files(ctx, string(o.Base)))})
	if err != nil {
		return Verification{}, err
	}
	spec, err := r.spec(p.Settings.Settings)
	if err != nil {
		return Verification{}, err
	}
	if err := confine(ctx, p, &spec, r.CheckOptions, o.Base); err != nil {
		return Verification{}, err
	}
	files := locate(ctx, p, &o)
	if len(spec.Verify.Checks) == 0 {
		spec.Verify = spec.Verify.With(detect.Checks(u.Stacks, files))
	}
	if err := files.Files.Err(); err != nil {
		return Verification{}, err
	}
	p = p.With(p.Masking(o.Dir, spec.Workspace.Copy))
	p.ReportNotices()
	report := func(event task.Event) {
		event.Text = p.Mask(event.Text)
		p.Event(event)
	}
	var examining *session
	if r.Exam != nil {
		// An agent that cannot start is found out before the checks have run.
		examining, err = r.Exam.session(ctx, p, o, spec, files)
		if err != nil {
			return Verification{}, err
		}
		examining.report, spec.Goal = report, examining.task.Spec.Goal
	}
	verdict, err := judgeTree(ctx, p, o, spec, tree, report)
	if err != nil {
		return Verification{}, err
	}
	verdict = asItStands(verdict, tree)
	if examining != nil {
		if err := examining.examineAlone(ctx, &verdict); err != nil {
			return Verification{}, err
		}
	}
	v := Verification{
		Status: verifyStatus(verdict, spec.Verify), Verified: verdict.Verified(), Proof: verdict.Proof,
		Reason: verdict.Reason,
		Base:   o.Head, Tree: string(tree), Evidence: record.EvidenceOf(&verdict),
	}
	if tree == o.Base {
		v.Notes = append(v.Notes, "nothing differs from the base; name an earlier one with --base")
	}
	v.TestDiff = record.TestDiff(ctx, p.User, o.Base, &verdict)
	return v, nil
}

// asItStands returns the verdict on a tree that cannot be replaced by what a check made of it.
func asItStands(v task.Verdict, tree task.Snapshot) task.Verdict {
	if v.Tree != tree && v.Outcome == task.Pass {
		v.Outcome, v.Reason = task.Review, "passes only after a check has rewritten tracked files"
	}
	v.Tree = tree
	return v
}

func verifyStatus(v task.Verdict, rules task.VerifySpec) VerifyStatus {
	switch {
	case v.Exam.Failed():
		return VerifyNeedsReview
	case v.Verified():
		return VerifyVerified
	case v.Outcome == task.Pass:
		return VerifyUnverified
	case v.Outcome == task.Fail:
		return VerifyFailed
	case rules.Excuses(&v):
		return VerifyAccepted
	case v.Outcome == task.OldFailures:
		return VerifyFailed
	default:
		return VerifyNeedsReview
	}
}

// baseAndTree returns the base, where the change forked from it, and the tree to judge.
func baseAndTree(ctx context.Context, u *scope.User, r VerifyRequest) (task.Origin, task.Snapshot, error) {
	repo := u.Checkout.Repo
	o := task.Origin{Root: u.Checkout.Root, From: u.Checkout.From}
	tip, err := commitOf(ctx, u, r.Ref, "HEAD")
	if err != nil {
		return o, "", err
	}
	base, err := commitOf(ctx, u, r.Base, "origin/HEAD", "main", "master", "origin/main", "origin/master", "HEAD")
	if err != nil {
		return o, "", err
	}
	if base != "" && tip != "" {
		// A shallow clone may not reach back to the fork.
		o.Head, err = repo.Run(ctx, "merge-base", base, tip)
		if err != nil && !git.Exited(err, 1) {
			return o, "", err
		}
	}
	o.Head, o.Tip = cmp.Or(o.Head, base), tip
	baseTree, err := repo.TreeOf(ctx, o.Head)
	o.Base = task.Snapshot(baseTree)
	if err != nil {
		return o, "", err
	}
	if r.Ref == "" {
		tree, err := u.Checkout.SnapshotNoting(ctx, func(text string) { u.Notice(text) })
		return o, tree, err
	}
	tree, err := repo.TreeOf(ctx, tip)
	return o, task.Snapshot(tree), err
}

// commitOf resolves the revision that the user named, or else the first of the usual ones that exists.
func commitOf(ctx context.Context, u *scope.User, named string, usual ...string) (string, error) {
	if named != "" {
		usual = []string{named}
	}
	for _, revision := range usual {
		if commit, err := u.Checkout.Repo.Resolve(ctx, revision+"^{commit}"); err != nil || commit != "" {
			return commit, err
		}
	}
	if named == "" {
		return "", nil
	}
	return "", task.Invalid(fmt.Sprintf("%q is not a commit, branch or tag here", named),
		"fetch it first; in CI, check out with full history")
}

// Standing returns the facts from which every view words the verdict.
func (v Verification) Standing() task.Standing {
	if v.Status == VerifyAccepted || v.Status == VerifyUnverified {
		return task.Standing{Status: task.Completed}
	}
	return task.Standing{Status: task.Status(v.Status), Verified: v.Verified}
}

// Markdown returns the verification as a pull request's comment has it.
func (v Verification) Markdown() string {
	line := record.VerdictLine(v.Standing(), v.Proof, v.Reason)
	return strings.Join(slices.Concat([]string{line}, v.EvidenceParts(), []string{
		fmt.Sprintf("<sub>Tree `%.12s` against `%.12s`</sub>", v.Tree, v.Base),
	}), "\n\n")
}
