package workspace

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/git"
	"temper/internal/safewrite"
)

// A submodule is a checkout within a checkout. Its objects live in the repository that the user
// has cloned for it, so nothing is fetched, and one that the user has not cloned stays empty.
type submodule struct {
	checkout
	link git.Entry
}

// submodules returns those that the user has cloned, as the tree records them.
func (c checkout) submodules(ctx context.Context, tree func() (string, error)) ([]submodule, error) {
	modules := filepath.Join(c.WorkTree, ".gitmodules")
	if info, err := os.Lstat(modules); err != nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	// A file that git cannot read names no submodules.
	settings, _ := c.List(ctx, "config", "--null", "--file", modules, "--get-regexp", `^submodule\..*\.path$`)
	var paths []string
	for _, setting := range settings {
		if _, name, _ := strings.Cut(setting, "\n"); filepath.IsLocal(name) {
			paths = append(paths, name)
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	id, err := tree()
	if err != nil {
		return nil, err
	}
	links, err := c.Entries(ctx, slices.Concat([]string{id, "--"}, paths)...)
	var found []submodule
	for _, link := range links {
		if sub, cloned := c.submodule(ctx, link); cloned {
			found = append(found, sub)
		}
	}
	return found, err
}

func (c checkout) submodule(ctx context.Context, link git.Entry) (submodule, bool) {
	sub := submodule{checkout: c, link: link}
	sub.home, sub.WorkTree = filepath.Join(c.home, link.Path), filepath.Join(c.WorkTree, link.Path)
	gitDir, err := c.Run(ctx, "rev-parse", "--resolve-git-dir", filepath.Join(sub.home, ".git"))
	if err != nil {
		return sub, false
	}
	sub.store = c.store.Of(git.Repo{GitDir: gitDir, WorkTree: sub.home, Env: c.Env})
	sub.GitDir, sub.Borrowed = gitDir, sub.store.View.Borrowed
	sub.Index, sub.foreign, sub.scope = c.Index+"."+digest(link.Path), nil, nil
	for _, name := range c.foreign {
		if inner, within := strings.CutPrefix(name, link.Path+"/"); within {
			sub.foreign = append(sub.foreign, inner)
		}
	}
	if c.omit != nil {
		sub.omit = func(why omission, paths []string) error {
			whole := make([]string, len(paths))
			for i, name := range paths {
				whole[i] = path.Join(link.Path, name)
			}
			return c.omit(why, whole)
		}
	}
	if c.confined {
		sub.checkout = sub.guarded(filtersFrom(ctx, sub.Repo, sub.home))
	}
	return sub, link.Mode == git.ModeSubmodule && safewrite.Direct(c.WorkTree, link.Path)
}

// scanSubmodules points the index at a commit of each submodule's files as they are.
func (c checkout) scanSubmodules(ctx context.Context) error {
	subs, err := c.submodules(ctx, func() (string, error) { return c.Run(ctx, "write-tree") })
	if err != nil {
		return err
	}
	var moved []git.Entry
	for _, sub := range subs {
		commit, err := sub.commit(ctx)
		if err != nil {
			return err
		}
		if commit != sub.link.ID {
			moved = append(moved, git.Entry{Path: sub.link.Path, Mode: git.ModeSubmodule, ID: commit})
		}
	}
	return c.Stage(ctx, moved)
}

func (sub submodule) commit(ctx context.Context) (string, error) {
	parent := sub.link.ID
	if sub.isUsers() {
		var err error
		parent, err = sub.Resolve(ctx, "HEAD")
		if err != nil {
			return "", err
		}
		if err := sub.borrowIndex(); err != nil {
			return "", err
		}
	} else if !exists(sub.Index) || !exists(sub.WorkTree) {
		return parent, nil
	}
	tree, err := sub.scan(ctx)
	if err != nil {
		return "", err
	}
	if recorded, err := sub.TreeOf(ctx, parent); err != nil || recorded == tree {
		return parent, err
	}
	commit, err := sub.Wrap(ctx, tree, parent)
	if err == nil {
		err = sub.store.KeepSubmodule(ctx, commit)
	}
	return commit, err
}

func (c checkout) setSubmodules(ctx context.Context, tree string) error {
	subs, err := c.submodules(ctx, func() (string, error) { return tree, nil })
	if err != nil {
		return err
	}
	for _, sub := range subs {
		if err := os.MkdirAll(sub.WorkTree, 0o755); err != nil {
			return err
		}
		if err := sub.set(ctx, sub.link.ID, sub.everythingUntracked); err != nil {
			return err
		}
		// Git does not compare a submodule that has no .git of its own with the tree.
		if err := c.Stage(ctx, []git.Entry{sub.link}); err != nil {
			return err
		}
	}
	return nil
}

// Export gives the user's repositories a commit, with all before it back to since, and the commits that it gives
// to submodules. It fails with snapshot.ErrHistoryGone where that cannot be done.
func (p *Project) Export(ctx context.Context, commit, since string) error {
	return p.users("").export(ctx, commit, since)
}

func (c checkout) export(ctx context.Context, commit, since string) error {
	if err := c.store.Export(ctx, commit, since); err != nil || !exists(filepath.Join(c.home, ".gitmodules")) {
		return err
	}
	trees, err := c.TreesOf(ctx, since, commit)
	if err != nil {
		return err
	}
	changes, err := c.Diff(ctx, trees[0], trees[1])
	if err != nil {
		return err
	}
	for _, change := range changes {
		if change.Old.Mode != git.ModeSubmodule || change.New.Mode != git.ModeSubmodule {
			continue
		}
		sub, cloned := c.submodule(ctx, change.New)
		if !cloned {
			continue
		}
		// A person may have moved the submodule to a commit that is yet to be fetched.
		if known, _ := sub.Resolve(ctx, change.New.ID+"^{commit}"); known == "" {
			continue
		}
		if err := sub.export(ctx, change.New.ID, change.Old.ID); err != nil {
			return fmt.Errorf("in the submodule %s: %w", change.Path, err)
		}
	}
	return nil
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}
