package bot

import (
	"context"
	"strings"

	"temper/internal/app/tasks"
	"temper/internal/bot/command"
	"temper/internal/forge"
	"temper/internal/markdown"
)

// approvedFact marks the comment which says that a person has approved a commit.
func approvedFact(commit string) string { return "approved=" + commit }

// approve accepts a person's approval of work that is not verified. It is then ready to merge, and still not verified.
func (in intake) approve(ctx context.Context) (said string, _ error) {
	const nothing = "Nothing here is waiting for approval."
	if !in.IsPull {
		return nothing, nil
	}
	pull, err := in.repo.Pull(ctx, in.Number)
	if err != nil {
		return "", err
	}
	check, err := in.ownCheck(ctx, pull.Commit)
	maker, base, _ := strings.Cut(check.ID, "@")
	switch {
	case err != nil:
		return "", err
	case check.Name == "", check.Conclusion == forge.Failure, check.Conclusion == forge.Success && !pull.Draft:
		return nothing, nil
	case check.Conclusion == "":
		return "It has not been judged on today's base yet. Approve again once it has.", nil
	case check.Completed.After(in.At) && maker != in.id:
		return "The pull request has changed since you approved it. Read it, and approve again.", nil
	case check.Conclusion == forge.NeedsReview:
		// What counts on the forge is the check. The task is approved too, if this machine has it.
		if u, err := in.anyTask(ctx); err == nil {
			u.Person, u.Via = in.Sender, "on the pull request"
			_, _ = tasks.Approve(ctx, u, maker)
		}
		err = in.postCheck(ctx, forge.CheckResult{
			Name: checkName, Commit: pull.Commit, ID: checkID(in.id, base), Conclusion: forge.Neutral,
			Title: "Approved by " + in.Sender + ", not verified", Summary: check.Summary,
		})
	}
	if err == nil && pull.Draft {
		err = in.repo.SetDraft(ctx, pull, false)
	}
	if err == nil {
		said := "Approved by " + markdown.Code(in.Sender) + " at " + pull.Commit + ", and ready for review."
		_, err = in.commentOnce(ctx, said, approvedFact(pull.Commit))
	}
	if err != nil {
		return "", err
	}
	// The base may have moved since the check was read.
	return "", in.queueVerify(ctx, in.Unprompted(pull, command.Verify))
}
