package safewrite

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Duplicate copies a file with its mode, or a link, in the place of whatever is there. The copy is whole or absent.
// It is for folders of Temper's own.
func Duplicate(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	if target, err := os.Readlink(from); err == nil {
		return renameio.Symlink(target, to)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(to), ".partial-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = io.Copy(draft, source)
	if err := errors.Join(err, draft.Chmod(info.Mode()), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), to)
}

// FilesIn lists all that is below a folder and is no folder itself, by its path from there.
func FilesIn(dir string) (names []string, _ error) {
	// Package fs would refuse a name that is not UTF-8.
	err := filepath.WalkDir(dir, func(file string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			name, _ := filepath.Rel(dir, file)
			names = append(names, name)
		}
		return err
	})
	return names, err
}
