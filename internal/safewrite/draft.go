package safewrite

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"

	"golang.org/x/sync/errgroup"
)

// maxParallelDrafts is how many files are prepared at once, which lets the disk flush them together.
const maxParallelDrafts = 16

// draft prepares the new contents of all steps, and notes their states. This is the part that needs space.
func (w *Writer) draft(stages []string, steps []step) error {
	for _, stage := range stages {
		if err := w.root.Mkdir(stage, 0o700); err != nil {
			return fmt.Errorf("make a folder to prepare the files in: %w", err)
		}
		if err := w.root.WriteFile(path.Join(stage, ".gitignore"), []byte("*\n"), 0o600); err != nil {
			return fmt.Errorf("make a folder to prepare the files in: %w", err)
		}
	}
	var drafting errgroup.Group
	drafting.SetLimit(maxParallelDrafts)
	for i, s := range steps {
		if s.removes() {
			continue
		}
		drafting.Go(func() (err error) {
			if err := w.create(s); err != nil {
				return fmt.Errorf("prepare %s: %w", s.Path, err)
			}
			steps[i].New, err = w.Observe(s.new())
			return err
		})
	}
	return drafting.Wait()
}

func (w *Writer) create(s step) error {
	if s.file.Open == nil {
		if err := w.root.Mkdir(s.new(), 0o777); err != nil {
			return err
		}
		w.inheritOwner(s)
		return nil
	}
	contents, err := s.file.Open()
	if err != nil {
		return err
	}
	defer contents.Close()
	if s.file.Mode&fs.ModeSymlink != 0 {
		target, err := io.ReadAll(contents)
		if err != nil {
			return err
		}
		return w.root.Symlink(string(target), s.new())
	}
	file, err := w.root.OpenFile(s.new(), os.O_CREATE|os.O_EXCL|os.O_WRONLY, cmp.Or(s.file.Mode.Perm(), 0o666))
	if err != nil {
		return err
	}
	w.inheritOwner(s)
	_, err = io.Copy(file, contents)
	if err == nil && s.file.Mode != 0 {
		err = file.Chmod(s.file.Mode)
	}
	return errors.Join(err, file.Sync(), file.Close())
}

// inheritOwner gives a step's new contents the owner of the old, or the group that a shared folder gives to all that
// is made in it. Where the user may not do that, they stay the user's.
func (w *Writer) inheritOwner(s step) {
	if old, err := w.root.Lstat(s.Path); err == nil {
		_ = w.root.Lchown(s.new(), int(status(old).Uid), int(status(old).Gid))
		return
	}
	for dir := path.Dir(s.Path); dir != "."; dir = path.Dir(dir) {
		folder, err := w.root.Lstat(dir)
		if err != nil {
			continue
		}
		if folder.Mode()&fs.ModeSetgid != 0 {
			_ = w.root.Lchown(s.new(), -1, int(status(folder).Gid))
			if s.file.Open == nil {
				_ = w.root.Chmod(s.new(), folder.Mode())
			}
		}
		return
	}
}
