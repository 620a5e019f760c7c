package check

import (
	"io/fs"
	"os"
	"path/filepath"

	"temper/internal/task"
)

// A confinedFS is the file system from its root, in which nothing exists outside one folder, however
// a link leads there.
type confinedFS struct{ folder string }

func (f confinedFS) holds(name string) bool {
	resolved, err := filepath.EvalSymlinks("/" + name)
	return err == nil && task.Holds(f.folder, resolved)
}

func (f confinedFS) Open(name string) (fs.File, error) {
	if !f.holds(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return os.DirFS("/").Open(name)
}

// Stat does not open the file, which for a pipe would wait.
func (f confinedFS) Stat(name string) (fs.FileInfo, error) {
	if !f.holds(name) {
		return nil, &fs.PathError{Op: "stat", Path: name, Err: fs.ErrNotExist}
	}
	return fs.Stat(os.DirFS("/"), name)
}
