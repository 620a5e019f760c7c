package workspace

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"temper/internal/sandbox"
)

// CopySources returns the paths in the user's checkout that the patterns of a `copy` list name.
// The patterns are relative to dir.
func (p *Project) CopySources(dir string, patterns []string) ([]string, error) {
	var sources []string
	for _, pattern := range patterns {
		matches, err := doublestar.Glob(os.DirFS(p.Root), path.Join(dir, pattern), doublestar.WithNoFollow())
		if err != nil {
			return nil, err
		}
		sources = append(sources, matches...)
	}
	return sources, nil
}

// copyIn brings untracked files from the user's checkout, leaving alone those that are already
// there and unchanged. It returns the files.
func (c checkout) copyIn(ctx context.Context, sources []string) ([]string, error) {
	if len(sources) == 0 {
		return nil, nil
	}
	// With this checkout's index, git leaves out whatever the tree has its own version of.
	users := c.Repo
	users.WorkTree = c.home
	files, err := users.List(ctx, slices.Concat([]string{"ls-files", "-z", "--others", "--"}, sources)...)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(c.WorkTree)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, name := range files {
		// Through root, a link in the tree cannot lead the copy out of the checkout.
		if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
			return nil, err
		}
		if err := c.copyOne(filepath.Join(c.home, name), filepath.Join(c.WorkTree, name)); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (c checkout) copyOne(from, to string) error {
	source, err := os.Stat(from)
	if err != nil {
		return nil // A dangling link has nothing to copy.
	}
	if target, err := filepath.EvalSymlinks(from); err == nil && target != from {
		// A link within the project leads to this checkout's copy, and never back to the user's.
		own := relocate(target, c.home, c.WorkTree)
		if own != target && (exists(own) || filepath.Base(filepath.Dir(from)) == ".bin") || source.IsDir() {
			return errors.Join(sandbox.RemoveAll(to), os.Symlink(own, to))
		}
	}
	if there, err := os.Lstat(to); !source.Mode().IsRegular() ||
		err == nil && there.Size() == source.Size() && there.ModTime().Equal(source.ModTime()) {
		return nil
	}
	return errors.Join(sandbox.RemoveAll(to), copyFile(from, to))
}

// copyFile keeps the file's mode and time. Git needs an index's time to trust what is in it.
func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// relocate returns where a path under one folder is under another. Other paths stay as they are.
func relocate(name, from, to string) string {
	if inside, err := filepath.Rel(from, name); err == nil && filepath.IsLocal(inside) {
		return filepath.Join(to, inside)
	}
	return name
}
