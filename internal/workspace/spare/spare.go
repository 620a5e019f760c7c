// Package spare keeps copies of the user's files that no snapshot could give back, for a task that works in place.
package spare

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"temper/internal/safewrite"
	"temper/internal/stack"
	"temper/internal/task"
)

// No snapshot holds ignored files, so a task that works in place first has so many of them copied.
const (
	MaxFiles = 2000
	MaxBytes = 256 << 20
)

// Files are an in-place task's copies of the files that git does not look at: those that are ignored, those that
// are marked skip-worktree or assume-unchanged, and the git directories of untracked repositories.
// Once the task has ended, only those that it changed are left.
type Files struct {
	id, root, dir string
	stacks        stack.Stacks
	// before has the files as the task found them, and replaced as they were when it was undone.
	before, replaced string
	// notes has the fingerprint of each as the task left it.
	notes string
	// list names all that git did not look at when the task began.
	list string
	// originals has the files that git would not give back as they were; see originals.go.
	originals string
}

// Open returns those of a task in the checkout at root. There may be none.
func Open(state, id, root string, stacks stack.Stacks) Files {
	dir := Dir(state, id)
	in := func(name string) string { return filepath.Join(dir, name) }
	return Files{
		id: id, root: root, dir: dir, stacks: stacks,
		before: in("before"), replaced: in("replaced"), notes: in("left"), list: in("list"), originals: in("originals"),
	}
}

// Dir returns the folder of a task's Files. With no task, it returns the folder of those folders.
func Dir(state, task string) string { return filepath.Join(state, "ignored", task) }

// Before returns the folder that has the files as the task found them.
func (s Files) Before() string { return s.before }

// IgnoredAtStart names all that git did not look at when the task began.
func (s Files) IgnoredAtStart() []string {
	text, _ := os.ReadFile(s.list) // A task that found none has no list.
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == 0 })
}

// Take notes the paths that git does not look at, and keeps what no tool would make again.
func (s Files) Take(tops []string, notify func(string)) error {
	sizes, output := s.walk(append(tops, s.IgnoredAtStart()...))
	names := make([]string, 0, len(sizes))
	for name := range sizes {
		names = append(names, name)
	}
	if len(names)+len(output) == 0 {
		return nil
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	list := strings.Join(slices.Concat(names, output), "\x00")
	if err := renameio.WriteFile(s.list, []byte(list), 0o600, renameio.WithTempDir(s.dir)); err != nil {
		return err
	}
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), cmp.Compare(sizes[a], sizes[b]),
			strings.Compare(a, b))
	})
	if unspared := s.copyAll(names, sizes); len(unspared) > 0 {
		notify("no copy could be kept of these ignored files, so an edit within one cannot be undone: " +
			task.Some(unspared, 3))
	}
	return nil
}

// walk returns the size of each file at or below the paths, and apart from those, what tools have made.
func (s Files) walk(tops []string) (sizes map[string]int64, output []string) {
	sizes = map[string]int64{}
	for _, top := range tops {
		if !safewrite.Direct(s.root, path.Dir(path.Clean(top))) {
			continue
		}
		_ = filepath.WalkDir(filepath.Join(s.root, top), func(file string, entry fs.DirEntry, err error) error {
			name, _ := filepath.Rel(s.root, file)
			switch {
			case err != nil:
			case entry.IsDir() && s.stacks.IsBuildFolder(file):
				output = append(output, name+"/")
				return fs.SkipDir
			case entry.Type()&^fs.ModeSymlink == 0 && !s.stacks.IsLitter(name):
				if info, err := entry.Info(); err == nil {
					sizes[name] = info.Size()
				}
			}
			return nil
		})
	}
	slices.Sort(output)
	return sizes, slices.Compact(output)
}

// copyAll copies files in order, up to the limits, and returns the rest. Those get a second name where the disk
// allows it, which saves them from being deleted or replaced.
func (s Files) copyAll(names []string, sizes map[string]int64) (unspared []string) {
	room := int64(MaxBytes)
	for i, name := range names {
		file, kept := filepath.Join(s.root, name), filepath.Join(s.before, name)
		if exists(kept) {
			continue
		}
		if i < MaxFiles && sizes[name] <= room && safewrite.Duplicate(file, kept) == nil {
			room -= sizes[name]
			continue
		}
		unspared = append(unspared, name)
		_ = errors.Join(os.MkdirAll(filepath.Dir(kept), 0o700), os.Link(file, kept))
	}
	return unspared
}

