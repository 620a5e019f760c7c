package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/git"
	"temper/internal/sandbox"
)

// A privateGitDir is the .git folder of a checkout: a repository of its own that borrows the user's
// objects. Git works there as usual, but a stash, branch, hook or setting that an agent makes
// never reaches the user's repository, as it would from a linked worktree. Temper never reads it.
//
// It cannot see the store of snapshots. It gets a copy of just those that are checked out in it.
type privateGitDir struct {
	project *Project
	// refs is the user's refs in the form of a packed-refs file.
	refs string
	// settings are those under core that it needs, as name=value.
	settings []string
	// head is the commit that the task started on, or "" if the user's repository does not have it.
	head string
	// objects is the folder for the copies, and lent is what that has been given.
	objects string
	lent    []string
	// sealed is true if it borrows nothing, and has only the copies.
	sealed bool
}

func (p *Project) privateGitDir(ctx context.Context, head string) (f privateGitDir, err error) {
	f.project = p
	f.refs, err = p.User.Raw(ctx, "",
		"for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
	if err == nil && head != "" {
		f.head, err = p.User.Resolve(ctx, head+"^{commit}")
	}
	return f, err
}

// lend copies a commit on top of head, and its tree with any others, as far as they are not there already.
func (f *privateGitDir) lend(ctx context.Context, commit string, trees ...string) error {
	if !slices.ContainsFunc(append(trees, commit), func(id string) bool { return !slices.Contains(f.lent, id) }) {
		return nil
	}
	known := ""
	if len(f.lent) > 0 {
		known = f.lent[len(f.lent)-1]
	} else if f.head != "" {
		known = f.head + "^{tree}"
	}
	if err := f.project.Snapshots.Lend(ctx, f.objects, known, commit, trees...); err != nil {
		return fmt.Errorf("give the worktree its git objects: %w", err)
	}
	f.lent = slices.Concat(f.lent, []string{commit}, trees)
	return nil
}

// install replaces the checkout's .git with one that has the commit checked out.
func (f *privateGitDir) install(c checkout, commit string) error {
	dir := filepath.Join(c.WorkTree, ".git")
	if err := sandbox.RemoveAll(dir); err != nil {
		return err
	}
	alternates := f.objects + "\n"
	if !f.sealed {
		alternates = filepath.Join(f.project.common, "objects") + "\n" + alternates
	}
	err := git.Skeleton(dir, f.project.sha256, map[string]string{
		"HEAD":                    commit + "\n",
		"packed-refs":             f.refs,
		"objects/info/alternates": alternates,
	})
	if err != nil {
		return err
	}
	if err := f.addSettings(filepath.Join(dir, "config")); err != nil {
		return err
	}
	err = copyFile(filepath.Join(f.project.common, "shallow"), filepath.Join(dir, "shallow"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if c.confined {
		// A shared file would let the task write to Temper's own index.
		return copyFile(c.Index, filepath.Join(dir, "index"))
	}
	// Git replaces an index rather than writing into it, so the two can share a file.
	return os.Link(c.Index, filepath.Join(dir, "index"))
}

func (f *privateGitDir) addSettings(file string) error {
	if len(f.settings) == 0 {
		return nil
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	for _, setting := range f.settings {
		text = fmt.Appendf(text, "[core]\n\t%s\n", strings.TrimPrefix(setting, "core."))
	}
	return os.WriteFile(file, text, 0o644)
}
