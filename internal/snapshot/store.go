// Package snapshot keeps a project's snapshots in Temper's state folder, and out of the user's repository.
//
// A store is a bare git repository, with its own Git LFS objects. It has a whole copy of every tree that it keeps,
// so nothing that the user does to their repository can damage one. It has no history but that of its chains:
// a commit is kept alone, without its parents. Objects reach the user's repository only through Export.
package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"temper/internal/git"
	"temper/internal/task"
)

// A Store is the snapshots of one project, seen from one of the user's repositories.
type Store struct {
	// View is the user's repository, with its refs and settings. It reads the store's objects too, and writes new ones
	// there. It must never write a ref or the index, which would then name objects that the repository lacks.
	View git.Repo

	dir  string
	own  git.Repo
	user git.Repo
	// userLFS is the folder in which the user's Git LFS keeps its objects.
	userLFS string
}

// Root returns the folder that holds the stores of all projects.
func Root(state string) string { return filepath.Join(state, "snapshots") }

// Create makes an empty store, unless there is one.
func Create(dir string, sha256 bool) error {
	if Exists(dir) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return fmt.Errorf("make the store of snapshots: %w", err)
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), ".new-")
	if err != nil {
		return fmt.Errorf("make the store of snapshots: %w", err)
	}
	defer os.RemoveAll(draft)
	err = git.Skeleton(draft, sha256, nil)
	if err == nil {
		err = os.Rename(draft, dir)
	}
	if err != nil && !Exists(dir) {
		return fmt.Errorf("make the store of snapshots: %w", err)
	}
	return nil
}

// Exists reports whether Create has made the store.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "HEAD"))
	return err == nil
}

// Open returns the store in dir. common is the git directory that has the objects of the user's repository.
func Open(dir string, user git.Repo, common string) *Store {
	s := &Store{View: user, dir: dir, user: user, userLFS: filepath.Join(common, "lfs")}
	s.own = git.Repo{GitDir: dir, Env: user.Env}
	s.View.Objects, s.View.LFS = s.Objects(), filepath.Join(dir, "lfs")
	s.View.Borrowed = []string{filepath.Join(common, "objects")}
	s.borrowSharedLFS()
	return s
}

// Of returns the same store as seen from another repository of the project, which is a submodule.
func (s *Store) Of(repo git.Repo) *Store { return Open(s.dir, repo, repo.GitDir) }

// Objects returns the folder of the store's git objects.
func (s *Store) Objects() string { return filepath.Join(s.dir, "objects") }

// BlockCollection keeps garbage collection away from all stores in the state folder until release is called.
func BlockCollection(ctx context.Context, state string) (release func(), _ error) {
	var locks []*flock.Flock
	release = func() {
		for _, lock := range locks {
			_ = lock.Close()
		}
	}
	heads, _ := fs.Glob(os.DirFS(Root(state)), "[^.]*/HEAD")
	for _, head := range heads {
		lock, err := lockStore(ctx, filepath.Join(Root(state), filepath.Dir(head)), (*flock.Flock).TryRLockContext)
		if err != nil {
			release()
			return nil, err
		}
		locks = append(locks, lock)
	}
	return release, nil
}

// lockStore takes a store's lock, which garbage collection has alone and all else shares.
func lockStore(
	ctx context.Context, dir string, how func(*flock.Flock, context.Context, time.Duration) (bool, error),
) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(dir, "collect.lock"))
	if _, err := how(lock, ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("lock the store of snapshots: %w", err)
	}
	return lock, nil
}

const refPrefix = "refs/temper/"

// The names of a task's refs.
const (
	// work is the chain of the base and all that the agent did.
	work = "work"
	// Delivered is the commit that Temper last put on the task's branch, and Deleted what that had when it was deleted.
	Delivered = "delivered"
	Deleted   = "deleted"
	// Tip is the commit of what has landed in a run.
	Tip = "tip"
	// Pushed is the tree that a server has pushed.
	Pushed = "pushed"
)

func ref(id, name string) string { return refPrefix + id + "/" + name }

// Resolve returns what a task's ref names, or "".
func (s *Store) Resolve(ctx context.Context, id, name string) (string, error) {
	return s.own.Resolve(ctx, ref(id, name))
}

// NotePushed records that a server has pushed a snapshot of a task's.
func (s *Store) NotePushed(ctx context.Context, id string, tree task.Snapshot) error {
	return s.hold(ctx, objectSet{
		whole: []string{string(tree)}, updates: []string{setRef(ref(id, Pushed), string(tree))},
	})
}

// Tasks returns the ids of the tasks that have snapshots.
func (s *Store) Tasks(ctx context.Context) (map[string]bool, error) {
	out, err := s.own.Run(ctx, "for-each-ref", "--format=%(refname)", refPrefix)
	ids := map[string]bool{}
	for name := range strings.FieldsSeq(out) {
		id, _, _ := strings.Cut(strings.TrimPrefix(name, refPrefix), "/")
		ids[id] = true
	}
	return ids, err
}

// Forget leaves a task's snapshots to the next Collect.
func (s *Store) Forget(ctx context.Context, id string) error {
	return s.forget(ctx, refPrefix+id)
}

func (s *Store) forget(ctx context.Context, prefix string) error {
	deletions, err := s.own.Raw(ctx, "", "for-each-ref", "--format=delete %(refname)", prefix)
	if err != nil || deletions == "" {
		return err
	}
	if _, err := s.own.Feed(ctx, deletions, "update-ref", "--stdin"); err != nil {
		return err
	}
	return os.WriteFile(s.forgotten(), []byte(time.Now().Format(time.RFC3339)), 0o600)
}

// forgotten is a file whose time says when something was last forgotten. Collect removes it once all of that is gone.
func (s *Store) forgotten() string { return filepath.Join(s.dir, "forgotten") }

func isMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) }
