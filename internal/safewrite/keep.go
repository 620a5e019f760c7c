package safewrite

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"temper/internal/task"
)

// Replaced returns the folder that has all that the writes for a task have replaced, in one folder for each write.
// With no task, it returns the folder of those folders.
func Replaced(state, task string) string { return filepath.Join(state, "replaced", task) }

// keep moves what is left of the old files from the stages to the state folder. It names those that someone
// will miss: all that an undone write could not put back, and any that was saved to after its last comparison.
func (w *Writer) keep(j *journal, made bool) error {
	dir := filepath.Join(Replaced(w.State, j.Task), j.ID)
	var missed []string
	for _, s := range j.Steps {
		now, err := w.Observe(s.old())
		if err != nil {
			return err
		}
		if !now.Exists() {
			continue
		}
		expected := now == s.Old
		if now.Mode.IsDir() {
			expected, err = w.holds(s.old(), s.Old)
			if expected {
				continue
			}
		}
		if err == nil {
			err = w.moveOut(s.old(), filepath.Join(dir, s.Path))
		}
		if err != nil {
			return err
		}
		if !made || !expected {
			missed = append(missed, s.Path)
		}
	}
	if len(missed) > 0 {
		w.Notify(task.Some(missed, 5) + " was saved while it was being written; its other version is kept in " + dir)
	}
	return nil
}

// moveOut renames where it can, so that what a program still writes to the old file is kept too.
func (w *Writer) moveOut(name, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	from := filepath.Join(w.Root, name)
	err := os.Rename(from, to)
	if !errors.Is(err, syscall.EXDEV) {
		return err
	}
	names, err := FilesIn(from)
	if err != nil {
		return err
	}
	for _, inner := range names {
		if err := Duplicate(filepath.Join(from, inner), filepath.Join(to, inner)); err != nil {
			return err
		}
		// The copy is about to be the only one.
		if file, err := os.OpenFile(filepath.Join(to, inner), os.O_RDONLY|syscall.O_NOFOLLOW, 0); err == nil {
			_, _ = file.Sync(), file.Close()
		}
	}
	return nil
}
