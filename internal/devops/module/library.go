package module

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"temper/internal/lazy"
	"temper/internal/task"
	"temper/internal/textfile"
)

//go:embed builtin
var builtIn embed.FS

// The origins of a module.
const (
	BuiltIn = "built-in"
	User    = "user"
	Hub     = "hub"
	Project = "project"
)

// A Library is all modules by name.
type Library struct {
	Modules map[string]Module
	// Broken has the errors of the files that could not be read, by their names without the ending.
	Broken map[string]error
}

// NewLibrary returns a shelf with the built-in modules.
func NewLibrary() Library {
	return Library{Modules: maps.Clone(builtInLibrary().Modules), Broken: maps.Clone(builtInLibrary().Broken)}
}

var builtInLibrary = sync.OnceValue(func() Library {
	s := Library{Modules: map[string]Module{}, Broken: map[string]error{}}
	embedded, _ := fs.Sub(builtIn, "builtin")
	s.add(embedded, "", BuiltIn)
	return s
})

// Add reads folders of modules, which take the place of those of their names.
func (s Library) Add(origin string, dirs ...string) {
	for _, dir := range dirs {
		s.add(os.DirFS(dir), dir, origin)
	}
}

func (s Library) add(files fs.FS, dir, origin string) {
	entries, _ := fs.ReadDir(files, ".")
	for _, entry := range entries {
		m, err := read(files, dir, entry.Name())
		switch {
		case errors.Is(err, errNoModule):
		case err != nil:
			s.Broken[strings.TrimSuffix(entry.Name(), ".dops")] = err
		default:
			m.Origin = origin
			s.Modules[m.Name] = m
		}
	}
}

var errNoModule = task.Invalid("this is neither a .dops file nor a folder with one or with a tool.yaml",
	"temper modules list")

// Read reads the module in a file or a folder.
func Read(name string) (Module, error) {
	if base := filepath.Base(name); base == "tool.yaml" || base == "plugin.yaml" {
		name = filepath.Dir(name)
	}
	name, err := filepath.Abs(name)
	if err != nil {
		return Module{}, err
	}
	return read(os.DirFS(filepath.Dir(name)), filepath.Dir(name), filepath.Base(name))
}

func read(files fs.FS, dir, entry string) (Module, error) {
	for _, name := range []string{
		entry, path.Join(entry, entry+".dops"), path.Join(entry, "tool.yaml"), path.Join(entry, "plugin.yaml"),
	} {
		if info, err := fs.Stat(files, name); err != nil ||
			!info.Mode().IsRegular() || name == entry && path.Ext(name) != ".dops" {
			continue
		}
		text, err := textfile.ReadFS(files, name)
		if err != nil {
			return Module{}, task.Invalid(err.Error(), "")
		}
		if path.Ext(name) == ".dops" {
			return Parse(filepath.Join(dir, name), text)
		}
		folder, _ := fs.Sub(files, entry)
		return parseLegacy(filepath.Join(dir, name), text, folder)
	}
	return Module{}, errNoModule
}

// Filter takes off the shelf the custom modules that a policy of DojOps' does not allow.
func (s Library) Filter(file, policy string) error {
	var lists struct {
		Allowed []string `yaml:"allowedTools"`
		Blocked []string `yaml:"blockedTools"`
	}
	if err := yaml.Unmarshal([]byte(policy), &lists); err != nil {
		return task.Invalid(file+": "+goType().ReplaceAllString(err.Error(), ""), "")
	}
	for name, m := range s.Modules {
		if m.Origin != BuiltIn &&
			(slices.Contains(lists.Blocked, name) || lists.Allowed != nil && !slices.Contains(lists.Allowed, name)) {
			delete(s.Modules, name)
			s.Broken[name] = task.Invalid(file+" does not allow the module "+name, "")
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
			Name: Fix, Origin: BuiltIn, Outputs: []Output{{}},
			Prompt: "You mend what scanners, linters and reviews have found in a project's files.",
		}, nil
	}
	m, known := s.Modules[strings.ToLower(name)]
	if err := s.Broken[name]; err != nil || known {
		return m, err
	}
	return m, task.Invalid(fmt.Sprintf("there is no module %q", name),
		"the nearest is "+task.Nearest(name, maps.Keys(s.Modules))+"; temper modules list shows all")
}

// Sorted returns the modules by name.
func (s Library) Sorted() []Module {
	return slices.SortedFunc(maps.Values(s.Modules), func(a, b Module) int { return cmp.Compare(a.Name, b.Name) })
}

var (
	nonWord = lazy.Regexp(`[^\pL\pN]+`)
	// A technology after "to" is what is to be changed. One after "for" is only what the config is about.
	aim   = lazy.Regexp(` (to|in|into|of) (the |my |our |an? )?(existing )?$`)
	aside = lazy.Regexp(` (for|behind|runs?|running|installs?) (the |my |our |an? )?$`)
)

// Route returns the modules that fit a prompt best: one where that is clear, and none where no keyword is in it.
// A module's name and its first keyword say the most.
func (s Library) Route(prompt string) (best []Module) {
	plain := func(text string) string {
		return " " + strings.TrimSpace(nonWord().ReplaceAllString(strings.ToLower(text), " ")) + " "
	}
	prompt, highest := plain(task.Clip(prompt, 4000)), 1
	for _, m := range s.Sorted() {
		named, others := 0, 0
		for i, keyword := range append([]string{m.Name}, m.Keywords...) {
			switch before, _, found := strings.Cut(prompt, plain(keyword)); {
			case !found:
			case i > 1:
				others++
			case aim().MatchString(before + " "):
				named = max(named, 8)
			case aside().MatchString(before + " "):
				named = max(named, 3)
			default:
				named = max(named, 6)
			}
		}
		if score := named + min(others, 2); score > highest {
			best, highest = []Module{m}, score
		} else if score == highest {
			best = append(best, m)
		}
	}
	return best
}
