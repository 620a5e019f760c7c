package gitflow

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"temper/internal/task"
)

// Slug returns a name in lower case, with a hyphen for spaces and an underscore for other marks.
func Slug(name string) string {
	return strings.Trim(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '-' {
			return r
		}
		return '_'
	}, strings.Join(strings.Fields(strings.ToLower(name)), "-")), "-_")
}

// A Branch is a local one.
type Branch struct {
	Name     string `json:"name"`
	Commit   string `json:"commit"`
	Current  bool   `json:"current"`
	Upstream string `json:"upstream,omitempty"`
	Subject  string `json:"subject"`
}

// Branches lists them by name.
func (c Checkout) Branches(ctx context.Context) ([]Branch, error) {
	out, err := c.Repo.Run(ctx, "for-each-ref", "--format=%(refname:lstrip=2)%00%(objectname)%00%(HEAD)%00%(upstream:short)%00%(subject)", "refs/heads")
	branches := []Branch{}
	for line := range strings.SplitSeq(out, "\n") {
		if f := strings.Split(line, "\x00"); len(f) == 5 {
			branches = append(branches, Branch{f[0], f[1], f[2] == "*", f[3], f[4]})
		}
	}
	return branches, err
}

func (c Checkout) branch(ctx context.Context, name string) (Branch, error) {
	branches, err := c.Branches(ctx)
	if at := slices.IndexFunc(branches, func(b Branch) bool { return b.Name == name }); at >= 0 || err != nil {
		return append(branches, Branch{})[max(at, 0)], err
	}
	return Branch{}, task.Invalid(fmt.Sprintf("there is no branch %q", name), "temper git branch list")
}

// startingPoint makes sure that a branch of this name can be made, and returns the commit that from names.
func (c Checkout) startingPoint(ctx context.Context, name, from string) (string, error) {
	if _, err := c.Repo.Run(ctx, "check-ref-format", "refs/heads/"+name); err != nil || strings.HasPrefix(name, "-") || name == "HEAD" {
		return "", task.Invalid(fmt.Sprintf("%q cannot be the name of a branch", name), "letters, digits, hyphens and slashes")
	}
	commit, err := c.Repo.Resolve(ctx, from+"^{commit}")
	switch {
	case err != nil || commit != "":
		return commit, err
	case from == "HEAD":
		return "", task.Invalid("there is no commit yet to start a branch from", `temper git commit --all -m "first commit"`)
	}
	return "", task.Invalid(fmt.Sprintf("%q is not a commit, branch or tag here", from), "")
}

// CreateBranch makes a branch at from, and with checkout switches to it.
func (c Checkout) CreateBranch(ctx context.Context, name, from string, checkout bool) (Branch, error) {
	commit, err := c.startingPoint(ctx, name, from)
	if err != nil {
		return Branch{}, err
	}
	if _, missing := c.branch(ctx, name); missing == nil {
		return Branch{}, task.Invalid("there is a branch "+name+" already", "git switch "+name)
	}
	args := []string{"branch", name, commit}
	if checkout {
		args = []string{"switch", "--quiet", "--create", name, commit}
	}
	if err := c.git(ctx, args...); err != nil {
		return Branch{}, err
	}
	return c.branch(ctx, name)
}

// DeleteBranch returns the branch as it was.
func (c Checkout) DeleteBranch(ctx context.Context, name string, force bool) (Branch, error) {
	b, err := c.branch(ctx, name)
	if err == nil && b.Current {
		err = &task.Problem{Kind: task.Conflict, Cause: "the branch " + name + " is checked out", Try: "switch to another branch first"}
	} else if err == nil && !force {
		err = c.merged(ctx, "the branch "+name, b.Commit)
	}
	if err != nil {
		return b, err
	}
	return b, c.git(ctx, "branch", "--quiet", "--delete", "--force", "--", name)
}

// merged fails unless the user's commit has all that the given one has.
func (c Checkout) merged(ctx context.Context, what, commit string) error {
	merged, err := c.Repo.IsAncestor(ctx, commit, "HEAD")
	if err == nil && !merged {
		return &task.Problem{Kind: task.ApprovalNeeded, Cause: "nothing was deleted, because " + what + " has commits that are not merged here", Try: "merge them, or pass --force"}
	}
	return err
}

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
	return all, err
}

// AddWorktree makes a branch from the name, and checks it out in a new folder within parent. A name that is taken gets a number.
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
			return w, c.git(ctx, "worktree", "add", "--quiet", "-b", w.Branch, "--", w.Path, commit)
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
	all = slices.DeleteFunc(all, func(w Worktree) bool { return name == "" || w.ID != name && w.Branch != name && w.Path != path })
	switch {
	case len(all) == 0:
		return Worktree{}, task.Invalid(fmt.Sprintf("there is no worktree %q", name), "temper git worktree list")
	case len(all) > 1:
		return Worktree{}, task.Invalid(fmt.Sprintf("%q could be %s or %s", name, all[0].Path, all[1].Path), "give its path")
	case all[0].Main || all[0].Path == c.Repo.WorkTree:
		return Worktree{}, task.Invalid(all[0].Path+" is the main checkout, or the one that you are in", "")
	}
	w, args := all[0], []string{"worktree", "remove"}
	if force {
		args = append(args, "--force")
	} else if err := c.dispensable(ctx, w, deleteBranch); err != nil {
		return w, err
	}
	if err = c.git(ctx, append(args, "--", w.Path)...); err == nil && deleteBranch && w.Branch != "" {
		_, err = c.DeleteBranch(ctx, w.Branch, true)
	}
	return w, err
}

// dispensable fails if removing a worktree would lose work.
func (c Checkout) dispensable(ctx context.Context, w Worktree, withBranch bool) error {
	if !w.Missing {
		there := c.Repo
		there.GitDir, there.WorkTree = "", w.Path
		if changes, err := there.List(ctx, "status", "--porcelain", "--no-renames", "--untracked-files=all", "-z"); err != nil {
			return err
		} else if len(changes) > 0 {
			return &task.Problem{
				Kind: task.ApprovalNeeded, Cause: "nothing was deleted, because " + w.Path + " has uncommitted changes to " + task.Count(len(changes), "file"), Try: "commit them, or pass --force",
			}
		}
	}
	if withBranch || w.Branch == "" {
		return c.merged(ctx, "the worktree "+w.ID, w.Commit)
	}
	return nil
}

// PruneWorktrees has git forget the worktrees whose folders are gone, and returns those.
func (c Checkout) PruneWorktrees(ctx context.Context) ([]Worktree, error) {
	all, err := c.Worktrees(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(w Worktree) bool { return !w.Missing }), c.git(ctx, "worktree", "prune")
}
