package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"temper/internal/app/record"
	"temper/internal/bot/clone"
	"temper/internal/bot/command"
	"temper/internal/bot/intent"
	"temper/internal/forge"
	"temper/internal/git"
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
		if err := j.chooseHead(ctx, pull); err != nil {
			return Outcome{}, err
		}
		if err := j.chooseTask(ctx, pull); err != nil {
			return Outcome{}, err
		}
	}
	r, err := j.runFix(ctx)
	if err != nil {
		return Outcome{}, err
	}
	// The task may be about the whole pull request. What is pushed, or shown as a patch, is what it adds to that.
	from, err := j.clone.TreeOf(ctx, j.Start)
	merges := j.lacksOnto(ctx, j.Start)
	if !merges {
		r.BaseTree, r.Changed = from, r.Tree != from
	}
	switch {
	case err != nil:
		return Outcome{}, err
	case !r.Status.HasResult():
		return j.keepUndelivered(ctx, pull, j.stuck(r))
	case !r.Changed && !merges:
		return unchanged(r), nil
	}
	outcome := Outcome{Result: Done, Details: r.Markdown(), Task: &r}
	if pull.Forked && (j.account != nil || pull.HeadURL == "") {
		return j.withPatch(ctx, outcome, "The branch is in a fork, which the App cannot push to.")
	}
	return j.addToPull(ctx, pull, outcome, from)
}

// chooseHead has the job start from the pull request's newest commit.
func (j *commandJob) chooseHead(ctx context.Context, pull forge.Pull) error {
	head, err := j.clone.FetchHead(ctx, pull)
	if err != nil {
		return err
	}
	// What a fork's author has pushed since is code that nobody has asked to have run.
	// A comment names no commit, so then only the time tells.
	if pull.Forked && (j.Head != "" && j.Head != head || j.Head == "" && j.pushedSince(ctx)) {
		return task.Invalid("The fork has new commits since this was asked for. Read them, and ask again.", "")
	}
	j.Start = head
	return nil
}

// chooseTask settles which task goes on, and on what base. The bot's own work is judged whole, as a follow-up is.
// The base branch is merged in where that is asked for, or where the bot's own work conflicts with it.
func (j *commandJob) chooseTask(ctx context.Context, pull forge.Pull) error {
	earlier, err := j.lastLegacy(ctx)
	if err != nil {
		return err
	}
	if j.Verb == command.Revise && earlier.Start == j.Start && j.resume(ctx, earlier) {
		return j.save()
	}
	if j.findTask(ctx, earlier.Task) != nil {
		j.From = earlier.Task
	}
	merges := j.Verb == command.Update || j.Verb == command.Revise && !pull.Forked && intent.WantsUpdate(j.Text)
	if !merges && j.Verb == command.Revise && j.isOwn(pull) {
		j.Onto, merges, err = j.compareWithBase(ctx, pull, j.Start)
	}
	if merges && err == nil {
		j.Onto, err = j.clone.Fetch(ctx, "heads/"+pull.Base)
	}
	if err != nil {
		return err
	}
	return j.save()
}

// lacksOnto reports whether a commit has yet to be merged with the base of the job's task.
func (j *commandJob) lacksOnto(ctx context.Context, commit string) bool {
	has, _ := j.clone.IsAncestor(ctx, cmp.Or(j.Onto, commit), commit)
	return !has
}

func (j *commandJob) runFix(ctx context.Context) (record.Receipt, error) {
	if j.Resumes != nil {
		return j.resumeTask(ctx, j.Feedback.Goal)
	}
	request := j.work
	request.Goal, request.Commit = j.Feedback.Goal, j.Start
	// Another machine may have taken the job over.
	if j.findTask(ctx, j.From) != nil {
		request.From = j.From
	}
	if j.Verb == command.Revise {
		return j.runAttached(ctx, "amend", request)
	}
	return j.runTask(ctx, "amend", request)
}

// addToPull adds to a pull request what the outcome's task has made of the tree from.
func (j *commandJob) addToPull(ctx context.Context, pull forge.Pull, o Outcome, from string) (Outcome, error) {
	for range maxPushTries {
		if pushed, err := j.appendWork(ctx, pull, o, from); !errors.Is(err, clone.ErrMoved) {
			return pushed, err
		}
	}
	o.Result, o.Summary = Stuck, "The branch keeps moving."
	return j.keepUndelivered(ctx, pull, o)
}

