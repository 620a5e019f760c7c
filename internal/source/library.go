package source

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/task"
	"temper/internal/textfile"
)

//go:embed templates
var builtIn embed.FS

// The origins of a template.
const (
	BuiltIn = "built-in"
	User    = "user"
	Project = "project"
)

// A Library is all templates by name: a project's before the user's, and those before the built-in ones.
type Library struct {
	Templates map[string]Template
	// Broken has the files that could not be read, by their names without the ending.
	Broken map[string]error
}

// OpenLibrary reads the templates in the user's folders and the project's. Within each, a later folder wins.
func OpenLibrary(user, project []string) Library {
	l := Library{Templates: map[string]Template{}, Broken: map[string]error{}}
	embedded, _ := fs.Sub(builtIn, "templates")
	l.add(embedded, "", BuiltIn)
	for _, dir := range user {
		l.add(os.DirFS(dir), dir, User)
	}
	for _, dir := range project {
		l.add(os.DirFS(dir), dir, Project)
	}
	return l
}

func (l Library) add(files fs.FS, dir, origin string) {
	entries, _ := fs.ReadDir(files, ".")
	for _, entry := range entries {
		name, ending := entry.Name(), path.Ext(entry.Name())
		if !strings.EqualFold(ending, ".yaml") && !strings.EqualFold(ending, ".yml") || strings.HasPrefix(name, ".") {
			continue
		}
		var t Template
		text, err := textfile.ReadFS(files, name)
		if err == nil {
			t, err = ParseTemplate(filepath.Join(dir, name), text)
		}
		if err != nil {
			l.Broken[cmp.Or(t.Name, strings.TrimSuffix(name, ending))] = err
			continue
		}
		t.Origin = origin
		if origin == BuiltIn {
			t.File = ""
		}
		l.Templates[t.Name] = t
		delete(l.Broken, t.Name)
	}
}

// Find returns a template. A broken file is an error, and never passed over for another template of its name.
func (l Library) Find(name string) (Template, error) {
	t, known := l.Templates[name]
	if err := l.Broken[name]; err != nil || known {
		return t, err
	}
	causes := []string{fmt.Sprintf("there is no template %q", name)}
	for _, broken := range slices.Sorted(maps.Keys(l.Broken)) {
		causes = append(causes, "it may be in a file that cannot be read: "+l.Broken[broken].Error())
	}
	return t, task.Invalid(strings.Join(causes, "\n"),
		"the nearest is "+task.Nearest(name, maps.Keys(l.Templates))+"; temper template list shows all")
}

// Sorted returns the templates by category and name.
func (l Library) Sorted() []Template {
	return slices.SortedFunc(maps.Values(l.Templates), func(a, b Template) int {
		return cmp.Or(cmp.Compare(a.Category, b.Category), cmp.Compare(a.Name, b.Name))
	})
}
