package check

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"temper/internal/app/scope"
	"temper/internal/lint"
	"temper/internal/task"
	"temper/internal/workspace"
)

// inProjects tells the files that are linted, whose paths start at the file system's root, which projects they are in.
// A project is listed only once a check asks for it.
func inProjects(ctx context.Context, c scope.Caller, root fs.FS, linted []string, definitions []fs.FS) fs.FS {
	var projects []*lint.Project
	var finding sync.Mutex
	return lint.InProjects(root, func(name string) *lint.Project {
		finding.Lock()
		defer finding.Unlock()
		if at := slices.IndexFunc(projects, func(p *lint.Project) bool { return task.Holds(p.Top, name) }); at >= 0 {
			return projects[at]
		}
		project := projectOf(ctx, c, "/"+name, linted)
		project.Definitions = definitions
		projects = append(projects, project)
		return project
	})
}

// projectOf returns a file's repository. Outside any, a folder may hold all that a user has, so the project is only the
// files that are linted with those beside this one.
func projectOf(ctx context.Context, c scope.Caller, file string, linted []string) *lint.Project {
	dir := filepath.Dir(file)
	if found, err := workspace.Find(ctx, c.Env, dir, "", c.Stacks); err == nil && found.InGit {
		if names, err := found.Files(ctx); err == nil && task.Holds(found.Root, file) && found.Root != "/" {
			for i, name := range names {
				names[i] = filepath.Join(found.Root, name)[1:]
			}
			return &lint.Project{Top: found.Root[1:], Paths: task.Union(names, linted)}
		}
	}
	paths := slices.Clone(linted)
	beside, _ := os.ReadDir(dir) // Without them, fewer references can be followed.
	for _, entry := range beside {
		paths = append(paths, filepath.Join(dir, entry.Name())[1:])
	}
	top := dir
	if here, err := filepath.EvalSymlinks(c.Dir); err == nil && task.Holds(here, dir) {
		top = here
	}
	for _, name := range linted {
		for !task.Holds(top, "/"+name) && top != "/" {
			top = filepath.Dir(top)
		}
	}
	return &lint.Project{Top: filepath.Clean("./" + top), Paths: task.Union(paths)}
}
