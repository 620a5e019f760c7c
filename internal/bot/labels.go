package bot

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"temper/internal/bot/command"
	"temper/internal/forge"
)

// maxLabelledAtOnce bounds the repositories of one installation that get their labels at once. A forge limits how
// much may be created in a minute, and the wait would hold up all other jobs. The others get them when first heard of.
const maxLabelledAtOnce = 10

// labelOnFirstSight stores a job that creates the labels of an event's repository, unless that has been done.
func (b *Bot) labelOnFirstSight(ctx context.Context, event forge.Event) error {
	if event.Kind == "" || event.Kind == forge.Installed || !command.IsListed(b.Accounts, event.Repo) {
		return nil
	}
	if _, seen := b.labelled.LoadOrStore(event.Repo, true); seen {
		return nil
	}
	c := command.Command{Verb: command.Install, Installation: event.Installation, Repo: event.Repo}
	c.Repos = []forge.RepoName{event.Repo}
	return b.store(ctx, b.Prefix+event.Repo.String(), c)
}

func (in intake) createLabels(ctx context.Context) error {
	labels := []forge.Label{
		{Name: string(command.Solve), Color: "0e8a16", Description: "Have Temper solve this issue"},
		{Name: string(command.Review), Color: "5319e7", Description: "Have Temper review this pull request"},
		{Name: string(command.Revise), Color: "fbca04", Description: "Have Temper address the feedback here"},
		{Name: command.InProgressLabel, Color: "0075ca", Description: "Temper is at work; remove this label to cancel"},
		{Name: command.StuckLabel, Color: "d93f0b", Description: "Temper could not finish, and has said why"},
	}
	for i := range labels {
		labels[i].Name = in.Prefix + labels[i].Name
	}
	for _, name := range in.Repos[:min(len(in.Repos), maxLabelledAtOnce)] {
		repo, err := in.account.Repo(in.Installation, name)
		if err == nil {
			err = repo.CreateLabels(ctx, labels)
		}
		if errors.Is(err, forge.ErrTemporary) || ctx.Err() != nil {
			return err
		}
		if err != nil {
			// An archived repository takes no labels, and is no reason to leave out the others.
			in.log.Warn("could not create the labels", "in", name, "error", err)
		}
	}
	return nil
}

// labelStarted swaps the label that asked for the job for the one that says that it is under way.
func (j *commandJob) labelStarted(ctx context.Context) error {
	var labelling errgroup.Group
	labelling.Go(func() error { return j.repo.AddLabel(ctx, j.Number, j.Prefix+command.InProgressLabel) })
	labelling.Go(func() error { return j.repo.RemoveLabel(ctx, j.Number, j.Prefix+command.StuckLabel) })
	if j.Allows(j.Verb) {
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
		if err := j.repo.AddLabel(ctx, j.Number, j.Prefix+command.StuckLabel); err != nil {
			return err
		}
	}
	jobs, err := j.laneJobs(ctx, j.Lane())
	isAnnounced := func(other laneJob) bool { return other.id != j.id && other.Status.ID != 0 }
	if err != nil || slices.ContainsFunc(jobs, isAnnounced) {
		return err
	}
	return j.repo.RemoveLabel(ctx, j.Number, j.Prefix+command.InProgressLabel)
}
