package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"temper/internal/app/record"
	"temper/internal/bot/clone"
	"temper/internal/bot/command"
	"temper/internal/bot/issuetree"
	"temper/internal/bot/marker"
	"temper/internal/bot/prompt"
	"temper/internal/bot/pulltext"
	"temper/internal/forge"
	"temper/internal/task"
)

// solve turns an issue into a pull request.
func (j *commandJob) solve(ctx context.Context) (Outcome, error) {
	branch, err := j.prepare(ctx)
	if err != nil {
		return Outcome{}, err
	}
	if j.Start == "" {
		if outcome, err := j.chooseStart(ctx, branch); err != nil || outcome.Result != "" {
			return outcome, err
		}
	}
	r, err := j.runSolve(ctx)
	switch {
	case err != nil:
		return Outcome{}, err
	case r.Status.HasResult() && !r.Changed:
		return unchanged(r), nil
	case !r.Status.HasResult() && r.RunReceipt == nil:
		return j.pushToOwnBranch(ctx, j.stuck(r), j.Title)
	}
	outcome := Outcome{Result: Done, Task: &r}
	if !r.Status.HasResult() {
		outcome, err = j.pushUnlandedSteps(ctx, r)
		if err != nil || !r.Changed {
			return outcome, err
		}
	}
	return j.propose(ctx, outcome)
}

func (j *commandJob) runSolve(ctx context.Context) (record.Receipt, error) {
	if j.Resumes != nil {
		return j.resumeTask(ctx, j.Text)
	}
	request, top := j.work, j.IssueTree.Issues[0]
	request.Goal, request.Steps = top.Title, j.IssueTree.Steps()
	if request.Steps == nil {
		request.Goal = top.Goal + "\n\n" + prompt.Render("describe", prompt.Data{Template: j.pullTemplate(ctx)})
	}
	return j.runAttached(ctx, "solve", request)
}

// chooseStart chooses the task that goes on or the commit to start from, unless there is a reason not to start.
func (j *commandJob) chooseStart(ctx context.Context, defaultBranch string) (Outcome, error) {
	var requests errgroup.Group
	var current forge.Issue
	var earlier marker.Legacy
	var pulls []forge.Pull
	var start string
	requests.Go(func() (err error) {
		current, err = j.repo.Issue(ctx, j.Number)
		if err == nil && j.Text != "" {
			earlier, err = j.lastLegacy(ctx)
		}
		return err
	})
	requests.Go(func() (err error) {
		pulls, err = j.repo.OpenPulls(ctx, "")
		return err
	})
	requests.Go(func() (err error) {
		j.Base, start, err = j.fetchBase(ctx, defaultBranch)
		return err
	})
	if err := requests.Wait(); err != nil {
		return Outcome{}, err
	}
	open := slices.IndexFunc(pulls, func(pull forge.Pull) bool {
		return j.isFor(pull, j.Number) || slices.Contains(j.closedBy(pull), j.Number)
	})
	switch {
	case current.Closed:
		return Outcome{Result: Nothing, Summary: "The issue is closed."}, nil
	case j.resume(ctx, earlier):
	case open >= 0:
		return j.passToPull(ctx, pulls[open])
	case j.Step != "":
		return Outcome{}, task.Invalid("The work that has asked is no longer here. Have this issue solved again.", "")
	default:
		j.Start = start
	}
	return Outcome{}, j.save()
}

// fetchBase returns the branch that an issue's work is meant for, and its commit.
func (j *commandJob) fetchBase(ctx context.Context, defaultBranch string) (branch, commit string, _ error) {
	at, err := j.projectAt(ctx, j.Settings)
	if err != nil {
		return "", "", err
	}
	branch, commit = cmp.Or(at.Settings.GitHub.BaseBranch, defaultBranch), j.Settings
	if branch != defaultBranch {
		commit, err = j.clone.Fetch(ctx, "heads/"+branch)
	}
	return branch, commit, err
}

// isFor reports whether a pull request is from one of the branches that the bot names after an issue.
func (j *commandJob) isFor(pull forge.Pull, number int) bool {
	first := j.branchName(number, 1)
	return !pull.Forked && (pull.Head == first || strings.HasPrefix(pull.Head, first+"-"))
}

// passToPull makes what was said on an issue a follow-up to the pull request that has its work.
func (j *commandJob) passToPull(ctx context.Context, pull forge.Pull) (Outcome, error) {
	if j.Text == "" || j.queue == nil {
		const summary = "A pull request is open already. Have that one revised, or close it and ask again."
		return Outcome{Result: Nothing, Summary: summary, URL: pull.URL}, nil
	}
	c := j.On(pull, command.Revise)
	c.Text = j.Text
	return Outcome{Result: Done, Summary: "It goes on in the pull request:", URL: pull.URL}, j.store(ctx, j.id, c)
}

