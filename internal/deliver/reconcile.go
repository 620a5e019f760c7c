package deliver

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"temper/internal/committer"
	"temper/internal/git"
	"temper/internal/snapshot"
	"temper/internal/task"
)

// Reconcile changes the task by what a person has done to its branch with git: merged it, or added to it.
// It returns words for the log, or "" if there is nothing new.
func (d Deliverer) Reconcile(ctx context.Context, t *task.Task) (string, error) {
	if !t.HasOpenBranch() {
		return "", nil
	}
	switch b, err := d.readBranch(ctx, t); {
	case err != nil:
		return "", err
	case b.isMerged:
		t.MergeByHand(t.Spec.Workspace.Target, d.HasHadWork(ctx, t, b.target))
		return "merged by hand", nil
	case b.tip != t.Delivered.Commit:
		return "took in the commits that were added to its branch", d.takeIn(ctx, t, b.tip, b.target)
	}
	return "", nil
}

// HasNews reports whether Reconcile would change a task with an open branch.
func (d Deliverer) HasNews(ctx context.Context, t *task.Task) bool {
	b, err := d.readBranch(ctx, t)
	return err == nil && (b.isMerged || b.tip != t.Delivered.Commit)
}

// A branchNow is how a task's branch stands. target is the tip of the one that it is to go into, if there is one.
type branchNow struct {
	tip, target string
	isMerged    bool
}

func (d Deliverer) readBranch(ctx context.Context, t *task.Task) (b branchNow, err error) {
	b.tip, err = d.Tip(ctx, t)
	if target := t.Spec.Workspace.Target; err == nil && target != "" {
		b.target, err = d.Project.User.Resolve(ctx, "refs/heads/"+target)
	}
	b.isMerged = b.target != "" && b.target != t.Origin.Head && b.tip != t.Origin.Head &&
		d.isWithin(ctx, t, b.tip, b.target)
	return b, err
}

// isReset reports whether the task's branch has been set to a commit of its target that has none of the task's.
func (d Deliverer) isReset(ctx context.Context, t *task.Task, tip string) bool {
	// Without a target, git fails.
	if isOfTarget, _ := d.Project.User.IsAncestor(ctx, tip, "refs/heads/"+t.Spec.Workspace.Target); !isOfTarget {
		return false
	}
	own, _ := d.Project.Repo.Run(ctx, "rev-list", "-1", "-F", "--grep="+committer.Trailer+t.ID, tip,
		"^"+cmp.Or(t.Origin.Head, tip), "--")
	return own == ""
}

// HasHadWork reports whether a branch, at a commit or on its way there, has had the very tree of the task's work.
func (d Deliverer) HasHadWork(ctx context.Context, t *task.Task, commit string) bool {
	// Where git cannot tell, it has not.
	trees, _ := d.Project.Repo.Run(ctx, "rev-list", "--first-parent", "--format=%T", "-1000", commit, "--")
	return strings.Contains(trees, string(t.Work))
}

// isWithin reports whether a commit has all of the work at tip, also if that was squashed or picked.
// Where git cannot tell, as when the task's history is gone, it has not.
func (d Deliverer) isWithin(ctx context.Context, t *task.Task, tip, commit string) bool {
	repo := d.Project.Repo
	if has, _ := repo.IsAncestor(ctx, tip, commit); has {
		return true
	}
	trees, err := repo.TreesOf(ctx, t.Origin.Head, commit, tip)
	if err != nil || trees[0] == trees[2] {
		return false
	}
	merged, _ := repo.Merge(ctx, trees[0], trees[1], trees[2])
	return merged == trees[1]
}

// takeIn makes the commits at tip part of the work. Later commits of the task's go on top of them.
func (d Deliverer) takeIn(ctx context.Context, t *task.Task, tip, target string) error {
	repo, o := d.Project.Repo, t.Origin
	// The person may have brought the branch up to date.
	if fork, _ := repo.Run(ctx, "merge-base", tip, cmp.Or(target, o.Head)); fork != "" {
		if builtOn, _ := repo.IsAncestor(ctx, o.Head, tip); !builtOn || d.descendsFromOrigin(ctx, t, fork) {
			o.Head = fork
		}
	}
	trees, err := repo.TreesOf(ctx, t.Delivered.Commit, tip, o.Head)
	if err != nil {
		return err
	}
	// The work may have uncommitted edits of the user's in it, which the branch has not.
	work, err := repo.Merge(ctx, trees[0], string(t.Work), trees[1])
	if errors.As(err, new(*git.Conflict)) || o.Head != t.Origin.Head {
		work, o.Base, o.Dirty, err = trees[1], task.Snapshot(trees[2]), false, nil
	}
	if err != nil {
		return err
	}
	if work != string(t.Work) {
		t.News = append(t.News, "A person has changed the files since your last turn. Keep what they did.")
		t.Approved = false
		if t.Status == task.Completed {
			t.Reason = "commits were added to its branch, and have not been judged"
		}
	}
	if err := d.replace(ctx, t, o, task.Snapshot(work)); err != nil {
		return err
	}
	t.Onto, t.Amended, t.CommitMessage, t.Delivered.Commit, t.Delivered.Of = tip, true, "", tip, t.Work
	t.Reword = false
	if t.Run != nil {
		t.Run.Tip = tip
	}
	return d.Project.Snapshots.KeepCommit(ctx, t.ID, snapshot.Delivered, tip, o.Head)
}

// MergedOrAmended returns those of some tasks in which Reconcile is likely to find something. It takes two calls of git
// for each branch that they go into, however many they are, and so misses work that was squashed.
func (d Deliverer) MergedOrAmended(ctx context.Context, tasks []*task.Task) (found []*task.Task) {
	byTarget := map[string][]*task.Task{}
	for _, t := range tasks {
		byTarget[t.Spec.Workspace.Target] = append(byTarget[t.Spec.Workspace.Target], t)
	}
	for target, tasks := range byTarget {
		refs, commits := []string{"for-each-ref", "--format=%(objectname) %(refname)"}, "^refs/heads/"+target+"\n"
		for _, t := range tasks {
			refs, commits = append(refs, "refs/heads/"+t.Delivered.Branch), commits+t.Delivered.Commit+"\n"
		}
		// After an error, Reconcile looks at each.
		tips, _ := d.Project.User.Run(ctx, refs...)
		unmerged, _ := d.Project.User.Feed(ctx, commits, "rev-list", "--ignore-missing", "--stdin")
		for _, t := range tasks {
			ref := " refs/heads/" + t.Delivered.Branch + "\n"
			isMoved := strings.Contains(tips+"\n", ref) && !strings.Contains(tips+"\n", t.Delivered.Commit+ref)
			if isMoved || target != "" && !strings.Contains(unmerged, t.Delivered.Commit) {
				found = append(found, t)
			}
		}
	}
	return found
}
