package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"temper/internal/task"
)

// Snapshot returns what the user sees now: tracked files as they are on disk, and untracked
// ones that are not ignored.
func (p *Project) Snapshot(ctx context.Context) (task.Snapshot, error) {
	return p.SnapshotNoting(ctx, func(string) {})
}

// SnapshotNoting is Snapshot, which says what it has to leave out.
func (p *Project) SnapshotNoting(ctx context.Context, notify func(text string)) (task.Snapshot, error) {
	return p.scanUsers(ctx, func(c *checkout) error {
		c.omit = func(why omission, paths []string) error {
			if why == tooMuch {
				return refuseExcess(p.Root)
			}
			notify(why.sentence(paths))
			return nil
		}
		return nil
	})
}

// scanUsers scans the user's folder with a copy of the user's index, once prepare has set the checkout up.
func (p *Project) scanUsers(ctx context.Context, prepare func(*checkout) error) (task.Snapshot, error) {
	if p.Snapshots == nil {
		return "", errors.New("a snapshot was asked of a project that is not attached")
	}
	scratch, err := os.MkdirTemp("", "temper-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	c := p.users(filepath.Join(scratch, "index"))
	if err := c.borrowIndex(); err != nil {
		return "", err
	}
	if err := prepare(&c); err != nil {
		return "", err
	}
	tree, err := c.scan(ctx)
	return task.Snapshot(tree), err
}

// users returns the user's folder as a checkout, with an index of Temper's own.
func (p *Project) users(index string) checkout {
	return checkout{Repo: p.Repo.WithIndex(index), store: p.Snapshots, home: p.Root, stacks: p.Stacks}
}

// borrowIndex starts from a copy of the repository's own index, which already knows most files.
func (c checkout) borrowIndex() error {
	err := copyFile(filepath.Join(c.GitDir, "index"), c.Index)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
