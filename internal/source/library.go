package source

import (
	"cmp"
	"embed"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"temper/internal/library"
)

//go:embed templates
var builtIn embed.FS

// A Library is all templates by name: a project's before the user's, and those before the built-in ones.
type Library struct{ library.Set[Template] }

// OpenLibrary reads the templates in the user's folders and the project's. Within each, a later folder wins.
func OpenLibrary(user, project []string) Library {
	l := Library{library.NewSet[Template]()}
	format := library.Format[Template]{Locate: locateTemplate, Parse: loadTemplate}
	l.Load(format, library.Embedded(builtIn, "templates"))
	l.Load(format, library.OnDisk(library.User, user...)...)
	l.Load(format, library.OnDisk(library.Project, project...)...)
	return l
}

func locateTemplate(_ fs.FS, entry string) (file, name string) {
	ending := path.Ext(entry)
	if !strings.EqualFold(ending, ".yaml") && !strings.EqualFold(ending, ".yml") || strings.HasPrefix(entry, ".") {
		return "", ""
	}
	return entry, strings.TrimSuffix(entry, ending)
}

func loadTemplate(file library.File) (Template, string, error) {
	t, err := ParseTemplate(file.Shown, file.Text)
	t.Origin = file.Folder.Origin
	if t.Origin == library.BuiltIn {
		t.File = ""
	}
	return t, t.Name, err
}

// Find returns a template. A broken file is an error, and never passed over for another template of its name.
func (l Library) Find(name string) (Template, error) {
	return l.Get(name, "template", "temper template list")
}

// Sorted returns the templates by category and name.
func (l Library) Sorted() []Template {
	return slices.SortedFunc(maps.Values(l.ByName), func(a, b Template) int {
		return cmp.Or(cmp.Compare(a.Category, b.Category), cmp.Compare(a.Name, b.Name))
	})
}
