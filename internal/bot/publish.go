package bot

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"temper/internal/app/landing"
	"temper/internal/app/record"
	"temper/internal/forge"
	"temper/internal/git"
	"temper/internal/lazy"
	"temper/internal/markdown"
	"temper/internal/proc"
	"temper/internal/task"
	"temper/internal/workspace"
)

// checkName is that of the bot's check run.
const checkName = "Temper"

// maxPushTries is how often a push is tried while others keep moving the branch.
const maxPushTries = 5

// A push is a commit on its way to a branch.
type push struct {
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	// Onto is what the branch must have beforehand, and is empty for a new one.
	Onto string `json:"onto,omitempty"`
}

// commit makes the commit for a task's work.
// Of what an agent or an outsider wrote, only a title is in its message, and that closes no issue.
func (j *commandJob) commit(ctx context.Context, r record.Receipt, tree, parent, title string) (string, error) {
	if err := j.refuseSecrets(ctx, r); err != nil {
		return "", err
	}
	project, err := j.project(ctx)
	if err != nil {
		return "", err
	}
	repo := project.Repo
	if j.account != nil {
		email := j.account.Email()
		repo.Env = repo.Env.With(proc.Env{
			"GIT_AUTHOR_NAME": j.Login, "GIT_AUTHOR_EMAIL": email,
			"GIT_COMMITTER_NAME": j.Login, "GIT_COMMITTER_EMAIL": email,
		})
	}
	state := string(r.Status)
	if r.Verified && tree == r.Tree {
		state = "verified"
	}
	subject := git.Subject(j.safeTitle(title))
	message := fmt.Sprintf("%s\n\nTemper-Task: %s\nTemper-Status: %s", subject, r.TaskID, state)
	commit, err := repo.Commit(ctx, tree, message, parent)
	if err != nil {
		return "", fmt.Errorf("commit the work: %w", err)
	}
	if err := project.Export(ctx, commit, parent); err != nil {
		return "", fmt.Errorf("copy the commit into the clone: %w", err)
	}
	return commit, nil
}

// project returns the clone with the snapshots of its tasks, which the clone alone does not have.
func (j *commandJob) project(ctx context.Context) (*workspace.Project, error) {
	at, err := j.openAt(ctx, j.Start)
	if err != nil {
		return nil, err
	}
	return at.Checkout, nil
}

// refuseSecrets fails for work that must not be shown to anyone.
func (j *commandJob) refuseSecrets(ctx context.Context, r record.Receipt) error {
	at, err := j.projectAt(ctx, j.Start)
	if err != nil {
		return err
	}
	return landing.RefuseSecrets(ctx, at, r.BaseTree, r.Tree)
}

// closingKeyword matches the words with which a commit closes an issue.
var closingKeyword = lazy.Regexp(`(?i)\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s*([\w./-]*#\d|GH-\d|https?://)`)

// safeTitle returns a title that closes no issue.
func (j *commandJob) safeTitle(title string) string {
	return task.Headline(closingKeyword().ReplaceAllString(j.user.Mask(markdown.StripInvisible(title)), "$1 issue $2"),
		200)
}

// savePush stores a push before it is tried, so that a later attempt can tell its own commit from those of others.
func (j *commandJob) savePush(key string, p push) error {
	if j.Pushes == nil {
		j.Pushes = map[string]push{}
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

// publish pushes a task's work to a branch of its own. It never takes over one that is there.
func (j *commandJob) publish(ctx context.Context, r record.Receipt, number int, title string) (p push, err error) {
	defer func() {
		if err == nil {
			j.notePushed(ctx, r, p)
		}
	}()
	key := "new " + r.TaskID
	p = j.Pushes[key]
	if p.Commit == "" {
		p.Commit, err = j.commit(ctx, r, r.Tree, j.Start, title)
		if err != nil {
			return p, err
		}
	}
	for range maxPushTries {
		tips, err := j.clone.branches(ctx, j.branchName(number, 1))
		if err != nil {
			return p, err
		}
		for nth := 1; p.Branch == "" || tips[p.Branch] != "" && !j.clone.hasLanded(ctx, p); nth++ {
			p.Branch = ""
			if tips[j.branchName(number, nth)] == "" {
				p.Branch = j.branchName(number, nth)
			}
		}
		if err := j.savePush(key, p); err != nil || tips[p.Branch] != "" {
			return p, err
		}
		if err := j.clone.push(ctx, j.clone.url, p); !errors.Is(err, errMoved) {
			return p, err
		}
	}
	return p, errMoved
}

// notePushed records where a task's work is. That lets its snapshots be pruned; if it fails, they are kept.
func (j *commandJob) notePushed(ctx context.Context, r record.Receipt, p push) {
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
	if why, refused := errors.AsType[pushRefusal](err); refused {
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

// checkOf returns the check result for a verdict.
func checkOf(verified, review, done bool, reason, summary string) forge.CheckResult {
	result := forge.CheckResult{Name: checkName, Summary: task.Clip(summary, forge.MaxBody)}
	switch {
	case verified:
		result.Conclusion, result.Title = forge.Success, "Verified"
	case review:
		result.Conclusion, result.Title = forge.NeedsReview, "Needs review"
	case done:
		result.Conclusion, result.Title = forge.Neutral, "Not verified"
	default:
		result.Conclusion, result.Title = forge.Failure, "Not done"
	}
	if !verified && reason != "" {
		result.Title += ": " + task.Headline(reason, 200)
	}
	return result
}

// postCheck posts a check result, unless the token may not, as a person's may not.
func (j *commandJob) postCheck(ctx context.Context, result forge.CheckResult) error {
	err := j.repo.PostCheck(ctx, result)
	if !errors.Is(err, forge.ErrForbidden) {
		return err
	}
	if j.account != nil {
		const notice = "no check run was posted, as the App lacks the Checks permission"
		j.observe(task.Event{Kind: task.EventNotice, Text: notice})
	}
	return nil
}
