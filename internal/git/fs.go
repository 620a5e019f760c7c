package git

import (
	"io/fs"
	"path"
	"strings"
	"sync"
	"time"
)

// FS returns the tree as a file system that several goroutines may read.
// Links and submodules are in it, and cannot be read.
func (f *Files) FS() fs.FS { return &treeFS{files: f} }

type treeFS struct {
	sync.Mutex
	files *Files
}

func (t *treeFS) Open(name string) (fs.File, error) {
	t.Lock()
	defer t.Unlock()
	entry := t.files.Stat(name)
	if name == "." {
		entry.Mode = modeFolder
	}
	if err := t.files.Err(); err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	if !fs.ValidPath(name) || !entry.Exists() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	text := ""
	if entry.IsFile() {
		text = t.files.Read(name)
	}
	return &treeFile{Reader: strings.NewReader(text), entry: entry}, t.files.Err()
}

func (t *treeFS) ReadDir(name string) ([]fs.DirEntry, error) {
	t.Lock()
	defer t.Unlock()
	var entries []fs.DirEntry
	for _, entry := range t.files.List(name) {
		entries = append(entries, fs.FileInfoToDirEntry(&treeFile{Reader: strings.NewReader(""), entry: entry}))
	}
	return entries, t.files.Err()
}

const modeFolder = "040000"

// A treeFile is both an open file and what is known of it.
type treeFile struct {
	*strings.Reader
	entry Entry
}

func (f *treeFile) Stat() (fs.FileInfo, error) { return f, nil }
func (f *treeFile) Close() error               { return nil }
func (f *treeFile) Name() string               { return path.Base(f.entry.Path) }
func (f *treeFile) ModTime() time.Time         { return time.Time{} }
func (f *treeFile) IsDir() bool                { return f.entry.Mode == modeFolder }
func (f *treeFile) Sys() any                   { return nil }

func (f *treeFile) Mode() fs.FileMode {
	switch {
	case f.IsDir():
		return fs.ModeDir | 0o555
	case f.entry.IsFile():
		return 0o444
	default:
		return fs.ModeIrregular
	}
}
