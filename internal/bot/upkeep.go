package bot

import (
	"context"
	"errors"
	"slices"

	"temper/internal/bot/command"
	"temper/internal/bot/prompt"
	"temper/internal/bot/pulltext"
	"temper/internal/forge"
	"temper/internal/git"
)

// maxRenewed is how many pull requests are judged again when their base moves: those that were last changed.
// The others' verdicts stay stale until someone pushes or asks.
const maxRenewed = 20

// isOwn reports whether the bot has opened a pull request.
func (b *Bot) isOwn(pull forge.Pull) bool {
	return b.markerFacts(pull.Author, pull.Body) != nil && !pull.Forked
}

// queueWork adds a work job that this one has found a need for. It adds one at most for each verb and subject.
func (j *commandJob) queueWork(ctx context.Context, c command.Command) error {
	if j.queue == nil {
		return nil
	}
	return j.enqueue(ctx, workKind, deriveID(j.id, string(c.Verb)+" "+c.Subject()), c.Lane(), progress{Command: c})
}

// queueVerify is queueWork for a verify, unless one is waiting that will do the same.
func (j *commandJob) queueVerify(ctx context.Context, c command.Command) error {
	jobs, err := j.laneJobs(ctx, c.Lane())
	if err != nil || !c.IsNew && slices.ContainsFunc(jobs, func(l laneJob) bool {
		return l.Verb == command.Verify && !l.active && !l.cancelled && l.Start == "" && l.Head == c.Head
	}) {
		return err
	}
	return j.queueWork(ctx, c)
}

// renew queues the verify for a pull request that has changed. One that is reopened, or given another base or an
// earlier commit, comes with an old verdict. If mayTakeBack, that does not stand while the verify waits for a worker.
func (in intake) renew(ctx context.Context, mayTakeBack bool) error {
	check, err := in.ownCheck(ctx, in.Head)
	if err == nil && mayTakeBack && !check.Completed.After(in.At) {
		err = in.takeBack(ctx, check, in.id)
	}
	if errors.Is(err, forge.ErrTemporary) {
		return err
	}
	return in.queueVerify(ctx, in.Command)
}

// recheck takes back the verdicts of the pull requests into a branch that has moved, and has them renewed.
func (in intake) recheck(ctx context.Context) error {
	pulls, err := in.repo.OpenPulls(ctx, in.Branch)
	renewed := 0
	for _, pull := range pulls {
		check, err := in.ownCheck(ctx, pull.Commit)
		if err != nil {
			return err
		}
		if check.Name == "" || isOn(check.CheckResult, in.Head) {
			continue
		}
		// The text goes first: a verdict that is posted meanwhile then replaces it, or is taken back and renewed.
		if body := pulltext.TakenBack(pull.Body, pull.Commit); in.isOwn(pull) && body != pull.Body {
			pull.Body = body
			if err := in.repo.EditPull(ctx, pull); errors.Is(err, forge.ErrTemporary) {
				return err
			}
		}
		err = in.takeBack(ctx, check, in.Head)
		renewed++
		if err == nil && renewed <= maxRenewed {
			err = in.queueVerify(ctx, in.Unprompted(pull, command.Verify))
		}
		if err != nil {
			return err
		}
	}
	return err
}

// takeBack makes a check that is for another commit of the base a stale one. A failure may stand.
func (j *commandJob) takeBack(ctx context.Context, check forge.Check, base string) error {
	if check.Conclusion == "" || check.Conclusion == forge.Failure {
		return nil
	}
	return j.postCheck(ctx, staleCheck(check.Commit, base))
}

// verify judges a pull request as merging it would leave its base, and posts that.
func (j *commandJob) verify(ctx context.Context) (Outcome, error) {
	pull, err := j.loadPull(ctx)
	if err != nil || !pull.IsOpen() {
		return pullClosed(), err
	}
	if j.Check == nil {
		if err := j.renewCheck(ctx, pull); err != nil || j.Check == nil {
			return Outcome{Result: Nothing}, err
		}
	}
	if err := j.announce(ctx, pull); err != nil {
		return Outcome{}, err
	}
	return Outcome{Result: Done, Summary: j.verdictSentence(), Details: j.Check.Summary}, nil
}

// renewCheck gives a verify its check, unless none is due. That is stored before it is posted: a later attempt
// would find the posted one up to date, and leave the rest undone.
func (j *commandJob) renewCheck(ctx context.Context, pull forge.Pull) error {
	facts, err := j.earlierFacts(ctx)
	if err != nil {
		return err
	}
	if !j.Unasked {
		err = j.chooseHead(ctx, pull)
	} else if due, failure := j.isDue(ctx, pull, facts); failure != nil || !due {
		return failure
	}
	if err == nil {
		err = j.judgeOnBase(ctx, j.Start, pull.Base, nil)
	}
	if err != nil {
		return err
	}
	// An approval is of the change, and holds for as long as that does not fail.
	if j.Check.Conclusion == forge.NeedsReview && slices.Contains(facts, approvedFact(j.Start)) {
		j.Check.Conclusion, j.Check.Title = forge.Neutral, "Approved, not verified"
	}
	return j.save()
}

