package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/forge"
	"temper/internal/git"
	"temper/internal/markdown"
	"temper/internal/task"
)

// A pull request's verdict is about the tree that merging it would give, so it holds for one commit of its base.

// checkName is that of the bot's check.
const checkName = "Temper"

// checkID returns the ID of a check that a task or a job has made, on a commit of the base.
func checkID(maker, base string) string { return maker + "@" + base }

// isOn reports whether a check is a verdict for this commit of the base.
func isOn(check forge.CheckResult, base string) bool {
	return check.Conclusion != "" && strings.HasSuffix(check.ID, "@"+base)
}

// checkOf returns the check for a verdict. Only verified work passes.
func checkOf(standing task.Standing, reason, summary string) forge.CheckResult {
	if standing.Status.Done() {
		standing.Status = task.Completed
	}
	label := task.Standing{Status: standing.Status, Verified: standing.Verified}.Label()
	result := forge.CheckResult{
		Name: checkName, Conclusion: forge.Success, Title: strings.ToUpper(label[:1]) + label[1:],
		Summary: task.Clip(summary, forge.MaxBody),
	}
	if standing.Verified {
		return result
	}
	result.Conclusion = forge.Failure
	if standing.Status.HasResult() {
		result.Conclusion = forge.NeedsReview
	}
	result.Title = strings.TrimSuffix(result.Title+": "+task.Headline(reason, 200), ": ")
	return result
}

// staleCheck returns the check for a commit whose verdict is not known, as its base has moved.
func staleCheck(commit, base string) forge.CheckResult {
	const title = "Not judged on today's base yet"
	return forge.CheckResult{
		Name: checkName, Commit: commit, ID: checkID("stale", base), Title: title, Summary: "**" + title + ".**",
	}
}

// mergeTrees returns the tree of two commits merged, or a *git.Conflict.
func mergeTrees(ctx context.Context, repo git.Repo, ours, theirs string) (string, error) {
	fork, err := repo.Run(ctx, "merge-base", ours, theirs)
	if err != nil {
		return "", fmt.Errorf("find where the branch has forked: %w", err)
	}
	trees, err := repo.TreesOf(ctx, fork, ours, theirs)
	if err != nil {
		return "", err
	}
	return repo.Merge(ctx, trees[0], trees[1], trees[2])
}

// judgeOnBase gives the job the check for a commit, merged with what its base branch has now.
func (j *commandJob) judgeOnBase(ctx context.Context, commit, branch string, r *record.Receipt) error {
	base, err := j.clone.Fetch(ctx, "heads/"+branch)
	if err != nil {
		return err
	}
	check, err := j.judge(ctx, commit, base, r)
	check.Commit, check.ID = commit, checkID(j.id, base)
	if r != nil {
		check.ID = checkID(r.TaskID, base)
	}
	if err == nil {
		j.Check = &check
	}
	return err
}

// judge returns the check for a commit merged with another. A receipt, if there is one, may be about just that tree.
// It judges the whole change, or a test that an earlier commit has weakened would pass as verified.
func (j *commandJob) judge(ctx context.Context, commit, base string, r *record.Receipt) (forge.CheckResult, error) {
	at, err := j.openAt(ctx, commit)
	if err != nil {
		return forge.CheckResult{}, err
	}
	tree, err := mergeTrees(ctx, at.Checkout.Repo, base, commit)
	if conflict, ok := errors.AsType[*git.Conflict](err); ok {
		reason := "merged with its base, there is a " + conflict.Error()
		standing := coding.Verification{Status: coding.VerifyFailed}.Standing()
		return checkOf(standing, reason, record.VerdictLine(standing, task.ProofNone, reason)), nil
	}
	if err != nil {
		return forge.CheckResult{}, err
	}
	if r != nil && (r.Base == base && r.Tree == tree || !r.Status.HasResult()) {
		evidence := *r
		evidence.Output = "" // The pull request or the status comment has that.
		return checkOf(r.Standing(), r.Reason, evidence.Markdown()), nil
	}
	merged, err := at.Checkout.Repo.Wrap(ctx, tree, base, commit)
	if err == nil {
		err = j.complete(ctx, base, commit)
	}
	if err != nil {
		return forge.CheckResult{}, err
	}
	v, err := coding.Verify(ctx, at, coding.VerifyRequest{CheckOptions: j.work.CheckOptions, Ref: merged, Base: base})
	if ctx.Err() != nil {
		return forge.CheckResult{}, context.Cause(ctx)
	} else if err != nil {
		// Judging can fail, for example where the checks cannot run at all without this pull request.
		v = coding.Verification{Status: coding.VerifyUnverified, Reason: at.Mask(err.Error()), Base: base, Tree: tree}
	}
	return checkOf(v.Standing(), v.Reason, v.Markdown()), nil
}

// postVerdict posts the job's check. If the base branch has moved since, that becomes a stale one.
func (j *commandJob) postVerdict(ctx context.Context, branch string) error {
	base, err := j.clone.Fetch(ctx, "heads/"+branch)
	if err != nil {
		return err
	}
	if !isOn(*j.Check, base) {
		j.Check = new(staleCheck(j.Check.Commit, base))
	}
	return j.postCheck(ctx, *j.Check)
}

// postCheck posts a check result, unless the token may not, as a person's may not.
func (j *commandJob) postCheck(ctx context.Context, result forge.CheckResult) error {
	err := j.repo.PostCheck(ctx, result)
	if !errors.Is(err, forge.ErrForbidden) {
		return err
	}
	if j.account != nil {
		j.notice("no check run was posted, as the App lacks the Checks permission")
	}
	return nil
}

// ownCheck returns the bot's latest check on a commit. It has no Name if there is none.
func (j *commandJob) ownCheck(ctx context.Context, commit string) (forge.Check, error) {
	checks, err := j.repo.Checks(ctx, commit)
	checks = slices.DeleteFunc(checks, func(c forge.Check) bool { return c.Name != checkName || !j.isBot(c.Author) })
	return append(checks, forge.Check{})[0], err
}

// verdictSentence says in a status comment how a pull request stands.
func (j *commandJob) verdictSentence() string {
	return "The pull request as a whole: " + markdown.StripInvisible(j.Check.Title) + "."
}
