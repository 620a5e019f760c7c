package committer

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"temper/internal/git"
)

// A scratch is a worktree of the user's repository that is not registered there, so a crash leaves nothing to prune.
type scratch struct {
	dir  string
	repo git.Repo
	// links are the paths that lead into the user's checkout.
	links []string
}

// newScratch returns one that has tree staged on the commit since, but for some changes.
func newScratch(ctx context.Context, user git.Repo, since, tree string, leftOut []git.Change) (s scratch, _ error) {
	common, err := commonDir(ctx, user)
	if err != nil {
		return s, err
	}
	s.dir, err = os.MkdirTemp("", "temper-hooks-")
	if err != nil {
		return s, err
	}
	s.repo = git.Repo{GitDir: filepath.Join(s.dir, "git"), WorkTree: filepath.Join(s.dir, "files"), Env: user.Env}
	write := func(dir, name, text string) error { return os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600) }
	err = errors.Join(os.Mkdir(s.repo.GitDir, 0o700), os.Mkdir(s.repo.WorkTree, 0o700),
		write(s.repo.GitDir, "commondir", common), write(s.repo.WorkTree, ".git", "gitdir: "+s.repo.GitDir),
		write(s.repo.GitDir, "HEAD", cmp.Or(since, "ref: refs/heads/temper/unborn")))
	if err != nil {
		return s, err
	}
	var originals []git.Entry
	for _, change := range leftOut {
		originals = append(originals, change.Old)
	}
	tree, err = user.EditTree(ctx, tree, originals)
	if err != nil {
		return s, err
	}
	_, err = s.repo.Run(ctx, "read-tree", "--reset", "-u", tree)
	return s, err
}

// link leads to what the user's checkout ignores, as hooks run what is installed there.
func (s scratch) link(user git.Repo, ignored []string) (links []string, _ error) {
	root, err := os.OpenRoot(s.repo.WorkTree)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, name := range ignored {
		// The change may have removed its folder.
		name = strings.TrimSuffix(name, "/")
		if root.Symlink(filepath.Join(user.WorkTree, name), name) == nil {
			links = append(links, name)
		}
	}
	return links, nil
}

// staged returns the index as a tree, with the changes that were left out.
func (s scratch) staged(ctx context.Context, leftOut []git.Change) (string, error) {
	// A pattern such as node_modules/ does not ignore a link, so a hook that adds all files has taken those.
	if err := s.repo.Each(ctx, s.links, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return "", err
	}
	if err := s.repo.Stage(ctx, git.After(leftOut)); err != nil {
		return "", err
	}
	return s.repo.Run(ctx, "write-tree")
}

func (s scratch) remove() { _ = os.RemoveAll(s.dir) } // What stays in the temporary folder does no harm.
