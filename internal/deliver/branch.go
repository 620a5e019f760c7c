// Package deliver hands a task's work back: as a branch, and on request into the user's checkout.
//
// A delivered commit holds the agent's change and nothing else; the user's uncommitted edits never
// enter one. A branch that a person has moved or checked out is never overwritten.
package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"temper/internal/committer"
	"temper/internal/git"
	"temper/internal/snapshot"
	"temper/internal/task"
	"temper/internal/workspace"
)

// A Deliverer delivers the tasks of one project.
type Deliverer struct {
	Project *workspace.Project
	// Notify is told what a write into the user's files has had to set aside.
	Notify func(text string)
}

// Deliver puts the task's work, finished or not, on its branch. Doing so twice changes nothing.
func (d Deliverer) Deliver(ctx context.Context, t *task.Task) (task.Delivered, error) {
	if !t.Changed() && t.Delivered.Branch == "" {
		return task.Delivered{}, nil
	}
	if spec := t.Spec.Workspace; !d.Project.InGit ||
		spec.WriteBack || spec.InPlace && (!spec.Commit || t.Status != task.Completed) {
		return task.Delivered{Of: t.Work}, nil
	}
	delivered := task.Delivered{Of: t.Work}
	commit, err := d.commit(ctx, t)
	if conflict, ok := errors.AsType[*git.Conflict](err); ok {
		delivered.Note = "not committed, because the work is entangled with your uncommitted edits to " +
			task.Some(conflict.Paths, 3)
		return delivered, nil
	}
	if errors.Is(err, snapshot.ErrHistoryGone) {
		delivered.Note = "not committed, because " + snapshot.ErrHistoryGone.Error()
		return delivered, nil
	}
	if err != nil {
		return task.Delivered{}, err
	}
	delivered.Commit = commit
	if t.Spec.Workspace.InPlace {
		return d.commitInPlace(ctx, t, delivered)
	}
	delivered.Branch, err = d.publish(ctx, t, commit)
	if left := t.Delivered.Branch; left == delivered.Branch {
		delivered.Note = t.Delivered.Note
	} else if left != "" {
		delivered.Note = left + " was checked out or had new commits, so the work has left it for a new branch; " +
			"what you commit there is not part of the task"
	}
	return delivered, err
}

// commitInPlace puts the commit of work that is in the user's files on their branch.
func (d Deliverer) commitInPlace(ctx context.Context, t *task.Task, delivered task.Delivered) (task.Delivered, error) {
	plan, err := d.PlanMerge(ctx, t, delivered.Commit, true)
	if refusal, ok := errors.AsType[*committer.Refusal](err); ok {
		return task.Delivered{Of: t.Work, Note: "not committed, because " + refusal.Error()}, nil
	}
	if err != nil {
		return delivered, err
	}
	if plan.Rewritten {
		const note = "not committed, because your pre-commit hook changes the files, and that has not been judged"
		return task.Delivered{Of: t.Work, Note: note}, nil
	}
	delivered.Commit, t.Onto, t.CommitMessage = plan.Own, plan.Own, ""
	return delivered, d.Merge(ctx, t, plan)
}

// Adopt gives the project the branch of a task that was delivered on another machine, and whose
// commit has been fetched.
func (d Deliverer) Adopt(ctx context.Context, t *task.Task) (err error) {
	if t.Delivered.Branch != "" {
		_, err = d.publish(ctx, t, t.Delivered.Commit)
	}
	return err
}

// Has reports whether the project has a task's work, and has had its branch.
func (d Deliverer) Has(ctx context.Context, t *task.Task) bool {
	chain, _ := d.Project.Snapshots.Chain(ctx, t.ID)
	commit, _ := d.Project.Snapshots.Resolve(ctx, t.ID, snapshot.Delivered)
	return chain.Newest() == t.Work && commit == t.Delivered.Commit
}

// Integrate moves a run's tip to a commit of its work, which has just taken in the step's.
// Where no commit can hold the work, the tip stays.
func (d Deliverer) Integrate(ctx context.Context, run, step *task.Task) error {
	if !d.Project.InGit {
		return nil
	}
	if step.Origin.Head == run.Run.Tip && step.Work == run.Work && step.Delivered.Commit != "" && !run.Origin.Dirty {
		run.Run.Tip = step.Delivered.Commit
		return nil
	}
	tree, err := d.commitWithoutUserEdits(ctx, run)
	if errors.As(err, new(*git.Conflict)) || errors.Is(err, snapshot.ErrHistoryGone) {
		return nil
	}
	if err != nil {
		return err
	}
	text := fmt.Sprintf("Merge %s\n\n%s%s", task.Headline(task.Printable(step.Name()), 66), committer.Trailer, step.ID)
	tip, err := d.Project.Repo.Commit(ctx, tree, text, run.Run.Tip, step.Delivered.Commit)
	if err != nil {
		return err
	}
	if err := d.Project.Snapshots.KeepCommit(ctx, run.ID, snapshot.Tip, tip, run.Origin.Head); err != nil {
		return err
	}
	run.Run.Tip = tip
	// The next steps start on it.
	return d.Project.Export(ctx, tip, run.Origin.Head)
}

