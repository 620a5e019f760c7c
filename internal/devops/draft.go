// Package devops generates config files on the shared loop: a Draft is its workspace, a Proposer its
// agent and a Judge its judge. It also says what may be written, and how risky that is.
//
// Nothing here writes to the user's files. An update is an edit, so every line that it does not
// name keeps its bytes, and no secret in a file reaches the model.
package devops

import (
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing/fstest"

	"temper/internal/devops/files"
	"temper/internal/task"
)

// Blobs keeps contents by their hash.
type Blobs interface {
	KeepBlob(ctx context.Context, hash, contents string) error
	Blob(ctx context.Context, hash string) (string, error)
}

// A File is a proposed file.
type File struct {
	Module string `json:"module"`
	// Base is the hash of what the user's file held when the model was shown it, and is empty for a new file.
	Base string `json:"base"`
	Hash string `json:"hash"`

	Text string `json:"-"`
}

// Files are proposed files by path. A snapshot is the hash of their JSON.
type Files map[string]File

// Paths returns the paths in order.
func (f Files) Paths() []string { return slices.Sorted(maps.Keys(f)) }

// Texts returns the files' texts by their paths.
func (f Files) Texts() map[string]string {
	texts := map[string]string{}
	for name, file := range f {
		texts[name] = file.Text
	}
	return texts
}

// Since returns the files that differ from earlier ones.
func (f Files) Since(earlier Files) Files {
	changed := maps.Clone(f)
	maps.DeleteFunc(changed, func(name string, file File) bool { return earlier[name].Hash == file.Hash })
	return changed
}

// Keep stores the files, and returns their snapshot.
func (f Files) Keep(ctx context.Context, blobs Blobs) (task.Snapshot, error) {
	manifest, err := json.Marshal(f)
	if err != nil {
		return "", err
	}
	for _, file := range f {
		if err := blobs.KeepBlob(ctx, file.Hash, file.Text); err != nil {
			return "", err
		}
	}
	hash := files.Hash(string(manifest))
	return task.Snapshot(hash), blobs.KeepBlob(ctx, hash, string(manifest))
}

// Load returns the files of a snapshot.
func Load(ctx context.Context, blobs Blobs, snapshot task.Snapshot) (Files, error) {
	loaded := Files{}
	manifest, err := blobs.Blob(ctx, string(snapshot))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(manifest), &loaded); err != nil {
		return nil, err
	}
	for name, file := range loaded {
		file.Text, err = blobs.Blob(ctx, file.Hash)
		if err != nil {
			return nil, err
		}
		loaded[name] = file
	}
	return loaded, nil
}

// Over returns the project as it would be with the files written.
func (f Files) Over(project fs.FS) fs.FS {
	proposed := fstest.MapFS{}
	for name, file := range f {
		proposed[name] = &fstest.MapFile{Data: []byte(file.Text), Mode: 0o644}
	}
	return overlay{proposed, project}
}

type overlay struct {
	top  fstest.MapFS
	base fs.FS
}

func (o overlay) Open(name string) (fs.File, error) {
	if o.top[name] == nil {
		if file, err := o.base.Open(name); err == nil {
			return file, nil
		}
	}
	return o.top.Open(name)
}

// Stat does not open the file, which for a pipe would wait.
func (o overlay) Stat(name string) (fs.FileInfo, error) { return o.describe(fs.Stat, name) }

func (o overlay) Lstat(name string) (fs.FileInfo, error) { return o.describe(fs.Lstat, name) }
func (o overlay) ReadLink(name string) (string, error)   { return fs.ReadLink(o.base, name) }

func (o overlay) describe(stat func(fs.FS, string) (fs.FileInfo, error), name string) (fs.FileInfo, error) {
	if o.top[name] == nil {
		if info, err := stat(o.base, name); err == nil {
			return info, nil
		}
	}
	return o.top.Stat(name)
}

func (o overlay) ReadDir(name string) ([]fs.DirEntry, error) {
	proposed, _ := o.top.ReadDir(name)
	there, err := fs.ReadDir(o.base, name)
	if len(proposed) == 0 {
		return there, err
	}
	all := slices.Concat(proposed, there)
	slices.SortStableFunc(all, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return slices.CompactFunc(all, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() }), nil
}

// A Draft is proposed files on top of the user's, held in memory.
type Draft struct {
	Root  *os.Root
	Blobs Blobs
	Files Files
}

// Restore makes the draft hold a snapshot.
func (d *Draft) Restore(ctx context.Context, snapshot task.Snapshot) (err error) {
	d.Files, err = Load(ctx, d.Blobs, snapshot)
	return err
}

// Snapshot stores the draft.
func (d *Draft) Snapshot(ctx context.Context) (task.Snapshot, error) {
	return d.Files.Keep(ctx, d.Blobs)
}

// read returns a file as proposed, or else as the user has it. One that is not there has no Hash.
func (d *Draft) read(name string) (File, error) {
	if file, proposed := d.Files[name]; proposed {
		return file, nil
	}
	text, hash, err := files.Read(d.Root, name)
	return File{Base: hash, Hash: hash, Text: text}, err
}
