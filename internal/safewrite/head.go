package safewrite

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"temper/internal/git"
	"temper/internal/poll"
	"temper/internal/task"
)

// A Head is the HEAD of a repository in the folder, with the index that goes with its new commit.
type Head struct {
	GitDir, From, To string
	// Detach leaves the branch where it is.
	Detach bool
	// Reason is for the reflog.
	Reason string
	// Index is the new index, and IndexWas what ObserveIndex returned before that was worked out.
	Index    []byte
	IndexWas State
	// IndexTime is when git wrote the new index, which tells it which of the files' times it can trust.
	IndexTime time.Time
}

// A headMove is a Head as the journal has it: with the new index's digest in place of its bytes.
type headMove struct {
	Head
	IndexSum [sha256.Size]byte
}

func movesOf(heads []Head) (moves []headMove) {
	for _, head := range heads {
		sum := sha256.Sum256(head.Index)
		head.Index = nil
		moves = append(moves, headMove{head, sum})
	}
	return moves
}

// ObserveIndex returns the state of a repository's index.
func ObserveIndex(gitDir string) (State, error) {
	root, err := os.OpenRoot(gitDir)
	if err != nil {
		return State{}, err
	}
	defer root.Close()
	return Observe(root, "index")
}

func (h Head) lockFile() string { return filepath.Join(h.GitDir, "index.lock") }

// ownFile is where the new index is prepared, so that the lock is whole from its first moment.
func (h Head) ownFile(id string) string { return filepath.Join(h.GitDir, "index.temper-"+id) }

// indexLockTimeout is how long another program, such as an editor that refreshes its view, may hold the index.
const indexLockTimeout = 2 * time.Second

// lockIndex locks the index as git does. The lock holds the new index, so finishing needs no more space.
func (h Head) lockIndex(id string) error {
	file, err := os.OpenFile(h.ownFile(id), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
	if err != nil {
		return fmt.Errorf("write git's index: %w", err)
	}
	_, err = file.Write(h.Index)
	if h.IndexWas.Exists() {
		_ = file.Chmod(h.IndexWas.Mode) // Others may share the repository.
	}
	err = errors.Join(err, file.Sync(), file.Close(), os.Chtimes(file.Name(), h.IndexTime, h.IndexTime))
	if err != nil {
		return fmt.Errorf("write git's index: %w", err)
	}
	patience, stop := context.WithTimeout(context.Background(), indexLockTimeout)
	defer stop()
	_ = poll.Until(patience, 20*time.Millisecond, func() (bool, error) {
		err = h.takeLock(id)
		return !errors.Is(err, fs.ErrExist), nil
	})
	if errors.Is(err, fs.ErrExist) {
		return &task.Problem{
			Kind: task.Conflict, Cause: "git is in the middle of something here (index.lock)",
			Try: "finish or abort that first",
		}
	}
	if err != nil {
		return fmt.Errorf("lock git's index: %w", err)
	}
	now, err := ObserveIndex(h.GitDir)
	if err == nil && now != h.IndexWas {
		return &ChangedError{Paths: []string{"git's index"}}
	}
	return err
}

// takeLock fails if the lock is taken. Network drives have only links for that, and FAT has only the rename.
func (h Head) takeLock(id string) error {
	err := renameAt(unix.AT_FDCWD, h.ownFile(id), unix.AT_FDCWD, h.lockFile(), noReplace)
	if unsupported(err) {
		return os.Link(h.ownFile(id), h.lockFile())
	}
	return err
}

func (h headMove) holdsIndex() bool {
	lock, err := os.ReadFile(h.lockFile())
	return err == nil && sha256.Sum256(lock) == h.IndexSum
}

func (h headMove) unlockIndex(id string) error {
	if h.holdsIndex() {
		if err := os.Remove(h.lockFile()); err != nil {
			return fmt.Errorf("unlock git's index: %w", err)
		}
	}
	_ = os.Remove(h.ownFile(id))
	return nil
}

// repo passes the writer's lock on to git, so that no recovery starts while a git that has outlived Temper is at work.
func (w *Writer) repo(h Head) git.Repo {
	return git.Repo{GitDir: h.GitDir, WorkTree: w.Root, Env: w.Env, Hold: w.lock}
}

func (w *Writer) move(ctx context.Context, h Head) error {
	args := []string{"update-ref", "-m", h.Reason}
	if h.Detach {
		args = append(args, "--no-deref")
	}
	_, err := w.repo(h).Run(ctx, append(args, "HEAD", h.To, h.From)...)
	if err == nil || w.hasMoved(ctx, h) {
		return nil
	}
	if now, unread := w.repo(h).Resolve(ctx, "HEAD"); unread == nil && now != h.From {
		return &ChangedError{Paths: []string{"HEAD"}}
	}
	return err
}

// hasMoved allows for commits that the user has made since.
func (w *Writer) hasMoved(ctx context.Context, h Head) bool {
	now, _ := w.repo(h).Resolve(ctx, "HEAD")
	if now == h.To || now == h.From {
		return now == h.To
	}
	has, _ := w.repo(h).IsAncestor(ctx, h.To, "HEAD")
	return has
}

func (w *Writer) finishHeads(ctx context.Context, j *journal) error {
	for i, head := range j.Heads {
		if head.holdsIndex() {
			if i > 0 {
				if err := w.move(ctx, head.Head); err != nil {
					return err
				}
			}
			if err := os.Rename(head.lockFile(), filepath.Join(head.GitDir, "index")); err != nil {
				return fmt.Errorf("write git's index: %w", err)
			}
		}
		_ = os.Remove(head.ownFile(j.ID))
	}
	return nil
}
