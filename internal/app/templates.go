package app

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/config"
	"temper/internal/source"
	"temper/internal/task"
)

func (a *App) library() source.Library {
	project := config.ProjectFolders(a.project.Root, "templates")
	if a.project.From != "." {
		project = append(project, config.ProjectFolders(filepath.Join(a.project.Root, a.project.From), "templates")...)
	}
	return source.OpenLibrary(a.paths.UserFolders("templates"), project)
}

func (a *App) fillTemplate(name string, assignments []string) (source.Job, error) {
	template, err := a.library().Find(name)
	if err != nil {
		return source.Job{}, err
	}
	return template.Job(assignments)
}

// A TemplateFilter selects templates. Its zero value selects all.
type TemplateFilter struct {
	Category, Tag        string
	BuiltInOnly, OwnOnly bool
}

// Templates lists templates, and names the files that could not be read.
func (a *App) Templates(ctx context.Context, f TemplateFilter) (_ []source.Template, err error) {
	if f.Category != "" {
		f.Category, err = source.ParseCategory(f.Category)
		if err != nil {
			return nil, err
		}
	}
	if err := a.look(ctx); err != nil {
		return nil, err
	}
	library := a.library()
	for _, name := range slices.Sorted(maps.Keys(library.Broken)) {
		a.notify(library.Broken[name].Error())
	}
	return slices.DeleteFunc(library.Sorted(), func(t source.Template) bool {
		tagged := slices.ContainsFunc(t.Tags, func(tag string) bool { return strings.EqualFold(tag, f.Tag) })
		return f.Category != "" && t.Category != f.Category || f.Tag != "" && !tagged ||
			f.BuiltInOnly && t.Origin != source.BuiltIn || f.OwnOnly && t.Origin == source.BuiltIn
	}), nil
}

// Template returns one template.
func (a *App) Template(ctx context.Context, name string) (source.Template, error) {
	if err := a.look(ctx); err != nil {
		return source.Template{}, err
	}
	return a.library().Find(name)
}

// A NewTemplate says what template to create.
type NewTemplate struct {
	Name, Description, Category string
	// From is a file with a template or a prompt. Without it the template is a skeleton to edit.
	From string
	// InProject puts it into the project, to be committed, and not among the user's own.
	InProject bool
}

// CreateTemplate writes a template's file. It overwrites none.
func (a *App) CreateTemplate(ctx context.Context, n NewTemplate) (t source.Template, err error) {
	if err := config.CheckName("template", n.Name); err != nil {
		return t, err
	}
	text := "Say here what is to be done to {target}."
	if n.From != "" {
		text, err = config.ReadFile(n.From, 1)
		if err != nil {
			return t, err
		}
	}
	if err := a.look(ctx); err != nil {
		return t, err
	}
	if t, err = source.DraftTemplate(n.From, text); err != nil {
		return t, err
	}
	if t.Category, err = source.ParseCategory(cmp.Or(n.Category, t.Category)); err != nil {
		return t, err
	}
	folders := a.paths.UserFolders("templates")
	if t.Origin = source.User; n.InProject {
		t.Origin, folders = source.Project, config.ProjectFolders(a.project.Root, "templates")
	}
	t.Name, t.Description, t.File = n.Name, cmp.Or(n.Description, t.Description), filepath.Join(folders[len(folders)-1], n.Name+".yaml")
	if _, err := os.Lstat(t.File); err == nil || a.library().Templates[t.Name].Origin == t.Origin {
		return t, task.Invalid("there is a template "+t.Name+" already", "edit its file, or temper template delete "+t.Name)
	}
	contents, err := t.YAML()
	if err != nil {
		return t, err
	}
	if err := os.MkdirAll(filepath.Dir(t.File), 0o755); err != nil {
		return t, err
	}
	return t, os.WriteFile(t.File, contents, 0o644)
}

// DeleteTemplate deletes a template's file, once the user agrees.
func (a *App) DeleteTemplate(ctx context.Context, name string) (source.Template, error) {
	t, err := a.Template(ctx, name)
	if err == nil && t.Origin == source.BuiltIn {
		err = task.Invalid(name+" is built in, and cannot be deleted", "a template of your own with its name takes its place")
	}
	if err == nil {
		err = a.confirm("the template "+name+" is the file "+t.File, "Delete it?", "temper template delete --force "+name)
	}
	if err != nil {
		return t, err
	}
	return t, os.Remove(t.File)
}
