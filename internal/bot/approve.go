package bot

import (
	"context"
	"slices"

	"temper/internal/github"
	"temper/internal/markdown"
)

// approve takes a person's word for work that needs review. It is then ready to merge, and still not verified.
func (j *job) approve(ctx context.Context) (string, error) {
	pull, err := j.repo.Pull(ctx, j.Number)
	if err != nil {
		return "", err
	}
	head := pull.GetHead().GetSHA()
	runs, err := j.repo.CheckRuns(ctx, head)
	at := slices.IndexFunc(runs, func(run *github.CheckRun) bool {
		return run.GetName() == checkName && j.is(run.GetApp().GetSlug()+"[bot]")
	})
	if err != nil || at < 0 || failed(runs[at].GetConclusion()) || runs[at].GetConclusion() == "success" && !pull.GetDraft() {
		return "Nothing here is waiting for approval.", err
	} else if runs[at].GetCompletedAt().After(j.At) && runs[at].GetExternalID() != j.id {
		return "The pull request has changed since you approved it. Read it, and approve again.", nil
	}
	if run := runs[at]; run.GetConclusion() == needsReview {
		// The task's record is only kept in step, where it is here and needs review. What counts on GitHub is the check run.
		if beside, err := j.app.Beside(ctx, j.Clones, j.watch); err == nil {
			_, _ = beside.Approve(ctx, run.GetExternalID())
		}
		err = j.postCheck(ctx, github.Result{
			Name: checkName, Commit: head, ID: j.id, Conclusion: "neutral", Title: "Approved by " + j.Sender + ", not verified", Summary: run.GetOutput().GetSummary(),
		})
	}
	if err == nil && pull.GetDraft() {
		err = j.repo.MarkReady(ctx, pull)
	}
	return "Approved by " + markdown.Code(j.Sender) + " at " + head + ", and ready for review.", err
}
