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
	// SkipsNested is true if the check leaves out the projects in folders below, so that each needs its own.
	SkipsNested bool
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

func (t BuildTool) checkFor(p Project) string {
	if t.Check == nil || !t.ManifestOptional && !p.Has(t.Manifests...) {
		return ""
	}
	return t.Check(p)
}

func (ss Stacks) buildTools() []BuildTool {
	return collect(ss, func(s Stack) []BuildTool { return s.BuildTools })
}

// Root returns the nearest folder at or above dir that has a manifest, and "." if none has.
func (ss Stacks) Root(files *git.Files, dir string) string {
	markers := []string{"temper.toml"}
	for _, tool := range ss.buildTools() {
		markers = append(markers, tool.Manifests...)
	}
	for dir != "." && !(Project{Files: files, Dir: dir}).Has(markers...) {
		dir = path.Dir(dir)
	}
	return dir
}

// A check is a command, with the index among the build tools of the one that it came from.
type check struct {
	command string
	tool    int
}

func checksOf(p Project, tools []BuildTool) []check {
	find := func(fallback bool) (found []check) {
		for i, tool := range tools {
			if tool.Fallback != fallback {
				continue
			}
			if command := tool.checkFor(p); command != "" {
				found = append(found, check{command, i})
			}
		}
		return found
	}
	if found := find(false); len(found) > 0 {
		return found
	}
	return find(true)
}

// Checks returns the commands that test the project: one for each build tool that it uses.
func (ss Stacks) Checks(p Project) []string {
	var commands []string
	for _, c := range checksOf(p, ss.buildTools()) {
		commands = append(commands, c.command)
	}
	return commands
}

// Commands returns those that an agent needs to build and test the project.
// A project of no known language gets those of all, as it may be about to become any of them.
func (ss Stacks) Commands(p Project) []string {
	var own, all, fallback []string
	for _, tool := range ss.buildTools() {
		used := p.Has(tool.Manifests...) || tool.checkFor(p) != ""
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
	return slices.ContainsFunc(ss.buildTools(), func(t BuildTool) bool {
		return slices.Contains(t.WithSubcommands, program)
	})
}
