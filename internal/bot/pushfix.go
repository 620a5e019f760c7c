package bot

import (
	"context"
	"errors"
	"fmt"

	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/forge"
	"temper/internal/git"
	"temper/internal/lazy"
	"temper/internal/markdown"
	"temper/internal/task"
)

// loadPull returns the job's pull request, and prepares the clone if that is open.
func (j *commandJob) loadPull(ctx context.Context) (forge.Pull, error) {
	pull, err := j.repo.Pull(ctx, j.Number)
	if err != nil || !pull.IsOpen() {
		return pull, err
	}
	_, err = j.prepare(ctx)
	return pull, err
}

func pullClosed() Outcome { return Outcome{Result: Nothing, Summary: "The pull request is closed."} }

// pushFix has the agent act on the job's feedback, and adds the work to the pull request.
func (j *commandJob) pushFix(ctx context.Context) (Outcome, error) {
	pull, err := j.loadPull(ctx)
	if err != nil || !pull.IsOpen() {
		return pullClosed(), err
	}
	if j.Start == "" {
		j.Start, err = j.clone.fetchHead(ctx, pull)
		if err != nil {
			return Outcome{}, err
		}
		// What a fork's author has pushed since is code that nobody has asked to have run.
		// A comment names no commit, so then only the time tells.
		if pull.Forked && (j.Head != "" && j.Head != j.Start || j.Head == "" && j.pushedSince(ctx)) {
			const changed = "The fork has new commits since this was asked for. Read them, and ask again."
			return Outcome{}, task.Invalid(changed, "")
		}
		if err := j.save(); err != nil {
			return Outcome{}, err
		}
	}
	request := j.work
	request.Goal = j.Feedback.Goal
	r, err := j.runTask(ctx, "amend", request)
	switch {
	case err != nil:
		return Outcome{}, err
	case !r.Status.HasResult():
		return j.keepUndelivered(ctx, pull, stuck(r))
	case !r.Changed:
		return unchanged(r), nil
	}
	outcome := Outcome{Result: Done, Details: r.Markdown(), Task: &r}
	if pull.Forked && (j.account != nil || pull.HeadURL == "") {
		return j.withPatch(ctx, outcome, "The branch is in a fork, which the App cannot push to.")
	}
	for range maxPushTries {
		if pushed, err := j.appendWork(ctx, pull, outcome); !errors.Is(err, errMoved) {
			return pushed, err
		}
	}
	outcome.Result, outcome.Summary = Stuck, "The branch keeps moving."
	return j.keepUndelivered(ctx, pull, outcome)
}

// pushedSince reports whether the pull request's repository may have been pushed to after the command was given.
func (j *commandJob) pushedSince(ctx context.Context) bool {
	pull, err := j.repo.Pull(ctx, j.Number)
	return err != nil || pull.HeadPushed.After(j.At)
}

func (v Verb) commitTitle() string {
	if v == fixCI {
		return "Mend the failing checks"
	}
	return "Address review feedback"
}

// keepUndelivered saves work that does not go into the pull request.
// A fork's code is never pushed to the repository, whose CI would run it with its secrets.
func (j *commandJob) keepUndelivered(ctx context.Context, pull forge.Pull, o Outcome) (Outcome, error) {
	if pull.Forked && o.Task.Changed {
		return j.withPatch(ctx, o, "")
	}
	return j.pushToOwnBranch(ctx, o, j.Verb.commitTitle())
}

