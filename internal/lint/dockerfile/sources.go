package dockerfile

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"

	"temper/internal/lazy"
	"temper/internal/lint"
)

// Stages returns the names of another Dockerfile's stages, in lower case, if it can be read.
func Stages(f *lint.File, name string) (names []string, ok bool) {
	other := f.Neighbour(name)
	if other == nil || other.TooDeep(1, other.Text) {
		return nil, false
	}
	parsed, err := parser.Parse(strings.NewReader(other.Text))
	if err != nil {
		return nil, false
	}
	stages, _, err := instructions.Parse(parsed.AST, nil)
	for _, stage := range stages {
		names = append(names, stage.Name)
	}
	return names, err == nil
}

// A source is a path or a pattern that an instruction takes from the build's context.
type source struct {
	path string
	line int
}

func sourcesOf(stages []instructions.Stage) (sources []source) {
	for _, stage := range stages {
		for _, command := range stage.Commands {
			var paths []string
			if copying, is := command.(*instructions.CopyCommand); is && copying.From == "" {
				paths = copying.SourcePaths
			} else if adding, is := command.(*instructions.AddCommand); is {
				paths = adding.SourcePaths
			}
			for _, name := range paths {
				name = strings.Trim(name, `"'`)
				// A pattern may match nothing.
				if !strings.ContainsAny(name, `$:@*?[{\`) && path.Clean("/"+name) != "/" {
					sources = append(sources, source{name, lineOf(command.Location())})
				}
			}
		}
	}
	return sources
}

// output matches what a build is likely to make before the image is built.
var output = lazy.Regexp(`(^|/)(dist|build|target|_?out(put)?|bin|publish|\.next|node_modules|vendor)(/|$)|` +
	`\.(jar|war|whl|tgz|gz|zip|deb|rpm|exe)$`)

// checkSources reports what is copied and is not there. Whoever builds chooses the context, so that is taken to be the
// nearest folder above that has the most of them.
func checkSources(f *lint.File, sources []source) {
	has := func(dir string, s source) bool { return f.Exists(path.Join(dir, path.Clean("/"+s.path))) }
	context, most := path.Dir(f.Path), 0
	for _, dir := range f.Above() {
		found := len(slices.DeleteFunc(slices.Clone(sources), func(s source) bool { return !has(dir, s) }))
		if found > most {
			context, most = dir, found
		}
	}
	leftOut := ignored(f, context)
	entries, _ := fs.ReadDir(f.FS(), context)
	for _, s := range sources {
		name := path.Clean("/" + s.path)[1:]
		if has(context, s) {
			if leftOut(name) {
				f.Dangling(s.line, true, ".dockerignore keeps "+name+" out of the build", "take it off that list")
			}
			continue
		}
		beside, _ := fs.ReadDir(f.FS(), path.Join(context, path.Dir(name)))
		var names []string
		for _, entry := range beside {
			names = append(names, entry.Name())
		}
		hint := f.Suggest(path.Base(name), slices.Values(names), "")
		// A bare word is mostly a program that has been built.
		isBuilt := output().MatchString(name) || !strings.ContainsAny(s.path, "./") || isGitIgnored(f, name)
		isContext := most > 0 || context == f.Project().Top && len(entries) > 2
		f.Dangling(s.line, isContext && !isBuilt || hint != "" && !output().MatchString(name),
			"there is no "+name+" to copy", cmp.Or(hint, "add it, unless it is made before the build"))
	}
}

// isGitIgnored reports whether a .gitignore names a file, which then is made on each machine.
func isGitIgnored(f *lint.File, name string) bool {
	return slices.ContainsFunc(f.Above(), func(dir string) bool {
		list := f.Neighbour(path.Join(dir, ".gitignore"))
		return list != nil && slices.ContainsFunc(strings.Fields(list.Text), func(pattern string) bool {
			matches, _ := path.Match(strings.Trim(pattern, "/"), path.Base(name))
			return matches || strings.HasPrefix(name+"/", strings.Trim(pattern, "/")+"/")
		})
	})
}

// ignored returns whether the list of ignored files that applies to the Dockerfile has a path.
func ignored(f *lint.File, context string) func(string) bool {
	list := f.Neighbour(f.Path + ".dockerignore")
	if list == nil {
		list = f.Neighbour(path.Join(context, ".dockerignore"))
	}
	if list == nil {
		return func(string) bool { return false }
	}
	f.MarkTaken(list.Path)
	patterns, _ := ignorefile.ReadAll(strings.NewReader(list.Text))
	matcher, err := patternmatcher.New(patterns)
	if err != nil {
		f.WarnBroken(1, "invalid-value", path.Base(list.Path)+" cannot be read: "+err.Error(), "mend that pattern")
		return func(string) bool { return false }
	}
	return func(name string) bool {
		matches, _ := matcher.MatchesOrParentMatches(name)
		// An exception may let in something within a folder.
		return matches && !slices.ContainsFunc(patterns, func(pattern string) bool {
			return strings.HasPrefix(pattern, "!"+name+"/") || strings.HasPrefix(pattern, "!*")
		})
	}
}

var packageScript = lazy.Regexp(`(?m)\b(?:npm|pnpm) run ([\w:][\w:.-]*)\s*(?:&&|;|$)`)

// checkScripts reports a script that is run, and that no package.json of the project has.
func checkScripts(f *lint.File, stages []instructions.Stage) {
	for _, stage := range stages {
		for _, command := range stage.Commands {
			run, is := command.(*instructions.RunCommand)
			if !is || strings.Contains(f.Text, "git clone") {
				continue
			}
			for _, found := range packageScript().FindAllStringSubmatch(strings.Join(run.CmdLine, " "), -1) {
				if all := manifests(f); all != "" && !strings.Contains(all, `"`+found[1]+`"`) {
					f.Dangling(lineOf(run.Location()), true, "no package.json has the script "+found[1],
						"add the script, or name one that is there")
				}
			}
		}
	}
}

// manifests returns the text of every package.json in the project.
func manifests(f *lint.File) string {
	return lint.SharedInProject(f, "package.json texts", func(project *lint.Project) string {
		var all strings.Builder
		for _, name := range project.Paths {
			if path.Base(name) != "package.json" {
				continue
			}
			if file := f.Neighbour(name); file != nil {
				all.WriteString(file.Text)
			}
		}
		return all.String()
	})
}
