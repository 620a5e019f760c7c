// Package library loads what a user picks by name, such as templates, modules and specialists, from folders that lie
// over one another. A later folder wins. A file that cannot be read keeps its name, so that asking for it is an error
// and never gives an earlier item of that name.
package library

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/task"
	"temper/internal/textfile"
)

// The origins of an item.
const (
	BuiltIn = "built-in"
	User    = "user"
	Hub     = "hub"
	Project = "project"
)

// A Folder holds items of one origin.
type Folder struct {
	Files fs.FS
	// Dir is where the user finds Files. It is empty for what is built in.
	Dir    string
	Origin string
}

// Embedded returns a folder of built-in items.
func Embedded(files embed.FS, dir string) Folder {
	within, _ := fs.Sub(files, dir) // It fails only for a malformed name.
	return Folder{Files: within, Origin: BuiltIn}
}

// OnDisk returns folders of one origin. They need not exist.
func OnDisk(origin string, dirs ...string) []Folder {
	var folders []Folder
	for _, dir := range dirs {
		folders = append(folders, Folder{Files: os.DirFS(dir), Dir: dir, Origin: origin})
	}
	return folders
}

// A Format says how the items of one kind are stored.
type Format[T any] struct {
	// Locate returns the file that defines a folder's entry, and the name that the entry suggests.
	// It returns no file for an entry that is something else.
	Locate func(files fs.FS, entry string) (file, name string)
	// Parse returns the item in a file, and its name if the file gives one, even along with an error.
	Parse func(file File) (item T, name string, err error)
}

// A File is the definition of one item.
type File struct {
	Folder Folder
	// Path is within the folder, and Shown is for the user.
	Path, Shown string
	// Name is what the entry suggests.
	Name string
	Text string
}

// ErrNoItem says that a folder's entry is not of the format.
var ErrNoItem = errors.New("no item is defined here")

// Read reads one entry of a folder. Along with an error, it returns as much of the file and the name as it has found.
func (f Format[T]) Read(folder Folder, entry string) (item T, file File, err error) {
	file.Folder = folder
	file.Path, file.Name = f.Locate(folder.Files, entry)
	if file.Path == "" {
		return item, file, ErrNoItem
	}
	file.Shown = filepath.Join(folder.Dir, file.Path)
	file.Text, err = textfile.ReadFS(folder.Files, file.Path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("cannot read %s: %w", file.Shown, failure.Err)
	}
	if err != nil {
		return item, file, task.Invalid(err.Error(), "")
	}
	item, name, err := f.Parse(file)
	if name != "" {
		file.Name = name
	}
	return item, file, err
}

// A Set is all items of one kind.
type Set[T any] struct {
	// ByName has the last item of each name that could be read.
	ByName map[string]T
	// Broken has the names whose last file could not be read.
	Broken map[string]Fault
}

// A Fault is why a file could not be read.
type Fault struct {
	File string
	Err  error
}

// NewSet returns a set with nothing in it.
func NewSet[T any]() Set[T] { return Set[T]{ByName: map[string]T{}, Broken: map[string]Fault{}} }

// Clone returns a set that can be added to without changing this one.
func (s Set[T]) Clone() Set[T] { return Set[T]{maps.Clone(s.ByName), maps.Clone(s.Broken)} }

// Load reads the folders in turn. Their items take the place of those of their names.
func (s Set[T]) Load(format Format[T], folders ...Folder) {
	for _, folder := range folders {
		entries, _ := fs.ReadDir(folder.Files, ".") // Most users have none of these folders.
		for _, entry := range entries {
			switch item, file, err := format.Read(folder, entry.Name()); {
			case errors.Is(err, ErrNoItem):
			case err != nil:
				s.Broken[file.Name] = Fault{File: file.Shown, Err: err}
			default:
				s.ByName[file.Name] = item
				delete(s.Broken, file.Name)
			}
		}
	}
}

// Errors returns why each broken file could not be read, in the order of their names.
func (s Set[T]) Errors() []error {
	var all []error
	for _, name := range slices.Sorted(maps.Keys(s.Broken)) {
		all = append(all, s.Broken[name].Err)
	}
	return all
}

// Get returns the item of a name.
// Its error for an unknown name calls it a kind, and points to a command that lists all.
func (s Set[T]) Get(name, kind, listCommand string) (T, error) {
	item, known := s.ByName[name]
	if err := s.Broken[name].Err; err != nil || known {
		return item, err
	}
	causes := []string{fmt.Sprintf("there is no %s %q", kind, name)}
	for _, err := range s.Errors() {
		causes = append(causes, "it may be in a file that cannot be read: "+err.Error())
	}
	return item, task.Invalid(strings.Join(causes, "\n"),
		"the nearest is "+task.Nearest(name, maps.Keys(s.ByName))+"; "+listCommand+" shows all")
}
