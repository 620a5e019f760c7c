package snapshot

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"temper/internal/git"
)

// ErrHistoryGone means that the user's repository no longer has the commits that one builds on.
var ErrHistoryGone = errors.New("the commit that the task started on is no longer in the repository")

// UserHas reports whether the user's repository has a commit.
func (s *Store) UserHas(ctx context.Context, commit string) (bool, error) {
	found, err := s.user.Resolve(ctx, commit+"^{commit}")
	return found != "", err
}

// Export gives the user's repository a commit, with all before it back to since. It writes no ref.
func (s *Store) Export(ctx context.Context, commit, since string) error {
	if since != "" {
		has, err := s.UserHas(ctx, since)
		if err != nil {
			return err
		}
		if !has {
			return ErrHistoryGone
		}
	}
	ids, err := s.list(ctx, []string{commit}, since)
	if git.Exited(err, 128) {
		return fmt.Errorf("%w: %w", ErrHistoryGone, err)
	}
	if err != nil {
		return err
	}
	return s.ExportObjects(ctx, ids)
}

// ExportObjects gives the user's repository single objects.
func (s *Store) ExportObjects(ctx context.Context, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	err := s.shareLFS(ctx, ids, s.View.LFS, s.userLFS)
	if err == nil {
		err = s.View.Pipe(ctx, linesOf(ids), packQuickly("--stdout"), s.user, "unpack-objects", "-q")
	}
	if err != nil {
		return fmt.Errorf("copy the work into the repository: %w", err)
	}
	return nil
}

// Lend copies a commit without its parents, and trees, into a folder of git objects that has the known tree, if any.
// That is how a sandbox gets its own task's snapshots, and no other's.
func (s *Store) Lend(ctx context.Context, objects, known, commit string, trees ...string) error {
	ids, err := s.listNew(ctx, known, trees...)
	if err != nil {
		return err
	}
	_, err = s.View.Feed(ctx, linesOf(append(ids, commit)), packQuickly(filepath.Join(objects, "pack", "pack"))...)
	return err
}
