package spare

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/git"
	"temper/internal/safewrite"
)

// A snapshot has a file as git stores it: after the clean filters, with git's line endings, and without most of its
// permissions. An in-place task keeps a copy of each file that this changes, under the id that git gives its contents.
// A write that brings such contents back takes the copy.

// TakeOriginals copies files of the user's repository that the base has in another form.
func (s Files) TakeOriginals(ctx context.Context, users git.Repo, names []string) error {
	if len(names) == 0 {
		return nil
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

// settleOriginals drops the copies of files that the task has left alone.
func (s Files) settleOriginals() {
	ids, _ := os.ReadDir(s.originals) // A task that found none has no such folder.
	for _, id := range ids {
		dir := filepath.Join(s.originals, id.Name())
		names, _ := safewrite.FilesIn(dir)
		if !slices.ContainsFunc(names, func(name string) bool {
			return safewrite.StateIn(dir, name) != safewrite.StateIn(s.root, name)
		}) {
			_ = os.RemoveAll(dir)
		}
	}
}

// Original returns the copy of a file with these contents, or "".
func (s Files) Original(entry git.Entry, name string) string {
	kept := filepath.Join(s.originals, entry.ID, name)
	if !exists(kept) {
		return ""
	}
	return kept
}
