package bot

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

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

// A push is a commit on its way to a branch.
type push struct {
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	// Onto is what the branch must have beforehand, and is empty for a new one.
	Onto string `json:"onto,omitempty"`
}

// commit makes the commit for a task's work. Nothing that an agent or an outsider wrote is in its message but a title, which is defused.
func (j *job) commit(ctx context.Context, r record.Receipt, tree, parent, title string) (string, error) {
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
		repo.Env = repo.Env.With(proc.Env{"GIT_AUTHOR_NAME": j.Login, "GIT_AUTHOR_EMAIL": email, "GIT_COMMITTER_NAME": j.Login, "GIT_COMMITTER_EMAIL": email})
	}
	standing := string(r.Status)
	if r.Verified && tree == r.Tree {
		standing = "verified"
	}
	message := fmt.Sprintf("%s\n\nTemper-Task: %s\nTemper-Status: %s", git.Subject(j.headline(title)), r.TaskID, standing)
	commit, err := repo.Commit(ctx, tree, message, parent)
	if err != nil {
		return "", err
	}
	return commit, project.Export(ctx, commit, parent)
}

// project returns the clone with the snapshots of its tasks, which the clone alone does not have.
func (j *job) project(ctx context.Context) (*workspace.Project, error) {
	at, err := j.at(ctx, j.Start)
	if err != nil {
		return nil, err
	}
	return at.Project(ctx)
}

// refuseSecrets fails for work that must not be shown to anyone.
func (j *job) refuseSecrets(ctx context.Context, r record.Receipt) error {
	at, err := j.at(ctx, j.Start)
	if err != nil {
		return err
	}
	return at.RefuseSecrets(ctx, r.BaseTree, r.Tree)
}

// closer matches the words with which a commit closes an issue.
var closer = lazy.Regexp(`(?i)\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s*([\w./-]*#\d|GH-\d|https?://)`)

// headline returns a title that closes no issue.
func (j *job) headline(title string) string {
	return task.Headline(closer().ReplaceAllString(j.app.Mask(markdown.Shown(title)), "$1 issue $2"), 200)
}

// plan stores a push before it is tried, so that another try of the job knows it for its own.
func (j *job) plan(key string, p push) error {
	if j.Pushes == nil {
		j.Pushes = map[string]push{}
	}
	j.Pushes[key] = p
	return j.save()
}

// branchName returns an issue's nth name for a branch, from 1.
func (j *job) branchName(number, nth int) string {
	name := j.BranchPrefix() + strconv.Itoa(number)
	if nth > 1 {
		name += "-" + strconv.Itoa(nth)
	}
	return name
}

// publish pushes a task's work to a branch of its own. It never takes over one that is there.
func (j *job) publish(ctx context.Context, r record.Receipt, number int, title string) (p push, err error) {
	defer func() {
		if err == nil {
			j.notePushed(ctx, r, p)
		}
	}()
	key := "new " + r.TaskID
	if p = j.Pushes[key]; p.Commit == "" {
		if p.Commit, err = j.commit(ctx, r, r.Tree, j.Start, title); err != nil {
			return p, err
		}
	}
	for range 5 {
		tips, err := j.clone.branches(ctx, j.branchName(number, 1))
		if err != nil {
			return p, err
		}
		for nth := 1; p.Branch == "" || tips[p.Branch] != "" && !j.holds(ctx, p); nth++ {
			if p.Branch = ""; tips[j.branchName(number, nth)] == "" {
				p.Branch = j.branchName(number, nth)
			}
		}
		if err := j.plan(key, p); err != nil || tips[p.Branch] != "" {
			return p, err
		}
		if err := j.clone.push(ctx, j.clone.url, p); !errors.Is(err, errMoved) {
			return p, err
		}
	}
	return p, errMoved
}

// notePushed also lets a task's snapshots be pruned in time. Without the note, they only stay.
func (j *job) notePushed(ctx context.Context, r record.Receipt, p push) {
	if j.pushed == nil {
		j.pushed = map[string]string{}
	}
	j.pushed[r.TaskID] = p.Branch
	if project, err := j.project(ctx); err == nil {
		_ = project.Snapshots.NotePushed(ctx, r.TaskID, task.Snapshot(r.Tree))
	}
}

// whereIs returns the sentence that says where a task's work is.
func (j *job) whereIs(r record.Receipt) string {
	if branch := j.pushed[r.TaskID]; branch != "" {
		return " The work is on the branch `" + branch + "`."
	} else if r.Changed {
		return " `temper diff " + r.TaskID + "` prints the work where Temper ran."
	}
	return ""
}

// holds reports whether the branch has the commit already. Someone may have pushed on top of it since.
func (j *job) holds(ctx context.Context, p push) bool {
	tip, err := j.clone.fetch(ctx, "heads/"+p.Branch)
	holds, _ := j.clone.IsAncestor(ctx, p.Commit, tip)
	return err == nil && holds
}

// setAside keeps work that is not to be delivered on a branch, and returns the outcome that says so.
func (j *job) setAside(ctx context.Context, o Outcome, title string) (Outcome, error) {
	if !o.Task.Changed {
		return o, nil
	}
	_, err := j.publish(ctx, *o.Task, j.Number, title)
	if why, refused := errors.AsType[refusal](err); refused {
		return j.withPatch(ctx, o, j.refused(why))
	}
	o.Summary += j.whereIs(*o.Task)
	return o, err
}

// withPatch adds to an outcome the work that cannot be pushed, and why.
func (j *job) withPatch(ctx context.Context, o Outcome, why string) (Outcome, error) {
	if err := j.refuseSecrets(ctx, *o.Task); err != nil {
		return o, err
	}
	project, err := j.project(ctx)
	if err != nil {
		return o, err
	}
	patch, err := project.Repo.Patch(ctx, o.Task.BaseTree, o.Task.Tree, false)
	// A patch in which anything had to be changed would not apply.
	if fenced := markdown.Fence("diff", patch); len(fenced)+len(o.Details) < forge.MaxBody-5000 && task.Printable(j.app.Mask(patch)) == patch {
		why, o.Details = why+" The patch is in the status comment.", markdown.Folded("The patch, for git apply", fenced)+"\n\n"+o.Details
	} else {
		why += " The patch cannot be shown here." + j.whereIs(*o.Task)
	}
	o.Summary = strings.TrimSpace(o.Summary + " " + why)
	return o, err
}

// checkOf returns the check run for how work stands.
func checkOf(verified, review, done bool, reason, summary string) forge.CheckResult {
	result := forge.CheckResult{Name: checkName, Conclusion: "failure", Title: "Not done", Summary: task.Clip(summary, forge.MaxBody)}
	switch {
	case verified:
		result.Conclusion, result.Title = "success", "Verified"
	case review:
		result.Conclusion, result.Title = forge.NeedsReview, "Needs review"
	case done:
		result.Conclusion, result.Title = "neutral", "Not verified"
	}
	if !verified && reason != "" {
		result.Title += ": " + task.Headline(reason, 200)
	}
	return result
}

// postCheck posts a check run. Only Apps and workflows may, so a person's token goes without.
func (j *job) postCheck(ctx context.Context, result forge.CheckResult) error {
	err := j.repo.PostCheck(ctx, result)
	if !errors.Is(err, forge.ErrForbidden) {
		return err
	}
	if j.account != nil {
		j.observe(task.Event{Kind: task.EventNotice, Text: "no check run was posted, as the App lacks the Checks permission"})
	}
	return nil
}
