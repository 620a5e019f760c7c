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
	"temper/internal/task"
)

// Setup is how a fresh checkout gets what its checks need, and when that must be done again.
type Setup struct {
	// Install returns the steps that fetch a project's dependencies. It is asked about every project, of any language,
	// unless the user gives commands of their own. Leave it nil if the check fetches them itself.
	Install func(Project) []Step
	// Overlay is for a language that needs packages or programs outside the project's folder. If nil, checks use the
	// user's.
	Overlay *Overlay

	// Inputs are the files that set-up reads, and InputFolders the folders that hold only such files. Set-up is done
	// again when one changes. A file named like *.lock counts unless another stack names it. If empty, a new
	// dependency is not installed.
	Inputs, InputFolders []string
	// Compiles reports whether the user's set-up commands, or the paths that they made, show that source code is
	// built, so that any change calls for set-up again. If nil, only general words such as "build" show it.
	Compiles func(commands, products []string) bool
	// Copies returns the folders of the tree that a project has as dependencies. A change in one calls for set-up
	// again, since installing it makes a copy. Leave it nil if the tools use them where they are.
	Copies func(Project) []string
	// Prebuilt returns the project's folder that Output.IsBuildCache knows, or "", and a function
	// that lists those paths in the user's own copy of it that come from dependencies alone. A
	// checkout that lacks the folder starts with them.
	Prebuilt func(Project) (folder string, paths func() []string)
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

	// Rebuild, if set, builds the project's own code again, where its dependencies are still installed.
	Rebuild string
	// Adopt, if set, returns what the user has installed in their own checkout, by its paths within
	// Dir, if that will do.
	// A checkout of the user's tree gets a copy, and runs the returned script in place of Script.
	Adopt func() (paths []string, script string)
	// Portable is true if the step leaves all that it installs in the checkout or its overlay. Other checkouts then
	// get a copy of that.
	Portable bool
	// Needs names what the user must install if the step exits with 127.
	Needs string
	// Inputs is filled in by Stacks.
	Inputs Inputs
}

// Inputs says which files of a tree a step reads.
type Inputs struct {
	// Names and Folders are its stack's Inputs and InputFolders. They count within Dir, and in the folders above it.
	Names, Folders []string
	Dir            string
	// Copies are folders of which every file counts.
	Copies []string
}

// An Overlay is a folder beside a checkout, with packages or programs that take the place of the user's for one
// project. It takes the project's code from the checkout, and keeps whatever a task installs.
type Overlay struct {
	// Kind is a name for its folders.
	Kind string
	// Prefix is the folder within it whose bin goes first on the PATH. Variable, if any, is set to that folder.
	Prefix, Variable string
	// Programs are in its bin folder, whatever the user's are called. Tools are those that set-up usually adds.
	Programs, Tools []string
	// HoldsPackages is true if the user's own set-up commands install into it. Any other is not made beside those.
	HoldsPackages bool

	// Find returns what the overlay is made with, if the project or one of its commands needs one.
	Find func(p Project, commands []string) (_ Interpreter, found bool)
	// Create returns the step that makes it. The project is that in the Interpreter's Dir.
	Create func(Project, Interpreter, Target) Step
}

// A Target says where an overlay is made, and with what in it.
type Target struct {
	// Folder is the overlay's, and Checkout the top of the files that it is for.
	Folder, Checkout string
	// Install is false where the user's own commands install the dependencies.
	Install bool
	// Tools are packages that the checks need, and that the project may not list.
	Tools []string
}

