package stack

import (
	"path"

	"temper/internal/git"
	"temper/internal/proc"
)

// A Project is one folder of a tree.
type Project struct {
	Files *git.Files
	Dir   string
	// Home is the user's checkout, where they may have installed the project's packages.
	Home string
	Env  proc.Env
	// InContainer is true if commands run in an image, which has none of the user's programs.
	InContainer bool
}

// First returns the first of the names that the project has, or "".
func (p Project) First(names ...string) string {
	for _, name := range names {
		if p.Files.Has(path.Join(p.Dir, name)) {
			return name
		}
	}
	return ""
}

// Has reports whether the project has a file or folder with any of the names.
func (p Project) Has(names ...string) bool { return p.First(names...) != "" }

// Read returns the text of one of the project's files, or "" if it has no such file.
func (p Project) Read(name string) string { return p.Files.Read(path.Join(p.Dir, name)) }

// Matching returns the files directly in the given folders whose names match any of the patterns.
func (p Project) Matching(dirs []string, patterns ...string) []string {
	var found []string
	for _, dir := range dirs {
		for _, entry := range p.Files.List(path.Join(p.Dir, dir)) {
			if name := path.Base(entry.Path); MatchAny(name, patterns...) {
				found = append(found, path.Join(dir, name))
			}
		}
	}
	return found
}