// pushUnlandedSteps pushes the work of each sub-issue that has not landed to a branch of its own.
func (j *commandJob) pushUnlandedSteps(ctx context.Context, r record.Receipt) (Outcome, error) {
	outcome := j.stuck(r)
	for _, step := range r.Tasks {
		if step.Landed || !step.Changed {
			continue
		}
		number := issuetree.IssueOf(step)
		p, err := j.publish(ctx, step, number, strings.TrimPrefix(step.Name, fmt.Sprintf("#%d ", number)))
		switch {
		case errors.As(err, new(clone.Refusal)):
			const notPushed = " The work on #%d could not be pushed; `temper diff %s` prints it."
			outcome.Summary += fmt.Sprintf(notPushed, number, step.TaskID)
		case err != nil:
			return outcome, err
		default:
			outcome.Summary += fmt.Sprintf(" The work on #%d is on the branch `%s`.", number, p.Branch)
		}
	}
	return outcome, nil
}

// propose pushes the work and opens its pull request, which is a draft unless the work is verified.
func (j *commandJob) propose(ctx context.Context, o Outcome) (Outcome, error) {
	r := *o.Task
	if earlier := j.Resumes; earlier != nil && earlier.Branch != "" && j.Pushes[newBranchKey(r.TaskID)].Commit == "" {
		if pull, err := j.repo.PullFrom(ctx, earlier.Branch); err != nil {
			return o, err
		} else if pull.IsOpen() {
			return j.extend(ctx, pull, o)
		}
	}
	title, opening := j.describe(ctx, r)
	if o.Result == Stuck {
		title += pulltext.Partial
	}
	p, err := j.publish(ctx, r, j.Number, title)
	if why, refused := errors.AsType[clone.Refusal](err); refused {
		return j.withPatch(ctx, Outcome{Result: Stuck, Details: r.Markdown(), Task: &r}, string(why))
	}
	if err == nil {
		err = j.judgeOnBase(ctx, p.Commit, j.Base, &r)
	}
	if err == nil {
		err = j.postVerdict(ctx, j.Base)
	}
	if err != nil {
		return o, err
	}
	isVerified := j.Check.Conclusion == forge.Success
	pull, err := j.repo.PullFrom(ctx, p.Branch)
	// A closed pull request from a branch of this name that has been deleted since is not this job's.
	if err == nil && !pull.IsOpen() && !j.isOwnPost(pull.Author, pull.Body) {
		body := strings.TrimSpace(opening+"\n\n"+pulltext.Closing(j.IssueTree, r)) +
			"\n\n" + pulltext.Evidence(*j.Check)
		pull, err = j.repo.OpenPull(ctx, forge.Proposal{
			Title: title, Body: j.withMarker(body, marker.Legacy{State: marker.Done, Task: r.TaskID}.Facts()...),
			Head: p.Branch, Base: j.Base, Draft: !isVerified,
		})
	}
	if err == nil {
		err = j.requestReviews(ctx, pull)
	}
	if err == nil {
		err = j.keepUp(ctx, pull)
	}
	what := "Opened a draft pull request, as the work is not verified:"
	if isVerified {
		what = "Opened a pull request, verified:"
	}
	o.Summary, o.URL = strings.TrimSpace(o.Summary+" "+what), pull.URL
	return o, err
}

// extend adds to the pull request that has some of a run's steps those that have landed since.
func (j *commandJob) extend(ctx context.Context, pull forge.Pull, o Outcome) (Outcome, error) {
	o, err := j.addToPull(ctx, pull, o, j.Resumes.Tree)
	if err != nil || j.pushed[o.Task.TaskID] != pull.Head {
		return o, err
	}
	pull, err = j.repo.Pull(ctx, pull.Number)
	if err != nil {
		return o, err
	}
	pull.Body = pulltext.WithClosing(pull.Body, pulltext.Closing(j.IssueTree, *o.Task))
	if o.Result == Done {
		pull.Title = strings.TrimSuffix(pull.Title, pulltext.Partial)
	}
	o.URL, err = pull.URL, j.repo.EditPull(ctx, pull)
	if err == nil && o.Result == Done && pull.Draft && j.Check.Conclusion == forge.Success {
		err = j.repo.SetDraft(ctx, pull, false)
	}
	return o, err
}

// requestReviews asks the reviewers of the settings, or else whoever has asked for the work.
func (j *commandJob) requestReviews(ctx context.Context, pull forge.Pull) error {
	at, err := j.projectAt(ctx, j.Settings)
	if err != nil {
		return err
	}
	reviewers := at.Settings.GitHub.Reviewers
	if reviewers == nil {
		reviewers = []string{j.Sender}
	}
	for _, reviewer := range reviewers {
		reviewer = strings.TrimPrefix(reviewer, "@")
		if reviewer == "" || j.isBot(reviewer) {
			continue
		}
		if err := j.repo.RequestReview(ctx, pull.Number, reviewer); errors.Is(err, forge.ErrTemporary) {
			return err
		} else if err != nil {
			j.notice(err.Error())
		}
	}
	return nil
}
