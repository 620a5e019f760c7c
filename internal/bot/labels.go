package bot

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"temper/internal/forge"
)

// The labels that the bot sets, without their prefix. The others are verbs.
const (
	inProgress = "in-progress"
	stuckLabel = "stuck"
)

func (j *job) createLabels(ctx context.Context) error {
	for _, name := range j.Repos {
		repo, err := j.account.Repo(j.Installation, name)
		if err != nil {
			return err
		}
		for _, label := range [][3]string{
			{string(Solve), "0e8a16", "Have Temper solve this issue"},
			{string(Review), "5319e7", "Have Temper review this pull request"},
			{string(Revise), "fbca04", "Have Temper address the feedback on this pull request"},
			{inProgress, "0075ca", "Temper is at work; remove this label to cancel"},
			{stuckLabel, "d93f0b", "Temper could not finish, and has said why"},
		} {
			// An archived repository takes no labels, and is no reason to leave out the others.
			if err := repo.CreateLabel(ctx, forge.Label{Name: j.Prefix + label[0], Color: label[1], Description: label[2]}); errors.Is(err, forge.ErrTemporary) || ctx.Err() != nil {
				return err
			} else if err != nil {
				j.log.Warn("could not create a label", "in", name, "error", err)
				break
			}
		}
	}
	return nil
}

// labelBegun swaps the label that asked for the job for the one that says that it is under way.
func (j *job) labelBegun(ctx context.Context) error {
	var labelling errgroup.Group
	labelling.Go(func() error { return j.repo.AddLabel(ctx, j.Number, j.Prefix+inProgress) })
	labelling.Go(func() error { return j.repo.RemoveLabel(ctx, j.Number, j.Prefix+stuckLabel) })
	if j.Verb != mend {
		labelling.Go(func() error { return j.repo.RemoveLabel(ctx, j.Number, j.Prefix+string(j.Verb)) })
	}
	return unlessForbidden(labelling.Wait())
}

// unlessForbidden lets a job go on with a token that may comment, and not label.
func unlessForbidden(err error) error {
	if errors.Is(err, forge.ErrForbidden) {
		return nil
	}
	return err
}

func (j *job) labelEnded(ctx context.Context) error {
	if j.Outcome.Result == Stuck {
		if err := j.repo.AddLabel(ctx, j.Number, j.Prefix+stuckLabel); err != nil {
			return err
		}
	}
	jobs, err := j.ahead(ctx)
	if err != nil || slices.ContainsFunc(jobs, func(other *job) bool { return other.id != j.id && other.Status.ID != 0 }) {
		return err
	}
	return j.repo.RemoveLabel(ctx, j.Number, j.Prefix+inProgress)
}
