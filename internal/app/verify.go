package app

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"temper/internal/git"
	"temper/internal/task"
	"temper/internal/workspace"
)

// An Audit asks the judge about a change that no task made.
type Audit struct {
	Checking
	// Ref is the commit to judge. Empty means the files as they are now.
	Ref string
	// Base is what the change is measured from. Empty means the default branch.
	Base string
}

// Standing is the judge's answer to an Audit.
type Standing string

// The standings.
const (
	StandingVerified Standing = "verified"
	// StandingAccepted is a change that only the user's own leniency lets through.
	StandingAccepted Standing = "accepted"
	StandingReview   Standing = "needs_review"
	StandingFailed   Standing = "failed"
	// StandingUnverified is a change that nothing tested.
	StandingUnverified Standing = "unverified"
)

// A Verification is the receipt of an Audit.
type Verification struct {
	Status   Standing   `json:"status"`
	Verified bool       `json:"verified"`
	Proof    task.Proof `json:"proof"`
	Reason   string     `json:"reason,omitempty"`
	Base     string     `json:"base"`
	Tree     string     `json:"tree"`
	Evidence
}

// Verify judges a commit or the working tree. Settings come from the base, so a change cannot choose its own checks.
func (a *App) Verify(ctx context.Context, audit Audit) (Verification, error) {
	if err := a.open(ctx); err != nil {
		return Verification{}, err
	}
	if !a.project.InGit {
		return Verification{}, task.Invalid("this folder is not in a git repository, so there is no base to judge against", "")
	}
	if err := a.project.Attach(ctx); err != nil {
		return Verification{}, err
	}
	o, tree, err := a.sides(ctx, audit)
	if err != nil {
		return Verification{}, err
	}
	if err := a.configure(ctx, sourceOf(a.project.Repo.Files(ctx, string(o.Base))), false); err != nil {
		return Verification{}, err
	}
	spec, err := audit.spec(a.loaded.Settings)
	if err != nil {
		return Verification{}, err
	}
	if err := a.confine(ctx, &spec, audit.Checking, o.Base); err != nil {
		return Verification{}, err
	}
	files := a.locate(ctx, a.project, &o)
	if len(spec.Verify.Checks) == 0 {
		spec.Verify.Checks = files.Checks()
	}
	if err := files.Files.Err(); err != nil {
		return Verification{}, err
	}
	a.learnSecrets(a.project, o.Dir, spec.Workspace.Copy)
	a.notifyAll(a.loaded.Notices)
	verdict, err := a.hear(ctx, a.project, o, spec, tree, func(event task.Event) {
		event.Text = a.Mask(event.Text)
		a.Watch(event)
	})
	if err != nil {
		return Verification{}, err
	}
	verdict = asItStands(verdict, tree)
	v := Verification{
		Status: standing(verdict, spec.Verify), Verified: verdict.Verified(), Proof: verdict.Proof, Reason: verdict.Reason,
		Base: o.Head, Tree: string(tree), Evidence: evidence(&verdict),
	}
	if tree == o.Base {
		v.Notes = append(v.Notes, "nothing differs from the base; name an earlier one with --base")
	}
	v.TestDiff = a.testDiff(ctx, a.project, o.Base, &verdict)
	return v, nil
}

// hear judges a tree with no agent at work.
func (a *App) hear(ctx context.Context, project *workspace.Project, o task.Origin, spec task.Spec, tree task.Snapshot, report func(task.Event)) (task.Verdict, error) {
	judges := &panel{App: a, project: project, origin: o, spec: spec, report: report}
	defer judges.close()
	if err := judges.Prepare(ctx); err != nil {
		return task.Verdict{}, err
	}
	return judges.Judge(ctx, tree)
}

// asItStands returns the verdict on a tree that cannot be replaced by what a check made of it.
func asItStands(v task.Verdict, tree task.Snapshot) task.Verdict {
	if v.Tree != tree && v.Outcome == task.Pass {
		v.Outcome, v.Reason = task.Review, "passes only after a check has rewritten tracked files"
	}
	v.Tree = tree
	return v
}

func standing(v task.Verdict, rules task.VerifySpec) Standing {
	switch {
	case v.Verified():
		return StandingVerified
	case v.Outcome == task.Pass:
		return StandingUnverified
	case v.Outcome == task.Fail:
		return StandingFailed
	case rules.Excuses(&v):
		return StandingAccepted
	case v.Outcome == task.OldFailures:
		return StandingFailed
	default:
		return StandingReview
	}
}

// sides returns the base, where the change forked from it, and the tree to judge.
func (a *App) sides(ctx context.Context, audit Audit) (task.Origin, task.Snapshot, error) {
	repo := a.project.Repo
	o := task.Origin{Root: a.project.Root, From: a.project.From}
	tip, err := a.commitOf(ctx, audit.Ref, "HEAD")
	if err != nil {
		return o, "", err
	}
	base, err := a.commitOf(ctx, audit.Base, "origin/HEAD", "main", "master", "origin/main", "origin/master", "HEAD")
	if err != nil {
		return o, "", err
	}
	if base != "" && tip != "" {
		// A shallow clone may not reach back to the fork.
		if o.Head, err = repo.Run(ctx, "merge-base", base, tip); err != nil && !git.Exited(err, 1) {
			return o, "", err
		}
	}
	o.Head = cmp.Or(o.Head, base)
	baseTree, err := repo.TreeOf(ctx, o.Head)
	if o.Base = task.Snapshot(baseTree); err != nil {
		return o, "", err
	}
	if audit.Ref == "" {
		tree, err := a.project.SnapshotNoting(ctx, a.notify)
		return o, tree, err
	}
	tree, err := repo.TreeOf(ctx, tip)
	return o, task.Snapshot(tree), err
}

// commitOf resolves the revision that the user named, or else the first of the usual ones that exists.
func (a *App) commitOf(ctx context.Context, named string, usual ...string) (string, error) {
	if named != "" {
		usual = []string{named}
	}
	for _, revision := range usual {
		if commit, err := a.project.Repo.Resolve(ctx, revision+"^{commit}"); err != nil || commit != "" {
			return commit, err
		}
	}
	if named == "" {
		return "", nil
	}
	return "", task.Invalid(fmt.Sprintf("%q is not a commit, branch or tag here", named), "fetch it first; in CI, check out with full history")
}

func sourceOf(files *git.Files) func(string) (io.ReadCloser, error) {
	return func(name string) (io.ReadCloser, error) {
		isFile := files.Stat(name).IsFile()
		if err := files.Err(); err != nil {
			return nil, err
		}
		if !isFile {
			return nil, fs.ErrNotExist
		}
		return io.NopCloser(strings.NewReader(files.Read(name))), files.Err()
	}
}