// Changed names the files that the task changed or deleted.
func (s Files) Changed() []string {
	names, _ := safewrite.FilesIn(s.before) // A task that changed none has no such folder.
	return names
}

// restorable is Changed without the files in a git directory, which only the user may put back.
func (s Files) restorable() []string {
	return slices.DeleteFunc(s.Changed(), func(name string) bool { return !safewrite.Writable(name) })
}

// DeletedOutput names the folders of a build's that are gone. Of those there is no copy.
func (s Files) DeletedOutput() []string {
	return slices.DeleteFunc(s.IgnoredAtStart(), func(name string) bool {
		return !strings.HasSuffix(name, "/") || exists(filepath.Join(s.root, name))
	})
}

// Settle drops the copies of files that the task has left alone, notes how it leaves the others, and names those.
func (s Files) Settle() (changed []string) {
	for _, name := range s.Changed() {
		file, kept, note := filepath.Join(s.root, name), filepath.Join(s.before, name), filepath.Join(s.notes, name)
		if safewrite.SameFile(file, kept) || safewrite.StateIn(s.root, name) == safewrite.StateIn(s.before, name) {
			_ = os.Remove(kept)
			continue
		}
		changed = append(changed, name)
		// Without its note, a file counts as edited since.
		if os.MkdirAll(filepath.Dir(note), 0o700) == nil {
			_ = os.WriteFile(note, []byte(stack.Fingerprint(file)), 0o600)
		}
	}
	if changed == nil {
		_ = os.RemoveAll(s.before)
	}
	s.settleOriginals()
	return changed
}

// Undo returns the files that give back what the task changed, after copying what they replace for Redo.
// Unless it is forced, it fails where one has been edited since.
func (s Files) Undo(w *safewrite.Writer, force bool) (files []safewrite.File, _ error) {
	for _, name := range s.restorable() {
		now, err := w.Observe(name)
		if err != nil {
			return nil, err
		}
		file, replaced := filepath.Join(s.root, name), filepath.Join(s.replaced, name)
		undone := now == safewrite.StateIn(s.before, name)
		note, _ := os.ReadFile(filepath.Join(s.notes, name))
		asLeft := string(note) == stack.Fingerprint(file) || now == safewrite.StateIn(s.replaced, name)
		switch {
		case undone && (exists(replaced) || string(note) == file):
		case !force && !undone && now.Exists() && !asLeft:
			return nil, &task.Problem{
				Cause: "nothing was undone, because the ignored file " + name + " has changed since; " +
					"its earlier contents are in " + s.before,
				Try: "temper rollback --force " + s.id,
			}
		case now.IsFile():
			err = safewrite.Duplicate(file, replaced)
		default:
			err = os.RemoveAll(replaced)
		}
		if err != nil {
			return nil, fmt.Errorf("keep a copy of %s: %w", name, err)
		}
		if !undone {
			back, err := safewrite.CopyOf(filepath.Join(s.before, name), name, now)
			if err != nil {
				return nil, err
			}
			files = append(files, back)
		}
	}
	return files, nil
}

// Redo returns the files that take an Undo back. It fails where one has been edited since.
func (s Files) Redo(w *safewrite.Writer) (files []safewrite.File, _ error) {
	for _, name := range s.restorable() {
		now, err := w.Observe(name)
		if err != nil {
			return nil, err
		}
		file, wanted := safewrite.File{Path: name, Was: now}, safewrite.StateIn(s.replaced, name)
		switch {
		case now == wanted:
			continue
		case now != safewrite.StateIn(s.before, name):
			return nil, &task.Problem{
				Cause: "nothing was merged, because the ignored file " +
					name + " has changed since the task was undone",
				Try: "compare it with the copies in " + s.dir,
			}
		case wanted.Exists():
			file, err = safewrite.CopyOf(filepath.Join(s.replaced, name), name, now)
		}
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}
