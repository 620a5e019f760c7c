package stack

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/proc"
)

// Setup is how a fresh checkout gets what its checks need, and when that must be done again.
type Setup struct {
	// Install returns the steps that fetch a project's dependencies. It is asked about every project, of any language,
	// unless the user gives commands of their own. Leave it nil if the check fetches them itself.
	Install func(Project) []Step
	// Overlay is for a language that installs packages outside the project's folder. If nil, checks use the user's.
	Overlay *Overlay

	// Inputs are the files that set-up reads, and InputFolders the folders that hold only such files. Set-up is done
	// again when one changes. Files named like *.lock always count. If empty, a new dependency is not installed.
	Inputs, InputFolders []string
	// Compiles reports whether the user's set-up commands, or the paths that they made, show that source code is
	// built, so that any change calls for set-up again. If nil, only general words such as "build" show it.
	Compiles func(commands, products []string) bool
	// DependencyLists are the files that may name a folder of the tree as a dependency, and PackageFiles the exact
	// names of those that make a folder one. A change in such a folder calls for set-up again, since installing it
	// makes a copy. Leave them empty if the tools use it where it is.
	DependencyLists, PackageFiles []string
	// Toolchain names the programs whose update voids set-up and every remembered pass. If empty, no update does.
	Toolchain []string

	// Env returns variables that keep a checkout's build output inside it, whatever the user's settings share between
	// projects. root is the checkout on disk, and dir the project's folder in it. If nil, none are set.
	Env func(root, dir string) proc.Env
	// SearchPaths names the variables that list folders to load code from. Those of their folders that lie in the
	// user's checkout are replaced by the task's own. With one left out, a check could load the user's code.
	SearchPaths []string
	// BuildCaches maps the variable that places a cache of compiled code to a name for its folder. The judge gets one
	// of its own. With one left out, an agent could put there what the judge then runs.
	BuildCaches map[string]string
}

// A Step is one set-up command.
type Step struct {
	// Name is what the user is shown.
	Name   string
	Script string
	Stdin  string
	// Dir is a folder of the tree.
	Dir string
}

// An Overlay is a checkout's own environment for packages, laid over the user's. It has all that the user has
// installed, takes the project's code from the checkout, and keeps whatever a task installs. All fields must be set.
type Overlay struct {
	// Name is what the user is shown.
	Name string
	// Dir is where it is kept, beside the checkout. It has two parts, since the second is removed while a sandbox
	// holds the first. Its bin folder goes first on the PATH, and Variable is set to it.
	Dir, Variable string
	// Programs are in its bin folder, whatever the user's are called. Tools are those that set-up usually adds.
	Programs, Tools []string

	// Find returns the user's interpreter, if the project or one of the commands uses the language.
	Find func(p Project, commands []string) (_ Interpreter, found bool)
	// Create returns the step that makes the overlay at dir for a checkout, and installs the dependencies if asked.
	Create func(p Project, user Interpreter, dir, checkout string, install bool) Step
}

// An Interpreter is the program that the user runs a project with.
type Interpreter struct {
	Program string
	// Environment is the folder of the user's own environment for the project, if they have one.
	Environment string
	// PackageDirs are the folders that change when the user installs or removes a package.
	PackageDirs []string
	// Overlay is the one that found it. Stacks.Interpreters fills it in.
	Overlay *Overlay
}

// Overlays returns those of all the stacks.
func (ss Stacks) Overlays() []*Overlay {
	all := collect(ss, func(s Stack) []*Overlay { return []*Overlay{s.Setup.Overlay} })
	return slices.DeleteFunc(all, func(o *Overlay) bool { return o == nil })
}

// Interpreters returns the user's interpreter for each overlay that the project or the commands need.
func (ss Stacks) Interpreters(p Project, commands []string) []Interpreter {
	var all []Interpreter
	for _, overlay := range ss.Overlays() {
		if interpreter, found := overlay.Find(p, commands); found {
			interpreter.Overlay = overlay
			all = append(all, interpreter)
		}
	}
	return all
}

// Install returns the steps that fetch the project's dependencies, apart from those that go into an overlay.
func (ss Stacks) Install(p Project) []Step {
	return collect(ss, func(s Stack) []Step {
		if s.Setup.Install == nil {
			return nil
		}
		return s.Setup.Install(p)
	})
}

// SetupNames says in words how the project is set up where the user gives no commands.
func (ss Stacks) SetupNames(p Project, checks []string) []string {
	var names []string
	for _, interpreter := range ss.Interpreters(p, checks) {
		names = append(names, interpreter.Overlay.Name)
	}
	for _, step := range ss.Install(p) {
		names = append(names, step.Name)
	}
	return names
}

