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

// headOf fetches a pull request's newest commit. GitHub's own ref for it follows a push only after a while.
func (j *job) headOf(ctx context.Context, pull forge.Pull) (string, error) {
	if pull.Forked {
		return j.clone.fetch(ctx, pull.Ref)
	}
	return j.clone.fetch(ctx, "heads/"+pull.Head)
}

// openPull readies the clone, and returns the job's pull request. For one that is closed, it does nothing.
func (j *job) openPull(ctx context.Context) (forge.Pull, error) {
	pull, err := j.repo.Pull(ctx, j.Number)
	if err != nil || !pull.IsOpen() {
		return pull, err
	}
	_, err = j.prepare(ctx)
	return pull, err
}

func closed() Outcome { return Outcome{Result: Nothing, Summary: "The pull request is closed."} }

// amend has the agent act on the job's feedback, and adds the work to the pull request.
func (j *job) amend(ctx context.Context) (Outcome, error) {
	pull, err := j.openPull(ctx)
	if err != nil || !pull.IsOpen() {
		return closed(), err
	}
	if j.Start == "" {
		if j.Start, err = j.headOf(ctx, pull); err != nil {
			return Outcome{}, err
		}
		// What a fork's author has pushed since is code that nobody has asked to have run.
		// A comment names no commit, so then only the time tells.
		if pull.Forked && (j.Head != "" && j.Head != j.Start || j.Head == "" && j.pushedSince(ctx)) {
			return Outcome{}, task.Invalid("The fork has new commits since this was asked for. Read them, and ask again.", "")
		}
		if err := j.save(); err != nil {
			return Outcome{}, err
		}
	}
	request := j.work
	request.Goal = j.Feedback.Goal
	r, err := j.pursue(ctx, "amend", request)
	switch {
	case err != nil:
		return Outcome{}, err
	case !r.Status.Offered():
		return j.keep(ctx, pull, stuck(r))
	case !r.Changed:
		return unchanged(r), nil
	}
	outcome := Outcome{Result: Done, Details: r.Markdown(), Task: &r}
	if pull.Forked && (j.account != nil || pull.HeadURL == "") {
		return j.withPatch(ctx, outcome, "The branch is in a fork, which the App cannot push to.")
	}
	for range 5 {
		if pushed, err := j.append(ctx, pull, outcome); !errors.Is(err, errMoved) {
			return pushed, err
		}
	}
	outcome.Result, outcome.Summary = Stuck, "The branch keeps moving."
	return j.keep(ctx, pull, outcome)
}

// pushedSince reports whether the pull request's repository may have been pushed to after the order was given.
func (j *job) pushedSince(ctx context.Context) bool {
	pull, err := j.repo.Pull(ctx, j.Number)
	return err != nil || pull.HeadPushed.After(j.At)
}

func (j *job) commitTitle() string {
	return map[Verb]string{Revise: "Address review feedback", mend: "Mend the failing checks"}[j.Verb]
}

// keep saves work that does not go into the pull request. A fork's code is never pushed to the repository, whose CI would run it with its secrets.
func (j *job) keep(ctx context.Context, pull forge.Pull, o Outcome) (Outcome, error) {
	if pull.Forked && o.Task.Changed {
		return j.withPatch(ctx, o, "")
	}
	return j.setAside(ctx, o, j.commitTitle())
}

