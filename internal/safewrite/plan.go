package safewrite

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// StagePrefix starts the name of the folder in which a write prepares its files. Git ignores that folder.
const StagePrefix = ".temper-write-"

// A step replaces what is at one path. Its new contents wait at new() and its old ones go to old(), both in a stage.
type step struct {
	Path string
	// Slot is the path in the stage, without its ending.
	Slot string
	Old  State
	New  State
	// file is what the step makes, unless that is a folder.
	file File
}

func (s step) new() string { return s.Slot + ".new" }
func (s step) old() string { return s.Slot + ".old" }

// plan returns the steps for the files: first the removals, and then the rest, each folder before what is in it.
func (w *Writer) plan(id string, files []File) ([]step, error) {
	steps := map[string]step{}
	for _, file := range files {
		if !Writable(file.Path) {
			return nil, fmt.Errorf("%q is no path within the project", file.Path)
		}
		if file.Open != nil || file.Was.IsFile() {
			steps[file.Path] = step{Path: file.Path, Old: file.Was, file: file}
		}
	}
	var blocked []string
	for _, file := range files {
		if file.Open == nil {
			continue
		}
		inTheWay, err := w.makeRoom(file, steps)
		if err != nil {
			return nil, err
		}
		blocked = append(blocked, inTheWay...)
	}
	if len(blocked) > 0 {
		slices.Sort(blocked)
		return nil, &BlockedError{Paths: slices.Compact(blocked)}
	}
	ordered := slices.SortedFunc(maps.Values(steps), func(a, b step) int {
		return cmp.Or(a.phase()-b.phase(), strings.Compare(a.Path, b.Path))
	})
	tops := map[string]string{".": "."}
	for i, s := range ordered {
		ordered[i].Slot = path.Join(w.topOfMount(path.Dir(s.Path), tops), StagePrefix+id, strconv.Itoa(i))
	}
	return ordered, nil
}

// Writable reports whether a path is clean, stays within its folder, and leads through no git directory.
func Writable(name string) bool {
	isGitDir := func(part string) bool { return strings.EqualFold(part, ".git") }
	return filepath.IsLocal(name) &&
		name == path.Clean(name) && !slices.ContainsFunc(strings.Split(name, "/"), isGitDir)
}

func (s step) removes() bool { return s.file.Open == nil && !s.New.Exists() }

func (s step) phase() int {
	if s.removes() {
		return 0
	}
	return 1
}

// makeRoom adds steps for the folders that a file needs, and returns what is in the file's way.
func (w *Writer) makeRoom(file File, steps map[string]step) (blocked []string, err error) {
	if file.Was.Mode.IsDir() {
		blocked, err = w.filesIn(file.Path)
		if err != nil {
			return nil, err
		}
		blocked = slices.DeleteFunc(blocked, func(name string) bool { return steps[name].Old.IsFile() })
	} else if file.Was.Exists() && !file.Was.IsFile() {
		blocked = append(blocked, file.Path)
	}
	for dir := path.Dir(file.Path); dir != "." && !steps[dir].New.Mode.IsDir(); dir = path.Dir(dir) {
		now, err := w.Observe(dir)
		if err != nil {
			return nil, err
		}
		planned, isPlanned := steps[dir]
		switch {
		case now.Mode.IsDir() && !isPlanned:
			return blocked, nil
		case isPlanned && planned.removes() || !isPlanned && !now.Exists():
			steps[dir] = step{Path: dir, Old: planned.Old, New: State{Mode: fs.ModeDir}}
		default:
			return append(blocked, dir), nil
		}
	}
	return blocked, nil
}

// topOfMount returns the outermost folder that is on the same mount as dir. A file cannot be renamed to another.
func (w *Writer) topOfMount(dir string, known map[string]string) string {
	if top, found := known[dir]; found {
		return top
	}
	top := w.topOfMount(path.Dir(dir), known)
	inner, err := w.root.Lstat(dir)
	if err == nil && inner.IsDir() && mountOf(filepath.Join(w.Root, dir)) != mountOf(filepath.Join(w.Root, top)) {
		top = dir
	}
	known[dir] = top
	return top
}

func status(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) }

func stagesOf(steps []step) []string {
	stages := map[string]bool{}
	for _, s := range steps {
		stages[path.Dir(s.Slot)] = true
	}
	return slices.Sorted(maps.Keys(stages))
}
