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
	request, top := j.work, j.IssueTree.Issues[0]
	request.Goal, request.Steps = top.Goal, j.IssueTree.steps()
	if request.Steps != nil {
		request.Goal = top.Title
	}
	r, err := j.runTask(ctx, "solve", request)
	switch {
	case err != nil:
		return Outcome{}, err
	case r.Status.HasResult() && !r.Changed:
		return unchanged(r), nil
	case !r.Status.HasResult() && r.RunReceipt == nil:
		return j.pushToOwnBranch(ctx, stuck(r), top.Title)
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

// chooseStart chooses the commit that the work starts from, unless there is a reason not to start.
func (j *commandJob) chooseStart(ctx context.Context, defaultBranch string) (outcome Outcome, err error) {
	var requests errgroup.Group
	requests.Go(func() (err error) {
		outcome, err = j.solvedAlready(ctx)
		return err
	})
	start := j.Settings
	requests.Go(func() (err error) {
		j.Base, err = j.baseBranch(ctx, defaultBranch)
		if err == nil && j.Base != defaultBranch {
			start, err = j.clone.fetch(ctx, "heads/"+j.Base)
		}
		return err
	})
	if err := requests.Wait(); err != nil {
		return Outcome{}, err
	}
	if outcome.Result == "" {
		j.Start = start
	}
	return outcome, j.save()
}

func (j *commandJob) baseBranch(ctx context.Context, defaultBranch string) (string, error) {
	at, err := j.projectAt(ctx, j.Settings)
	if err != nil {
		return "", err
	}
	return cmp.Or(at.Settings.GitHub.BaseBranch, defaultBranch), nil
}

// solvedAlready returns an outcome if the issue is closed, or has an open pull request of the bot's.
func (j *commandJob) solvedAlready(ctx context.Context) (Outcome, error) {
	if issue, err := j.repo.Issue(ctx, j.Number); err != nil || issue.Closed {
		return Outcome{Result: Nothing, Summary: "The issue is closed."}, err
	}
	first := j.branchName(j.Number, 1)
	tips, err := j.clone.branches(ctx, first)
	for name := range tips {
		if name != first && !strings.HasPrefix(name, first+"-") {
			continue
		}
		if pull, err := j.repo.PullFrom(ctx, name); err != nil || pull.IsOpen() {
			const summary = "A pull request is open already. Have that one revised, or close it and ask again."
			return Outcome{Result: Nothing, Summary: summary, URL: pull.URL}, err
		}
	}
	return Outcome{}, err
}

// pushUnlandedSteps pushes the work of each sub-issue that has not landed to a branch of its own.
func (j *commandJob) pushUnlandedSteps(ctx context.Context, r record.Receipt) (Outcome, error) {
	outcome := stuck(r)
	for i, leaf := range j.IssueTree.leaves(j.Number) {
		step := r.Tasks[i]
		if step.Landed || !step.Changed {
			continue
		}
		p, err := j.publish(ctx, step, leaf.Number, leaf.Title)
		switch {
		case errors.As(err, new(pushRefusal)):
			const notPushed = " The work on #%d could not be pushed; `temper diff %s` prints it."
			outcome.Summary += fmt.Sprintf(notPushed, leaf.Number, step.TaskID)
		case err != nil:
			return outcome, err
		default:
			outcome.Summary += fmt.Sprintf(" The work on #%d is on the branch `%s`.", leaf.Number, p.Branch)
		}
	}
	return outcome, nil
}

// propose pushes the work and opens its pull request, which is a draft unless the work is verified.
func (j *commandJob) propose(ctx context.Context, o Outcome) (Outcome, error) {
	r, title := *o.Task, j.IssueTree.Issues[0].Title
	done := map[int]bool{}
	for i, leaf := range j.IssueTree.leaves(j.Number) {
		done[leaf.Number] = r.RunReceipt == nil || r.Tasks[i].Landed
	}
	if o.Result == Stuck {
		title += " (partial)"
	}
	p, err := j.publish(ctx, r, j.Number, title)
	if why, refused := errors.AsType[pushRefusal](err); refused {
		return j.withPatch(ctx, Outcome{Result: Stuck, Details: r.Markdown(), Task: &r}, string(why))
	}
	if err != nil {
		return o, err
	}
	check := checkOf(r.Verified, r.Status == task.NeedsReview, r.Status.Done(), r.Reason, r.Markdown())
	check.Commit, check.ID = p.Commit, r.TaskID
	if err := j.postCheck(ctx, check); err != nil {
		return o, err
	}
	pull, err := j.repo.PullFrom(ctx, p.Branch)
	// A closed pull request from a branch of this name that has been deleted since is not this job's.
	if err == nil && !pull.IsOpen() && !j.isOwnPost(pull.Author, pull.Body) {
		var closes []string
		closed := j.IssueTree.completed(done)
		for _, number := range closed {
			closes = append(closes, fmt.Sprintf("Closes #%d", number))
		}
		if !slices.Contains(closed, j.Number) {
			closes = append(closes, fmt.Sprintf("Part of #%d", j.Number))
		}
		body := strings.Join(closes, "\n") + "\n\n" + p.Commit + ": " + r.Markdown()
		pull, err = j.repo.OpenPull(ctx, forge.Proposal{
			Title: j.safeTitle(title), Body: j.withMarker(body), Head: p.Branch, Base: j.Base, Draft: !r.Verified,
		})
	}
	what := "Opened a draft pull request, as the work is not verified:"
	if r.Verified {
		what = "Opened a pull request, verified:"
	}
	o.Summary, o.URL = strings.TrimSpace(o.Summary+" "+what), pull.URL
	return o, err
}
