package kubernetes

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"temper/internal/lint"
	"temper/internal/lint/yml"
)

// A scope is where the references of one file or rendering may lead: to its own objects, and else to the project's.
type scope struct {
	file *lint.File
	own  catalog
	// ownKinds are the kinds of those objects.
	ownKinds map[string]bool
	// rendered holds the files that it was made from, which are no further objects. It is nil for a chart, which has
	// nothing to do with the project's manifests.
	rendered map[string]bool
}

func newScope(f *lint.File, objects []*yml.Node, madeFrom map[string]bool) scope {
	s := scope{f, catalog{}, map[string]bool{}, madeFrom}
	for _, document := range objects {
		for _, object := range append([]*yml.Node{document}, document.List("items")...) {
			s.own.add(object, f.Path)
			s.ownKinds[object.Text("kind")] = true
		}
	}
	return s
}

// find returns the objects of some kinds that have a name or a label, fit, and may be in one namespace with another.
func (s scope) find(from *yml.Node, kinds []string, key string, fits func(*yml.Node) bool) (found []*yml.Node) {
	take := func(object placed) {
		ours, theirs := from.Text("metadata", "namespace"), object.Text("metadata", "namespace")
		if (ours == theirs || ours == "" || theirs == "" || hasPlaceholder(ours+theirs)) &&
			(fits == nil || fits(object.Node)) {
			found = append(found, object.Node)
		}
	}
	for _, kind := range kinds {
		for _, object := range s.own[[2]string{kind, key}] {
			take(object)
		}
	}
	if len(found) > 0 || s.rendered == nil {
		return found
	}
	// A folder that has an object just like ours is another environment, with its own of everything.
	parallel := map[string]bool{}
	name := [2]string{from.Text("kind"), from.Text("metadata", "name")}
	for _, twin := range inProject(s.file, from.Text("kind"))[name] {
		parallel[path.Dir(twin.path)] = true
	}
	for _, sameFolder := range []bool{true, false} {
		for _, kind := range kinds {
			for _, object := range inProject(s.file, kind)[[2]string{kind, key}] {
				dir := path.Dir(object.path)
				if !s.rendered[object.path] && (dir == path.Dir(s.file.Path)) == sameFolder &&
					(sameFolder || !parallel[dir]) {
					take(object)
				}
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

// nearKinds returns the kinds of the scope's own objects, and of those in its folder.
func (s scope) nearKinds() map[string]bool {
	kinds := maps.Clone(s.ownKinds)
	if s.rendered != nil {
		maps.Copy(kinds, indexOf(s.file).kinds[path.Dir(s.file.Path)])
	}
	return kinds
}

var builtInKinds = sync.OnceValue(func() map[string]bool {
	all := map[string]bool{"CustomResourceDefinition": true, "List": true}
	for _, names := range kinds() {
		for _, kind := range names {
			all[kind] = true
		}
	}
	return all
})

// shouldHave reports whether an object of one of the kinds belongs here: others of them are near, and no custom
// resource is, whose operator might make it.
func (s scope) shouldHave(kinds ...string) bool {
	near := s.nearKinds()
	for kind := range near {
		makesNothing := lint.HasSuffix(kind, "Route", "Monitor", "Rule", "Certificate", "Issuer", "Policy", "Secret")
		if !builtInKinds()[kind] && !makesNothing && !slices.Contains(workloads(), kind) {
			return false
		}
	}
	return slices.ContainsFunc(kinds, func(kind string) bool { return near[kind] })
}

// nearObjects returns the first objects of some kinds that are in the scope or its folder.
func (s scope) nearObjects(kinds ...string) (near []*yml.Node) {
	const most = 200
	for _, kind := range kinds {
		objects := s.own[[2]string{kind, ""}]
		if len(objects) == 0 && s.nearKinds()[kind] {
			objects = inProject(s.file, kind)[[2]string{kind, ""}]
		}
		for _, object := range objects {
			if len(near) < most && path.Dir(object.path) == path.Dir(s.file.Path) {
				near = append(near, object.Node)
			}
		}
	}
	return near
}

// isOpen reports whether a name may yet be filled in.
func isOpen(name string) bool { return hasPlaceholder(name) || strings.HasPrefix(name, "ENC[") }
