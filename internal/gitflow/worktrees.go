package gitflow

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/task"
)

// A Worktree is one of git's own. Tasks work in folders of another kind.
type Worktree struct {
	ID     string `json:"id"`
	Path   string `json:"path"`
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	// Main is the repository's first. Missing is one whose folder is gone.
	Main    bool `json:"main,omitempty"`
	Missing bool `json:"missing,omitempty"`
}

// Worktrees lists them, the main one first.
func (c Checkout) Worktrees(ctx context.Context) ([]Worktree, error) {
	lines, err := c.Repo.List(ctx, "worktree", "list", "--porcelain", "-z")
	if err != nil {
		return nil, fmt.Errorf("list the worktrees: %w", err)
	}
	var all []Worktree
	for _, line := range lines {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "worktree":
			all = append(all, Worktree{ID: filepath.Base(value), Path: value, Main: len(all) == 0})
		case "HEAD":
			all[len(all)-1].Commit = value
		case "branch":
			all[len(all)-1].Branch = strings.TrimPrefix(value, "refs/heads/")
		case "prunable":
			all[len(all)-1].Missing = true
		}
	}
	return all, nil
}

// AddWorktree makes a branch from the name, and checks it out in a new folder within parent.
// A name that is taken gets a number.
func (c Checkout) AddWorktree(ctx context.Context, parent, prefix, name string) (Worktree, error) {
	if Slug(name) == "" {
		return Worktree{}, task.Invalid(fmt.Sprintf("the name %q has no letter or digit", name), "")
	}
	commit, err := c.startingPoint(ctx, prefix+Slug(name), "HEAD")
	if err != nil {
		return Worktree{}, err
	}
	for n, id := 1, Slug(name); ; n, id = n+1, fmt.Sprintf("%s-%d", Slug(name), n) {
		w := Worktree{ID: id, Path: filepath.Join(parent, id), Branch: prefix + id, Commit: commit}
		tip, err := c.Repo.Resolve(ctx, "refs/heads/"+w.Branch)
		if err != nil {
			return w, err
		}
		if _, missing := os.Lstat(w.Path); missing != nil && tip == "" {
			return w, c.git(ctx, "", "worktree", "add", "--quiet", "-b", w.Branch, "--", w.Path, commit)
		}
	}
}

// RemoveWorktree removes the one with this id, branch or path. All is checked before anything is deleted.
func (c Checkout) RemoveWorktree(ctx context.Context, name string, deleteBranch, force bool) (Worktree, error) {
	all, err := c.Worktrees(ctx)
	if err != nil {
		return Worktree{}, err
	}
	path, _ := filepath.Abs(name)
	all = slices.DeleteFunc(all, func(w Worktree) bool {
		return name == "" || w.ID != name && w.Branch != name && w.Path != path
	})
	switch {
	case len(all) == 0:
		return Worktree{}, task.Invalid(fmt.Sprintf("there is no worktree %q", name), "temper git worktree list")
	case len(all) > 1:
		cause := fmt.Sprintf("%q could be %s or %s", name, all[0].Path, all[1].Path)
		return Worktree{}, task.Invalid(cause, "give its path")
	case all[0].Main || all[0].Path == c.Repo.WorkTree:
		return Worktree{}, task.Invalid(all[0].Path+" is the main checkout, or the one that you are in", "")
	}
	w, args := all[0], []string{"worktree", "remove"}
	if force {
		args = append(args, "--force")
	} else if err := c.checkRemovable(ctx, w, deleteBranch); err != nil {
		return w, err
	}
	err = c.git(ctx, "", append(args, "--", w.Path)...)
	if err == nil && deleteBranch && w.Branch != "" {
		_, err = c.DeleteBranch(ctx, w.Branch, true)
	}
	return w, err
}

// checkRemovable fails if removing a worktree would lose work.
func (c Checkout) checkRemovable(ctx context.Context, w Worktree, withBranch bool) error {
	if !w.Missing {
		there := c.Repo
		there.GitDir, there.WorkTree = "", w.Path
		uncommitted, err := changes(ctx, there)
		if err != nil {
			return err
		}
		if len(uncommitted) > 0 {
			files := task.Count(len(uncommitted), "file")
			cause := "nothing was deleted, because " + w.Path + " has uncommitted changes to " + files
			return &task.Problem{Kind: task.ApprovalNeeded, Cause: cause, Try: "commit them, or pass --force"}
		}
	}
	if withBranch || w.Branch == "" {
		return c.checkMerged(ctx, "the worktree "+w.ID, w.Commit)
	}
	return nil
}

// PruneWorktrees has git forget the worktrees whose folders are gone, and returns those.
func (c Checkout) PruneWorktrees(ctx context.Context) ([]Worktree, error) {
	all, err := c.Worktrees(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(w Worktree) bool { return !w.Missing }), c.git(ctx, "", "worktree", "prune")
}
