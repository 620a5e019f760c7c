package lint

import (
	"io/fs"
	"path"
	"strings"
)

// A Project is the files that belong together, among which a reference may lead anywhere.
type Project struct {
	// Top is its folder, and Paths are those of its files that are not ignored. Both start where a File's path does.
	Top   string
	Paths []string
	// Definitions are more folders with the definitions of custom resources.
	Definitions []fs.FS
}

// InProjects returns a file system whose files know their project. In any other, that is the files of one run.
func InProjects(files fs.FS, of func(name string) *Project) fs.FS { return projectFS{files, of} }

type projectFS struct {
	fs.FS
	of func(name string) *Project
}

func (p projectFS) Stat(name string) (fs.FileInfo, error)      { return fs.Stat(p.FS, name) }
func (p projectFS) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(p.FS, name) }

// ProjectOf returns the project of a file in a file system from InProjects, or nil.
func ProjectOf(files fs.FS, name string) *Project {
	if known, is := files.(projectFS); is {
		return known.of(name)
	}
	return nil
}

// Project returns the project that the file is in.
func (f *File) Project() *Project {
	if project := ProjectOf(f.tree.FS, f.Path); project != nil {
		return project
	}
	return &Project{Top: ".", Paths: f.tree.paths}
}

// SharedInProject is Shared for something that is worked out once for each project.
func SharedInProject[T any](f *File, key string, compute func(*Project) T) T {
	project := f.Project()
	return Shared(f, key+" in "+project.Top, func() T { return compute(project) })
}

// FromTop returns a path as a message gives it.
func (f *File) FromTop(name string) string { return strings.TrimPrefix(name, f.Project().Top+"/") }

// Above returns the file's folder and those above it, as far as the project's top.
func (f *File) Above() []string {
	dirs, top := []string{path.Dir(f.Path)}, f.Project().Top
	for dir := dirs[0]; dir != top && dir != "."; {
		dir = path.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// Dangling reports a reference that leads nowhere in the project. It is evident where nothing outside is likely to
// supply what is missing.
func (f *File) Dangling(line int, evident bool, message, hint string) {
	if evident {
		f.WarnBroken(line, ruleUndefined, message, hint)
	} else {
		f.Warn(line, ruleUndefined, message, hint)
	}
}

const ruleUndefined = "undefined"

// IsDangling reports whether the finding is of a reference that leads nowhere.
func (f Finding) IsDangling() bool { return strings.HasSuffix(f.Rule, "/"+ruleUndefined) }
