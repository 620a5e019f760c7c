package gitflow

import (
	"context"
	"fmt"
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
	const format = "--format=%(refname:lstrip=2)%00%(objectname)%00%(HEAD)%00%(upstream:short)%00%(subject)"
	out, err := c.Repo.Run(ctx, "for-each-ref", format, "refs/heads")
	if err != nil {
		return nil, fmt.Errorf("list the branches: %w", err)
	}
	branches := []Branch{}
	for line := range strings.SplitSeq(out, "\n") {
		if f := strings.Split(line, "\x00"); len(f) == 5 {
			branches = append(branches, Branch{f[0], f[1], f[2] == "*", f[3], f[4]})
		}
	}
	return branches, nil
}

func (c Checkout) branch(ctx context.Context, name string) (Branch, error) {
	branches, err := c.Branches(ctx)
	if err != nil {
		return Branch{}, err
	}
	if at := slices.IndexFunc(branches, func(b Branch) bool { return b.Name == name }); at >= 0 {
		return branches[at], nil
	}
	return Branch{}, task.Invalid(fmt.Sprintf("there is no branch %q", name), "temper git branch list")
}

// startingPoint makes sure that a branch of this name can be made, and returns the commit that from names.
func (c Checkout) startingPoint(ctx context.Context, name, from string) (string, error) {
	_, err := c.Repo.Run(ctx, "check-ref-format", "refs/heads/"+name)
	if err != nil || strings.HasPrefix(name, "-") || name == "HEAD" {
		const try = "letters, digits, hyphens and slashes"
		return "", task.Invalid(fmt.Sprintf("%q cannot be the name of a branch", name), try)
	}
	commit, err := c.Repo.Resolve(ctx, from+"^{commit}")
	switch {
	case err != nil || commit != "":
		return commit, err
	case from == "HEAD":
		const try = `temper git commit --all -m "first commit"`
		return "", task.Invalid("there is no commit yet to start a branch from", try)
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
	if err := c.git(ctx, "", args...); err != nil {
		return Branch{}, err
	}
	return c.branch(ctx, name)
}

// DeleteBranch returns the branch as it was.
func (c Checkout) DeleteBranch(ctx context.Context, name string, force bool) (Branch, error) {
	b, err := c.branch(ctx, name)
	if err != nil {
		return b, err
	}
	if b.Current {
		cause := "the branch " + name + " is checked out"
		return b, &task.Problem{Kind: task.Conflict, Cause: cause, Try: "switch to another branch first"}
	}
	if !force {
		if err := c.checkMerged(ctx, "the branch "+name, b.Commit); err != nil {
			return b, err
		}
	}
	return b, c.git(ctx, "", "branch", "--quiet", "--delete", "--force", "--", name)
}

// checkMerged fails unless the commit is part of what is checked out.
func (c Checkout) checkMerged(ctx context.Context, what, commit string) error {
	merged, err := c.Repo.IsAncestor(ctx, commit, "HEAD")
	if err != nil {
		return fmt.Errorf("find out whether %s is merged: %w", what, err)
	}
	if !merged {
		cause := "nothing was deleted, because " + what + " has commits that are not merged here"
		return &task.Problem{Kind: task.ApprovalNeeded, Cause: cause, Try: "merge them, or pass --force"}
	}
	return nil
}
