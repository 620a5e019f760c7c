package workspace

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"temper/internal/git"
	"temper/internal/safewrite"
	"temper/internal/sandbox"
	"temper/internal/snapshot"
	"temper/internal/stack"
)

// A checkout is a folder, with an index that remembers what is in it. Its costs grow with what
// changed, apart from one look at every file's metadata.
type checkout struct {
	git.Repo
	store  *snapshot.Store
	stacks stack.Stacks
	// home is the user's copy of this folder, where submodules keep their repositories.
	home string
	// foreign lists untracked paths that are no one's work: copied files and set-up's products.
	foreign []string
	// confined is true when a sandbox can write to the folder.
	confined bool
	// scope, if set, holds the only paths at which the folder can differ from the index.
	scope []string
	// omit, if set, is told what a scan leaves out, and may refuse that.
	omit func(why omission, paths []string) error
	// notify, if set, is told what a scan takes in that the user may not expect.
	notify func(text string)
}

// isUsers reports whether the folder is the user's own.
func (c checkout) isUsers() bool { return c.WorkTree == c.home }

// inScope returns a git command's arguments, limited to the scope.
func (c checkout) inScope(args ...string) []string {
	return slices.Concat(args, []string{"--"}, c.scope)
}

// scan returns the tree of what the folder holds.
func (c checkout) scan(ctx context.Context) (string, error) {
	var changed []git.Change
	var added, closed []string
	group, looking := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		changed, err = c.modified(looking)
		return err
	})
	group.Go(func() (err error) {
		added, closed, err = c.addedInOpenFolders(looking)
		return err
	})
	if err := group.Wait(); err != nil {
		return "", err
	}
	added, err := c.leaveOut(unreadable, added, closed)
	if err == nil {
		added, err = c.openNested(ctx, added)
	}
	if err == nil {
		changed, added, err = c.sift(ctx, changed, added)
	}
	if err != nil {
		return "", err
	}
	return c.record(ctx, changed, added)
}

// modified lists the tracked files that may differ from the index.
func (c checkout) modified(ctx context.Context) ([]git.Change, error) {
	return c.Changes(ctx, "diff-files", c.inScope("--ignore-submodules=all")...)
}

// record brings the index up to date with the given paths, and returns its tree.
func (c checkout) record(ctx context.Context, changed []git.Change, added []string) (string, error) {
	var gone, present []string
	for _, change := range changed {
		switch {
		case change.New.Mode == git.ModeSubmodule:
		case change.New.Exists() || c.holdsFile(change):
			present = append(present, change.Path)
		default:
			gone = append(gone, change.Path)
		}
	}
	if err := c.Each(ctx, gone, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return "", err
	}
	if err := c.Each(ctx, append(present, added...), "update-index", "--add", "--remove", "--replace", "-z",
		"--stdin"); err != nil {
		return "", err
	}
	if err := c.scanSubmodules(ctx); err != nil {
		return "", err
	}
	return c.Run(ctx, "write-tree")
}

// holdsFile reports whether a path with an unresolved conflict, of which git gives no mode, is on disk.
func (c checkout) holdsFile(change git.Change) bool {
	info, err := os.Lstat(filepath.Join(c.WorkTree, change.Path))
	return !change.Old.Exists() && err == nil && !info.IsDir()
}

// set makes the folder's tracked files those of the tree. It first removes the untracked paths
// that strays lists, which is called while the files are being compared.
func (c checkout) set(ctx context.Context, tree string, strays func(context.Context) ([]string, error)) error {
	if !exists(c.Index) {
		return c.fill(ctx, tree)
	}
	if !c.isLarge() {
		// One command that looks at every file is then quicker than three that write only what differs.
		unwanted, err := strays(ctx)
		if err == nil {
			err = c.remove(unwanted)
		}
		if err != nil {
			return err
		}
		return c.reset(ctx, tree)
	}
	differences, unwanted, err := c.compare(ctx, tree, strays)
	if err == nil {
		err = c.remove(unwanted)
	}
	if err != nil {
		return err
	}
	return c.undo(ctx, tree, differences)
}

