package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The modes of entries that are not plain files.
const (
	ModeAbsent    = "000000"
	ModeSymlink   = "120000"
	ModeSubmodule = "160000"
)

// An Entry is a path in a tree or an index.
type Entry struct {
	Path string
	Mode string
	ID   string
}

// Exists reports whether the entry is there at all.
func (e Entry) Exists() bool { return e.Mode != "" && e.Mode != ModeAbsent }

// IsFile reports whether the entry is a plain file, executable or not.
func (e Entry) IsFile() bool { return strings.HasPrefix(e.Mode, "100") }

// A Change is a path before and after. An added or removed path has one side that does not exist.
type Change struct {
	Path     string
	Old, New Entry
}

// Paths returns those of the changes.
func Paths(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}

// After returns the entries as the changes leave them.
func After(changes []Change) []Entry {
	entries := make([]Entry, len(changes))
	for i, change := range changes {
		entries[i] = change.New
	}
	return entries
}

// Changes runs one of git's raw diff commands: diff-tree, diff-index or diff-files.
func (r Repo) Changes(ctx context.Context, command string, args ...string) ([]Change, error) {
	fields, err := r.List(ctx, append([]string{command, "-r", "-z", "--raw", "--no-renames"}, args...)...)
	if err != nil {
		return nil, err
	}
	changes := make([]Change, 0, len(fields)/2)
	for ; len(fields) >= 2; fields = fields[2:] {
		// ":oldmode newmode oldid newid status", then the path.
		meta, path := strings.Fields(fields[0][1:]), fields[1]
		changes = append(changes, Change{
			Path: path, Old: Entry{path, meta[0], meta[2]}, New: Entry{path, meta[1], meta[3]},
		})
	}
	return changes, nil
}

// Diff lists the paths in which two trees differ, among the given ones or all.
func (r Repo) Diff(ctx context.Context, from, to string, paths ...string) ([]Change, error) {
	if from == to {
		return nil, nil
	}
	return r.Changes(ctx, "diff-tree", append([]string{"--ignore-submodules=none", from, to, "--"}, paths...)...)
}

// Patch returns the change between two trees as a patch, or with stat as a summary, for the given paths or all.
func (r Repo) Patch(ctx context.Context, from, to string, stat bool, paths ...string) (string, error) {
	style := []string{"--patch", "--binary"}
	if stat {
		style = []string{"--stat"}
	}
	r.Config = append(slices.Clone(r.Config), "core.quotePath=false")
	return r.Raw(ctx, "",
		slices.Concat([]string{"diff-tree", "-r", "--find-renames"}, style, []string{from, to, "--"}, paths)...)
}

// Entries runs ls-tree from the top of a tree.
func (r Repo) Entries(ctx context.Context, args ...string) ([]Entry, error) {
	lines, err := r.List(ctx, append([]string{"ls-tree", "-z", "--full-tree"}, args...)...)
	entries := make([]Entry, len(lines))
	for i, line := range lines {
		// "mode type id\tpath"
		meta, path, _ := strings.Cut(line, "\t")
		entries[i] = Entry{Path: path, Mode: meta[:6], ID: meta[strings.LastIndexByte(meta, ' ')+1:]}
	}
	return entries, err
}

// Search returns the text files of a tree that have any of the words.
func (r Repo) Search(ctx context.Context, tree string, words []string) ([]string, error) {
	if len(words) == 0 {
		return nil, nil
	}
	out, err := r.Raw(ctx, strings.Join(words, "\n"), "grep", "-z", "-l", "-I", "-w", "-F", "-f", "-", tree)
	if err != nil && !Exited(err, 1) {
		return nil, err
	}
	var files []string
	for hit := range strings.SplitSeq(out, "\x00") {
		if file, found := strings.CutPrefix(hit, tree+":"); found {
			files = append(files, file)
		}
	}
	return files, nil
}

// WriteBlob stores a file's contents and returns their id.
func (r Repo) WriteBlob(ctx context.Context, contents string) (string, error) {
	return r.Feed(ctx, contents, "hash-object", "-w", "--stdin")
}

// EmptyTree returns the id of the tree with nothing in it.
func (r Repo) EmptyTree(ctx context.Context) (string, error) { return r.Run(ctx, "mktree") }

// Stage puts entries into the index, and takes out those that do not exist.
func (r Repo) Stage(ctx context.Context, entries []Entry) error {
	lines := make([]string, len(entries))
	for i, entry := range entries {
		lines[i] = entry.Mode + " " + entry.ID + "\t" + entry.Path
	}
	return r.Each(ctx, lines, "update-index", "--add", "--replace", "-z", "--index-info")
}

// EditTree returns the tree with the entries put in or taken out.
func (r Repo) EditTree(ctx context.Context, tree string, entries []Entry) (string, error) {
	if len(entries) == 0 {
		return tree, nil
	}
	scratch, err := os.MkdirTemp("", "temper-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	r = r.WithIndex(filepath.Join(scratch, "index"))
	if _, err := r.Run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	if err := r.Stage(ctx, entries); err != nil {
		return "", err
	}
	return r.Run(ctx, "write-tree")
}

// WithIndex returns the repository with an index of Temper's own, which is always whole,
// in one file, and checked against the disk.
func (r Repo) WithIndex(path string) Repo {
	r.Index = path
	r.Config = []string{
		"core.sparseCheckout=false", "index.sparse=false", "core.splitIndex=false", "core.untrackedCache=false",
		"core.ignoreStat=false", "core.safecrlf=false", "index.skipHash=true", "checkout.workers=0",
		"submodule.recurse=false",
	}
	return r
}
