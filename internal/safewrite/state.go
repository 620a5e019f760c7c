package safewrite

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
)

// A State is what is at a path. The zero State is nothing.
type State struct {
	// Mode has the type, and for a plain file the permissions.
	Mode fs.FileMode
	// Sum is the SHA-256 of a file's bytes or of a link's target.
	Sum string
}

// Exists reports whether anything is there.
func (s State) Exists() bool { return s != State{} }

// IsFile reports whether a plain file or a link is there.
func (s State) IsFile() bool { return s.Sum != "" }

// Observe returns what is at a path. Nothing is at one that leads through a link or a file.
func Observe(root *os.Root, name string) (State, error) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := root.Lstat(dir); err == nil && !info.IsDir() {
			return State{}, nil
		}
	}
	info, err := root.Lstat(name)
	if isAbsent(err) {
		return State{}, nil
	}
	if err != nil {
		return State{}, fmt.Errorf("look at %s: %w", name, err)
	}
	state, sum := State{Mode: info.Mode().Type()}, sha256.New()
	switch state.Mode {
	case 0:
		state.Mode = info.Mode()
		err = copyFrom(root, name, sum)
	case fs.ModeSymlink:
		var target string
		target, err = root.Readlink(name)
		sum.Write([]byte(target))
	default:
		return state, nil
	}
	if isAbsent(err) {
		return State{}, nil
	}
	if err != nil {
		return State{}, fmt.Errorf("read %s: %w", name, err)
	}
	state.Sum = hex.EncodeToString(sum.Sum(nil))
	return state, nil
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func copyFrom(root *os.Root, name string, to io.Writer) error {
	file, err := root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}

// holds reports whether a path is in a state. A folder counts only while there is no file in it.
func (w *Writer) holds(name string, want State) (bool, error) {
	now, err := w.Observe(name)
	if err != nil || now != want {
		return false, err
	}
	if !want.Mode.IsDir() {
		return true, nil
	}
	files, err := w.filesIn(name)
	return len(files) == 0, err
}

// filesIn lists all that is below a folder and is no folder itself.
func (w *Writer) filesIn(dir string) ([]string, error) {
	names, err := FilesIn(filepath.Join(w.Root, dir))
	for i, name := range names {
		names[i] = path.Join(dir, name)
	}
	return names, err
}

func (w *Writer) has(name string) bool {
	_, err := w.root.Lstat(name)
	return err == nil
}
