package safewrite

import (
	"os"
	"path/filepath"
)

// StateIn returns the state of a path within a folder. One that cannot be read counts as absent.
func StateIn(dir, name string) State {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return State{}
	}
	defer root.Close()
	state, _ := Observe(root, name)
	return state
}

// SameFile reports whether two paths name one file.
func SameFile(a, b string) bool {
	first, err := os.Lstat(a)
	second, secondErr := os.Lstat(b)
	return err == nil && secondErr == nil && os.SameFile(first, second)
}

// Direct reports whether the way to a path within a folder leads through no link.
// Links that a task has left are never followed: outside its sandbox, they lead where it could not go.
func Direct(root, name string) bool {
	for dir := filepath.Clean(name); dir != "."; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(root, dir)); err == nil && info.Mode()&os.ModeSymlink != 0 {
			return false
		}
	}
	return true
}
