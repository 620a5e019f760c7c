package setup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
)

// A copier copies installed files with their modes and times. It follows no link.
type copier struct {
	// old, if set, is part of the path that they were installed at, and new what takes its place in text and in links.
	old, new string
}

// largestSearched is the size up to which a file is searched for a path. Larger ones are programs and data.
const largestSearched = 8 << 20

// copy copies the named files and folders from one folder to another, in which they must not exist.
func (c copier) copy(ctx context.Context, from, to string, names []string) error {
	if err := os.MkdirAll(to, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer root.Close()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.NumCPU())
	var copyAll func(name string, kind fs.FileMode) error
	copyAll = func(name string, kind fs.FileMode) error {
		source, target := filepath.Join(from, name), filepath.Join(to, name)
		if !kind.IsDir() {
			return c.copyOne(source, target, kind)
		}
		entries, err := os.ReadDir(source)
		if err := errors.Join(err, ctx.Err(), os.Mkdir(target, 0o755)); err != nil {
			return err
		}
		for _, entry := range entries {
			inner := func() error { return copyAll(filepath.Join(name, entry.Name()), entry.Type()) }
			// Bytecode names its source's path, and is made again when it is needed.
			if entry.Name() == "__pycache__" || entry.IsDir() && group.TryGo(inner) {
				continue
			}
			if err := inner(); err != nil {
				return err
			}
		}
		return nil
	}
	for _, name := range names {
		name = filepath.Clean(name)
		group.Go(func() error {
			info, err := os.Lstat(filepath.Join(from, name))
			if err := errors.Join(err, root.MkdirAll(filepath.Dir(name), 0o755)); err != nil {
				return err
			}
			return copyAll(name, info.Mode())
		})
	}
	return group.Wait()
}

func (c copier) copyOne(from, to string, kind fs.FileMode) error {
	switch {
	case kind.IsRegular():
		return c.copyFile(from, to)
	case kind&fs.ModeSymlink == 0:
		return fmt.Errorf("%s is neither a file nor a link", from)
	}
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	if c.old != "" && strings.Contains(target, c.old) {
		return os.Symlink(strings.ReplaceAll(target, c.old, c.new), to)
	}
	if filepath.IsAbs(target) && !exists(target) {
		return fmt.Errorf("%s leads to what only one sandbox has", from)
	}
	return os.Symlink(target, to)
}

func (c copier) copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	var contents io.Reader = source
	if c.old != "" && info.Size() <= largestSearched {
		text := make([]byte, info.Size())
		if _, err := io.ReadFull(source, text); err != nil {
			return err
		}
		if bytes.Contains(text, []byte(c.old)) {
			if bytes.IndexByte(text, 0) >= 0 {
				return fmt.Errorf("%s holds its own path, and is not text", from)
			}
			text = bytes.ReplaceAll(text, []byte(c.old), []byte(c.new))
		}
		contents = bytes.NewReader(text)
	}
	target, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, contents)
	return errors.Join(err, target.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}
