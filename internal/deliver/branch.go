// Package deliver hands a task's work back: as a branch, and on request into the user's checkout.
//
// A delivered commit holds the agent's change and nothing else; the user's uncommitted edits never
// enter one. A branch that a person has moved or checked out is never overwritten.
package deliver

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"temper/internal/git"
	"temper/internal/task"
	"temper/internal/workspace"
)

// A Courier delivers the tasks of one project.
type Courier struct {
	Project *workspace.Project
}

// deliveredRef is the task's ref for the commit that Temper last put on its branch.
const deliveredRef = "delivered"

// Deliver puts the task's work, finished or not, on its branch. Doing so twice changes nothing.
func (c Courier) Deliver(ctx context.Context, t *task.Task) (task.Delivered, error) {
	if !t.Changed() && t.Delivered.Branch == "" {
		return task.Delivered{}, nil
	}
	if spec := t.Spec.Workspace; !c.Project.InGit || spec.WriteBack || spec.InPlace && (!spec.Commit || t.Status != task.Completed) {
		return task.Delivered{Of: t.Work}, nil
	}
	tree, err := c.separate(ctx, t)
	if conflict, ok := errors.AsType[*git.Conflict](err); ok {
		note := "not committed, because the work is entangled with your uncommitted edits to " + task.Some(conflict.Paths, 3)
		return task.Delivered{Of: t.Work, Note: note}, nil
	} else if err != nil {
		return task.Delivered{}, err
	}
	delivered := task.Delivered{Of: t.Work}
	if t.Run != nil {
		delivered.Commit = t.Run.Tip
	} else if delivered.Commit, err = c.commit(ctx, t, tree); err != nil {
		return task.Delivered{}, err
	}
	if t.Spec.Workspace.InPlace {
		_, err = c.land(ctx, t, delivered.Commit)
		return delivered, err
	}
	delivered.Branch, err = c.publish(ctx, t, delivered.Commit)
	return delivered, err
}

// Adopt gives the project the branch of a task that was delivered on another machine, and whose commit has been fetched.
func (c Courier) Adopt(ctx context.Context, t *task.Task) (err error) {
	if t.Delivered.Branch != "" {
		_, err = c.publish(ctx, t, t.Delivered.Commit)
	}
	return err
}

// Has reports whether the project has a task's work, and has had its branch.
func (c Courier) Has(ctx context.Context, t *task.Task) bool {
	work, _ := c.Project.Repo.Resolve(ctx, workspace.Ref(t.ID, workspace.Work)+"^{tree}")
	commit, _ := c.Project.Repo.Resolve(ctx, workspace.Ref(t.ID, deliveredRef))
	return work == string(t.Work) && commit == t.Delivered.Commit
}

// Integrate moves a run's tip to a commit of its work, which has just taken in the step's.
// Where no commit can hold the work, the tip stays.
func (c Courier) Integrate(ctx context.Context, run, step *task.Task) error {
	if !c.Project.InGit {
		return nil
	}
	if step.Origin.Head == run.Run.Tip && step.Work == run.Work && step.Delivered.Commit != "" && !run.Origin.Dirty {
		run.Run.Tip = step.Delivered.Commit
		return nil
	}
	tree, err := c.separate(ctx, run)
	if err == nil {
		text := fmt.Sprintf("Merge %s\n\nTemper-Task: %s", task.Headline(task.Printable(step.Name()), 66), step.ID)
		run.Run.Tip, err = c.Project.Repo.Commit(ctx, tree, text, run.Run.Tip, step.Delivered.Commit)
	}
	if errors.As(err, new(*git.Conflict)) {
		return nil
	}
	return err
}

// separate returns the user's last commit with the agent's change, and without the user's edits.
func (c Courier) separate(ctx context.Context, t *task.Task) (string, error) {
	if !t.Origin.Dirty {
		return string(t.Work), nil
	}
	head, err := c.Project.Repo.TreeOf(ctx, t.Origin.Head)
	if err != nil {
		return "", err
	}
	return c.Project.Repo.Merge(ctx, string(t.Origin.Base), head, string(t.Work))
}

