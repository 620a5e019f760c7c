package specialist

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/task"
	"temper/internal/textfile"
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
type Library struct {
	Known map[string]Specialist
	// Broken has those whose files could not be read.
	Broken map[string]Fault
}

// A Fault is why a specialist's file could not be read.
type Fault struct {
	File string
	Err  error
}

// NewLibrary returns the built-in specialists.
func NewLibrary() Library {
	r := Library{Known: map[string]Specialist{}, Broken: map[string]Fault{}}
	// They are part of the program, and a test reads them all.
	entries, _ := builtIn.ReadDir("builtin")
	for _, entry := range entries {
		readme, _ := builtIn.ReadFile("builtin/" + entry.Name())
		s, _ := Parse(strings.TrimSuffix(entry.Name(), ".md"), "", string(readme))
		s.Type = BuiltIn
		r.Known[s.Name] = s
	}
	return r
}

// Add reads the specialists in a folder of files, which users know as top. They take the place of those of their names.
func (r Library) Add(files fs.FS, top, folder string) {
	entries, _ := fs.ReadDir(files, folder)
	for _, entry := range entries {
		within, _ := fs.ReadDir(files, path.Join(folder, entry.Name()))
		at := slices.IndexFunc(within, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), "README.md") })
		if at < 0 {
			continue
		}
		name, readme := strings.ToLower(entry.Name()), path.Join(folder, entry.Name(), within[at].Name())
		s, err := read(files, name, readme, filepath.Join(top, readme))
		delete(r.Known, name)
		delete(r.Broken, name)
		if err != nil {
			r.Broken[name] = Fault{filepath.Join(top, readme), err}
		} else {
			r.Known[name] = s
		}
	}
}

func read(files fs.FS, name, readme, shown string) (Specialist, error) {
	text, err := textfile.ReadFS(files, readme)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("cannot read %s: %w", shown, failure.Err)
	}
	if err != nil {
		return Specialist{}, task.Invalid(err.Error(), "")
	}
	return Parse(name, shown, text)
}

// Sorted returns the built-in specialists and then the custom ones, each by name.
func (r Library) Sorted() []Specialist {
	return slices.SortedFunc(maps.Values(r.Known), func(a, b Specialist) int {
		return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Name, b.Name))
	})
}

// Find returns the specialist with a name, or the only one whose name starts so, or else has that in it.
// A broken file is an error, and never passed over for another specialist.
func (r Library) Find(name string) (Specialist, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	names := slices.Concat(slices.Sorted(maps.Keys(r.Known)), slices.Sorted(maps.Keys(r.Broken)))
	for _, fits := range []func(whole, part string) bool{strings.EqualFold, strings.HasPrefix, strings.Contains} {
		switch found := slices.DeleteFunc(slices.Clone(names), func(whole string) bool {
			return name == "" || !fits(whole, name)
		}); len(found) {
		case 0:
		case 1:
			return r.Known[found[0]], r.Broken[found[0]].Err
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
