package workspace

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/git"
	"temper/internal/stack"
	"temper/internal/task"
)

// A snapshot takes in at most this much that git does not know yet.
const (
	maxNewFiles = 200_000
	maxNewBytes = 2 << 30
)

// added lists the untracked files that are work: not ignored, and not what tools leave behind in
// a project that forgot to ignore it. A repository within the folder is listed as "dir/".
func (c checkout) added(ctx context.Context) ([]string, error) {
	paths, err := c.List(ctx, c.inScope(withoutLitter("ls-files", "-z", "--others", "--exclude-standard")...)...)
	unwanted := newPathSet(c.foreign)
	for _, name := range paths {
		if dir, ok := stack.OutputFolder(name); ok {
			unwanted[dir] = true
		}
	}
	return slices.DeleteFunc(paths, unwanted.covers), err
}

// everythingUntracked lists untracked paths, ignored ones too. A folder with nothing tracked in it is one path.
func (c checkout) everythingUntracked(ctx context.Context) ([]string, error) {
	return c.List(ctx, c.inScope("ls-files", "-z", "--others", "--directory")...)
}

// openNested replaces repositories within the folder, such as the one that `cargo new` makes,
// by their files. Git looks inside such a folder only if the index has something in it.
func (c checkout) openNested(ctx context.Context, added []string) ([]string, error) {
	var placeholders []git.Entry
	var names []string
	for _, name := range added {
		if strings.HasSuffix(name, "/") {
			names = append(names, name+".temper-placeholder")
		}
	}
	if len(names) == 0 {
		return added, nil
	}
	empty, err := c.WriteBlob(ctx, "")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		placeholders = append(placeholders, git.Entry{Path: name, Mode: "100644", ID: empty})
	}
	if err := c.Stage(ctx, placeholders); err != nil {
		return nil, err
	}
	if added, err = c.added(ctx); err != nil {
		return nil, err
	}
	added, err = c.openNested(ctx, added)
	// The placeholders are not on disk, so recording them removes them.
	return append(added, names...), err
}

func (c checkout) refuseExcess(added []string) error {
	var size int64
	for _, name := range added[:min(len(added), maxNewFiles)] {
		if info, err := os.Lstat(filepath.Join(c.WorkTree, name)); err == nil {
			size += info.Size()
		}
	}
	if len(added) <= maxNewFiles && size <= maxNewBytes {
		return nil
	}
	return task.Invalid(
		fmt.Sprintf("%s holds more than %d untracked files, or more than %d GB of them", c.WorkTree, maxNewFiles, maxNewBytes>>30),
		"list data and build output in .gitignore, or work in a smaller folder")
}

// A pathSet holds files and folders, without trailing slashes.
type pathSet map[string]bool

func newPathSet(paths []string) pathSet {
	set := make(pathSet, len(paths))
	for _, name := range paths {
		set[path.Clean(name)] = true
	}
	return set
}

// covers reports whether the path, or a folder above it, is in the set.
func (s pathSet) covers(name string) bool {
	for name = path.Clean(name); name != "." && len(s) > 0; name = path.Dir(name) {
		if s[name] {
			return true
		}
	}
	return false
}

// withoutLitter returns the arguments of ls-files, with those that leave out what tools leave behind.
func withoutLitter(args ...string) []string {
	for _, pattern := range stack.Litter() {
		args = append(args, "--exclude="+pattern)
	}
	return args
}