// commitWithoutUserEdits returns the user's last commit with the agent's change, and without the user's edits.
func (d Deliverer) commitWithoutUserEdits(ctx context.Context, t *task.Task) (string, error) {
	if t.Origin.Head != "" {
		has, err := d.Project.Snapshots.UserHas(ctx, t.Origin.Head)
		if err != nil {
			return "", err
		}
		if !has {
			return "", snapshot.ErrHistoryGone
		}
	}
	if !t.Origin.Dirty {
		return string(t.Work), nil
	}
	head, err := d.Project.Repo.TreeOf(ctx, t.Origin.Head)
	if err != nil {
		return "", err
	}
	return d.Project.Repo.Merge(ctx, string(t.Origin.Base), head, string(t.Work))
}

// commit returns the commit of the task's work, once the user's repository has it.
func (d Deliverer) commit(ctx context.Context, t *task.Task) (commit string, _ error) {
	tree, err := d.commitWithoutUserEdits(ctx, t)
	if err != nil {
		return "", err
	}
	if t.Run != nil {
		commit = t.Run.Tip
	} else {
		commit, err = d.commitOf(ctx, t, tree)
	}
	if err != nil || commit == "" {
		return "", err
	}
	return commit, d.Project.Export(ctx, commit, t.Origin.Head)
}

// commitOf returns the commit that was last delivered if that still says the same, and else a new one.
func (d Deliverer) commitOf(ctx context.Context, t *task.Task, tree string) (string, error) {
	repo, message, parents := d.Project.Repo, message(t), []string{t.Onto, t.Origin.Head}
	if t.Onto != "" && d.descendsFromOrigin(ctx, t, t.Onto) {
		parents = parents[:1]
		if same, err := repo.TreeOf(ctx, t.Onto); err != nil || same == tree {
			return t.Onto, err
		}
	}
	last, err := d.Project.Snapshots.Resolve(ctx, t.ID, snapshot.Delivered)
	if err != nil {
		return "", err
	}
	if last != "" {
		text, err := repo.Run(ctx, "cat-file", "commit", last)
		_, body, _ := strings.Cut(text, "\n\n")
		hasParents := !slices.ContainsFunc(parents, func(id string) bool { return !strings.Contains(text, id) })
		if err != nil || strings.HasPrefix(text, "tree "+tree) && hasParents && strings.TrimSpace(body) == message {
			return last, err
		}
	}
	return repo.Commit(ctx, tree, message, parents...)
}

// Subject returns that of the task's commit: the agent's, or else one made from what was asked.
func Subject(t *task.Task) string {
	subject, _, _ := strings.Cut(t.CommitMessage, "\n")
	asked := t.Spec.Goal
	if t.Onto != "" && len(t.Guidance) > 0 {
		asked = t.Guidance[len(t.Guidance)-1].Text
	}
	return cmp.Or(subject, git.Subject(asked))
}

func message(t *task.Task) string {
	paragraphs := []string{cmp.Or(t.CommitMessage, Subject(t))}
	if last := t.Last(); last != nil && last.Message != "" && t.CommitMessage == "" {
		paragraphs = append(paragraphs, task.Clip(last.Message, 1500))
	}
	status := string(t.Status)
	if t.Verified() {
		status = "verified"
	}
	if t.Verified() && t.Origin.Dirty {
		status += " on top of uncommitted edits"
	}
	paragraphs = append(paragraphs, committer.Trailer+t.ID+"\nTemper-Status: "+status)
	return task.Printable(strings.Join(paragraphs, "\n\n"))
}

// publish points the task's branch at the commit, or a new branch if a person has taken that one over.
func (d Deliverer) publish(ctx context.Context, t *task.Task, commit string) (string, error) {
	snapshots := d.Project.Snapshots
	last, err := snapshots.Resolve(ctx, t.ID, snapshot.Delivered)
	if err == nil && last != commit {
		err = snapshots.KeepCommit(ctx, t.ID, snapshot.Delivered, commit, t.Origin.Head)
	}
	if err != nil {
		return "", err
	}
	first := BranchName(t)
	for n, name := 2, first; ; n, name = n+1, fmt.Sprintf("%s-%d", first, n) {
		tip, checkedOut, err := d.branchState(ctx, name)
		switch {
		case err != nil || tip == commit:
			return name, err
		// After a crash, the store and the task may name different commits. Both are Temper's.
		case tip == "" || (tip == last || tip == t.Delivered.Commit) && !checkedOut:
			_, err := d.Project.User.Run(ctx, "update-ref", "-m", "temper: task "+t.ID, "refs/heads/"+name, commit, tip)
			if err == nil {
				return name, nil
			}
			// Another task may have taken the name in this very moment.
			if now, _, _ := d.branchState(ctx, name); now == tip {
				return name, err
			}
		}
	}
}

// branchState returns a branch's tip, or "" if there is no such branch, and whether any worktree has it checked out.
func (d Deliverer) branchState(ctx context.Context, branch string) (string, bool, error) {
	out, err := d.Project.User.Run(ctx, "for-each-ref", "--format=%(objectname) %(worktreepath)", "refs/heads/"+branch)
	tip, worktree, _ := strings.Cut(out, " ")
	return tip, worktree != "", err
}

// BranchName returns the name of the task's branch, such as temper/fix-the-date-tests-1a2b3c4d.
func BranchName(t *task.Task) string {
	const longest = 40
	var words []string
	length := 0
	for _, word := range regexp.MustCompile(`[\pL\pN]+`).
		FindAllString(strings.ToLower(task.Headline(t.Name(), 200)), -1) {
		length += len(word) + 1
		if length > longest {
			break
		}
		words = append(words, word)
	}
	if len(words) == 0 || !t.Spec.Workspace.BareBranch {
		words = append(words, t.ID)
	}
	return t.Spec.Workspace.BranchPrefix + strings.Join(words, "-")
}
