// Package backup owns the archive that holds a store and the files that go with it, whichever database it came from.
//
// It is a zip file:
//
//	manifest.json       the format, the schema, the audit chain's key and head, and each table's columns
//	tables/NAME.jsonl   a table's rows
//	state/, config/     files from those folders
//
// An archive appears whole or not at all, and is read to its end before any of it is used.
package backup

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"temper/internal/snapshot"
	"temper/internal/store"
	"temper/internal/task"
)

const (
	format       = 1
	manifestName = "manifest.json"
)

// A Manifest says what an archive holds.
type Manifest struct {
	Format  int       `json:"format"`
	Temper  string    `json:"temper"`
	Created time.Time `json:"created"`
	Files   int       `json:"files"`
	store.Contents
}

// Folders are where the files of an archive are on a machine.
type Folders struct{ State, Config string }

// A part is one of those folders, with the patterns of what is taken from it. The rest is made again when it is needed.
type part struct {
	name, dir string
	patterns  []string
}

func (f Folders) parts() []part {
	return []part{
		{
			"state", f.State, []string{
				"secrets.json", "server.key", "server.keys", "sboms", "repositories", "snapshots", "ignored",
				"replaced",
			},
		},
		{
			"config", f.Config, []string{
				"config.toml", "price.toml", "profiles", "templates", "agents/*/README.md", "modules", "hub-modules",
				"apps", "host",
			},
		},
	}
}

func tableFile(name string) string { return "tables/" + name + ".jsonl" }

// Write makes a new archive that only its owner can read. version is Temper's.
func Write(ctx context.Context, file string, s *store.Store, from Folders, version string) (Manifest, error) {
	m := Manifest{Format: format, Temper: version, Created: time.Now().UTC().Truncate(time.Second)}
	if _, err := os.Lstat(file); err == nil {
		return m, task.Invalid(file+" is there already", "name another file")
	}
	draft, err := renameio.NewPendingFile(file, renameio.WithTempDir(filepath.Dir(file)),
		renameio.WithStaticPermissions(0o600))
	if err != nil {
		return m, err
	}
	defer draft.Cleanup()
	archive := zip.NewWriter(draft)
	// The files come second, so that they have every snapshot that a row names.
	m.Contents, err = s.Dump(ctx, func(table string) (io.Writer, error) {
		return add(archive, tableFile(table), 0o600)
	})
	if err != nil {
		return m, err
	}
	m.Files, err = addFiles(ctx, archive, from)
	if err != nil {
		return m, err
	}
	out, err := add(archive, manifestName, 0o600)
	if err == nil {
		err = json.NewEncoder(out).Encode(m)
	}
	if err == nil {
		err = archive.Close()
	}
	if err != nil {
		return m, err
	}
	return m, draft.CloseAtomicallyReplace()
}

func addFiles(ctx context.Context, archive *zip.Writer, from Folders) (count int, _ error) {
	release, err := snapshot.BlockCollection(ctx, from.State)
	if err != nil {
		return 0, err
	}
	defer release()
	for _, p := range from.parts() {
		for name := range p.list() {
			if err := ctx.Err(); err != nil {
				return 0, err
			}
			if err := p.copy(archive, name, &count); err != nil {
				return 0, err
			}
		}
	}
	return count, nil
}

func add(archive *zip.Writer, name string, mode fs.FileMode) (io.Writer, error) {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()}
	if strings.Contains(name, "/objects/") {
		header.Method = zip.Store // Git has compressed these, and those of Git LFS seldom get smaller.
	}
	header.SetMode(mode)
	return archive.CreateHeader(header)
}

// list returns what the patterns take.
// It goes backwards, which has a repository's refs before the objects that they need.
func (p part) list() iter.Seq[string] {
	return func(yield func(string) bool) {
		files := os.DirFS(p.dir)
		var walk func(name string) bool
		walk = func(name string) bool {
			entries, _ := fs.ReadDir(files, name) // A file has none, and copy reports what cannot be read.
			going := yield(name)
			for _, entry := range slices.Backward(entries) {
				if inner := path.Join(name, entry.Name()); going && entry.IsDir() {
					going = walk(inner)
				} else if going {
					going = yield(inner)
				}
			}
			return going
		}
		for _, pattern := range p.patterns {
			tops, _ := fs.Glob(files, pattern)
			if slices.ContainsFunc(tops, func(top string) bool { return !walk(top) }) {
				return
			}
		}
	}
}

func (p part) copy(archive *zip.Writer, name string, count *int) error {
	// Settings may be links to the user's own files. A link among kept files leads to nothing of Temper's.
	stat := os.Stat
	top, _, within := strings.Cut(name, "/")
	if within && p.name == "state" {
		stat = os.Lstat
	}
	info, err := stat(filepath.Join(p.dir, name))
	// A lock of git's would be in the way for good.
	isLock := (top == "repositories" || top == "snapshots") && strings.HasSuffix(name, ".lock")
	if err == nil && (!info.IsDir() && !info.Mode().IsRegular() || isLock) {
		return nil
	}
	file, err := os.Open(filepath.Join(p.dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	info, err = file.Stat()
	if err != nil {
		return err
	} else if info.IsDir() {
		_, err = add(archive, p.name+"/"+name+"/", fs.ModeDir|0o700)
		return err
	}
	out, err := add(archive, p.name+"/"+name, 0o600|info.Mode()&0o100)
	*count++
	if err == nil {
		_, err = io.Copy(out, file)
	}
	return err
}
