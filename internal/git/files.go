package git

import (
	"context"
	"io/fs"
	"path"
	"slices"
)

// Files reads a tree as a folder, asking git for each part of it only once.
// After its first error it reads as empty, and Err returns that error.
type Files struct {
	list func(dir string) ([]Entry, error)
	read func(...Entry) (map[string]string, error)
	dirs map[string][]Entry
	text map[string]string
	// paths are those of all files, if they are known.
	paths []string
	err   error
}

// Files returns a reader for the tree, which lasts as long as ctx.
func (r Repo) Files(ctx context.Context, tree string) *Files {
	return &Files{
		list: func(dir string) ([]Entry, error) { return r.Entries(ctx, tree, "--", dir+"/") },
		read: func(entries ...Entry) (map[string]string, error) { return r.Blobs(ctx, entries...) },
		dirs: map[string][]Entry{},
		text: map[string]string{},
	}
}

// AllFiles is Files for a reader that looks all over the tree. It lists the whole of it at once.
func (r Repo) AllFiles(ctx context.Context, tree string) *Files {
	f := r.Files(ctx, tree)
	var entries []Entry
	entries, f.err = r.Entries(ctx, "-r", tree)
	f.know(entries)
	return f
}

// Listed returns a reader for files on disk, of which it knows only those at the given paths.
func Listed(root fs.FS, paths []string) *Files {
	f := &Files{
		list: func(string) ([]Entry, error) { return nil, nil },
		read: func(entries ...Entry) (map[string]string, error) {
			texts := map[string]string{}
			for _, entry := range entries {
				text, _ := fs.ReadFile(root, entry.Path) // One that has gone reads as empty.
				texts[entry.ID] = string(text)
			}
			return texts, nil
		},
		text: map[string]string{"": ""},
	}
	entries := make([]Entry, len(paths))
	for i, name := range paths {
		entries[i] = Entry{Path: name, Mode: "100644", ID: name}
	}
	f.know(entries)
	return f
}

// know takes the entries for all the files that there are.
func (f *Files) know(entries []Entry) {
	f.dirs = map[string][]Entry{".": nil}
	for _, entry := range entries {
		f.paths = append(f.paths, entry.Path)
		for known := false; !known; {
			dir := path.Dir(entry.Path)
			_, known = f.dirs[dir]
			f.dirs[dir], entry = append(f.dirs[dir], entry), Entry{Path: dir, Mode: "040000"}
		}
	}
}

// Paths returns those of all files. Only a reader from AllFiles or Listed has any.
func (f *Files) Paths() []string { return slices.Clone(f.paths) }

// Load reads several files at once, so that Read has them.
func (f *Files) Load(names []string) {
	var entries []Entry
	for _, name := range names {
		entry := f.Stat(name)
		if _, known := f.text[entry.ID]; !known && entry.Exists() {
			entries = append(entries, entry)
		}
	}
	if len(entries) == 0 || f.err != nil {
		return
	}
	var blobs map[string]string
	blobs, f.err = f.read(entries...)
	for _, entry := range entries {
		f.text[entry.ID] = blobs[entry.ID]
	}
}

// List returns what is directly in a folder; "." is the top.
func (f *Files) List(dir string) []Entry {
	entries, known := f.dirs[dir]
	if !known && f.err == nil && (dir == "." || f.IsDir(dir)) {
		entries, f.err = f.list(dir)
		f.dirs[dir] = entries
	}
	return entries
}

// Stat returns the entry at a clean, relative path. It does not exist if the tree has none.
func (f *Files) Stat(name string) Entry {
	if dir := path.Dir(name); dir != name {
		for _, entry := range f.List(dir) {
			if entry.Path == name {
				return entry
			}
		}
	}
	return Entry{Path: name}
}

// Has reports whether anything is at the path.
func (f *Files) Has(name string) bool { return f.Stat(name).Exists() }

// IsDir reports whether a folder is at the path.
func (f *Files) IsDir(name string) bool { return f.Stat(name).Mode == "040000" }

// Read returns a file's contents, or "" if there is no such file.
func (f *Files) Read(name string) string {
	f.Load([]string{name})
	return f.text[f.Stat(name).ID]
}

// Err returns the first error that git gave.
func (f *Files) Err() error { return f.err }
