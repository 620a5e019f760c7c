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

func (in intake) createLabels(ctx context.Context) error {
	labels := []forge.Label{
		{Name: string(Solve), Color: "0e8a16", Description: "Have Temper solve this issue"},
		{Name: string(Review), Color: "5319e7", Description: "Have Temper review this pull request"},
		{Name: string(Revise), Color: "fbca04", Description: "Have Temper address the feedback on this pull request"},
		{Name: inProgress, Color: "0075ca", Description: "Temper is at work; remove this label to cancel"},
		{Name: stuckLabel, Color: "d93f0b", Description: "Temper could not finish, and has said why"},
	}
	for _, name := range in.Repos {
		repo, err := in.account.Repo(in.Installation, name)
		if err != nil {
			return err
		}
		for _, label := range labels {
			label.Name = in.Prefix + label.Name
			err := repo.CreateLabel(ctx, label)
			if errors.Is(err, forge.ErrTemporary) || ctx.Err() != nil {
				return err
			}
			if err != nil {
				// An archived repository takes no labels, and is no reason to leave out the others.
				in.log.Warn("could not create a label", "in", name, "error", err)
				break
			}
		}
	}
	return nil
}

// labelStarted swaps the label that asked for the job for the one that says that it is under way.
func (j *commandJob) labelStarted(ctx context.Context) error {
	var labelling errgroup.Group
	labelling.Go(func() error { return j.repo.AddLabel(ctx, j.Number, j.Prefix+inProgress) })
	labelling.Go(func() error { return j.repo.RemoveLabel(ctx, j.Number, j.Prefix+stuckLabel) })
	if j.Verb != fixCI {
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

// labelEnded leaves the in-progress label on while another job has said that it is queued.
func (j *commandJob) labelEnded(ctx context.Context) error {
	if j.Outcome.Result == Stuck {
		if err := j.repo.AddLabel(ctx, j.Number, j.Prefix+stuckLabel); err != nil {
			return err
		}
	}
	jobs, err := j.laneJobs(ctx)
	isAnnounced := func(other laneJob) bool { return other.id != j.id && other.Status.ID != 0 }
	if err != nil || slices.ContainsFunc(jobs, isAnnounced) {
		return err
	}
	return j.repo.RemoveLabel(ctx, j.Number, j.Prefix+inProgress)
}
