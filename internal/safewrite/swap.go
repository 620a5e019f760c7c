package safewrite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"syscall"
)

// swap does one step. It only renames, and never onto a name that is taken.
func (w *Writer) swap(s step) error {
	err := w.swapIn(s)
	if isAbsent(err) || errors.Is(err, fs.ErrExist) {
		return &ChangedError{Paths: []string{s.Path}}
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", s.Path, err)
	}
	return nil
}

func (w *Writer) swapIn(s step) error {
	if s.Old.Exists() && s.New.Exists() {
		// Where the disk can exchange two names, a reader never finds the path empty.
		err := w.rename(s.new(), s.Path, exchange)
		if err == nil {
			return w.root.Rename(s.new(), s.old())
		}
		if !unsupported(err) {
			return err
		}
	}
	if s.Old.Exists() {
		if err := w.root.Rename(s.Path, s.old()); err != nil {
			return err
		}
	}
	if s.New.Exists() {
		return w.place(s.new(), s.Path)
	}
	return nil
}

// swapBack undoes as much of a step as was done. Where someone has saved the new file since, that stays,
// and so do the old contents in the stage.
func (w *Writer) swapBack(s step) error {
	if s.Old.Exists() && s.New.Exists() && w.has(s.new()) && !w.has(s.old()) {
		// The names may have been exchanged just before a crash.
		untouched, err := w.holds(s.new(), s.New)
		if err != nil || untouched {
			return err
		}
		if err := w.root.Rename(s.new(), s.old()); err != nil {
			return err
		}
	}
	if s.New.Exists() && !w.has(s.new()) {
		if err := w.withdraw(s); err != nil {
			return err
		}
	}
	err := w.place(s.old(), s.Path)
	if isAbsent(err) || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// withdraw takes a step's new contents back into the stage, unless they have been changed.
func (w *Writer) withdraw(s step) error {
	ours, err := w.holds(s.Path, s.New)
	if err != nil || !ours {
		return err
	}
	if err := w.root.Rename(s.Path, s.new()); err != nil {
		return err
	}
	ours, err = w.holds(s.new(), s.New)
	if err != nil || ours {
		return err
	}
	return w.place(s.new(), s.Path)
}

// place renames to a name that must be free.
func (w *Writer) place(from, to string) error {
	err := w.rename(from, to, noReplace)
	if !unsupported(err) {
		return err
	}
	if w.has(to) {
		return fs.ErrExist
	}
	return w.root.Rename(from, to)
}

// unsupported reports whether the disk lacks that kind of rename, as network drives do.
func unsupported(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL)
}

func (w *Writer) rename(from, to string, how renaming) error {
	var dirs [2]*os.File
	for i, name := range []string{from, to} {
		dir, err := w.root.Open(path.Dir(name))
		if err != nil {
			return err
		}
		defer dir.Close()
		dirs[i] = dir
	}
	return renameAt(int(dirs[0].Fd()), path.Base(from), int(dirs[1].Fd()), path.Base(to), how)
}
