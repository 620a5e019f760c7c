package safewrite

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// A journal is a file in the state folder for as long as its write has anything in the user's folder.
type journal struct {
	ID     string
	Task   string
	Stages []string
	// Steps is empty until all new contents are prepared.
	Steps []step
	Tidy  []string
	Heads []headMove
}

// A journal's name ends in the first of these until its write counts as made, or has been undone.
const (
	pendingEnding = ".pending"
	madeEnding    = ".made"
	undoneEnding  = ".undone"
)

func (f Folder) journals() string {
	return filepath.Join(f.State, "writes", fmt.Sprintf("%.8x", sha256.Sum256([]byte(f.Root))))
}

func (f Folder) journal(j *journal, ending string) string {
	return filepath.Join(f.journals(), j.ID+ending)
}

// unfinished returns the names of the journals that are there.
func (f Folder) unfinished() []string {
	entries, _ := os.ReadDir(f.journals()) // The folder is made by the first write.
	var names []string
	for _, entry := range entries {
		if slices.Contains([]string{pendingEnding, madeEnding, undoneEnding}, filepath.Ext(entry.Name())) {
			names = append(names, entry.Name())
		}
	}
	return names
}

func (w *Writer) save(j *journal) error {
	// JSON would change a name that is not UTF-8.
	var text bytes.Buffer
	err := gob.NewEncoder(&text).Encode(j)
	if err == nil {
		err = renameio.WriteFile(w.journal(j, pendingEnding), text.Bytes(), 0o600, renameio.WithTempDir(w.journals()))
	}
	if err != nil {
		return fmt.Errorf("write the journal: %w", err)
	}
	return nil
}

func (w *Writer) markMade(j *journal) error { return w.mark(j, madeEnding) }

// mark does nothing to a journal that is marked already, or was never written.
func (w *Writer) mark(j *journal, ending string) error {
	err := os.Rename(w.journal(j, pendingEnding), w.journal(j, ending))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("write the journal: %w", err)
	}
	return nil
}

// Recover undoes or finishes a write that a crash cut short. If one is under way, it waits for that.
func (f Folder) Recover(ctx context.Context) error {
	if len(f.unfinished()) == 0 {
		return nil
	}
	w, err := f.Open(ctx)
	if err == nil {
		w.Close()
	}
	return err
}

func (w *Writer) recover(ctx context.Context) error {
	for _, name := range w.unfinished() {
		j := &journal{}
		text, err := os.ReadFile(filepath.Join(w.journals(), name))
		if err == nil {
			err = gob.NewDecoder(bytes.NewReader(text)).Decode(j)
		}
		if err == nil {
			err = w.resume(ctx, j, filepath.Ext(name))
		}
		if err != nil {
			return fmt.Errorf("recover the write of %s into %s: %w", filepath.Join(w.journals(), name), w.Root, err)
		}
	}
	return nil
}

func (w *Writer) resume(ctx context.Context, j *journal, ending string) error {
	cutShort := "the write for task " + j.Task + " was cut short, and is now "
	switch {
	case ending == undoneEnding:
		w.clear(j, undoneEnding)
	case ending == madeEnding:
		w.clear(j, madeEnding)
	case len(j.Heads) > 0 && w.hasMoved(ctx, j.Heads[0].Head):
		if err := w.finish(ctx, j); err != nil {
			return err
		}
		w.Notify(cutShort + "finished")
	default:
		if err := w.undo(j); err != nil {
			return err
		}
		w.Notify(cutShort + "undone")
	}
	return nil
}

// undo takes back a write that is not made. It may be run again after a crash.
func (w *Writer) undo(j *journal) error {
	for _, s := range slices.Backward(j.Steps) {
		if err := w.swapBack(s); err != nil {
			return fmt.Errorf("put back %s: %w", s.Path, err)
		}
	}
	for _, head := range j.Heads {
		if err := head.unlockIndex(j.ID); err != nil {
			return err
		}
	}
	if err := w.mark(j, undoneEnding); err != nil {
		return err
	}
	w.clear(j, undoneEnding)
	return nil
}

// finish completes a write that is made. It may be run again after a crash.
func (w *Writer) finish(ctx context.Context, j *journal) error {
	err := w.finishHeads(ctx, j)
	if err == nil {
		err = w.markMade(j)
	}
	if err != nil {
		return fmt.Errorf("the files are written, and the next Temper command will finish the rest: %w", err)
	}
	w.clear(j, madeEnding)
	return nil
}

// clear keeps what a write has replaced, and removes its stages and its journal. What fails is tried again later.
func (w *Writer) clear(j *journal, ending string) {
	if ending == madeEnding {
		w.removeEmptyDirs(j.Tidy)
	}
	if err := w.keep(j, ending == madeEnding); err != nil {
		w.Notify("what was replaced stays in " + strings.Join(j.Stages, " and ") + " for now: " + err.Error())
		return
	}
	for _, stage := range j.Stages {
		if w.root.RemoveAll(stage) != nil {
			return
		}
	}
	_ = os.Remove(w.journal(j, ending))
}

// removeEmptyDirs removes those of the folders that are empty, the deepest first.
func (w *Writer) removeEmptyDirs(folders []string) {
	for _, dir := range slices.Backward(slices.Sorted(slices.Values(folders))) {
		if now, err := w.Observe(dir); err == nil && now.Mode.IsDir() {
			_ = w.root.Remove(dir)
		}
	}
}
