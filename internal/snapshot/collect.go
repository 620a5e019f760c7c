package snapshot

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// Collect packs the store if it needs that, and drops what no ref keeps and is older than a time.
func (s *Store) Collect(ctx context.Context, before time.Time) error {
	lock, err := lockStore(ctx, s.dir, (*flock.Flock).TryLockContext)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := s.forgetSubmodules(ctx, before); err != nil {
		return err
	}
	if err := s.cutHistory(ctx); err != nil {
		return err
	}
	args := []string{"gc", "--quiet", "--cruft"}
	forgotten, err := os.Stat(s.forgotten())
	if err != nil {
		args = append(args, "--auto")
	}
	repo := s.own
	// Refs stay in files of their own, so that restoring a backup can add some to those that are there.
	repo.Config = []string{
		"gc.auto=256", "gc.autoPackLimit=10", "gc.autoDetach=false", "gc.packRefs=false", "gc.writeCommitGraph=false",
		"repack.writeBitmaps=false", "gc.pruneExpire=" + before.Format(time.RFC3339),
	}
	if _, err := repo.Run(ctx, args...); err != nil {
		return err
	}
	if err := s.collectLFS(ctx, before); err != nil {
		return fmt.Errorf("remove Git LFS objects: %w", err)
	}
	if forgotten != nil && forgotten.ModTime().Before(before) {
		return os.Remove(s.forgotten())
	}
	return nil
}

// forgetSubmodules lets submodules' commits go once no task has snapshots, or is about to have.
func (s *Store) forgetSubmodules(ctx context.Context, before time.Time) error {
	newest, err := os.Stat(filepath.Join(s.dir, submodulePrefix))
	if err != nil || newest.ModTime().After(before) {
		return nil
	}
	tasks, err := s.Tasks(ctx)
	if err != nil || len(tasks) > 0 {
		return err
	}
	return s.forget(ctx, submodulePrefix)
}

// cutHistory tells git, as for a shallow clone, not to look for the parents of the commits that are kept alone.
func (s *Store) cutHistory(ctx context.Context) error {
	out, err := s.own.Raw(ctx, "", "for-each-ref", "--format=%(objectname) %(objecttype) %(refname)")
	if err != nil {
		return err
	}
	var commits []string
	for line := range strings.Lines(out) {
		id, name, isCommit := strings.Cut(strings.TrimSpace(line), " commit ")
		if isCommit && !isChain(name) {
			commits = append(commits, id)
		}
	}
	slices.Sort(commits)
	text := linesOf(slices.Compact(commits))
	return renameio.WriteFile(filepath.Join(s.dir, "shallow"), []byte(text), 0o644, renameio.WithTempDir(s.dir))
}

// isChain reports whether a ref is a chain. Those named undo hold the user's files from before a merge.
func isChain(ref string) bool {
	name := strings.TrimSuffix(path.Base(ref), movedEnding)
	return name == work || name == "undo"
}
