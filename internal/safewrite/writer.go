// Package safewrite is the one way in which Temper changes the user's own files.
//
// A write is whole or not at all. All new contents are prepared before the first file is touched, and a journal
// lets a write that a crash cut short be undone or finished. No file is ever overwritten: it is moved aside, compared
// byte for byte with what the caller expected, and kept. Writers of one folder take turns.
// No path leads through a link.
package safewrite

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"temper/internal/proc"
	"temper/internal/task"
)

// A Folder is one that Temper writes into.
type Folder struct {
	Root string
	// State is Temper's state folder, which holds the journal and what was replaced.
	State string
	// Env is for git.
	Env proc.Env
	// Notify is told of recoveries, and of saves that had to be set aside.
	Notify func(text string)
}

// A Change is what one write does.
type Change struct {
	// Task is the id of the task that the write is for.
	Task string
	// Files has the changes. Of two for one path, the later counts.
	Files []File
	// Tidy has folders to remove if the write leaves them empty.
	Tidy []string
	// Heads move together with the files.
	Heads []Head
}

// A File is one path of a Change.
type File struct {
	// Path is relative to the folder, with slashes.
	Path string
	// Was is what the caller saw there, and based the new contents on.
	Was State
	// Open reads the new contents, or a link's target. It is nil for a file that is to be removed.
	Open func() (io.ReadCloser, error)
	// Mode has the permissions, or fs.ModeSymlink. Zero gives those of any new file.
	Mode fs.FileMode
}

// Text returns the File.Open for contents that are in memory.
func Text(contents string) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(contents)), nil }
}

// CopyOf returns the File that puts a copy of a file or link from elsewhere at a path.
func CopyOf(source, name string, was State) (File, error) {
	info, err := os.Lstat(source)
	if err != nil {
		return File{}, err
	}
	file := File{Path: name, Was: was, Mode: info.Mode(), Open: func() (io.ReadCloser, error) {
		return os.Open(source)
	}}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(source)
		file.Open = Text(target)
		return file, err
	}
	return file, nil
}

// A ChangedError names paths that no longer hold what the caller saw. Nothing was written, and a new plan may succeed.
type ChangedError struct{ Paths []string }

func (e *ChangedError) Error() string { return task.Some(e.Paths, 3) + " changed meanwhile" }

// A BlockedError names files that the change does not mention, and that are in the way of one that it makes.
type BlockedError struct{ Paths []string }

func (e *BlockedError) Error() string { return task.Some(e.Paths, 3) + " is in the way" }

// A Writer has the sole right to write into a folder, until it is closed or its process dies.
type Writer struct {
	Folder
	root *os.Root
	lock *os.File
}

// lockTimeout is how long a writer waits for those before it.
const lockTimeout = time.Minute

// Open waits for the turn to write, and then deals with any write that was cut short.
func (f Folder) Open(ctx context.Context) (*Writer, error) {
	if err := os.MkdirAll(f.journals(), 0o700); err != nil {
		return nil, fmt.Errorf("make the folder for journals: %w", err)
	}
	waiting, stop := context.WithTimeoutCause(ctx, lockTimeout, &task.Problem{
		Kind: task.Conflict, Cause: "another Temper is changing the files in " + f.Root, Try: "wait for it to end",
	})
	defer stop()
	lock, err := proc.Lock(waiting, filepath.Join(f.journals(), "lock"))
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(f.Root)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	w := &Writer{Folder: f, root: root, lock: lock}
	if err := w.recover(context.WithoutCancel(ctx)); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Close passes the turn on.
func (w *Writer) Close() {
	_ = os.RemoveAll(w.scratch())
	_ = w.root.Close()
	proc.Unlock(w.lock)
}

func (w *Writer) scratch() string { return filepath.Join(w.journals(), "scratch") }

// Scratch returns an empty folder for the caller to prepare a change in. It lasts until the next call, or Close.
func (w *Writer) Scratch() (string, error) {
	if err := os.RemoveAll(w.scratch()); err != nil {
		return "", err
	}
	return w.scratch(), os.Mkdir(w.scratch(), 0o700)
}

// Files returns the folder, to read from.
func (w *Writer) Files() *os.Root { return w.root }

// Observe returns what is at a path now.
func (w *Writer) Observe(name string) (State, error) { return Observe(w.root, name) }

// Write makes the change. After an error the folder is as it was, but for what others have saved meanwhile.
func (w *Writer) Write(ctx context.Context, change Change) error {
	ctx = context.WithoutCancel(ctx)
	j := &journal{ID: strings.ToLower(rand.Text()[:10]), Task: change.Task, Tidy: change.Tidy}
	j.Heads = movesOf(change.Heads)
	steps, err := w.plan(j.ID, change.Files)
	if err != nil || len(steps)+len(change.Heads) == 0 {
		return err
	}
	dismiss, err := w.startWatchdog()
	if err != nil {
		return fmt.Errorf("start the process that guards the write: %w", err)
	}
	defer dismiss()
	if err := w.commit(ctx, j, steps, change.Heads); err != nil {
		if stuck := w.undo(j); stuck != nil {
			return fmt.Errorf("%w; the next Temper command will put the files back, which failed now: %w", err, stuck)
		}
		return err
	}
	return w.finish(ctx, j)
}

// commit takes a write to the point from which it counts as made: the first head has moved, or the journal says so.
func (w *Writer) commit(ctx context.Context, j *journal, steps []step, heads []Head) error {
	j.Stages = stagesOf(steps)
	if err := w.save(j); err != nil {
		return err
	}
	if err := w.draft(j.Stages, steps); err != nil {
		return err
	}
	j.Steps = steps
	if err := w.save(j); err != nil {
		return err
	}
	for _, head := range heads {
		if err := head.lockIndex(j.ID); err != nil {
			return err
		}
	}
	if err := w.expect(steps, func(s step) string { return s.Path }); err != nil {
		return err
	}
	for _, s := range steps {
		if err := w.swap(s); err != nil {
			return err
		}
	}
	// A save that came before a file's swap is now in the file that was moved aside.
	if err := w.expect(steps, step.old); err != nil {
		return err
	}
	if len(heads) > 0 {
		return w.move(ctx, heads[0])
	}
	return w.markMade(j)
}

// expect fails unless what each step replaces is at the given place, as the caller saw it.
func (w *Writer) expect(steps []step, place func(step) string) error {
	var changed []string
	for _, s := range steps {
		// A folder is empty only once the earlier steps are done.
		if !s.Old.Exists() || s.Old.Mode.IsDir() && place(s) == s.Path {
			continue
		}
		holds, err := w.holds(place(s), s.Old)
		if err != nil {
			return err
		}
		if !holds {
			changed = append(changed, s.Path)
		}
	}
	if len(changed) > 0 {
		return &ChangedError{Paths: changed}
	}
	return nil
}