// isDue chooses the commit of a verify that nobody has asked for, and reports whether that needs a new verdict.
// It also starts what the settings want for a new pull request.
func (j *commandJob) isDue(ctx context.Context, pull forge.Pull, facts []string) (_ bool, err error) {
	at, err := j.projectAt(ctx, j.Settings)
	if err != nil {
		return false, err
	}
	wanted := at.Settings.GitHub.OnPullRequest
	if j.IsNew && !pull.Draft && slices.Contains(wanted, string(command.Review)) {
		if err := j.store(ctx, j.id, j.On(pull, command.Review)); err != nil {
			return false, err
		}
	}
	isKept := j.isOwn(pull) || slices.Contains(wanted, string(command.Verify)) ||
		slices.Contains(facts, command.Revise.Fact()) || slices.Contains(facts, command.Verify.Fact())
	if !isKept {
		return false, nil
	}
	j.Start, err = j.clone.FetchHead(ctx, pull)
	if err != nil {
		return false, err
	}
	check, err := j.ownCheck(ctx, j.Start)
	if err != nil {
		return false, err
	}
	// A fork's code runs only if someone with write access has pushed it, or has asked for a verdict on it before.
	if pull.Forked && check.Name == "" {
		may, err := j.mayWrite(ctx, j.Sender)
		return may && j.Head == j.Start, err
	}
	base, err := j.clone.Fetch(ctx, "heads/"+pull.Base)
	if err != nil || isOn(check.CheckResult, base) {
		return false, err
	}
	return true, j.takeBack(ctx, check, base)
}

// announce posts the job's check for a pull request, puts it into the text of the bot's own, and queues what is next.
func (j *commandJob) announce(ctx context.Context, pull forge.Pull) error {
	if err := j.postVerdict(ctx, pull.Base); err != nil {
		return err
	}
	if err := j.updateOwnPull(ctx, pull.Number); err != nil {
		return err
	}
	return j.keepUp(ctx, pull)
}

// keepUp queues what a verdict that has just been posted calls for. The base may have moved in that very moment,
// when there was no verdict yet to take back.
func (j *commandJob) keepUp(ctx context.Context, pull forge.Pull) error {
	if j.queue == nil {
		return nil
	}
	base, err := j.clone.Fetch(ctx, "heads/"+pull.Base)
	if err != nil {
		return err
	}
	pull.Commit = j.Check.Commit
	if !isOn(*j.Check, base) {
		if err := j.postCheck(ctx, staleCheck(pull.Commit, base)); err != nil {
			return err
		}
		return j.queueVerify(ctx, j.Unprompted(pull, command.Verify))
	}
	hasBase, err := j.clone.IsAncestor(ctx, base, pull.Commit)
	if err != nil || hasBase || j.Check.Conclusion != forge.Failure || !j.isOwn(pull) {
		return err
	}
	c := j.Unprompted(pull, command.Update)
	c.Text = j.Check.Summary
	return j.queueWork(ctx, c)
}

// collectMisfit makes the feedback for a pull request that conflicts with its base, or that fails only with it.
// It leaves that nil for any other, and where an update of this commit has been tried.
func (j *commandJob) collectMisfit(ctx context.Context) (Outcome, error) {
	none, tried := Outcome{Result: Nothing}, "updated="+j.Head
	pull, err := j.loadPull(ctx)
	if err != nil || !pull.IsOpen() {
		return none, err
	}
	facts, err := j.earlierFacts(ctx)
	if err != nil || slices.Contains(facts, tried) {
		return none, err
	}
	if head, err := j.clone.FetchHead(ctx, pull); err != nil || head != j.Head {
		return none, err
	}
	fork, conflicts, err := j.compareWithBase(ctx, pull, j.Head)
	if err != nil {
		return none, err
	}
	if !conflicts {
		if alone, err := j.judge(ctx, j.Head, fork, nil); err != nil || alone.Conclusion == forge.Failure {
			return none, err
		}
	}
	t := j.promptData()
	t.Base = pull.Base
	j.Feedback = &feedback{Goal: prompt.Render("update", t), Facts: []string{tried}}
	return none, j.save()
}

// compareWithBase returns where a commit has forked from a pull request's base, and whether the two conflict now.
func (j *commandJob) compareWithBase(
	ctx context.Context, pull forge.Pull, commit string,
) (fork string, conflicts bool, _ error) {
	base, err := j.clone.Fetch(ctx, "heads/"+pull.Base)
	if err != nil {
		return "", false, err
	}
	at, err := j.openAt(ctx, commit)
	if err != nil {
		return "", false, err
	}
	_, err = mergeTrees(ctx, at.Checkout.Repo, base, commit)
	conflicts = errors.As(err, new(*git.Conflict))
	if err == nil || conflicts {
		fork, err = j.clone.Run(ctx, "merge-base", base, commit)
	}
	return fork, conflicts, err
}