// setTracked is set for a folder whose ignored files are to stay. It removes all that would pass for someone's work.
func (c checkout) setTracked(ctx context.Context, tree string) error {
	if !exists(c.Index) {
		return c.set(ctx, tree, nothing)
	}
	differences, strays, err := c.compare(ctx, tree, c.added)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(differences, func(change git.Change) bool {
		return path.Base(change.Path) == ".gitignore"
	}) &&
		!slices.ContainsFunc(strays, func(name string) bool { return path.Base(name) == ".gitignore" }) {
		if err := c.remove(strays); err != nil {
			return err
		}
		return c.undo(ctx, tree, differences)
	}
	// What is ignored is clear only once this tree's .gitignore is in place.
	if err := c.undo(ctx, tree, differences); err != nil {
		return err
	}
	strays, err = c.added(ctx)
	if err != nil {
		return err
	}
	return c.remove(strays)
}

// compare returns how the folder's tracked files differ from the tree, and what list lists meanwhile.
func (c checkout) compare(
	ctx context.Context, tree string, list func(context.Context) ([]string, error),
) (differences []git.Change, listed []string, err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		differences, err = c.Changes(ctx, "diff-index", c.inScope("--ignore-submodules=dirty", tree)...)
		return err
	})
	var elsewhere []git.Change
	if c.scope != nil {
		group.Go(func() (err error) {
			elsewhere, err = c.Changes(ctx, "diff-index", "--cached", tree)
			return err
		})
	}
	group.Go(func() (err error) {
		listed, err = list(ctx)
		return err
	})
	err = group.Wait()
	scope := newPathSet(c.scope)
	return append(differences, slices.DeleteFunc(elsewhere, func(change git.Change) bool {
		return scope.covers(change.Path)
	})...), listed, err
}

// undo takes back the differences from the tree.
func (c checkout) undo(ctx context.Context, tree string, differences []git.Change) error {
	entries := make([]git.Entry, len(differences))
	for i, difference := range differences {
		entries[i] = difference.Old
	}
	if err := c.write(ctx, entries); err != nil {
		return err
	}
	return c.setSubmodules(ctx, tree)
}

// fill empties the folder and writes a whole tree into it.
func (c checkout) fill(ctx context.Context, tree string) error {
	// The folder itself stays, as other git commands may be starting in it.
	if err := c.remove(namesIn(c.WorkTree)); err != nil {
		return err
	}
	return c.reset(ctx, tree)
}

// reset writes each file that is not as the tree has it, and removes those that only the index has.
func (c checkout) reset(ctx context.Context, tree string) error {
	if _, err := c.Run(ctx, "read-tree", "--reset", "-u", tree); err != nil {
		return err
	}
	return c.setSubmodules(ctx, tree)
}

// write puts the entries into the folder and the index, and removes those that do not exist.
func (c checkout) write(ctx context.Context, entries []git.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	root, err := os.OpenRoot(c.WorkTree)
	if err != nil {
		return err
	}
	defer root.Close()
	var wanted []string
	for _, entry := range entries {
		if entry.Exists() {
			wanted = append(wanted, entry.Path)
			continue
		}
		// This stops at the first folder that is not empty, and never follows a link out.
		for name := entry.Path; name != "." && root.Remove(name) == nil; {
			name = path.Dir(name)
			if info, err := root.Lstat(name); err != nil || !info.IsDir() {
				break
			}
		}
	}
	if err := c.Stage(ctx, entries); err != nil {
		return err
	}
	return c.Each(ctx, wanted, "checkout-index", "--force", "--index", "--ignore-skip-worktree-bits", "-z", "--stdin")
}

func (c checkout) remove(paths []string) error {
	for _, name := range paths {
		if !safewrite.Direct(c.WorkTree, path.Dir(path.Clean(name))) {
			continue
		}
		if err := sandbox.RemoveAll(filepath.Join(c.WorkTree, name)); err != nil {
			return err
		}
	}
	return nil
}
