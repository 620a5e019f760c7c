package stack

import (
	"path"
	"slices"

	"temper/internal/git"
)

// A BuildTool is one way in which a language's projects are built and tested. Most languages need only one.
type BuildTool struct {
	// Manifests are the exact names of the files that mark a folder as a project. Without them, none is found.
	Manifests []string
	// Check returns the command that tests a project, or "" if it has no tests. If nil, users must name one.
	Check func(Project) string
	// ManifestOptional is true if Check is also to be asked about a folder that has no manifest.
	ManifestOptional bool
	// Covers reports whether a project's check also tests one in a folder below. If nil, each needs its own.
	Covers func(outer, inner Project) bool
	// Name returns what the manifests of other projects call this one. If nil, only its path shows who depends on it.
	Name func(Project) string
	// Imports returns more text to look for such names in, for a project that need not list all that it depends on.
	Imports func(Project) string
	// Fallback is true for a tool that serves any language. Its check counts only where no other tool has one.
	Fallback bool

	// Commands are those with which an agent builds and tests, such as "go build". It may run them unasked, with any
	// arguments, so none may publish. If empty, it may run only the checks.
	Commands []string
	// WithSubcommands are the programs whose first argument says what they do. When an agent is refused one, Temper
	// suggests allowing that subcommand. For any other, it suggests allowing the whole program.
	WithSubcommands []string
}

// Subcommands returns a program's name with each of the subcommands after it.
func Subcommands(program string, names ...string) []string {
	commands := make([]string, len(names))
	for i, name := range names {
		commands[i] = program + " " + name
	}
	return commands
}

// CheckFor returns the command that tests a project, or "".
func (t BuildTool) CheckFor(p Project) string {
	if t.Check == nil || !t.ManifestOptional && !p.Has(t.Manifests...) {
		return ""
	}
	return t.Check(p)
}

// BuildTools returns those of all the stacks.
func (ss Stacks) BuildTools() []BuildTool {
	return collect(ss, func(s Stack) []BuildTool { return s.BuildTools })
}

// Root returns the nearest folder at or above dir that has a manifest, and "." if none has.
func (ss Stacks) Root(files *git.Files, dir string) string {
	markers := []string{"temper.toml"}
	for _, tool := range ss.BuildTools() {
		markers = append(markers, tool.Manifests...)
	}
	for dir != "." && !(Project{Files: files, Dir: dir}).Has(markers...) {
		dir = path.Dir(dir)
	}
	return dir
}

// Commands returns those that an agent needs to build and test the project.
// A project of no known language gets those of all, as it may be about to become any of them.
func (ss Stacks) Commands(p Project) []string {
	var own, all, fallback []string
	for _, tool := range ss.BuildTools() {
		used := p.Has(tool.Manifests...) || tool.CheckFor(p) != ""
		switch {
		case tool.Fallback && used:
			fallback = append(fallback, tool.Commands...)
		case used:
			own = append(own, tool.Commands...)
		case !tool.Fallback:
			all = append(all, tool.Commands...)
		}
	}
	if own == nil {
		own = all
	}
	return append(own, fallback...)
}

// HasSubcommands reports whether a program's first argument says what it does.
func (ss Stacks) HasSubcommands(program string) bool {
	return slices.ContainsFunc(ss.BuildTools(), func(t BuildTool) bool {
		return slices.Contains(t.WithSubcommands, program)
	})
}