// commit returns the commit that was last delivered if that still says the same, and else a new one.
func (c Courier) commit(ctx context.Context, t *task.Task, tree string) (string, error) {
	repo, message := c.Project.Repo, message(t)
	last, err := repo.Run(ctx, "for-each-ref", "--format=%(objectname) %(tree) %(contents)", workspace.Ref(t.ID, deliveredRef))
	if commit, rest, _ := strings.Cut(last, " "); err != nil || strings.TrimSpace(rest) == tree+" "+message {
		return commit, err
	}
	return repo.Commit(ctx, tree, message, t.Origin.Head)
}

func message(t *task.Task) string {
	paragraphs := []string{git.Subject(t.Spec.Goal)}
	if last := t.Last(); last != nil && last.Message != "" {
		paragraphs = append(paragraphs, task.Clip(last.Message, 1500))
	}
	status := string(t.Status)
	if t.Verified() {
		status = "verified"
	}
	if t.Verified() && t.Origin.Dirty {
		status += " on top of uncommitted edits"
	}
	paragraphs = append(paragraphs, fmt.Sprintf("Temper-Task: %s\nTemper-Status: %s", t.ID, status))
	return task.Printable(strings.Join(paragraphs, "\n\n"))
}

// publish points the task's branch at the commit, or a new branch if a person has taken that one over.
func (c Courier) publish(ctx context.Context, t *task.Task, commit string) (string, error) {
	repo, ref := c.Project.Repo, workspace.Ref(t.ID, deliveredRef)
	ours, err := repo.Resolve(ctx, ref)
	if err != nil {
		return "", err
	}
	first := BranchName(t)
	for n, name := 2, first; ; n, name = n+1, fmt.Sprintf("%s-%d", first, n) {
		tip, checkedOut, err := c.inspect(ctx, name)
		switch {
		case err != nil || tip == commit:
			return name, err
		case tip == "" || tip == ours && !checkedOut:
			updates := fmt.Sprintf("update refs/heads/%s\x00%s\x00%s\x00update %s\x00%s\x00\x00", name, commit, zeroIfEmpty(tip, commit), ref, commit)
			_, err := repo.Feed(ctx, updates, "update-ref", "-m", "temper: task "+t.ID, "-z", "--stdin")
			if err == nil {
				return name, nil
			}
			// Another task may have taken the name in this very moment.
			if now, _, _ := c.inspect(ctx, name); now == tip {
				return name, err
			}
		}
	}
}

// inspect returns a branch's tip, or "" if there is no such branch, and whether any worktree has it checked out.
func (c Courier) inspect(ctx context.Context, branch string) (string, bool, error) {
	out, err := c.Project.Repo.Run(ctx, "for-each-ref", "--format=%(objectname) %(worktreepath)", "refs/heads/"+branch)
	tip, worktree, _ := strings.Cut(out, " ")
	return tip, worktree != "", err
}

// zeroIfEmpty returns the id by which git is told that a ref must not exist yet.
func zeroIfEmpty(id, likeThis string) string {
	if id == "" {
		return strings.Repeat("0", len(likeThis))
	}
	return id
}

// BranchName returns the name of the task's branch, such as temper/fix-the-date-tests-1a2b3c4d.
func BranchName(t *task.Task) string {
	const longest = 40
	var words []string
	length := 0
	for _, word := range regexp.MustCompile(`[\pL\pN]+`).FindAllString(strings.ToLower(task.Headline(t.Name(), 200)), -1) {
		if length += len(word) + 1; length > longest {
			break
		}
		words = append(words, word)
	}
	if len(words) == 0 || !t.Spec.Workspace.BareBranch {
		words = append(words, t.ID)
	}
	return t.Spec.Workspace.BranchPrefix + strings.Join(words, "-")
}
