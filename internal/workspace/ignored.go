package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/stack"
	"temper/internal/task"
)

// No snapshot holds ignored files, so a task that works in place first has so many of them copied.
const (
	maxSpared      = 2000
	maxSparedBytes = 256 << 20
)

// spares are a task's copies of the user's ignored files, and a note of how it left those that it changed.
type spares struct{ root, copies, notes string }

func (p *Project) spares(id string) spares {
	dir := filepath.Join(p.state, "ignored", id)
	return spares{p.Root, filepath.Join(dir, "before"), filepath.Join(dir, "left")}
}

// spareIgnored copies the ignored files that no tool would make again, the smallest first. It returns those that it could not copy.
func (p *Project) spareIgnored(ctx context.Context, id string) (unspared []string, err error) {
	tops, err := p.allIgnored(ctx)
	sizes := map[string]int64{}
	var names []string
	for _, top := range tops {
		_ = fs.WalkDir(os.DirFS(p.Root), path.Clean(top), func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() && isOutput(filepath.Join(p.Root, name)) {
				return fs.SkipDir
			} else if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && !stack.IsLitter(name) && direct(p.Root, name) {
				names, sizes[name] = append(names, name), info.Size()
			}
			return nil
		})
	}
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), cmp.Compare(sizes[a], sizes[b]))
	})
	s, room := p.spares(id), int64(maxSparedBytes)
	for i, name := range names {
		if kept := filepath.Join(s.copies, name); i >= maxSpared || sizes[name] > room {
			unspared = append(unspared, name)
		} else if room -= sizes[name]; !exists(kept) {
			if duplicate(filepath.Join(p.Root, name), kept) != nil {
				unspared, _ = append(unspared, name), os.Remove(kept)
			}
		}
	}
	return unspared, err
}

// isOutput reports whether an ignored folder is one that a build fills.
func isOutput(dir string) bool {
	return stack.Fits(filepath.Base(dir), append(stack.Litter(), "build", "dist", "target", "coverage", "vendor", ".next", ".cache", ".terraform")...) ||
		exists(filepath.Join(dir, "CACHEDIR.TAG")) || exists(filepath.Join(dir, "pyvenv.cfg"))
}

// duplicate copies a file with its mode, in the place of whatever is there.
func duplicate(from, to string) error {
	_ = os.Remove(to) // A link is not written through.
	return cmp.Or(os.MkdirAll(filepath.Dir(to), 0o755), copyFile(from, to))
}

// changed drops the copies that are no longer needed, and names the other files.
func (s spares) changed() (names []string) {
	_ = fs.WalkDir(os.DirFS(s.copies), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil
		}
		if before, _ := os.ReadFile(filepath.Join(s.copies, name)); s.holds(name, before) {
			return os.Remove(filepath.Join(s.copies, name))
		}
		names = append(names, name)
		return nil
	})
	if names == nil {
		_ = os.RemoveAll(filepath.Dir(s.copies))
	}
	return names
}

func (s spares) holds(name string, text []byte) bool {
	file := filepath.Join(s.root, name)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(text)) {
		return false
	}
	now, err := os.ReadFile(file)
	return err == nil && bytes.Equal(now, text)
}

// settle notes how the task leaves the files that it changed, and names them.
func (s spares) settle() []string {
	names := s.changed()
	for _, name := range names {
		// Without its note, a file counts as edited since.
		note := filepath.Join(s.notes, name)
		_ = errors.Join(os.MkdirAll(filepath.Dir(note), 0o700), os.WriteFile(note, []byte(stack.Fingerprint(filepath.Join(s.root, name))), 0o600))
	}
	return names
}

// RestoreIgnored gives the ignored files that a task changed in place their earlier contents, once undo has succeeded.
// Unless it is forced, it does neither where one has been edited since. What it overwrites stays beside the copies.
func (p *Project) RestoreIgnored(id string, force bool, undo func() error) error {
	s := p.spares(id)
	names := s.changed()
	for _, name := range names {
		file := filepath.Join(p.Root, name)
		if note, _ := os.ReadFile(filepath.Join(s.notes, name)); !force && exists(file) && string(note) != stack.Fingerprint(file) || !direct(p.Root, path.Dir(name)) {
			return &task.Problem{Cause: "nothing was undone, because the ignored file " + name + " has changed since; its earlier contents are in " + s.copies, Try: "temper rollback --force " + id}
		}
	}
	err := undo()
	for _, name := range names {
		file := filepath.Join(p.Root, name)
		if info, missing := os.Lstat(file); err == nil && missing == nil && info.Mode().IsRegular() {
			err = duplicate(file, filepath.Join(filepath.Dir(s.copies), "replaced", name))
		}
		if err == nil {
			err = duplicate(filepath.Join(s.copies, name), file)
		}
	}
	return err
}
