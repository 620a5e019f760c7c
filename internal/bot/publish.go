package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"temper/internal/app/landing"
	"temper/internal/app/record"
	"temper/internal/bot/clone"
	"temper/internal/committer"
	"temper/internal/forge"
	"temper/internal/git"
	"temper/internal/markdown"
	"temper/internal/proc"
	"temper/internal/task"
)

// maxPushTries is how often a push is tried while others keep moving the branch.
const maxPushTries = 5

// commit makes the commit for a task's work. The title is for one whose message the agent has not written.
func (j *commandJob) commit(
	ctx context.Context, r record.Receipt, tree, title string, parents ...string,
) (string, error) {
	if err := j.refuseSecrets(ctx, r); err != nil {
		return "", err
	}
	project, err := j.project(ctx)
	if err != nil {
		return "", err
	}
	repo := project.Repo
	signs, _ := repo.Run(ctx, "config", "--type=bool", "commit.gpgSign") // One that is not set is off.
	repo.Sign = signs == "true"
	if me := j.me.Load(); j.account != nil {
		repo.Env = repo.Env.With(proc.Env{"GIT_AUTHOR_NAME": me.Login, "GIT_AUTHOR_EMAIL": me.Email})
		// A forge accepts a signature only if the key is the committer's.
		if !repo.Sign {
			repo.Env = repo.Env.With(proc.Env{"GIT_COMMITTER_NAME": me.Login, "GIT_COMMITTER_EMAIL": me.Email})
		}
	}
	state := string(r.Status)
	if r.Verified && tree == r.Tree {
		state = "verified"
	}
	message := j.wordsOf(ctx, r).commit
	if len(parents) > 1 {
		message = strings.TrimSpace(title + "\n\n" + message)
	}
	message = fmt.Sprintf("%s\n\n%s%s\nTemper-Status: %s",
		cmp.Or(message, git.Subject(j.safeTitle(title))), committer.Trailer, r.TaskID, state)
	commit, err := repo.Commit(ctx, tree, message, parents...)
	if err != nil {
		return "", fmt.Errorf("commit the work: %w", err)
	}
	if err := project.Export(ctx, commit, parents[0]); err != nil {
		return "", fmt.Errorf("copy the commit into the clone: %w", err)
	}
	return commit, nil
}

// refuseSecrets fails for work that must not be shown to anyone.
func (j *commandJob) refuseSecrets(ctx context.Context, r record.Receipt) error {
	at, err := j.projectAt(ctx, j.Start)
	if err != nil {
		return err
	}
	return landing.RefuseSecrets(ctx, at, r.BaseTree, r.Tree)
}

// savePush stores a push before it is tried, so that a later attempt can tell its own commit from those of others.
func (j *commandJob) savePush(key string, p clone.Push) error {
	if j.Pushes == nil {
		j.Pushes = map[string]clone.Push{}
	}
	j.Pushes[key] = p
	return j.save()
}

// branchName returns an issue's nth name for a branch, from 1.
func (j *commandJob) branchName(number, nth int) string {
	name := j.BranchPrefix() + strconv.Itoa(number)
	if nth > 1 {
		name += "-" + strconv.Itoa(nth)
	}
	return name
}

// newBranchKey is the key of the push that gives a task's work a branch of its own.
func newBranchKey(taskID string) string { return "new " + taskID }

// firstCommit makes the commit for a task's own branch. That of a resumed task goes on top of what it has pushed
// before, unless someone has touched that branch.
func (j *commandJob) firstCommit(ctx context.Context, r record.Receipt, title string) (p clone.Push, err error) {
	if earlier := j.Resumes; earlier != nil && earlier.Task == r.TaskID && earlier.Branch != "" {
		tips, err := j.clone.Branches(ctx, earlier.Branch)
		if err != nil {
			return p, err
		}
		if tips[earlier.Branch] == earlier.Commit {
			p = clone.Push{Branch: earlier.Branch, Onto: earlier.Commit}
		}
	}
	p.Commit, err = j.commit(ctx, r, r.Tree, title, cmp.Or(p.Onto, j.Start))
	return p, err
}

