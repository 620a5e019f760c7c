package makefile

import (
	"fmt"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"temper/internal/lint"
)

// Goals are what make can be asked for in a folder.
type Goals struct {
	// names are the targets as they are written, with $ for each reference.
	names    []string
	includes []string
	needs    []need
	// open is true if there may be any others.
	open bool
}

// GoalsIn reads the Makefile of a folder, and those that it includes. Where there is none, any goal may exist.
func GoalsIn(f *lint.File, dir string) Goals {
	return lint.Shared(f, "make goals "+dir, func() Goals {
		names := fileNames()
		first := slices.IndexFunc(names, func(name string) bool { return f.Exists(path.Join(dir, name)) })
		if first < 0 {
			return Goals{open: true}
		}
		var all Goals
		for files, i := []string{names[first]}, 0; i < len(files) && !all.open; i++ {
			file := f.Neighbour(path.Join(dir, files[i]))
			if file == nil || i > lint.MaxDepth {
				return Goals{open: true}
			}
			own := readFile(file)
			all.names, all.open, files = append(all.names, own.names...), own.open, append(files, own.includes...)
		}
		return all
	})
}

// fileNames are those that make looks for, in its order.
func fileNames() []string { return []string{"GNUmakefile", "makefile", "Makefile"} }

// MayHave reports whether some rule could make a goal.
func (g Goals) MayHave(goal string) bool {
	return g.open || slices.ContainsFunc(g.names, func(name string) bool {
		first, last := strings.IndexAny(name, "%$"), strings.LastIndexAny(name, "%$")
		if first < 0 {
			return name == goal || name == ".DEFAULT"
		}
		return strings.HasPrefix(goal, name[:first]) && strings.HasSuffix(goal, name[last+1:])
	})
}

// Names yields the targets.
func (g Goals) Names() iter.Seq[string] { return slices.Values(g.names) }

// A need is a prerequisite that is a bare word, and so most likely another target.
type need struct {
	name string
	line int
}

// checkPrerequisites reports those that no rule makes, and that no file is named for.
func checkPrerequisites(f *lint.File, needs []need) {
	dir := path.Dir(f.Path)
	if len(needs) == 0 || !slices.Contains(fileNames(), path.Base(f.Path)) ||
		strings.Contains(strings.ToLower(f.Text), "vpath") {
		return
	}
	goals, known := GoalsIn(f, dir), map[string]bool{}
	entries, _ := fs.ReadDir(f.FS(), dir)
	for _, entry := range entries {
		known[strings.TrimSuffix(entry.Name(), path.Ext(entry.Name()))] = true
	}
	for _, name := range goals.names {
		known[name] = true
	}
	for _, need := range needs {
		if !known[need.name] && !goals.MayHave(need.name) {
			f.Dangling(need.line, true, fmt.Sprintf("there is no target or file %q", need.name),
				f.Suggest(need.name, goals.Names(), "add a rule for it"))
		}
	}
}
