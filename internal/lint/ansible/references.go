package ansible

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"temper/internal/lint"
	"temper/internal/lint/yml"
)

// addHandlers notes the names that handlers answer to.
func addHandlers(names map[string]bool, handlers *yml.Node) {
	for _, handler := range handlers.List() {
		for _, name := range slices.Concat(handler.OneOrMore("name"), handler.OneOrMore("listen")) {
			names[name.Value] = true
		}
		addHandlers(names, handler.Get("block"))
	}
}

// projectHandlers returns the names of the handlers in all the project's roles and plays.
func projectHandlers(f *lint.File) map[string]bool {
	return lint.SharedInProject(f, "handlers", func(project *lint.Project) map[string]bool {
		names := map[string]bool{}
		for _, name := range project.Paths {
			if !lint.HasSuffix(name, yml.Extensions()...) {
				continue
			}
			tail := path.Join(path.Base(path.Dir(path.Dir(name))), path.Base(path.Dir(name)), path.Base(name))
			if strings.Contains(tail, "handler") {
				addHandlers(names, yml.Neighbour(f, name))
			} else if other := f.Neighbour(name); other != nil && strings.Contains(other.Text, "handlers:") {
				for _, play := range yml.Neighbour(f, name).List() {
					addHandlers(names, play.Get("handlers"))
				}
			}
		}
		return names
	})
}

// checkHandlers only warns, since Ansible fails no sooner than the task changes something. Tasks that stand alone may
// notify only their own play's handlers, and others any in the project.
func checkHandlers(f *lint.File, tasks, own *yml.Node, alone bool) {
	names := map[string]bool{}
	addHandlers(names, own)
	tasks.Walk(func(task *yml.Node) {
		for _, notified := range task.OneOrMore("notify") {
			// A handler may be named with its role.
			parts := strings.Split(notified.Value, " : ")
			name := parts[len(parts)-1]
			if !notified.IsScalar() || names[name] || strings.Contains(name, "{{") ||
				!alone && projectHandlers(f)[name] {
				continue
			}
			known := names
			if !alone {
				known = projectHandlers(f)
			}
			f.Dangling(notified.Line, true, fmt.Sprintf("there is no handler %q", name),
				f.Suggest(name, slices.Values(slices.Sorted(maps.Keys(known))), "add it to handlers"))
		}
	})
}

// checkFiles reports a template or a file of tasks that is in none of the folders where Ansible looks.
func checkFiles(f *lint.File, module string, arguments *yml.Node) {
	var name *yml.Node
	folder := "tasks"
	switch module {
	case "template":
		name, folder = arguments.Get("src"), "templates"
	case "include_tasks", "import_tasks":
		name = arguments
		if arguments.Is(yml.Map) {
			name = arguments.Get("file")
		}
	}
	if !name.Is(yml.String) || strings.ContainsAny(name.Value, "{=~") || path.IsAbs(name.Value) {
		return
	}
	if !slices.ContainsFunc(f.Above(), func(dir string) bool {
		return f.Exists(path.Join(dir, name.Value)) || f.Exists(path.Join(dir, folder, name.Value))
	}) {
		f.Dangling(name.Line, true, "there is no "+name.Value, "add it to "+folder+"/")
	}
}

// isVariables reports whether a file lies where Ansible reads variables from.
func isVariables(f *lint.File) bool {
	dir := path.Dir(f.Path)
	if path.Base(dir) == "main" {
		dir = path.Dir(dir)
	}
	return strings.Contains("/"+dir+"/", "/group_vars/") || strings.Contains("/"+dir+"/", "/host_vars/") ||
		(path.Base(dir) == "defaults" || path.Base(dir) == "vars") &&
			(f.Exists(path.Join(dir, "../tasks")) || strings.Contains("/"+dir, "/roles/"))
}
