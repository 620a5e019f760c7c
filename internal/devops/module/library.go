package module

import (
	"cmp"
	"embed"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"temper/internal/library"
	"temper/internal/task"
)

//go:embed builtin
var builtIn embed.FS

// A Library is all modules by name.
type Library struct{ library.Set[Module] }

// NewLibrary returns a library with the built-in modules.
func NewLibrary() Library { return Library{builtInModules().Clone()} }

var builtInModules = sync.OnceValue(func() library.Set[Module] {
	modules := library.NewSet[Module]()
	modules.Load(format(), library.Embedded(builtIn, "builtin"))
	return modules
})

// Add reads folders of modules, which take the place of those of their names.
func (s Library) Add(origin string, dirs ...string) {
	s.Load(format(), library.OnDisk(origin, dirs...)...)
}

// Read reads the module in a file or a folder.
func Read(name string) (Module, error) {
	if base := filepath.Base(name); base == "tool.yaml" || base == "plugin.yaml" {
		name = filepath.Dir(name)
	}
	name, err := filepath.Abs(name)
	if err != nil {
		return Module{}, err
	}
	dir := filepath.Dir(name)
	m, _, err := format().Read(library.Folder{Files: os.DirFS(dir), Dir: dir}, filepath.Base(name))
	if errors.Is(err, library.ErrNoItem) {
		err = task.Invalid("this is neither a .dops file nor a folder with one or with a tool.yaml",
			"temper modules list")
	}
	return m, err
}

func format() library.Format[Module] { return library.Format[Module]{Locate: locate, Parse: load} }

func locate(files fs.FS, entry string) (file, name string) {
	for _, file := range []string{
		entry, path.Join(entry, entry+".dops"), path.Join(entry, "tool.yaml"), path.Join(entry, "plugin.yaml"),
	} {
		info, err := fs.Stat(files, file)
		if err == nil && info.Mode().IsRegular() && (file != entry || path.Ext(file) == ".dops") {
			return file, strings.TrimSuffix(entry, ".dops")
		}
	}
	return "", ""
}

func load(file library.File) (m Module, name string, err error) {
	if path.Ext(file.Path) == ".dops" {
		m, err = Parse(file.Shown, file.Text)
	} else {
		folder, _ := fs.Sub(file.Folder.Files, path.Dir(file.Path))
		m, err = parseLegacy(file.Shown, file.Text, folder)
	}
	if err != nil {
		return m, "", err
	}
	m.Origin = file.Folder.Origin
	return m, m.Name, nil
}

// Filter removes the custom modules that a policy of DojOps' does not allow.
func (s Library) Filter(file, policy string) error {
	var lists struct {
		Allowed []string `yaml:"allowedTools"`
		Blocked []string `yaml:"blockedTools"`
	}
	if err := yaml.Unmarshal([]byte(policy), &lists); err != nil {
		return task.Invalid(file+": "+goType().ReplaceAllString(err.Error(), ""), "")
	}
	for name, m := range s.ByName {
		if m.Origin != library.BuiltIn &&
			(slices.Contains(lists.Blocked, name) || lists.Allowed != nil && !slices.Contains(lists.Allowed, name)) {
			delete(s.ByName, name)
			s.Broken[name] = library.Fault{File: m.File, Err: task.Invalid(file+" does not allow the module "+name, "")}
		}
	}
	return nil
}

// Fix is the name of the module that edits any kind of file, to mend findings in it. No other can be called so.
const Fix = "a fix"

// Find returns a module. A broken file is an error, and never passed over for another module of its name.
func (s Library) Find(name string) (Module, error) {
	if name == Fix {
		return Module{
			Name: Fix, Origin: library.BuiltIn, Outputs: []Output{{}},
			Prompt: "You mend what scanners, linters and reviews have found in a project's files.",
		}, nil
	}
	if fault, broken := s.Broken[name]; broken {
		return Module{}, fault.Err
	}
	return s.Get(strings.ToLower(name), "module", "temper modules list")
}

// Sorted returns the modules by name.
func (s Library) Sorted() []Module {
	return slices.SortedFunc(maps.Values(s.ByName), func(a, b Module) int { return cmp.Compare(a.Name, b.Name) })
}
