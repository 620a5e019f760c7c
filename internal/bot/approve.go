package bot

import (
	"context"
	"slices"

	"temper/internal/app/tasks"
	"temper/internal/forge"
	"temper/internal/markdown"
)

// approve accepts a person's approval of work that needs review. It is then ready to merge, and still not verified.
func (in intake) approve(ctx context.Context) (reply string, _ error) {
	j := in.commandJob
	pull, err := j.repo.Pull(ctx, j.Number)
	if err != nil {
		return "", err
	}
	checks, err := j.repo.Checks(ctx, pull.Commit)
	if err != nil {
		return "", err
	}
	at := slices.IndexFunc(checks, func(c forge.Check) bool { return c.Name == checkName && j.isBot(c.Author) })
	if at < 0 || checks[at].Conclusion == forge.Failure || checks[at].Conclusion == forge.Success && !pull.Draft {
		return "Nothing here is waiting for approval.", nil
	}
	run := checks[at]
	if run.Completed.After(j.At) && run.ID != j.id {
		return "The pull request has changed since you approved it. Read it, and approve again.", nil
	}
	if run.Conclusion == forge.NeedsReview {
		// What counts on the forge is the check. The task is approved too, if this machine has it.
		caller := j.user.Unattended(j.watch)
		caller.Dir = j.Clones
		if u, err := j.user.For(ctx, caller); err == nil {
			_, _ = tasks.Approve(ctx, u, run.ID)
		}
		err = j.postCheck(ctx, forge.CheckResult{
			Name: checkName, Commit: pull.Commit, ID: j.id, Conclusion: forge.Neutral,
			Title: "Approved by " + j.Sender + ", not verified", Summary: run.Summary,
		})
	}
	if err == nil && pull.Draft {
		err = j.repo.SetDraft(ctx, pull, false)
	}
	return "Approved by " + markdown.Code(j.Sender) + " at " + pull.Commit + ", and ready for review.", err
}