// appendWork puts the work on top of what the pull request now has, judges the whole of that, and pushes it.
func (j *commandJob) appendWork(ctx context.Context, pull forge.Pull, o Outcome) (Outcome, error) {
	r := *o.Task
	head, err := j.clone.fetchHead(ctx, pull)
	if err != nil {
		return o, err
	}
	p, pushed := j.Pushes[r.TaskID], false
	if p.Commit != "" {
		pushed, err = j.clone.IsAncestor(ctx, p.Commit, head)
		if err != nil {
			return o, err
		}
	}
	if !pushed && p.Onto != head {
		p, err = j.rebaseWork(ctx, pull, r, head)
	}
	if conflict, ok := errors.AsType[*git.Conflict](err); ok {
		o.Result, o.Summary = Stuck, "The branch has moved meanwhile, and there is a "+conflict.Error()+"."
		return j.keepUndelivered(ctx, pull, o)
	}
	if err != nil {
		return o, err
	}
	if p.Onto != j.Start && j.Check.Conclusion == forge.Failure && !pushed {
		o.Result, o.Details = Stuck, j.Check.Summary
		o.Summary = "The branch has moved meanwhile, and with both changes the checks fail."
		return j.keepUndelivered(ctx, pull, o)
	}
	if !pushed {
		err = j.clone.push(ctx, pull.HeadURL, p)
	}
	if why, refused := errors.AsType[pushRefusal](err); refused {
		if !pull.Forked {
			o.Result = Stuck
		}
		return j.withPatch(ctx, o, string(why))
	}
	if err != nil {
		return o, err
	}
	j.notePushed(ctx, r, p)
	o.Summary = fmt.Sprintf("Pushed %.12s. The pull request as a whole: %s.", p.Commit, j.Check.Title)
	if err := j.postCheck(ctx, *j.Check); err != nil {
		return o, err
	}
	return o, j.updateOwnPull(ctx)
}

// statusLine matches the line of the bot's own pull request that gives the verdict on a commit.
var statusLine = lazy.Regexp(`(?m)^[0-9a-f]{40,64}: \*\*[^\r\n]*`)

// updateOwnPull puts the new verdict into the bot's own pull request, and makes that a draft unless it is verified.
func (j *commandJob) updateOwnPull(ctx context.Context) error {
	pull, err := j.repo.Pull(ctx, j.Number)
	body := pull.Body
	if err != nil || j.markerFacts(pull.Author, body) == nil {
		return err
	}
	if at := statusLine().FindStringIndex(body); at != nil {
		line := j.Check.Commit + ": **" + markdown.Line(j.Check.Title) +
			"**, as a whole. What follows is about the first commit."
		if err := j.repo.SetPullBody(ctx, j.Number, body[:at[0]]+j.user.Mask(line)+body[at[1]:]); err != nil {
			return err
		}
	}
	if j.Check.Conclusion != forge.Success && !pull.Draft {
		// Some plans have no drafts. The text and the check run still say it.
		if err := j.repo.SetDraft(ctx, pull, true); errors.Is(err, forge.ErrTemporary) {
			return err
		}
	}
	return nil
}

// rebaseWork makes the commit that adds the work to head, and the check result for it. That judges the whole
// pull request, or a test that an earlier commit has weakened would pass as verified.
func (j *commandJob) rebaseWork(ctx context.Context, pull forge.Pull, r record.Receipt, head string) (p push, _ error) {
	project, err := j.project(ctx)
	if err != nil {
		return p, err
	}
	tree, err := project.Repo.TreeOf(ctx, head)
	if err == nil {
		tree, err = project.Repo.Merge(ctx, r.BaseTree, tree, r.Tree)
	}
	if err != nil {
		return p, fmt.Errorf("put the work on top of the branch: %w", err)
	}
	p = push{Branch: pull.Head, Onto: head}
	p.Commit, err = j.commit(ctx, r, tree, head, j.Verb.commitTitle())
	if err != nil {
		return p, err
	}
	base, err := j.clone.fetch(ctx, "heads/"+pull.Base)
	if err != nil {
		return p, err
	}
	at, err := j.openAt(ctx, p.Commit)
	if err != nil {
		return p, err
	}
	v, err := coding.Verify(ctx, at, coding.VerifyRequest{CheckOptions: j.work.CheckOptions, Ref: p.Commit, Base: base})
	if ctx.Err() != nil {
		return p, context.Cause(ctx)
	} else if err != nil {
		// Judging can fail, for example where the checks cannot run at all without this pull request.
		v = coding.Verification{Status: coding.VerifyUnverified, Reason: at.Mask(err.Error()), Base: base, Tree: tree}
	}
	j.Check = new(checkOf(v.Verified, v.Status == coding.VerifyNeedsReview, v.Status != coding.VerifyFailed, v.Reason,
		v.Markdown()))
	j.Check.Commit, j.Check.ID = p.Commit, r.TaskID
	return p, j.savePush(r.TaskID, p)
}