// publish pushes a task's work to a branch of its own. It never takes over one that is there.
func (j *commandJob) publish(
	ctx context.Context, r record.Receipt, number int, title string,
) (p clone.Push, err error) {
	defer func() {
		if err == nil {
			j.notePushed(ctx, r, p)
		}
	}()
	key := newBranchKey(r.TaskID)
	p = j.Pushes[key]
	if p.Commit == "" {
		p, err = j.firstCommit(ctx, r, title)
		if err != nil {
			return p, err
		}
	}
	for range maxPushTries {
		tips, err := j.clone.Branches(ctx, j.branchName(number, 1))
		if err != nil {
			return p, err
		}
		for nth := 1; p.Branch == "" || tips[p.Branch] != p.Onto && !j.clone.HasLanded(ctx, p); nth++ {
			p.Branch, p.Onto = "", ""
			if tips[j.branchName(number, nth)] == "" {
				p.Branch = j.branchName(number, nth)
			}
		}
		if err := j.savePush(key, p); err != nil || tips[p.Branch] != p.Onto {
			return p, err
		}
		if err := j.clone.Push(ctx, j.clone.URL, p); !errors.Is(err, clone.ErrMoved) {
			return p, err
		}
	}
	return p, clone.ErrMoved
}

// notePushed records where a task's work is. That lets its snapshots be pruned; if it fails, they are kept.
func (j *commandJob) notePushed(ctx context.Context, r record.Receipt, p clone.Push) {
	if j.pushed == nil {
		j.pushed = map[string]string{}
	}
	j.pushed[r.TaskID] = p.Branch
	if project, err := j.project(ctx); err == nil {
		_ = project.Snapshots.NotePushed(ctx, r.TaskID, task.Snapshot(r.Tree))
	}
}

// workLocation returns the sentence that says where a task's work is.
func (j *commandJob) workLocation(r record.Receipt) string {
	if branch := j.pushed[r.TaskID]; branch != "" {
		return " The work is on the branch `" + branch + "`."
	}
	if r.Changed {
		return " `temper diff " + r.TaskID + "` prints the work where Temper ran."
	}
	return ""
}

// pushToOwnBranch keeps work that is not to be delivered on a branch, and returns the outcome that says so.
func (j *commandJob) pushToOwnBranch(ctx context.Context, o Outcome, title string) (Outcome, error) {
	if !o.Task.Changed {
		return o, nil
	}
	_, err := j.publish(ctx, *o.Task, j.Number, title)
	if why, refused := errors.AsType[clone.Refusal](err); refused {
		return j.withPatch(ctx, o, string(why))
	}
	o.Summary += j.workLocation(*o.Task)
	return o, err
}

// withPatch adds to an outcome the work that cannot be pushed, and why.
func (j *commandJob) withPatch(ctx context.Context, o Outcome, why string) (Outcome, error) {
	if err := j.refuseSecrets(ctx, *o.Task); err != nil {
		return o, err
	}
	project, err := j.project(ctx)
	if err != nil {
		return o, err
	}
	patch, err := project.Repo.Patch(ctx, o.Task.BaseTree, o.Task.Tree, false)
	if err != nil {
		return o, fmt.Errorf("make a patch of the work: %w", err)
	}
	// A patch in which anything had to be changed would not apply.
	fenced := markdown.Fence("diff", patch)
	if len(fenced)+len(o.Details) < forge.MaxBody-5000 && task.Printable(j.user.Mask(patch)) == patch {
		why += " The patch is in the status comment."
		o.Details = markdown.Folded("The patch, for git apply", fenced) + "\n\n" + o.Details
	} else {
		why += " The patch cannot be shown here." + j.workLocation(*o.Task)
	}
	o.Summary = strings.TrimSpace(o.Summary + " " + why)
	return o, nil
}