// An Interpreter is the program that a project is run with.
type Interpreter struct {
	// Name is what the user is shown of its overlay.
	Name    string
	Program string
	// Dir is the folder of the tree that its overlay serves: the project's, or that of its workspace.
	Dir string
	// Environment is the folder of the user's own environment for the project, if they have one.
	Environment string
	// PackageDirs are the folders that change when the user installs or removes a package that the overlay shows.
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

// CreateOverlay returns the step that makes an interpreter's overlay.
func (ss Stacks) CreateOverlay(p Project, user Interpreter, target Target) Step {
	p.Dir = user.Dir
	step := user.Overlay.Create(p, user, target)
	if user.Overlay.HoldsPackages {
		owner := slices.IndexFunc(ss, func(s Stack) bool { return s.Setup.Overlay == user.Overlay })
		step.Inputs = ss[owner].Setup.inputs(p, step.Dir)
	}
	return step
}

// Install returns the steps that fetch the project's dependencies, apart from those that go into an overlay.
func (ss Stacks) Install(p Project) []Step {
	return collect(ss, func(s Stack) []Step {
		if s.Setup.Install == nil {
			return nil
		}
		steps := s.Setup.Install(p)
		for i, step := range steps {
			steps[i].Inputs = s.Setup.inputs(p, step.Dir)
		}
		return steps
	})
}

// inputs returns those of a step that runs in dir, which is the project's folder or that of its workspace.
func (s Setup) inputs(p Project, dir string) Inputs {
	inputs := Inputs{Names: s.Inputs, Folders: s.InputFolders, Dir: dir}
	if s.Copies != nil {
		inputs.Copies = s.Copies(p)
	}
	if s.Copies != nil && dir != p.Dir {
		p.Dir = dir
		inputs.Copies = task.Union(inputs.Copies, s.Copies(p))
	}
	return inputs
}

// Reads reports whether a step with these inputs must be done again when the file changes.
func (ss Stacks) Reads(inputs Inputs, file string) bool {
	if slices.ContainsFunc(inputs.Copies, func(dir string) bool { return task.Holds(dir, file) }) {
		return true
	}
	name, dir := path.Base(file), path.Dir(file)
	if len(inputs.Names) == 0 || !task.Holds(inputs.Dir, file) && !task.Holds(dir, inputs.Dir) {
		return false
	}
	return MatchAny(name, inputs.Names...) || MatchAny(path.Base(dir), inputs.Folders...) ||
		pinsVersions(name) && !ss.match(name, func(s Stack) []string { return s.Setup.Inputs })
}

func pinsVersions(name string) bool {
	return MatchAny(name, "*.lock", "*-lock.*", "*.patch", "*.tgz", ".tool-versions")
}

// SetupNames says in words how the project is set up where the user gives no commands.
func (ss Stacks) SetupNames(p Project, checks []string) []string {
	var names []string
	for _, interpreter := range ss.Interpreters(p, checks) {
		names = append(names, interpreter.Name)
	}
	for _, step := range ss.Install(p) {
		names = append(names, step.Name)
	}
	return names
}

// AffectsSetup reports whether the user's own set-up commands must be run again when the file changes: a tool reads
// it, they name it, or they build something that may come from any source file.
func (ss Stacks) AffectsSetup(file string, commands, products []string) bool {
	name := path.Base(file)
	return pinsVersions(name) ||
		ss.match(name, func(s Stack) []string { return s.Setup.Inputs }) ||
		ss.match(path.Base(path.Dir(file)), func(s Stack) []string { return s.Setup.InputFolders }) ||
		slices.Contains(words(commands), name) || ss.Compiles(commands, products)
}

// Compiles reports whether set-up commands, or the paths that they made, show that they build source code.
func (ss Stacks) Compiles(commands, products []string) bool {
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
	return collect(ss, func(s Stack) []string { return s.Setup.inputs(p, p.Dir).Copies })
}

// PackagesNamedIn returns the folders of the tree that a list of dependencies names by their paths, and that have one
// of the manifests.
func (p Project) PackagesNamedIn(list string, manifests ...string) []string {
	var folders []string
	for _, match := range dependency().FindAllStringSubmatch(list, -1) {
		inner := Project{Files: p.Files, Dir: path.Join(p.Dir, match[1])}
		if inner.Dir != p.Dir && strings.ContainsAny(match[0], "/:") && inner.Has(manifests...) {
			folders = append(folders, inner.Dir)
		}
	}
	return folders
}

// IsDependencyFolder reports whether a path names a folder that holds other people's code.
func (ss Stacks) IsDependencyFolder(name string) bool {
	return ss.match(path.Base(name), func(s Stack) []string { return s.Output.Dependencies })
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
