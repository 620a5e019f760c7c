package bot

import (
	"context"
	"slices"

	"temper/internal/forge"
	"temper/internal/markdown"
)

// approve takes a person's word for work that needs review. It is then ready to merge, and still not verified.
func (j *job) approve(ctx context.Context) (string, error) {
	pull, err := j.repo.Pull(ctx, j.Number)
	if err != nil {
		return "", err
	}
	head := pull.Commit
	runs, err := j.repo.Checks(ctx, head)
	at := slices.IndexFunc(runs, func(run forge.Check) bool {
		return run.Name == checkName && j.is(run.Author)
	})
	if err != nil || at < 0 || runs[at].Conclusion == forge.Failure || runs[at].Conclusion == "success" && !pull.Draft {
		return "Nothing here is waiting for approval.", err
	} else if runs[at].Completed.After(j.At) && runs[at].ID != j.id {
		return "The pull request has changed since you approved it. Read it, and approve again.", nil
	}
	if run := runs[at]; run.Conclusion == forge.NeedsReview {
		// The task's record is only kept in step, where it is here and needs review. What counts on GitHub is the check run.
		if beside, err := j.app.Beside(ctx, j.Clones, j.watch); err == nil {
			_, _ = beside.Approve(ctx, run.ID)
		}
		err = j.postCheck(ctx, forge.CheckResult{
			Name: checkName, Commit: head, ID: j.id, Conclusion: "neutral", Title: "Approved by " + j.Sender + ", not verified", Summary: run.Summary,
		})
	}
	if err == nil && pull.Draft {
		err = j.repo.SetDraft(ctx, pull, false)
	}
	return "Approved by " + markdown.Code(j.Sender) + " at " + head + ", and ready for review.", err
}
