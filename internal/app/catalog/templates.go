package catalog

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/library"
	"temper/internal/source"
	"temper/internal/task"
	"temper/internal/textfile"
)

func templateLibrary(u *scope.User) source.Library {
	project := config.ProjectFolders(u.Checkout.Root, "templates")
	if u.Checkout.From != "." {
		project = append(project,
			config.ProjectFolders(filepath.Join(u.Checkout.Root, u.Checkout.From), "templates")...)
	}
	return source.OpenLibrary(u.Paths.UserFolders("templates"), project)
}

// FillTemplate returns the job that a template describes, with its variables assigned.
func FillTemplate(u *scope.User, name string, assignments []string) (source.Item, error) {
	template, err := templateLibrary(u).Find(name)
	if err != nil {
		return source.Item{}, err
	}
	return template.Fill(assignments)
}

// A TemplateFilter selects templates. Its zero value selects all.
type TemplateFilter struct {
	Category, Tag        string
	BuiltInOnly, OwnOnly bool
}

// Templates lists templates, and names the files that could not be read.
func Templates(u *scope.User, f TemplateFilter) (_ []source.Template, err error) {
	if f.Category != "" {
		f.Category, err = source.ParseCategory(f.Category)
		if err != nil {
			return nil, err
		}
	}
	lib := templateLibrary(u)
	for _, err := range lib.Errors() {
		u.Notice(err.Error())
	}
	return slices.DeleteFunc(lib.Sorted(), func(t source.Template) bool {
		tagged := slices.ContainsFunc(t.Tags, func(tag string) bool { return strings.EqualFold(tag, f.Tag) })
		return f.Category != "" && t.Category != f.Category || f.Tag != "" && !tagged ||
			f.BuiltInOnly && t.Origin != library.BuiltIn || f.OwnOnly && t.Origin == library.BuiltIn
	}), nil
}

// FindTemplate returns one template.
func FindTemplate(u *scope.User, name string) (source.Template, error) {
	return templateLibrary(u).Find(name)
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
func CreateTemplate(u *scope.User, n NewTemplate) (t source.Template, err error) {
	if err := config.CheckName("template", n.Name); err != nil {
		return t, err
	}
	text := "Say here what is to be done to {target}."
	if n.From != "" {
		text, err = textfile.Read(n.From, 1)
		if err != nil {
			return t, err
		}
	}
	t, err = source.DraftTemplate(n.From, text)
	if err != nil {
		return t, err
	}
	t.Category, err = source.ParseCategory(cmp.Or(n.Category, t.Category))
	if err != nil {
		return t, err
	}
	folders := u.Paths.UserFolders("templates")
	t.Origin = library.User
	if n.InProject {
		t.Origin, folders = library.Project, config.ProjectFolders(u.Checkout.Root, "templates")
	}
	t.Name, t.Description, t.File = n.Name, cmp.Or(n.Description, t.Description), filepath.Join(folders[len(folders)-1],
		n.Name+".yaml")
	if _, err := os.Lstat(t.File); err == nil || templateLibrary(u).ByName[t.Name].Origin == t.Origin {
		return t, task.Invalid("there is a template "+t.Name+" already",
			"edit its file, or temper template delete "+t.Name)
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
func DeleteTemplate(u *scope.User, name string) (source.Template, error) {
	t, err := FindTemplate(u, name)
	if err == nil && t.Origin == library.BuiltIn {
		err = task.Invalid(name+" is built in, and cannot be deleted",
			"a template of your own with its name takes its place")
	}
	if err == nil {
		err = u.Confirm("the template "+name+" is the file "+t.File, "Delete it?",
			"temper template delete --force "+name)
	}
	if err != nil {
		return t, err
	}
	return t, os.Remove(t.File)
}