// append puts the work on top of what the pull request now has, judges the whole of that, and pushes it.
func (j *job) append(ctx context.Context, pull forge.Pull, o Outcome) (Outcome, error) {
	r := *o.Task
	head, err := j.headOf(ctx, pull)
	if err != nil {
		return o, err
	}
	p, pushed := j.Pushes[r.TaskID], false
	if p.Commit != "" {
		if pushed, err = j.clone.IsAncestor(ctx, p.Commit, head); err != nil {
			return o, err
		}
	}
	if !pushed && p.Onto != head {
		p, err = j.transplant(ctx, pull, r, head)
	}
	if conflict, ok := errors.AsType[*git.Conflict](err); ok {
		o.Result, o.Summary = Stuck, "The branch has moved meanwhile, and there is a "+conflict.Error()+"."
		return j.keep(ctx, pull, o)
	} else if err != nil {
		return o, err
	} else if p.Onto != j.Start && j.Check.Conclusion == "failure" && !pushed {
		o.Result, o.Summary, o.Details = Stuck, "The branch has moved meanwhile, and with both changes the checks fail.", j.Check.Summary
		return j.keep(ctx, pull, o)
	}
	if !pushed {
		err = j.clone.push(ctx, pull.HeadURL, p)
	}
	if why, refused := errors.AsType[refusal](err); refused {
		o.Result = map[bool]Result{true: Done, false: Stuck}[pull.Forked]
		return j.withPatch(ctx, o, j.refused(why))
	} else if err != nil {
		return o, err
	}
	j.notePushed(ctx, r, p)
	o.Summary = fmt.Sprintf("Pushed %.12s. The pull request as a whole: %s.", p.Commit, j.Check.Title)
	if err := j.postCheck(ctx, *j.Check); err != nil {
		return o, err
	}
	return o, j.restate(ctx)
}

// standing matches the line of the bot's own pull request that says how a commit stands.
var standing = lazy.Regexp(`(?m)^[0-9a-f]{40,64}: \*\*[^\r\n]*`)

// restate has the bot's own pull request say how it stands now, and be a draft unless that is verified.
func (j *job) restate(ctx context.Context) error {
	pull, err := j.repo.Pull(ctx, j.Number)
	body := pull.Body
	if err != nil || j.facts(pull.Author, body) == nil {
		return err
	}
	if at := standing().FindStringIndex(body); at != nil {
		line := j.Check.Commit + ": **" + markdown.Line(j.Check.Title) + "**, as a whole. What follows is about the first commit."
		if err := j.repo.SetPullBody(ctx, j.Number, body[:at[0]]+j.app.Mask(line)+body[at[1]:]); err != nil {
			return err
		}
	}
	if j.Check.Conclusion != "success" && !pull.Draft {
		// Some plans have no drafts. The text and the check run still say it.
		if err := j.repo.SetDraft(ctx, pull, true); errors.Is(err, forge.ErrTemporary) {
			return err
		}
	}
	return nil
}

// transplant makes the commit that adds the work to head, and the check run for it. That is about the whole
// pull request: an earlier commit's weakened test is not verified because a later one leaves it alone.
func (j *job) transplant(ctx context.Context, pull forge.Pull, r record.Receipt, head string) (p push, _ error) {
	project, err := j.project(ctx)
	if err != nil {
		return p, err
	}
	tree, err := project.Repo.TreeOf(ctx, head)
	if err == nil {
		tree, err = project.Repo.Merge(ctx, r.BaseTree, tree, r.Tree)
	}
	if err != nil {
		return p, err
	}
	p = push{Branch: pull.Head, Onto: head}
	if p.Commit, err = j.commit(ctx, r, tree, head, j.commitTitle()); err != nil {
		return p, err
	}
	base, err := j.clone.fetch(ctx, "heads/"+pull.Base)
	if err != nil {
		return p, err
	}
	at, err := j.at(ctx, p.Commit)
	if err != nil {
		return p, err
	}
	v, err := at.Verify(ctx, coding.VerifyRequest{CheckOptions: j.work.CheckOptions, Ref: p.Commit, Base: base})
	if ctx.Err() != nil {
		return p, context.Cause(ctx)
	} else if err != nil {
		// The base may be past judging, as where the pull request is what makes the checks run at all.
		v = coding.Verification{Status: coding.VerifyUnverified, Reason: at.Mask(err.Error()), Base: base, Tree: tree}
	}
	j.Check = new(checkOf(v.Verified, v.Status == coding.VerifyNeedsReview, v.Status != coding.VerifyFailed, v.Reason, v.Markdown()))
	j.Check.Commit, j.Check.ID = p.Commit, r.TaskID
	return p, j.plan(r.TaskID, p)
}
