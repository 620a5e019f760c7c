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
func (j *job) solve(ctx context.Context) (Outcome, error) {
	branch, err := j.prepare(ctx)
	if err != nil {
		return Outcome{}, err
	}
	if j.Start == "" {
		if outcome, err := j.begin(ctx, branch); err != nil || outcome.Result != "" {
			return outcome, err
		}
	}
	request, top := j.work, j.Assignment.Issues[0]
	if request.Goal, request.Steps = top.Goal, j.Assignment.steps(); request.Steps != nil {
		request.Goal = top.Title
	}
	r, err := j.pursue(ctx, "solve", request)
	switch {
	case err != nil:
		return Outcome{}, err
	case r.Status.Offered() && !r.Changed:
		return unchanged(r), nil
	case !r.Status.Offered() && r.RunReceipt == nil:
		return j.setAside(ctx, stuck(r), top.Title)
	}
	outcome := Outcome{Result: Done, Task: &r}
	if !r.Status.Offered() {
		if outcome, err = j.keepSteps(ctx, r); err != nil || !r.Changed {
			return outcome, err
		}
	}
	return j.propose(ctx, outcome)
}

// begin fixes what the work starts from, unless there is a reason not to start.
func (j *job) begin(ctx context.Context, defaultBranch string) (outcome Outcome, err error) {
	var looking errgroup.Group
	looking.Go(func() (err error) {
		outcome, err = j.solvedAlready(ctx)
		return err
	})
	start := j.Settings
	looking.Go(func() (err error) {
		j.Base, err = j.baseBranch(ctx, defaultBranch)
		if err == nil && j.Base != defaultBranch {
			start, err = j.clone.fetch(ctx, "heads/"+j.Base)
		}
		return err
	})
	if err := looking.Wait(); err != nil {
		return Outcome{}, err
	}
	j.Start = map[bool]string{true: start}[outcome.Result == ""]
	return outcome, j.save()
}

func (j *job) baseBranch(ctx context.Context, defaultBranch string) (string, error) {
	at, err := j.at(ctx, j.Settings)
	if err != nil {
		return "", err
	}
	branch, err := at.BaseBranch(ctx)
	return cmp.Or(branch, defaultBranch), err
}

// solvedAlready returns an outcome if the issue is closed, or has an open pull request of the bot's.
func (j *job) solvedAlready(ctx context.Context) (Outcome, error) {
	if now, err := j.repo.Issue(ctx, j.Number); err != nil || now.Closed {
		return Outcome{Result: Nothing, Summary: "The issue is closed."}, err
	}
	first := j.branchName(j.Number, 1)
	tips, err := j.clone.branches(ctx, first)
	for name := range tips {
		if name != first && !strings.HasPrefix(name, first+"-") {
			continue
		}
		if pull, err := j.repo.PullFrom(ctx, name); err != nil || pull.IsOpen() {
			return Outcome{Result: Nothing, Summary: "A pull request is open already. Have that one revised, or close it and ask again.", URL: pull.URL}, err
		}
	}
	return Outcome{}, err
}

// keepSteps pushes the work of each sub-issue that has not landed to a branch of its own.
func (j *job) keepSteps(ctx context.Context, r record.Receipt) (Outcome, error) {
	outcome := stuck(r)
	for i, leaf := range j.Assignment.leaves(j.Number) {
		if step := r.Tasks[i]; !step.Landed && step.Changed {
			p, err := j.publish(ctx, step, leaf.Number, leaf.Title)
			if errors.As(err, new(refusal)) {
				outcome.Summary += fmt.Sprintf(" The work on #%d could not be pushed; `temper diff %s` prints it.", leaf.Number, step.TaskID)
			} else if outcome.Summary += fmt.Sprintf(" The work on #%d is on the branch `%s`.", leaf.Number, p.Branch); err != nil {
				return outcome, err
			}
		}
	}
	return outcome, nil
}

// propose pushes the work and opens its pull request, which is a draft unless the work is verified.
func (j *job) propose(ctx context.Context, o Outcome) (Outcome, error) {
	r, title := *o.Task, j.Assignment.Issues[0].Title
	done := map[int]bool{}
	for i, leaf := range j.Assignment.leaves(j.Number) {
		done[leaf.Number] = r.RunReceipt == nil || r.Tasks[i].Landed
	}
	if o.Result == Stuck {
		title += " (partial)"
	}
	p, err := j.publish(ctx, r, j.Number, title)
	if why, refused := errors.AsType[refusal](err); refused {
		return j.withPatch(ctx, Outcome{Result: Stuck, Details: r.Markdown(), Task: &r}, j.refused(why))
	} else if err != nil {
		return o, err
	}
	check := checkOf(r.Verified, r.Status == task.NeedsReview, r.Status.Done(), r.Reason, r.Markdown())
	check.Commit, check.ID = p.Commit, r.TaskID
	if err := j.postCheck(ctx, check); err != nil {
		return o, err
	}
	pull, err := j.repo.PullFrom(ctx, p.Branch)
	// A closed one from a branch of this name that has been deleted since is not this job's.
	if err == nil && !pull.IsOpen() && !j.wrote(pull.Author, pull.Body) {
		var closes []string
		closed := j.Assignment.closed(done)
		for _, number := range closed {
			closes = append(closes, fmt.Sprintf("Closes #%d", number))
		}
		if !slices.Contains(closed, j.Number) {
			closes = append(closes, fmt.Sprintf("Part of #%d", j.Number))
		}
		pull, err = j.repo.OpenPull(ctx, forge.Proposal{
			Title: j.headline(title), Body: j.marked(strings.Join(closes, "\n") + "\n\n" + p.Commit + ": " + r.Markdown()), Head: p.Branch, Base: j.Base, Draft: !r.Verified,
		})
	}
	what := "Opened a draft pull request, as the work is not verified:"
	if r.Verified {
		what = "Opened a pull request, verified:"
	}
	o.Summary, o.URL = strings.TrimSpace(o.Summary+" "+what), pull.URL
	return o, err
}
