package detect

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/stack"
	"temper/internal/task"
)

// A project is a folder that one build tool builds.
type project struct {
	stack.Project
	tool stack.BuildTool
	// kind tells the build tools apart.
	kind int
	// manifest is the path of the file that shows it, and test its own check, if it has one.
	manifest, test string
	// nested are the folders of the projects within it that its check leaves out.
	nested []string
	// needs are the folders of the projects that it depends on.
	needs []string
}

func (p *project) describe(kind task.CheckKind, from string) task.DetectedCheck {
	return task.DetectedCheck{From: from, Kind: kind, Dir: p.Dir, Except: p.nested, Needs: p.needs}
}

// findProjects returns those of the tree, each before those within it.
func findProjects(stacks stack.Stacks, origin stack.Project) []*project {
	tools := stacks.BuildTools()
	dirs := map[string]bool{".": true, origin.Dir: true}
	for _, file := range stacks.OwnFiles(origin.Files.Paths()) {
		isManifest := func(tool stack.BuildTool) bool { return slices.Contains(tool.Manifests, path.Base(file)) }
		if slices.ContainsFunc(tools, isManifest) && !isAmongTests(file) {
			dirs[path.Dir(file)] = true
		}
	}
	loadManifests(origin, tools, dirs)
	var projects []*project
	for _, dir := range slices.SortedFunc(maps.Keys(dirs), outermostFirst) {
		folder := origin
		folder.Dir = dir
		projects = append(projects, projectsIn(folder, tools, projects, dir == origin.Dir)...)
	}
	link(projects)
	return projects
}

func outermostFirst(a, b string) int {
	return cmp.Compare(strings.TrimPrefix(a+"/", "./"), strings.TrimPrefix(b+"/", "./"))
}

// isAmongTests reports whether a manifest belongs to the tests of a project further up, or is a template.
func isAmongTests(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool {
		return stack.MatchAny(folder, "test", "tests", "__*__", "spec", "*{{*", ".*[^.]")
	})
}

// loadManifests reads them all with one call to git.
func loadManifests(origin stack.Project, tools []stack.BuildTool, dirs map[string]bool) {
	var manifests []string
	for dir := range dirs {
		for _, tool := range tools {
			for _, name := range tool.Manifests {
				manifests = append(manifests, path.Join(dir, name))
			}
		}
	}
	origin.Files.Load(manifests)
}

// projectsIn returns those of one folder. One whose tests a project further up runs gets no check of its own,
// unless it is the user's.
func projectsIn(folder stack.Project, tools []stack.BuildTool, outer []*project, isOrigin bool) (found []*project) {
	tested := false
	for _, fallback := range []bool{false, true} {
		for kind, tool := range tools {
			manifest := folder.First(tool.Manifests...)
			if tool.Fallback != fallback || manifest == "" && !isOrigin && folder.Dir != "." {
				continue
			}
			// A makefile below the top is usually a part of that one's build.
			if fallback && (tested || !isOrigin && slices.ContainsFunc(outer, testsFolder(folder.Dir))) {
				continue
			}
			p := &project{Project: folder, tool: tool, kind: kind, test: tool.CheckFor(folder)}
			p.manifest = path.Join(folder.Dir, cmp.Or(manifest, "."))
			tested = tested || p.test != ""
			if manifest != "" || p.test != "" {
				p.placeWithin(outer, isOrigin)
				found = append(found, p)
			}
		}
	}
	return found
}

func testsFolder(dir string) func(*project) bool {
	return func(p *project) bool { return p.test != "" && task.Holds(p.Dir, dir) }
}

// placeWithin settles whether the project's own check tests it, or that of one further up.
func (p *project) placeWithin(outer []*project, isOrigin bool) {
	for _, parent := range outer {
		if parent.kind != p.kind || !testsFolder(p.Dir)(parent) {
			continue
		}
		covered := p.tool.Covers != nil && p.tool.Covers(parent.Project, p.Project)
		switch {
		case covered && (!isOrigin || p.test == ""):
			p.test = ""
		case p.test != "":
			parent.nested = append(parent.nested, p.Dir)
		}
	}
}

// link finds what each project depends on: all whose name or path its manifests mention, and all that those do.
func link(projects []*project) {
	if len(projects) < 2 {
		return
	}
	named := map[string][]*project{}
	for _, p := range projects {
		if p.tool.Name != nil {
			name := plainName(p.tool.Name(p.Project))
			named[name] = append(named[name], p)
		}
	}
	direct := map[*project][]*project{}
	for _, p := range projects {
		if task.IsSideline(p.Dir) || stack.MatchAny(path.Base(p.Dir), "*bench*", "*example*", "template*", "*e2e*") {
			continue
		}
		words := p.mentions()
		for word := range words {
			direct[p] = append(direct[p], named[plainName(word)]...)
		}
		for _, other := range projects {
			way, _ := filepath.Rel(p.Dir, other.Dir)
			if strings.Contains(way, "../") && words[way] {
				direct[p] = append(direct[p], other)
			}
		}
		direct[p] = slices.DeleteFunc(direct[p], func(other *project) bool {
			return other.kind != p.kind && !words[relative(p.Dir, other.Dir)]
		})
	}
	for _, p := range projects {
		seen := map[*project]bool{p: true}
		for waiting := slices.Clone(direct[p]); len(waiting) > 0; waiting = waiting[1:] {
			if next := waiting[0]; !seen[next] {
				seen[next], waiting = true, append(waiting, direct[next]...)
				p.needs = task.Union(p.needs, []string{next.Dir})
			}
		}
		p.needs = slices.DeleteFunc(p.needs, func(dir string) bool { return dir == p.Dir })
		slices.Sort(p.needs)
	}
}

func relative(from, to string) string {
	way, _ := filepath.Rel(from, to)
	return way
}

// mentions returns the words of the project's manifests. Of one with slashes, each leading part counts too.
func (p *project) mentions() map[string]bool {
	var text strings.Builder
	for _, name := range p.tool.Manifests {
		text.WriteString(p.Read(name) + "\n")
	}
	if p.tool.Imports != nil {
		text.WriteString(p.tool.Imports(p.Project))
	}
	words := map[string]bool{}
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`,:;=<>~!^()[]{}*", r) }
	for word := range strings.FieldsFuncSeq(text.String(), isSeparator) {
		for word = path.Clean(word); word != "." && word != "/" && !words[word]; word = path.Dir(word) {
			words[word] = true
		}
	}
	return words
}

// plainName returns a package's name as all package managers compare it.
func plainName(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "-")) }