// AffectsSetup reports whether set-up must be redone when the file changes: set-up reads it, the
// user's commands name it, or they build something that may come from any source file.
func (ss Stacks) AffectsSetup(file string, commands, products []string) bool {
	name := path.Base(file)
	return MatchAny(name, "*.lock", "*-lock.*", "*.patch", "*.tgz", ".tool-versions") ||
		ss.match(name, func(s Stack) []string { return s.Setup.Inputs }) ||
		ss.match(path.Base(path.Dir(file)), func(s Stack) []string { return s.Setup.InputFolders }) ||
		slices.Contains(words(commands), name) || ss.compiles(commands, products)
}

func (ss Stacks) compiles(commands, products []string) bool {
	return AnyWord(commands, "build*", "compile", "gen", "gen.*", "generate*", "codegen", "protoc", "cp") ||
		AnyFile(products, "dist", "build", "out", "gen*", "*.so", "*.o") ||
		slices.ContainsFunc(ss, func(s Stack) bool {
			return s.Setup.Compiles != nil && s.Setup.Compiles(commands, products)
		})
}

// AnyWord reports whether a word of the commands, or a part of a path in them, matches any of the patterns.
func AnyWord(commands []string, patterns ...string) bool {
	return slices.ContainsFunc(words(commands), func(word string) bool { return MatchAny(word, patterns...) })
}

// AnyFile reports whether the last part of any of the paths matches any of the patterns.
func AnyFile(paths []string, patterns ...string) bool {
	return slices.ContainsFunc(paths, func(file string) bool { return MatchAny(path.Base(file), patterns...) })
}

func words(commands []string) []string {
	isSeparator := func(r rune) bool { return strings.ContainsRune(" ;&|'\"/:", r) }
	return strings.FieldsFunc(strings.Join(commands, " "), isSeparator)
}

var dependency = lazy.Regexp(`(?:file:)?([\w./-]+)`)

// LocalDependencies returns the folders of the tree that the project installs copies of.
func (ss Stacks) LocalDependencies(p Project) []string {
	lists := collect(ss, func(s Stack) []string { return s.Setup.DependencyLists })
	packageFiles := collect(ss, func(s Stack) []string { return s.Setup.PackageFiles })
	var folders []string
	for _, list := range p.Matching([]string{"."}, lists...) {
		for _, match := range dependency().FindAllStringSubmatch(p.Read(list), -1) {
			inner := Project{Files: p.Files, Dir: path.Join(p.Dir, match[1])}
			if inner.Dir != p.Dir && strings.ContainsAny(match[0], "/:") && inner.Has(packageFiles...) {
				folders = append(folders, inner.Dir)
			}
		}
	}
	return folders
}

// BuildEnv returns the variables that keep a checkout's build output inside it.
func (ss Stacks) BuildEnv(root, dir string) proc.Env {
	env := proc.Env{}
	for _, s := range ss {
		if s.Setup.Env != nil {
			env = env.With(s.Setup.Env(root, dir))
		}
	}
	return env
}

// SearchPaths names the variables that list folders to load code from.
func (ss Stacks) SearchPaths() []string {
	return collect(ss, func(s Stack) []string { return s.Setup.SearchPaths })
}

// CacheEnv returns the variables that move the caches of compiled code into folders within dir.
func (ss Stacks) CacheEnv(dir string) proc.Env {
	env := proc.Env{}
	for _, s := range ss {
		for variable, name := range s.Setup.BuildCaches {
			env[variable] = filepath.Join(dir, name)
		}
	}
	return env
}

// Toolchain sums up the installed tools and the interpreters' packages, without running anything.
func (ss Stacks) Toolchain(env proc.Env, interpreters []Interpreter) string {
	var prints []string
	for _, tool := range collect(ss, func(s Stack) []string { return s.Setup.Toolchain }) {
		if program, ok := env.LookPath(tool); ok {
			prints = append(prints, Fingerprint(program))
		}
	}
	for _, interpreter := range interpreters {
		for _, dir := range interpreter.PackageDirs {
			prints = append(prints, Fingerprint(dir))
		}
	}
	return strings.Join(prints, "\n")
}

// Fingerprint changes when the file does.
func Fingerprint(file string) string {
	info, err := os.Stat(file)
	if err != nil {
		return file
	}
	return fmt.Sprint(file, info.Size(), info.ModTime().UnixNano())
}
