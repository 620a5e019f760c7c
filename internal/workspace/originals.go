package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"temper/internal/git"
	"temper/internal/safewrite"
	"temper/internal/task"
)

// A snapshot has a file as git stores it: after the clean filters, with git's line endings, and without most of its
// permissions. An in-place task keeps a copy of each file that this changes, under the id that git gives its contents.
// A write that brings such contents back takes the copy.

// takeOriginals copies the files that the base has in another form, up to the limits for Spares.
func (s Spares) takeOriginals(ctx context.Context, users checkout, base task.Snapshot) error {
	names, err := users.converted(ctx, base)
	if err != nil || len(names) == 0 {
		return err
	}
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = git.Quote(name)
	}
	out, err := users.Feed(ctx, strings.Join(quoted, "\n")+"\n", "hash-object", "--stdin-paths")
	if err != nil {
		return fmt.Errorf("read the files that git converts: %w", err)
	}
	for i, id := range strings.Fields(out) {
		kept := filepath.Join(s.originals, id, names[i])
		if exists(kept) {
			continue
		}
		if err := safewrite.Duplicate(filepath.Join(s.root, names[i]), kept); err != nil {
			return fmt.Errorf("keep a copy of %s: %w", names[i], err)
		}
	}
	return nil
}

// converted returns the files whose size is not that of their contents in a tree, or whose permissions are not
// the usual ones. What Git LFS converts, it gives back exactly.
func (c checkout) converted(ctx context.Context, tree task.Snapshot) (names []string, _ error) {
	lines, err := c.List(ctx, "ls-tree", "-r", "-z", "--long", string(tree))
	if err != nil {
		return nil, err
	}
	sizes := map[string]int64{}
	for _, line := range lines {
		// "mode type id size\tpath"
		meta, name, _ := strings.Cut(line, "\t")
		stored, _ := strconv.ParseInt(meta[strings.LastIndexByte(meta, ' ')+1:], 10, 64)
		info, err := os.Lstat(filepath.Join(c.WorkTree, name))
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		usual := slices.Contains([]os.FileMode{0o644, 0o664, 0o755, 0o775}, info.Mode())
		if (info.Size() != stored || !usual) && direct(c.WorkTree, name) {
			names, sizes[name] = append(names, name), info.Size()
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	large, err := c.List(ctx, "--no-literal-pathspecs", "ls-files", "-z", "--", ":(attr:filter=lfs)")
	inLFS, room, count := newPathSet(large), int64(maxSparedBytes), 0
	return slices.DeleteFunc(names, func(name string) bool {
		if inLFS[name] || count == maxSpared || sizes[name] > room || len(c.unreadableOf([]string{name})) > 0 {
			return true
		}
		room, count = room-sizes[name], count+1
		return false
	}), err
}

// settleOriginals drops the copies of files that the task has left alone.
func (s Spares) settleOriginals() {
	for _, id := range namesIn(s.originals) {
		dir := filepath.Join(s.originals, id)
		names, _ := safewrite.FilesIn(dir)
		if !slices.ContainsFunc(names, func(name string) bool { return stateIn(dir, name) != stateIn(s.root, name) }) {
			_ = os.RemoveAll(dir)
		}
	}
}

// original returns the copy of a file with these contents, or "".
func (s Spares) original(entry git.Entry, name string) string {
	kept := filepath.Join(s.originals, entry.ID, name)
	if !exists(kept) {
		return ""
	}
	return kept
}