// pushedSince reports whether the pull request's repository may have been pushed to after the command was given.
func (j *commandJob) pushedSince(ctx context.Context) bool {
	pull, err := j.repo.Pull(ctx, j.Number)
	return err != nil || pull.HeadPushed.After(j.At)
}

// commitTitle is for a commit whose message the agent has not written.
func (j *commandJob) commitTitle() string {
	titles := map[command.Verb]string{
		command.FixCI: "Mend the failing checks", command.Revise: "Address review feedback",
	}
	return cmp.Or(titles[j.Verb], j.Title)
}

// keepUndelivered saves work that does not go into the pull request.
// A fork's code is never pushed to the repository, whose CI would run it with its secrets.
func (j *commandJob) keepUndelivered(ctx context.Context, pull forge.Pull, o Outcome) (Outcome, error) {
	// Half a merge is of no use on a branch. A mention resumes it.
	if j.lacksOnto(ctx, j.Start) {
		o.Summary += j.workLocation(*o.Task)
		return o, nil
	}
	if pull.Forked && o.Task.Changed {
		return j.withPatch(ctx, o, "")
	}
	return j.pushToOwnBranch(ctx, o, j.commitTitle())
}

// appendWork puts the work on top of what the pull request now has, judges the whole of that, and pushes it.
func (j *commandJob) appendWork(ctx context.Context, pull forge.Pull, o Outcome, from string) (Outcome, error) {
	r := *o.Task
	head, err := j.clone.FetchHead(ctx, pull)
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
		p, err = j.rebaseWork(ctx, pull, r, head, from)
	}
	if conflict, ok := errors.AsType[*git.Conflict](err); ok {
		o.Result, o.Summary = Stuck, "The branch has moved meanwhile, and there is a "+conflict.Error()+"."
		return j.keepUndelivered(ctx, pull, o)
	}
	if err != nil {
		return o, err
	}
	if p.Onto != j.Start && j.Check.Conclusion == forge.Failure && !pushed && j.Verb != command.Solve {
		o.Result, o.Details = Stuck, j.Check.Summary
		o.Summary = "The branch has moved meanwhile, and with both changes the checks fail."
		return j.keepUndelivered(ctx, pull, o)
	}
	if !pushed {
		err = j.clone.Push(ctx, pull.HeadURL, p)
	}
	if why, refused := errors.AsType[clone.Refusal](err); refused {
		if !pull.Forked {
			o.Result = Stuck
		}
		return j.withPatch(ctx, o, string(why))
	}
	if err != nil {
		return o, err
	}
	j.notePushed(ctx, r, p)
	err = j.announce(ctx, pull)
	o.Summary = strings.TrimSpace(fmt.Sprintf("%s Pushed %.12s. %s", o.Summary, p.Commit, j.verdictSentence()))
	return o, err
}

// rebaseWork makes the commit that adds the work to head, and the check for it.
func (j *commandJob) rebaseWork(
	ctx context.Context, pull forge.Pull, r record.Receipt, head, from string,
) (p clone.Push, _ error) {
	project, err := j.project(ctx)
	if err != nil {
		return p, err
	}
	before, err := project.Repo.TreeOf(ctx, head)
	if err != nil {
		return p, err
	}
	tree, err := project.Repo.Merge(ctx, from, before, r.Tree)
	if err != nil {
		return p, fmt.Errorf("put the work on top of the branch: %w", err)
	}
	p = clone.Push{Branch: pull.Head, Onto: head, Commit: head}
	if j.lacksOnto(ctx, head) {
		p.Commit, err = j.commit(ctx, r, tree, "Merge "+pull.Base+" into "+pull.Head, head, j.Onto)
	} else if tree != before {
		p.Commit, err = j.commit(ctx, r, tree, j.commitTitle(), head)
	}
	if err == nil {
		err = j.judgeOnBase(ctx, p.Commit, pull.Base, &r)
	}
	if err != nil {
		return p, err
	}
	return p, j.savePush(r.TaskID, p)
}
