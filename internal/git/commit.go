package git

import (
	"context"
	"slices"
	"strings"

	"temper/internal/proc"
	"temper/internal/task"
)

// Resolve returns the id that a revision names, or "" if it names nothing.
func (r Repo) Resolve(ctx context.Context, revision string) (string, error) {
	id, err := r.Run(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision)
	if Exited(err, 1) {
		return "", nil
	}
	return id, err
}

// TreeOf returns a commit's tree, and the empty tree for no commit.
func (r Repo) TreeOf(ctx context.Context, commit string) (string, error) {
	if commit == "" {
		return r.EmptyTree(ctx)
	}
	return r.Run(ctx, "rev-parse", commit+"^{tree}")
}

// TreesOf is TreeOf for each commit.
func (r Repo) TreesOf(ctx context.Context, commits ...string) ([]string, error) {
	trees := make([]string, len(commits))
	for i, commit := range commits {
		tree, err := r.TreeOf(ctx, commit)
		if err != nil {
			return nil, err
		}
		trees[i] = tree
	}
	return trees, nil
}

// Commit makes a commit in the user's name, or in Temper's where git knows no user.
// Empty parents are left out.
func (r Repo) Commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	commit, err := r.commit(ctx, tree, message, parents)
	if err != nil && strings.Contains(err.Error(), "identity unknown") {
		return r.asTemper().commit(ctx, tree, message, parents)
	}
	return commit, err
}

// Wrap makes a commit that only holds a tree for Temper's own use.
// The same tree and parents always give the same commit.
func (r Repo) Wrap(ctx context.Context, tree string, parents ...string) (string, error) {
	const epoch = "2000-01-01T00:00:00Z"
	r.Env = r.Env.With(proc.Env{"GIT_AUTHOR_DATE": epoch, "GIT_COMMITTER_DATE": epoch})
	return r.asTemper().commit(ctx, tree, "Temper snapshot", parents)
}

func (r Repo) asTemper() Repo {
	const name, email = "Temper", "temper@localhost"
	r.Env = r.Env.With(proc.Env{
		"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_COMMITTER_NAME": name, "GIT_COMMITTER_EMAIL": email,
	})
	return r
}

func (r Repo) commit(ctx context.Context, tree, message string, parents []string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	if r.Sign {
		args[1] = "--gpg-sign"
	}
	for _, parent := range parents {
		if parent != "" {
			args = append(args, "-p", parent)
		}
	}
	return r.Feed(ctx, message+"\n", args...)
}

// IsAncestor reports whether commit is part of the history of tip.
func (r Repo) IsAncestor(ctx context.Context, commit, tip string) (bool, error) {
	_, err := r.Run(ctx, "merge-base", "--is-ancestor", commit, tip)
	if Exited(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// A Conflict is a merge that could not be made.
type Conflict struct {
	Paths []string
	// Tree, where git made one, has the merge with conflict markers in it.
	Tree string
	// Ignored is true where the paths are ignored files that would be overwritten.
	Ignored bool
}

func (c *Conflict) Error() string { return "conflict in " + task.Some(c.Paths, 5) }

// Merge returns the tree that has both ours' and theirs' changes to base, or a *Conflict.
// It touches no index and no file.
func (r Repo) Merge(ctx context.Context, base, ours, theirs string) (string, error) {
	switch {
	case base == ours || ours == theirs:
		return theirs, nil
	case base == theirs:
		return ours, nil
	}
	// Before git 2.40 the merge base cannot be named, so give the two sides one.
	root, err := r.Wrap(ctx, base)
	if err != nil {
		return "", err
	}
	args := []string{"merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"}
	for _, side := range []string{ours, theirs} {
		commit, err := r.Wrap(ctx, side, root)
		if err != nil {
			return "", err
		}
		args = append(args, commit)
	}
	out, err := r.List(ctx, args...)
	switch {
	case Exited(err, 1) && len(out) > 0:
		return "", &Conflict{Paths: slices.Compact(out[1:]), Tree: out[0]}
	case Exited(err, 129):
		return "", &task.Problem{
			Cause: "this git is too old to merge without touching your files", Try: "install git 2.38 or later",
		}
	case err != nil:
		return "", err
	}
	return out[0], nil
}

// Unresolved returns those of a Conflict's paths that still have its markers in the tree.
func (r Repo) Unresolved(ctx context.Context, tree string, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	found, err := r.List(ctx,
		append([]string{"grep", "--no-color", "-z", "-l", "-E", "^(<{7}|>{7}) [0-9a-f]{40}", tree, "--"}, paths...)...)
	if Exited(err, 1) {
		return nil, nil
	}
	for i := range found {
		found[i] = strings.TrimPrefix(found[i], tree+":")
	}
	return found, err
}

// Subjects returns those of the latest commits up to tip that are no merges. Where they cannot be read, it has none.
func (r Repo) Subjects(ctx context.Context, tip string) []string {
	subjects, _ := r.List(ctx, "log", "-z", "-6", "--no-merges", "--no-show-signature", "--format=%s", tip, "--")
	for i, subject := range subjects {
		subjects[i] = task.Headline(task.Printable(subject), 100)
	}
	return subjects
}

// CurrentBranch returns "" where HEAD is detached.
func (r Repo) CurrentBranch(ctx context.Context) (string, error) {
	return r.Run(ctx, "branch", "--show-current")
}
