package specialist

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"temper/internal/library"
	"temper/internal/task"
)

//go:embed builtin
var builtIn embed.FS

// Names that the code knows.
const (
	// Generalist takes what no other specialist fits.
	Generalist = "ops-cortex"
	Debugger   = "ci-debugger"
	Reviewer   = "devsecops-reviewer"
	// Auto asks for whichever specialist fits.
	Auto = "auto"
)

// A Library is all specialists by name.
type Library struct{ library.Set[Specialist] }

// NewLibrary returns the built-in specialists, with those in the folders laid over them.
func NewLibrary(folders ...library.Folder) Library {
	r := Library{library.NewSet[Specialist]()}
	r.Load(library.Format[Specialist]{Locate: locateBuiltIn, Parse: load}, library.Embedded(builtIn, "builtin"))
	r.Load(library.Format[Specialist]{Locate: locateREADME, Parse: load}, folders...)
	// No question may be routed to a specialist that the user has meant to replace.
	for name := range r.Broken {
		delete(r.ByName, name)
	}
	return r
}

func locateBuiltIn(_ fs.FS, entry string) (file, name string) {
	return entry, strings.TrimSuffix(entry, ".md")
}

func locateREADME(files fs.FS, entry string) (file, name string) {
	within, _ := fs.ReadDir(files, entry)
	for _, one := range within {
		if strings.EqualFold(one.Name(), "README.md") {
			return path.Join(entry, one.Name()), strings.ToLower(entry)
		}
	}
	return "", ""
}

func load(file library.File) (Specialist, string, error) {
	s, err := Parse(file.Name, file.Shown, file.Text)
	if file.Folder.Origin == library.BuiltIn {
		s.Type, s.File = BuiltIn, ""
	}
	return s, file.Name, err
}

// Sorted returns the built-in specialists and then the custom ones, each by name.
func (r Library) Sorted() []Specialist {
	return slices.SortedFunc(maps.Values(r.ByName), func(a, b Specialist) int {
		return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Name, b.Name))
	})
}

// Find returns the specialist with a name, or the only one whose name starts so, or else has that in it.
// A broken file is an error, and never passed over for another specialist.
func (r Library) Find(name string) (Specialist, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	names := slices.Concat(slices.Sorted(maps.Keys(r.ByName)), slices.Sorted(maps.Keys(r.Broken)))
	for _, fits := range []func(whole, part string) bool{strings.EqualFold, strings.HasPrefix, strings.Contains} {
		switch found := slices.DeleteFunc(slices.Clone(names), func(whole string) bool {
			return name == "" || !fits(whole, name)
		}); len(found) {
		case 0:
		case 1:
			return r.ByName[found[0]], r.Broken[found[0]].Err
		default:
			return Specialist{}, task.Invalid(fmt.Sprintf("%q could be %s", name, task.Some(found, 6)),
				"more of the name")
		}
	}
	if routed := r.Route(name); routed.Confidence > 0 && len(words(name)) == 1 {
		return Specialist{}, task.Invalid(fmt.Sprintf("there is no specialist %q", name),
			routed.Name+"; temper agents list shows all")
	}
	return Specialist{}, task.Invalid(fmt.Sprintf("there is no specialist %q", name),
		"the nearest is "+task.Nearest(name, slices.Values(names))+"; temper agents list shows all")
}
